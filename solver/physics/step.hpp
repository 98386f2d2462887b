#pragma once

namespace septa {

/// One time step, as models see it.
struct Step {
  double start = 0;
  double end = 0;
  double length = 0;        ///< end − start, but exactly the fixed step where there is one
  bool estimates = false;   ///< whether the error is wanted
  bool after_jump = false;  ///< the data may have jumped at `start`, so earlier slopes are void

  /// Times closer than this, relative to their size, are the same time.
  static constexpr double resolution = 1e-13;

  /// The time at a fraction of the step. The ends lie just inside it, so that data with a jump
  /// there gives the value that belongs to this step.
  double at(double fraction) const {
    if (fraction <= 0) return start * (1 + 2 * resolution);
    if (fraction >= 1) return end * (1 - 2 * resolution);
    return start + fraction * length;
  }
};

/// What is known before a step is chosen.
struct Outlook {
  bool after_jump = false;  ///< as in Step
  double stop = 0;          ///< the next output time or breakpoint
};

/// How a step's local error compares with what is allowed.
struct StepError {
  double ratio = 0;
  int order = 3;  ///< the error grows as this power of the step
};

}  // namespace septa
