#pragma once

#include "solver/nonlinear/dual.hpp"

namespace septa {

/// The root of an increasing function of one number, by Newton's method inside a bracket, with
/// bisection where that would leave it. `f` gives its value and slope as a Dual.
#ifdef __CUDACC__
#pragma nv_exec_check_disable  // the host may pass a function of its own
#endif
template <class Function>
SEPTA_HD double increasing_root(Function f, double x) {
  constexpr int most_iterations = 200;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  double reach = 1 + std::fabs(x);  // of a step without a slope to go by
  const double start = x;
  for (int n = 0; n < most_iterations; ++n) {
    const Dual<1> here = f(x);
    if (here.value == 0 || (n == 0 && std::isnan(here.value))) return x;
    const bool is_above = std::isnan(here.value) ? x > start : here.value > 0;
    (is_above ? high : low) = x;
    double next = x - here.value / here.derivative[0];
    if (std::fabs(next - x) <= 1e-15 * std::fabs(x) + 1e-12 * std::fabs(x - start)) return next;
    const bool is_bracketed = high - low < HUGE_VAL;
    // Every few steps bisect regardless, since Newton's method can cycle over a kink.
    if (!(next > low && next < high) || (is_bracketed && n % 8 == 7))
      next = is_bracketed ? (low + high) / 2 : x + (is_above ? -1 : 1) * (reach *= 2);
    if (next == low || next == high) return x;
    x = next;
  }
  return high - low < HUGE_VAL ? x : start;
}

}  // namespace septa
