#pragma once
// About 31 digits from pairs of doubles, by the error-free sums and products of Knuth and Dekker.

#include <cmath>

#include "kernels/box.hpp"

namespace septa {

/// The sum high + low, where `low` is at most half an ulp of `high`.
struct alignas(16) DoubleDouble {
  double high;
  double low;

  DoubleDouble() = default;
  // NOLINTNEXTLINE(*-explicit-*): as float converts to double
  SEPTA_HD constexpr DoubleDouble(double leading, double rest = 0) : high(leading), low(rest) {}
  SEPTA_HD explicit constexpr operator double() const { return high; }

  SEPTA_HD static DoubleDouble exact_sum(double a, double b) {
    const double sum = a + b;
    const double from_b = sum - a;
    return {sum, (a - (sum - from_b)) + (b - from_b)};
  }
  /// The same, more cheaply, where |a| ≥ |b|.
  SEPTA_HD static DoubleDouble ordered_sum(double a, double b) {
    const double sum = a + b;
    return {sum, b - (sum - a)};
  }
  SEPTA_HD static DoubleDouble exact_product(double a, double b) {
#ifdef __CUDA_ARCH__
    const double product = __dmul_rn(a, b);  // nvcc would fuse a * b into the sums that follow
#else
    const double product = a * b;
#endif
    return {product, std::fma(a, b, -product)};
  }

  SEPTA_HD friend DoubleDouble operator-(DoubleDouble a) { return {-a.high, -a.low}; }
  SEPTA_HD friend DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble highs = exact_sum(a.high, b.high);
    const DoubleDouble lows = exact_sum(a.low, b.low);
    const DoubleDouble rough = ordered_sum(highs.high, highs.low + lows.high);
    return ordered_sum(rough.high, rough.low + lows.low);
  }
  SEPTA_HD friend DoubleDouble operator-(DoubleDouble a, DoubleDouble b) { return a + -b; }
  SEPTA_HD friend DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
    const DoubleDouble highs = exact_product(a.high, b.high);
    return ordered_sum(highs.high, std::fma(a.high, b.low, std::fma(a.low, b.high, highs.low)));
  }
  /// One third-order correction of the double's reciprocal.
  SEPTA_HD friend DoubleDouble reciprocal(DoubleDouble x) {
    const double estimate = 1 / x.high;
    const DoubleDouble error = exact_sum(std::fma(-x.high, estimate, 1.0), -x.low * estimate);
    const double small = std::fma(error.high, error.high, error.low);
    return ordered_sum(estimate, std::fma(estimate, error.high, estimate * small));
  }
};

}  // namespace septa
