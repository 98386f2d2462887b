#pragma once

#include <vector>

#include "solver/problem/archive.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// The integral over one interval, from the last three samples. It is written in their differences,
/// so that a datum costs no digits.
struct IntervalRule {
  double length = 0;
  double of_previous = 0;
  double of_older = 0;

  SEPTA_HD double operator()(double older, double previous, double now) const {
    return length * now + of_previous * (previous - now) + of_older * (older - now);
  }
};

/// An average over time from `start` on, of third order in the step.
class TimeAverage {
 public:
  explicit TimeAverage(double start) : start_(start) {}
  virtual ~TimeAverage() = default;

  bool covers(double time) const { return time >= start_ * (1 - 2 * Step::resolution); }
  bool has_sample_at(double time) const { return !times_.empty() && times_.back() == time; }

  /// These two take the present state. The first starts a stretch of time over which it is smooth,
  /// and the second adds the interval since the last sample.
  void restart(double time);
  void advance(double time);

  /// It starts anew if it is not the average that was saved.
  virtual void archive(const ArchiveGroup& state) = 0;

 protected:
  /// Samples the present state. At the start of a stretch, the rule has length 0.
  virtual void add(const IntervalRule& rule) = 0;

  bool is_empty() const { return is_empty_; }
  /// Those of the present stretch, up to three.
  std::size_t sample_count() const { return times_.size(); }
  /// False, and nothing is loaded, if another `start` was saved.
  bool keep_times(const ArchiveGroup& state);

 private:
  double start_;
  std::vector<double> times_;
  bool is_empty_ = true;
};

/// That of a list of sums over the grid. They are the same on all ranks, so a checkpoint suits any
/// split.
class SummedAverage : public TimeAverage {
 public:
  using TimeAverage::TimeAverage;

 protected:
  virtual std::vector<double> measure() = 0;

  /// Their integrals over time or, before the start, the present sums.
  std::vector<double> integrals() { return is_empty() ? measure() : integrals_; }
  void keep_samples(const ArchiveGroup& state);

  std::vector<double> integrals_;  ///< a derived class gives it its size

 private:
  void add(const IntervalRule& rule) final;

  std::vector<std::vector<double>> samples_;
};

}  // namespace septa
