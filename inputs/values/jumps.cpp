// Bisects the stretches of time whose bounds hold a switch. Across a kink the change shrinks with
// the stretch, and across a jump it stays.

#include "inputs/values/jumps.hpp"

namespace septa::inputs {

std::optional<double> first_jump(const FieldValue& value, double end) {
  constexpr int samples = 61;
  constexpr int most_stretches = 100'000;
  double size = 0;
  for (int n = 0; n <= samples; ++n)
    size = std::fmax(size, std::abs(value.at({}, end * n / samples)));
  const double least_jump = 1e-5 * size;
  const double instant = 1e-13 * end;

  std::vector<std::pair<double, double>> pending{{0, end - 16 * instant}};
  for (int n = 0; n < most_stretches && !pending.empty(); ++n) {
    const auto [from, to] = pending.back();
    pending.pop_back();
    const Interval bounds = value.during(from, to);
    if (bounds.switches == 0 || bounds.width() <= least_jump) continue;
    if (to - from > instant)
      pending.insert(pending.end(), {{(from + to) / 2, to}, {from, (from + to) / 2}});
    else if (std::abs(value.at({}, to) - value.at({}, from)) > least_jump)
      return from;
  }
  return std::nullopt;
}

}  // namespace septa::inputs
