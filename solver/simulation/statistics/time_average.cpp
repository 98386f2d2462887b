#include "solver/simulation/statistics/time_average.hpp"

namespace septa {

void TimeAverage::restart(double time) {
  times_.assign(1, time);
  add({});
}

/// The integral of the parabola through the last three samples: the trapezoidal rule, less Δt³/6
/// times their second divided difference. The first interval gets that term with the second.
void TimeAverage::advance(double time) {
  const bool is_second = times_.size() == 2;
  if (times_.size() == 3) times_.erase(times_.begin());
  const double before = times_.back() - times_.front();
  const double length = time - times_.back();
  times_.push_back(time);
  IntervalRule rule{length, length / 2};
  if (before > 0) {
    const double cubes = std::pow(length, 3) + (is_second ? std::pow(before, 3) : 0);
    const double bend = cubes / 6 / (before + length);
    rule.of_previous += bend / length + bend / before;
    rule.of_older = -bend / before;
  }
  add(rule);
  is_empty_ = false;
}

bool TimeAverage::keep_times(const ArchiveGroup& state) {
  double saved = start_;
  state.keep("start", saved);
  if (saved != start_) return false;
  state.keep("is_empty", is_empty_);
  state.keep("sample_times", times_);
  return true;
}

void SummedAverage::add(const IntervalRule& rule) {
  samples_.push_back(measure());
  samples_.erase(samples_.begin(), samples_.end() - static_cast<Index>(sample_count()));
  if (rule.length == 0) return;
  const std::vector<double>& previous = samples_[samples_.size() - 2];
  for (std::size_t n = 0; n < integrals_.size(); ++n)
    integrals_[n] += rule(samples_.front()[n], previous[n], samples_.back()[n]);
}

void SummedAverage::keep_samples(const ArchiveGroup& state) {
  samples_.resize(sample_count(), integrals_);
  for (std::size_t n = 0; n < samples_.size(); ++n)
    state["samples"].keep(std::to_string(n), std::span(samples_[n]));
}

}  // namespace septa
