#pragma once

#include "solver/finite_volume/diffusion/diffusion_steppers.hpp"
#include "solver/finite_volume/implicit_integrator.hpp"

namespace septa {

struct GradientRequest;

/// Variables that are solved for together, and the scheme that advances them: one scalar or
/// several, or Darcy's pressure. Its failures name them.
template <class B>
class EquationSet {
 public:
  using Observer = typename ImplicitIntegrator<B>::Observer;

  /// Keeps references to the mesh, the problem and the variables, in which it enters its own.
  EquationSet(const Mesh<B>& mesh, const Problem& problem, const std::vector<int>& numbers,
              Variables& variables, Observer observer = {});

  int size() const { return system_.size(); }
  ScalarEquation<B>& operator[](int member) { return system_[member]; }
  const ScalarEquation<B>& operator[](int member) const { return system_[member]; }
  FieldState<B>& state(int member) { return states_[member]; }
  /// Such as "A and B".
  std::string names() const;
  std::vector<std::string> plan() const;
  bool is_elliptic() const { return system_.is_elliptic(); }

  /// Call once the values have been set. A field without any capacity has no memory, and starts in
  /// balance with the data.
  void begin(const std::optional<FluidFlows>& flows, double time);
  StepLimits limits(const Step& ahead);
  /// A member's values at the end of the step, extrapolated from the last steps.
  void predict(const Step& step, int member, CellView<double> values) const;
  StepError attempt(const Step& step, const FluidFlows& flows);
  /// The flows are those at the end. Returns the largest change as a share of the range.
  double accept(const Step& step, const FluidFlows& flows);
  /// Skips the solve: the field is steady.
  void hold(const Step& step);
  /// The change, as a share of the range, in one backward Euler step of this length.
  double change_within(double length, const FluidFlows& flows);

  void report(Diagnostics& diagnostics);
  /// As in SteadySystem.
  void add_gradient(GradientRequest& request, const FluidFlows& flows,
                    std::vector<double>& gradient);
  Named<SolveRecord> solves() const;
  /// All but the values, which must be loaded first. `groups` has one for each member.
  void archive(const std::vector<ArchiveGroup>& groups, const FluidFlows& flows, double time);

 private:
  void choose_scheme();
  void use_scheme(Scheme scheme);
  void stand_at(double time, const FluidFlows& flows);
  void balance_with_data(const FluidFlows& flows, double time);
  bool has_no_memory() const;
  bool starts_smoothly(double length);
  std::string advance(const Step& step, const FluidFlows& flows, int& order);

  const Problem& problem_;
  const Variables& variables_;
  std::vector<FieldState<B>> states_;
  EquationSystem<B> system_;
  Observer observer_;
  std::optional<StageSolver<B>> solver_;
  std::optional<ImplicitIntegrator<B>> implicit_;
  StepperPointer<B> stepper_;
  Scheme scheme_ = Scheme::implicit;
  std::string scheme_reason_;
  double longest_adi_step_ = HUGE_VAL;
  std::string hand_over_;
  double data_time_ = 0;  ///< at which the coefficients stand between steps
  double fastest_rate_ = 0;
  double ringing_rate_ = 0;       ///< of what flux correction cannot keep monotone
  double overshooting_rate_ = 0;  ///< of advection that has no flux correction
  std::optional<bool> starts_smoothly_;
  bool is_starting_ = true;
  Index rate_revision_ = -1;
};

}  // namespace septa
