#include "solver/nonlinear/newton.hpp"

#include <algorithm>
#include <cmath>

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

/// Cells that hardly conduct do not show in the residual, so the corrections must be small too.
NewtonOutcome solve_damped(NonlinearSystem& system, const NewtonSettings& settings) {
  constexpr double small_change = 1e-4;
  double change = 0;
  for (int iteration = 0, met = 0;; ++iteration) {
    const Residual residual = system.evaluate();
    const double scale = settings.accumulation_weight * residual.accumulation + residual.flows;
    if (residual.norm < least_norm) return {true, 0, scale};
    const double relative = residual.norm / std::max(scale, residual.norm);
    met = relative <= settings.tolerance ? met + 1 : 0;
    if (met > (change <= small_change ? 0 : 3) || (iteration > 0 && change <= negligible_change))
      return {true, relative, scale};
    if (!std::isfinite(residual.norm)) return {false, relative, scale};
    // The noise is a last resort, as most solves get far below it.
    if (iteration == settings.damped_iterations)
      return {residual.norm <= residual.noise, relative, scale};
    const double wanted = std::max(0.3 * settings.tolerance / relative, relative);
    system.solve(std::clamp(wanted, 1e-5, 0.01), false);
    change = system.advance(1);
  }
}

}  // namespace

NewtonOutcome solve_by_newton(NonlinearSystem& system, const NewtonSettings& settings) {
  if (settings.damped_iterations > 0) return solve_damped(system, settings);
  const Linearity linearity = system.linearity();
  const bool is_nonlinear = linearity == Linearity::nonlinear;
  const bool refines = settings.settled_change > 0;
  const int most_iterations = linearity == Linearity::piecewise_linear ? 200 : (refines ? 60 : 25);

  Residual residual = system.evaluate();
  const double first = std::max(residual.norm, settings.least_scale);
  double scale = std::max(first, residual.accumulation);
  double change = HUGE_VAL;
  for (int iteration = 0; iteration < most_iterations && std::isfinite(residual.norm);
       ++iteration) {
    InterruptionScope::ask();
    if (residual.norm < least_norm) return {true, 0, scale};
    // A poor first guess must not make the goal easier.
    if (is_nonlinear && residual.accumulation > 0) scale = residual.accumulation + 1e-3 * first;
    const double relative = residual.norm / scale;
    const bool is_met = refines ? iteration > 1 && change <= settings.settled_change
                                : relative <= settings.tolerance;
    if (is_met || change <= negligible_change) return {true, relative, scale};

    // The forcing term: no more than the goal asks, or than the linearisation is worth.
    const bool is_refining = refines && iteration > 0 && !is_nonlinear;
    double forcing = std::min(settings.tolerance / relative, refines ? 1e-3 : 0.5);
    if (is_refining) forcing = std::clamp(settings.refined_tolerance / relative, 1e-10, 1e-3);
    const double worth = (iteration == 0 && settings.starts_close ? 1e-6 : 0.01) * relative;
    if (is_nonlinear) forcing = std::clamp(std::max(forcing / 2, worth), 1e-8, 0.01);
    const double reached = system.solve(forcing, !is_nonlinear && !is_refining);
    // A correction that is small only because its solve broke down proves nothing.
    if (is_nonlinear && reached > 0.99) break;
    change = system.advance(1);
    if (linearity == Linearity::linear && !refines) return {true, reached * relative, scale};

    const double before = residual.norm;
    residual = system.evaluate();
    if (is_nonlinear && !(change <= negligible_change) && backtrack(system, before, residual) < 1)
      change = HUGE_VAL;
  }
  return {false, residual.norm / scale, scale};
}

}  // namespace septa
