#pragma once

#include <cmath>

#include "kernels/box.hpp"

namespace septa {

/// What a reduction gathers: some sums and some maxima. A default one is the identity. Maxima
/// skip NaN, so a kernel that must notice NaN also sums the value.
template <int Sums, int Maxima = 0>
struct Totals {
  static constexpr int sums = Sums;
  static constexpr int count = Sums + Maxima;
  std::array<double, count> values = identity();

  SEPTA_HD double& sum(int n = 0) { return values[n]; }
  SEPTA_HD double sum(int n = 0) const { return values[n]; }
  SEPTA_HD double& max(int n = 0) { return values[Sums + n]; }
  SEPTA_HD double max(int n = 0) const { return values[Sums + n]; }

  SEPTA_HD static double combine(int n, double a, double b) {
    if (n < Sums) return a + b;
    return b > a ? b : a;
  }
  SEPTA_HD void include(const Totals& other) {
    for (int n = 0; n < count; ++n) values[n] = combine(n, values[n], other.values[n]);
  }
  SEPTA_HD static constexpr std::array<double, count> identity() {
    std::array<double, count> start{};
    for (int n = Sums; n < count; ++n) start[n] = -HUGE_VAL;
    return start;
  }
};

using Sum = Totals<1>;
using Maximum = Totals<0, 1>;

}  // namespace septa
