#pragma once

#include <algorithm>
#include <cmath>
#include <string>

namespace septa {

/// One time step, as models see it. A steady solve is a step of infinite length.
struct Step {
  double start = 0;
  double end = 0;
  double length = 0;          ///< end − start, but exactly the fixed step where there is one
  bool estimates = false;     ///< whether the error is wanted
  bool after_switch = false;  ///< the data jumps or kinks at `start`, so earlier slopes are void
  double tolerance = 0;       ///< on the local error
  double accuracy = 0;        ///< all that its solves need, if that is less than the case asks
  bool is_euler = false;      ///< one backward Euler step, whatever its error
  bool stores = true;         ///< false if Darcy flow is steady throughout
  bool lands = false;         ///< it ends where the caller will look at the fields

  /// Times closer than this, relative to their size, are the same time.
  static constexpr double resolution = 1e-13;

  static Step steady(double time) { return {time, time, HUGE_VAL}; }
  bool is_steady() const { return length == HUGE_VAL; }

  /// What solves within an adaptive step are measured against, given the tolerance of other solves.
  double solve_tolerance(double usual) const {
    return std::max(usual, std::min(tolerance, 1e3 * usual));
  }

  /// The time at a fraction of the step. The ends lie just inside it, so that data with a jump
  /// there gives the value that belongs to this step.
  double at(double fraction) const {
    if (is_steady()) return start;
    if (fraction <= 0) return start > 0 ? start * (1 + 2 * resolution) : resolution * length;
    if (fraction >= 1) return end * (1 - 2 * resolution);
    return start + fraction * length;
  }
};

/// What a model asks of the step ahead.
struct StepLimits {
  double longest = HUGE_VAL;     ///< for stability, or for accuracy that it cannot estimate
  double time_scale = HUGE_VAL;  ///< of its fastest process
  double ring_free = HUGE_VAL;   ///< no mode changes its sign over a step this long
  bool starts_smoothly = true;   ///< at time 0: the first step cannot change a field by its range
  bool estimates_error = false;
  bool misses_data = false;       ///< some field follows changing data, and no estimate covers it
  bool wants_even_steps = false;  ///< a jump in their length would show in the results

  void include(const StepLimits& other) {
    longest = std::min(longest, other.longest);
    time_scale = std::min(time_scale, other.time_scale);
    ring_free = std::min(ring_free, other.ring_free);
    starts_smoothly = starts_smoothly && other.starts_smoothly;
    estimates_error = estimates_error || other.estimates_error;
    misses_data = misses_data || other.misses_data;
    wants_even_steps = wants_even_steps || other.wants_even_steps;
  }
};

/// How a step's local error compares with what is allowed.
struct StepError {
  double ratio = 0;
  int order = 3;          ///< the error grows as this power of the step
  std::string failure{};  ///< why the step could not be taken at all, and where

  static StepError failed(std::string why) { return {HUGE_VAL, 3, std::move(why)}; }
  void include(const StepError& other) {
    if (other.ratio > ratio) *this = other;
  }
};

}  // namespace septa
