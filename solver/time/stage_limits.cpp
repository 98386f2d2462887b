#include "solver/time/stage_limits.hpp"

#include <algorithm>
#include <cmath>

namespace septa {
namespace {

constexpr ImplicitAxes implicit_everywhere{true, true, true};
/// An axis goes implicit only if the step would else be shorter than this share.
constexpr double worth_a_solve = 0.75;

}  // namespace

double StageLimits::explicit_limit(bool in_nine_stages) const {
  double limit = fields[0].limit({}, true);
  for (const Stiffness& scalar : std::span(fields).subspan(1))
    limit = std::min(limit, in_nine_stages ? scalar.nine_stage_limit() : scalar.limit({}, true));
  return limit;
}

double StageLimits::limit_without_diffusion() const {
  double limit = HUGE_VAL;
  for (const Stiffness& field : fields)
    limit = std::min(limit, field.limit(implicit_everywhere, true));
  return limit;
}

StagePlan StageLimits::choose_axes(double step, bool keep_bounded) const {
  StagePlan plan;
  for (const Stiffness& field : fields) {
    plan.implicit.push_back(field.choose_axes(settings.scheme, step, keep_bounded));
    plan.longest = std::min(plan.longest, field.limit(plan.implicit.back(), keep_bounded));
  }
  return plan;
}

/// Implicit diffusion is stable at any step, so accuracy must bound it. Growing in proportion to
/// the time since the data last jumped, steps follow every decaying mode to the tolerance and
/// leave none ringing. Steps that are explicit and resolve buoyancy, drag and reactions need no
/// such bound, unless the data varies. Inertial oscillations never decay, and no energy shows their
/// error.
double StageLimits::accurate_step(double time, bool in_nine_stages) const {
  double safe = std::min(0.3 / buoyancy_frequency, settings.cfl * explicit_limit(in_nine_stages));
  for (const Stiffness& field : fields)
    safe = std::min(safe, std::cbrt(24 * settings.tolerance) / field.reaction);
  const double growing = std::cbrt(12 * settings.tolerance) * (time - last_switch);
  const double step = std::min({std::max(safe, std::min(growing, monitored_step)), source_step,
                                std::pow(24 * settings.tolerance, 0.25) / fields[0].rotation});
  return data_varies ? std::min(step, std::max(monitored_step, 0.01 * std::min(safe, time))) : step;
}

StagePlan StageLimits::in_three_stages(double time, double most) const {
  const double wanted = std::min(limit_without_diffusion(),
                                 std::min(most, accurate_step(time, false)) / settings.cfl);
  StagePlan plan = choose_axes(worth_a_solve * wanted, true);
  plan.longest = settings.cfl * std::min(wanted, plan.longest);
  for (std::size_t n = 0; n < fields.size(); ++n)
    plan.longest = std::min(plan.longest, fields[n].factored_limit(plan.implicit[n]));
  return plan;
}

/// The scalars' nine stages are explicit.
StagePlan StageLimits::in_nine_stages(double time, double most) const {
  const Stiffness& flow = fields[0];
  double wanted = std::min(flow.limit(implicit_everywhere, true),
                           std::min(most, accurate_step(time, true)) / settings.cfl);
  for (const Stiffness& scalar : std::span(fields).subspan(1))
    wanted = std::min(wanted, scalar.nine_stage_limit());
  std::vector<ImplicitAxes> implicit(fields.size());
  implicit[0] = flow.choose_axes(settings.scheme, worth_a_solve * wanted, true);
  return {std::min(settings.cfl * std::min(wanted, flow.limit(implicit[0], true)),
                   flow.factored_limit(implicit[0])),
          implicit, true};
}

StagePlan StageLimits::choose_step(const Step& ahead, bool may_take_nine_stages) const {
  if (may_take_nine_stages) {
    constexpr double cost_of_flow = 3;  // a stage of the flow takes as long as three of a scalar
    const auto count = static_cast<double>(fields.size() - 1);
    const double dearer = (cost_of_flow + 3 * count) / (cost_of_flow + count);
    const double in_three = in_three_stages(ahead.start, HUGE_VAL).longest;
    if (ahead.length > in_three &&
        in_nine_stages(ahead.start, HUGE_VAL).longest > dearer * in_three)
      return in_nine_stages(ahead.start, ahead.length);
  }
  return in_three_stages(ahead.start, ahead.length);
}

StepLimits StageLimits::split(double step, const StagePlan& plan, bool is_nonlinear) const {
  StepLimits limits;
  for (std::size_t n = 0; n < fields.size(); ++n) {
    const Stiffness& field = fields[n];
    const double bounded = field.limit(plan.implicit[n], true);
    limits.longest = std::min(limits.longest, field.factored_limit(plan.implicit[n]));
    if (field.bounded && step <= plan.longest) limits.longest = std::min(limits.longest, bounded);
    if (n > 0 && is_nonlinear) limits.longest = std::min(limits.longest, settings.cfl * bounded);
    // The trapezoidal rule's factor for a mode is negative beyond λΔt = 2.
    if (field.may_be_implicit && settings.scheme != Scheme::explicit_steps)
      limits.ring_free = std::min(limits.ring_free, 2 / std::ranges::max(field.diffusion));
  }
  return limits;
}

}  // namespace septa
