#pragma once

#include "solver/problem/archive.hpp"
#include "solver/time/forcing.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// Chooses time steps: fixed, or as long as stability, the local error and the data allow. They
/// land exactly on targets and on the switches of the data, and know nothing of the end time.
///
/// A fixed step is taken in parts where it would alias the data, ring after a jump, overshoot or
/// fail.
class StepController {
 public:
  using Limits = std::function<StepLimits(const Step&)>;

  /// Keeps a reference to `forcing`. Steps also land on each time from which `averages` start.
  StepController(TimeSettings settings, const Forcing& forcing, std::vector<double> averages = {});

  double time() const { return time_; }
  Index steps() const { return steps_; }
  double last_length() const { return last_length_; }

  /// `limits` is asked about the longest step that may follow.
  Step propose(double target, const Limits& limits);
  /// Adapts the next proposal, and says whether this step stands. Throws NumericalError if no
  /// step will.
  bool judge(const Step& step, const StepError& error);
  /// False if that was only a part of a fixed step.
  bool advance(const Step& step);

  /// The fields have been replaced, which is a jump like any other.
  void restart() {
    wanted_ = HUGE_VAL;
    last_jump_ = time_;
  }

  void archive(const ArchiveGroup& state);

 private:
  Step adaptive_step(double target, const Limits& limits);
  Step whole_fixed_step(double target) const;
  Step whole_listed_step(double target) const;
  Step part_of_listed_step();
  Step part_of_fixed_step(const Limits& limits);
  Step step_to(double end, double length) const;
  double next_event(double reach) const;
  double resolved(double length, double roughness) const;
  bool starts_an_average() const;
  double shortest() const;
  void count_failure(const Step& step, const std::string& why);

  TimeSettings settings_;
  const Forcing& forcing_;
  std::vector<double> averages_;
  double time_ = 0;
  Index steps_ = 0;
  double last_length_ = 0;
  double wanted_ = HUGE_VAL;
  double allowed_ = HUGE_VAL;  ///< the last proposal, before it was cut short to land
  double first_length_ = 0;
  double last_jump_ = 0;
  std::optional<Step> whole_;  ///< the fixed step that is under way
  bool is_resolving_ = false;  ///< fixed steps are being split to follow the data
  bool is_repeat_ = false;
  int forced_in_a_row_ = 0;
  int failures_in_a_row_ = 0;
  int failures_ = 0;
  double failures_since_ = 0;
};

}  // namespace septa
