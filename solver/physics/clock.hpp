#pragma once

#include <vector>

#include "solver/physics/archive.hpp"
#include "solver/physics/problem.hpp"
#include "solver/physics/step.hpp"

namespace septa {

/// Chooses time steps: fixed, or as long as stability and the local error allow. They land
/// exactly on targets and on the breakpoints of series, and are never slivers.
class Clock {
 public:
  /// `controls_error` says whether any model estimates its error.
  Clock(const Problem& problem, bool controls_error);

  double time() const { return time_; }
  Index steps() const { return steps_; }
  double last_length() const { return last_length_; }

  Outlook outlook(double target) const { return {is_at_breakpoint(), next_stop(target)}; }
  /// True while a series has a breakpoint to come before the end.
  bool awaits_breakpoint() const;
  bool follows_an_expression() const { return std::isfinite(longest_); }
  /// `stable` is the longest step that an explicit scheme allows.
  Step propose(double target, double stable) const;
  /// Adapts the next proposal, and says whether this step stands.
  bool judge(const Step& step, StepError error);
  void advance(const Step& step);
  void archive(const ArchiveGroup& state);

 private:
  bool is_at_breakpoint() const;
  double next_stop(double target) const;

  TimeSettings settings_;
  std::vector<double> breakpoints_;
  bool estimates_;
  double longest_ = HUGE_VAL;
  double wanted_ = HUGE_VAL;
  double time_ = 0;
  double last_length_ = 0;
  Index steps_ = 0;
  int forced_in_a_row_ = 0;
};

/// Every field value of a problem that may depend on time.
std::vector<const FieldValue*> values_in_time(const Problem& problem);
std::vector<const FieldValue*> values_in_time(const Flow& flow);
/// False if a value is sure to be the same at both times.
bool may_differ(const FieldValue& value, double one, double other);

/// The times of all a problem's series, and those that its expressions compare t with, in order.
std::vector<double> breakpoints_of(const Problem& problem);

}  // namespace septa
