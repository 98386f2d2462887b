#pragma once

#include <chrono>

namespace septa {

/// Wall time since construction.
class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Adds its own lifetime to a total, also when an exception ends it.
class TimedScope {
 public:
  explicit TimedScope(double& total) : total_(total) {}
  ~TimedScope() { total_ += watch_.seconds(); }
  TimedScope(const TimedScope&) = delete;
  TimedScope& operator=(const TimedScope&) = delete;

 private:
  double& total_;
  Stopwatch watch_;
};

}  // namespace septa
