#pragma once

#include "solver/linear/blend.hpp"
#include "solver/physics/step.hpp"
#include "solver/physics/transport/flux_correction.hpp"
#include "solver/physics/transport/scalar_set.hpp"

namespace septa {

/// Advances a set of scalars by implicit steps of any length, under flows that are given.
///
/// A step is the second-order SDIRK scheme with the accurate operator. If that leaves the bounds, a
/// backward Euler step with the monotone operator is taken too, and corrected towards it.
template <class B>
class TransportStepper {
 public:
  explicit TransportStepper(ScalarSet<B>& set);

  /// A member's values at the end of the step, extrapolated from the last steps.
  void predict(const Step& step, int member, double* values) const;
  StepError attempt(const Step& step, const FluidFlows& flows);
  const double* attempted(int member) const { return states_[member].next.data(); }
  void accept(const Step& step);
  double relative_rate() const { return relative_rate_; }
  /// `scalars` has a group for each.
  void archive(const ArchiveGroup& scalars);

 private:
  using Fields = typename TransportSystem<B>::Fields;
  struct State {
    Buffer<B> next;
    Buffer<B> stage;  ///< where the second stage starts from, then the monotone solution
    Buffer<B> previous;
    Buffer<B> older;
    FieldRange reached;  ///< by the present values and this step's data
    Budget entered;
    FieldChange change;
    double error = 0;
  };

  int known_steps(const Step& step) const { return step.after_jump ? 0 : known_steps_; }
  Blend extrapolation(int member, double ahead, int degree) const;
  Fields fields(Buffer<B> State::*field);
  bool outruns_growth(const Step& step, const FluidFlows& flows);
  void take_stages(const Step& step, const FluidFlows& flows);
  void take_stage(const Step& step, const FluidFlows& flows, double fraction, const Fields& start);
  void solve(double rate, const Fields& start, const Fields& values, Order order);
  bool is_small_beside_step(const std::vector<double>& corrections, const Fields& values);
  std::vector<FieldRange> limits() const;
  bool should_limit_cross_terms();
  void keep_bounded(const Step& step);
  double cut_fluxes();
  double norm(int member, const Blend& blend) const;

  ScalarSet<B>& set_;
  TransportSystem<B>& system_;
  const Subdomain& domain_;
  std::vector<State> states_;
  std::vector<FluxCorrection<B>> corrections_;   ///< empty if all advection is central
  std::optional<ReactionAmounts<B>> reactions_;  ///< likewise
  std::array<double, 2> last_lengths_{};
  int known_steps_ = 0;
  double relative_rate_ = 0;
};

}  // namespace septa
