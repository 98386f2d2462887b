#include "app/schedule.hpp"

#include <algorithm>
#include <cstdint>

namespace septa {
namespace {

/// Listed times are meant as written, so only rounding merges them: they may span many decades.
constexpr double same_time = 1e-9;
/// In intervals. With `every: 0.3333` and `end: 1`, the third frame is the one at the end.
constexpr double same_multiple = 1e-3;

bool clearly_before(double early, double late) { return early < late * (1 - same_time); }

}  // namespace

Schedule::Schedule(std::optional<double> every, const std::vector<double>& times, double end)
    : every_(every) {
  for (const double time : times)
    if (clearly_before(fixed_.empty() ? 0 : fixed_.back(), time) && clearly_before(time, end))
      fixed_.push_back(time);
  fixed_.push_back(end);
}

bool Schedule::yields_to_a_fixed_time(double multiple) const {
  const double reach = same_multiple * *every_;
  const auto nearest = std::ranges::lower_bound(fixed_, multiple - reach);
  return nearest != fixed_.end() && *nearest <= multiple + reach;
}

double Schedule::next_after(double time) const {
  const auto later = std::ranges::upper_bound(fixed_, time);
  const double fixed = later == fixed_.end() ? fixed_.back() : *later;
  if (!every_) return fixed;
  // A product, because a running sum of intervals would drift.
  for (auto count = static_cast<std::int64_t>(time / *every_);; ++count) {
    const double multiple = static_cast<double>(count) * *every_;
    if (multiple >= fixed) return fixed;
    if (multiple > time && !yields_to_a_fixed_time(multiple)) return multiple;
  }
}

}  // namespace septa
