#include "solver/nonlinear/newton.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/interruption.hpp"

namespace septa {
namespace {

using Linearity = NonlinearSystem::Linearity;

/// Smaller norms have lost digits to underflow, and count as zero.
constexpr double least_norm = 1e-150;
/// A correction this small leaves nothing to gain, whatever the residual.
constexpr double negligible_change = 1e-10;

/// Halves the step while it makes the residual much worse. A little worse is allowed, since fronts
/// and kinks raise it on the way. Returns the share that was kept.
double backtrack(NonlinearSystem& system, double before, Residual& after) {
  constexpr int most_halvings = 30;
  double share = 1;
  for (int n = 0; n < most_halvings && !(after.norm <= 2 * before); ++n) {
    share /= 2;
    system.advance(-share);
    after = system.evaluate();
  }
  return share;
}

/// Judges the iterates, and says how well to solve for the next.
class Goal {
 public:
  Goal(const NewtonSettings& settings, Linearity linearity, const Residual& first)
      : settings_(settings),
        is_nonlinear_(linearity == Linearity::nonlinear),
        first_(std::max(first.norm, settings.least_scale)),
        scale_(std::max(first_, first.accumulation)),
        tolerance_(
            first.accumulation > 0
                ? std::max(settings.tolerance, settings.sufficient * first.accumulation / scale_)
                : settings.tolerance) {}

  bool is_damped() const { return settings_.damped_iterations > 0; }
  bool is_eased() const { return tolerance_ > settings_.tolerance; }
  bool refines() const { return settings_.settled_change > 0 && !is_damped(); }
  /// True if the solve of this iteration only refines a linear system's solution.
  bool is_refining(int iteration) const { return refines() && iteration > 0 && !is_nonlinear_; }
  NewtonOutcome outcome(bool converged, double share = 1) const {
    return {converged, share * relative_, scale_};
  }

  /// `change` is that of the correction which led to this residual.
  bool is_met(const Residual& residual, double change, int iteration) {
    if (is_damped())
      scale_ = settings_.accumulation_weight * residual.accumulation + residual.flows;
    else if (is_nonlinear_ && residual.accumulation > 0)
      scale_ = residual.accumulation + 1e-3 * first_;  // a poor guess must not ease the goal
    relative_ = 0;
    if (residual.norm < least_norm) return true;
    relative_ = residual.norm / (is_damped() ? std::max(scale_, residual.norm) : scale_);
    if (!std::isfinite(residual.norm)) return false;
    if (change <= negligible_change) return true;
    if (refines()) return iteration > 1 && change <= settings_.settled_change;
    if (relative_ <= tolerance_ && is_eased() &&
        std::abs(residual.net) > settings_.tolerance * residual.gross)
      tolerance_ = std::max(settings_.tolerance, relative_ / 10);
    times_met_ = relative_ <= tolerance_ ? times_met_ + 1 : 0;
    // Cells that hardly conduct do not show in the residual, so the corrections must be small too.
    return times_met_ > (is_damped() && iteration > 0 && change > settings_.trusted_change ? 3 : 0);
  }

  /// The share of the last correction that would cancel the sum of what it left, if the residual
  /// would still do after that. This is a Petrov-Galerkin step, with a constant test function.
  std::optional<double> balancing_share(const Residual& before, const Residual& after) const {
    const double share = after.net / (before.net - after.net);
    const double allowed = tolerance_ * scale_;
    if (is_eased() && after.norm <= allowed && std::abs(share) * before.norm <= 3 * allowed)
      return share;
    return std::nullopt;
  }

  /// The forcing term: no more than the goal asks, or than the linearisation is worth.
  double forcing(int iteration) const {
    const double asked = tolerance_ / relative_;
    if (is_damped())
      return std::clamp(std::max(0.3 * asked, relative_), 1e-5, settings_.loosest_solve);
    if (is_refining(iteration))
      return std::clamp(settings_.refined_tolerance / relative_, 1e-10, 1e-3);
    const double linear = std::min(asked, refines() ? 1e-3 : 0.5);
    const double worth = (iteration == 0 && settings_.starts_close ? 1e-6 : 0.01) * relative_;
    return is_nonlinear_ ? std::clamp(std::max(linear / 2, worth), 1e-8, 0.01) : linear;
  }

 private:
  const NewtonSettings& settings_;
  bool is_nonlinear_;
  double first_;
  double scale_;
  double tolerance_;
  double relative_ = 0;
  int times_met_ = 0;
};

int most_iterations(const NewtonSettings& settings, Linearity linearity) {
  if (settings.damped_iterations > 0) return settings.damped_iterations;
  if (linearity == Linearity::piecewise_linear) return 200;
  return settings.settled_change > 0 ? 60 : 25;
}

}  // namespace

NewtonOutcome solve_by_newton(NonlinearSystem& system, const NewtonSettings& settings) {
  const Linearity linearity = system.linearity();
  const bool is_nonlinear = linearity == Linearity::nonlinear;
  Residual residual = system.evaluate();
  Goal goal(settings, linearity, residual);
  const bool backtracks = is_nonlinear && !goal.is_damped();
  double change = HUGE_VAL;
  int breakdowns = 0;
  for (int iteration = 0; !goal.is_met(residual, change, iteration); ++iteration) {
    if (!std::isfinite(residual.norm)) return goal.outcome(false);
    // The noise is a last resort, as most solves get far below it.
    if (iteration == most_iterations(settings, linearity))
      return goal.outcome(residual.norm <= system.noise());
    InterruptionScope::ask();
    const double reached =
        system.solve(goal.forcing(iteration), !is_nonlinear && !goal.is_refining(iteration));
    // A correction that is small only because its solve broke down proves nothing. Damping may yet
    // lead away from a singular matrix.
    if (is_nonlinear && reached > 0.99 && ++breakdowns > (goal.is_damped() ? 5 : 0))
      return goal.outcome(residual.norm <= system.noise());
    change = system.advance(1);
    if (linearity == Linearity::linear && !goal.refines() && !goal.is_eased())
      return goal.outcome(true, reached);

    const Residual before = std::exchange(residual, system.evaluate());
    if (const auto share = goal.balancing_share(before, residual);
        share && linearity == Linearity::linear) {
      system.advance(*share);
      return goal.outcome(true, reached);
    }
    if (backtracks && !(change <= negligible_change) &&
        backtrack(system, before.norm, residual) < 1)
      change = HUGE_VAL;
  }
  return goal.outcome(true);
}

}  // namespace septa
