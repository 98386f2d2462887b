#include "outputs/report/trace.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace septa::report {

Trace::Trace(const std::vector<double>& x, const std::vector<double>& y) {
  for (std::size_t n = 0; n < x.size(); ++n) add(x[n], y.at(n));
}

void Trace::add(double x, double y) {
  if (samples_.size() == most_samples) thin();
  samples_.push_back({x, y});
}

/// Spans of x, not of samples: a few long steps after many short ones must keep their shape.
void Trace::thin() {
  constexpr int spans = 400;  // one for each pixel across a plot
  const double start = samples_.front().x;
  const double length = samples_.back().x - start;
  const auto span_of = [&](std::size_t n) {
    return length == 0 ? 0 : std::floor(spans * ((samples_[n].x - start) / length));
  };
  const std::size_t last = samples_.size() - 1;
  std::vector<Sample> kept{samples_.front()};
  for (std::size_t next = 1; next < last;) {
    std::array<std::size_t, 3> chosen{};  // 0 for none
    auto& [lowest, highest, gap] = chosen;
    const double span = span_of(next);
    do {
      const double y = samples_[next].y;
      if (std::isfinite(y)) {
        if (lowest == 0 || y < samples_[lowest].y) lowest = next;
        if (highest == 0 || y > samples_[highest].y) highest = next;
      } else {
        gap = next;
      }
    } while (++next < last && span_of(next) == span);
    if (highest == lowest) highest = 0;
    std::ranges::sort(chosen);
    for (const std::size_t n : chosen)
      if (n != 0) kept.push_back(samples_[n]);
  }
  kept.push_back(samples_.back());
  samples_.assign(kept.begin(), kept.end());
}

}  // namespace septa::report
