#pragma once

#include "solver/finite_volume/equation_system.hpp"
#include "solver/finite_volume/field_state.hpp"
#include "solver/finite_volume/source_bounds.hpp"
#include "solver/nonlinear/picard.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// Solves the stage that an EquationSystem is set to, or its steady state: Newton's method, inside
/// Picard's iteration on the limited fluxes if there are any.
template <class B>
class StageSolver {
 public:
  /// Keeps all references.
  StageSolver(EquationSystem<B>& system, std::vector<FieldState<B>>& states,
              const Problem& problem);

  /// These two return why they failed, or nothing. The iterates are the states' `next`.
  std::string solve_stage(const Step& step, double rate, const std::vector<FieldRange>& limits,
                          Order order);
  std::string solve_steady(const Step& step, const FluidFlows& flows);
  /// The next steady solve starts from the present values or, `afresh`, as the first one did.
  void restart_steady(bool afresh) {
    is_iterating_ = false;
    if (afresh) steady_scale_.reset();
  }
  /// For a steady state that stands. Refuses one whose level is arbitrary, or that reactions would
  /// leave.
  void require_meaning(const FluidFlows& flows);
  /// Refuses at once a set whose steady level nothing could fix.
  void require_level();

  /// For each member, the range that it must not leave from within `reached`.
  std::vector<FieldRange> confine(std::vector<FieldRange> reached) const;
  /// Limits the cross terms of the members that they have taken out of their limits by more than
  /// this share of their range. False if there are none.
  bool limit_cross_terms(const std::vector<FieldRange>& limits, double share);
  /// True if linear reactions may make it grow, in a way that is_monotone() can judge.
  bool reactions_may_grow() const;
  /// What enters a member from all boundaries, sources and reactions.
  Budget budget(int member);
  FieldChange measure(int member) const;
  /// Gives the system each member's range as its scale, or else the largest of the others.
  void set_scales();

  /// The largest that a stage or the steady state was left with.
  double residual() const { return residual_; }
  void archive(const ArchiveGroup& state);

 private:
  FieldRange without_undershoot(FieldRange range, int member) const;
  FieldRange confine_source(const std::vector<FieldRange>& reached, int member) const;
  NewtonSettings settings(const Step& step, double rate);
  template <class Solve>
  std::string guarded(Solve solve);
  bool converge(NewtonSettings settings, const std::vector<FieldRange>& limits, bool is_steady,
                bool lags = true);
  bool is_small_beside_step() const;
  void start_steady(const Step& step, const FluidFlows& flows);
  bool governs_conduction(int member);
  double level_of_data(int member, double time);
  std::vector<FieldRange> steady_limits();
  bool settle(const Step& step);
  void keep_remainder();
  void clamp_undershoots();

  EquationSystem<B>& system_;
  std::vector<FieldState<B>>& states_;
  const Problem& problem_;
  std::vector<std::optional<SourceBounds>> source_bounds_;  ///< by member
  double tolerance_;
  Anderson<B> damping_;
  Buffer<B> remainder_;
  std::optional<double> steady_scale_;
  NewtonOutcome outcome_;
  double residual_ = 0;
  bool is_iterating_ = false;  ///< `next` holds the last steady solution
  bool has_just_failed_ = false;
  double contrast_ = 1;
};

}  // namespace septa
