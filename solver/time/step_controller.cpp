#include "solver/time/step_controller.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/error.hpp"

namespace septa {
namespace {

/// Four samples in a period: enough for an error estimate to see the oscillation.
constexpr double aliasing_roughness = 1.6;
/// The first step, as a share of the fastest time scale.
constexpr double first_share = 0.1;

bool coincide(double a, double b) {
  return std::abs(a - b) <= 2 * Step::resolution * std::min(a, b);
}

/// An event that only rounding tells from the target is the target.
double first_stop(double event, double target) {
  return event > target || coincide(event, target) ? target : event;
}

}  // namespace

StepController::StepController(TimeSettings settings, const Forcing& forcing,
                               std::vector<double> averages)
    : settings_(std::move(settings)), forcing_(forcing), averages_(std::move(averages)) {}

Step StepController::step_to(double end, double length) const {
  return {time_, end, length, !settings_.step, forcing_.switches_at(time_), settings_.tolerance};
}

/// The next stop, start of an average, or switch within reach; else infinity.
double StepController::next_event(double reach) const {
  double event = forcing_.next_switch(time_, time_ + reach).value_or(HUGE_VAL);
  for (const double start : averages_)
    if (start > time_ && !coincide(start, time_)) event = std::min(event, start);
  const auto stop = std::ranges::upper_bound(settings_.stops, time_ * (1 + 2 * Step::resolution));
  if (stop != settings_.stops.end()) event = first_stop(event, *stop);
  return event;
}

/// Halves a length until the data is smooth over it.
double StepController::resolved(double length, double roughness) const {
  constexpr int most_halvings = 60;
  for (int n = 0; n < most_halvings && length > shortest() &&
                  forcing_.roughness(time_, time_ + length) > roughness;
       ++n)
    length /= 2;
  return length;
}

bool StepController::starts_an_average() const {
  return std::ranges::any_of(averages_, [&](double start) {
    return start == time_ || coincide(start, time_) ||
           (start < time_ && forcing_.switches_at(time_));
  });
}

double StepController::shortest() const {
  return 100 * Step::resolution * std::max(time_, 1e-6 * first_length_);
}

Step StepController::propose(double target, const Limits& limits) {
  if (!std::exchange(is_repeat_, true) && forcing_.jumps_at(time_)) last_jump_ = time_;
  const bool is_listed = !settings_.listed.empty();
  if (settings_.step && !whole_)
    whole_ = is_listed ? whole_listed_step(target) : whole_fixed_step(target);
  const Step step = is_listed        ? part_of_listed_step()
                    : settings_.step ? part_of_fixed_step(limits)
                                     : adaptive_step(target, limits);
  if (!(step.end > time_))
    throw NumericalError(fmt::format("the time step has shrunk to {:.3g}", step.length));
  if (first_length_ == 0) first_length_ = step.length;
  return step;
}

Step StepController::adaptive_step(double target, const Limits& limits) {
  const StepLimits now = limits(step_to(time_, 0));
  double length = wanted_;
  // A scheme that never repeats a step must meet each jump with a short one.
  if (length == HUGE_VAL || (last_jump_ == time_ && !now.estimates_error))
    length = std::min(length, first_share * now.time_scale);
  const bool has_no_scale = length == HUGE_VAL;
  if (has_no_scale) length = std::exp2(std::ceil(std::log2(std::min(target - time_, 1e100))));

  const double event = next_event(2 * length);
  const double reach = std::min(length, event - time_);
  // Without an estimate of the error, the data must be followed to the tolerance beforehand.
  const double fine = std::cbrt(24 * settings_.tolerance);
  const bool serves_average = now.misses_data && !averages_.empty();
  double smooth =
      resolved(reach, now.estimates_error && !serves_average ? aliasing_roughness : fine);
  for (int n = 1; now.wants_even_steps && n <= 5; ++n)
    if (const double longer = smooth * std::exp2(std::exp2(-n));
        longer < reach && forcing_.roughness(time_, time_ + longer) <= fine)
      smooth = longer;
  // A power of t is not rough, and changes its shape over the time since the start.
  if (serves_average && time_ > 0 && !forcing_.is_constant(time_, time_ + reach))
    smooth = std::min(smooth, fine * time_);
  const double stop = first_stop(event, target);
  const double remaining = stop - time_;
  if (smooth < reach) length = smooth;
  if (has_no_scale && (now.estimates_error || !forcing_.is_constant(time_, stop)))
    length = 1e-4 * smooth;

  const double ahead = std::min(length, event - time_);
  length = std::min(length, limits(step_to(time_ + ahead, ahead)).longest);
  allowed_ = has_no_scale && length >= remaining ? HUGE_VAL : length;
  const double fits = remaining / length;
  // The quadrature of an average needs three samples between switches.
  length = fits >= 2 ? length : remaining / (fits > 1 || starts_an_average() ? 2 : 1);
  Step step = step_to(length == remaining ? stop : time_ + length, length);
  step.estimates = now.estimates_error;
  step.lands = step.end == target;
  return step;
}

Step StepController::whole_fixed_step(double target) const {
  const double length = settings_.step.value();
  const double stop = first_stop(next_event(2.1 * length), target);
  const double fits = (stop - time_) / length;
  constexpr double slack = 1e-6;
  if (std::abs(fits - 1) < slack) return step_to(stop, length);
  if (fits < 1) return step_to(stop, stop - time_);
  if (fits < 2 - slack) return step_to((time_ + stop) / 2, (stop - time_) / 2);
  // Counting whole steps from 0 keeps rounding errors from adding up.
  const double multiple = std::round(time_ / length + 1) * length;
  return step_to(std::abs(multiple - time_ - length) < slack * length ? multiple : time_ + length,
                 length);
}

/// The times of the data were summed elsewhere, so one that all but meets a listed end is that end.
Step StepController::whole_listed_step(double target) const {
  constexpr double slack = 1e-7;
  const std::vector<ListedStep>& listed = settings_.listed;
  auto next = std::ranges::upper_bound(listed, time_, {}, &ListedStep::end);
  if (next != listed.end() && next != listed.begin() &&
      next->end - time_ < slack * (next->end - std::prev(next)->end))
    ++next;
  const ListedStep ahead =
      next == listed.end() ? ListedStep{std::max(target, time_), listed.back().is_steady} : *next;
  const double reach = (ahead.end - time_) * (1 + slack);
  double stop = first_stop(next_event(reach), target);
  if (stop > time_ + reach) stop = ahead.end;
  Step step = step_to(stop, stop - time_);
  step.is_euler = true;
  step.stores = !ahead.is_steady;
  return step;
}

/// Only a failure splits it.
Step StepController::part_of_listed_step() {
  Step part = whole_.value();
  if (time_ == part.start && failures_in_a_row_ == 0) return part;
  const double parts = std::max(1.0, std::ceil((part.end - time_) / wanted_ - 1e-9));
  part.start = time_;
  part.length = (part.end - time_) / parts;
  if (parts > 1) part.end = time_ + part.length;
  return part;
}

/// Parts that grow in proportion to the time since a jump damp each mode before it could ring.
Step StepController::part_of_fixed_step(const Limits& limits) {
  const Step& whole = whole_.value();
  const double remaining = time_ == whole.start ? whole.length : whole.end - time_;
  const StepLimits asked = limits(step_to(whole.end, remaining));
  if (time_ == 0 && asked.starts_smoothly) last_jump_ = -HUGE_VAL;
  double length = std::min(
      {remaining, wanted_, asked.longest, std::max(asked.ring_free, (time_ - last_jump_) / 4)});
  // The errors of equal steps cancel over a pulse, so one that is split anywhere is split
  // throughout.
  constexpr double fine_roughness = 0.25;
  is_resolving_ = forcing_.roughness(whole.start, whole.end) >
                  (is_resolving_ ? fine_roughness : aliasing_roughness);
  if (is_resolving_) length = resolved(length, fine_roughness);
  const double parts = std::ceil(remaining / length - 1e-9);
  allowed_ = length = remaining / parts;
  if (parts == 1) return step_to(whole.end, remaining);
  const Step part = step_to(time_ + length, length);
  limits(part);
  return part;
}

void StepController::count_failure(const Step& step, const std::string& why) {
  constexpr int most_in_a_row = 12;
  constexpr int window = 200;
  bool is_stuck = ++failures_in_a_row_ > most_in_a_row || step.length <= shortest();
  if (++failures_ % window == 0) {
    const double progress = time_ - std::exchange(failures_since_, time_);
    is_stuck = is_stuck || progress < std::clamp(1e-7 * settings_.end, 1e-3 * time_, 0.05 * time_);
  }
  if (is_stuck) throw NumericalError(fmt::format("{}, even in a step of {:.3g}", why, step.length));
}

bool StepController::judge(const Step& step, const StepError& error) {
  if (!error.failure.empty()) {
    count_failure(step, error.failure);
    wanted_ = step.length / (settings_.step ? 2 : 4);
    return false;
  }
  failures_in_a_row_ = 0;
  if (!step.estimates) {
    // Limits that look only a step ahead can follow a flow that wakes up at this rate.
    wanted_ = 1.5 * (settings_.step ? wanted_ : allowed_);
    return true;
  }
  constexpr double safety = 0.9;
  constexpr double most_growth = 3;
  const double factor = safety * std::pow(error.ratio, -1.0 / error.order);
  // A step that was cut short to land somewhere says nothing against the one that was wanted.
  const double ceiling = std::max(most_growth * step.length, allowed_);
  wanted_ = std::max(std::clamp(factor * step.length, 0.1 * step.length, ceiling), shortest());
  // A jump that moves through the grid may need steps finer than time can tell apart.
  const bool forced = error.ratio > 1 && step.length <= shortest();
  forced_in_a_row_ = forced ? forced_in_a_row_ + 1 : 0;
  if (forced_in_a_row_ > 100)
    throw NumericalError(fmt::format(
        "steps of {:.3g} still miss time.tolerance; the solution may be growing without bound",
        step.length));
  return error.ratio <= 1 || forced;
}

bool StepController::advance(const Step& step) {
  time_ = step.end;
  is_repeat_ = false;
  if (whole_ && time_ < whole_->end) return false;
  last_length_ = whole_.value_or(step).length;
  whole_.reset();
  ++steps_;
  return true;
}

void StepController::archive(const ArchiveGroup& state) {
  state.keep("time", time_);
  state.keep("steps", steps_);
  state.keep("last_step", last_length_);
  state.keep("first_step", first_length_);
  state.keep("last_jump", last_jump_);
  state.keep(settings_.step ? "longest_part" : "wanted_step", wanted_);
  state.keep("is_resolving", is_resolving_);
  state.keep("forced_in_a_row", forced_in_a_row_);
}

}  // namespace septa
