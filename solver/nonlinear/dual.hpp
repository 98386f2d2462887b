#pragma once
// Dual numbers: forward-mode automatic differentiation. A function that is written for any type of
// number gives its exact derivatives when it is called with these.

#include <numbers>

#include "grid/formula.hpp"

namespace septa {

template <int N = 1>
struct Dual {
  // No default values, so that a formula's stack costs nothing to set up.
  double value;
  std::array<double, N> derivative;

  Dual() = default;
  SEPTA_HD explicit Dual(double constant) : value(constant), derivative{} {}
  /// The n-th independent variable, or a function of it with this slope.
  SEPTA_HD Dual(double at, int n, double slope = 1) : Dual(at) { derivative[n] = slope; }
};

/// The chain rule, for f(a, b) with these partial derivatives.
template <int N>
SEPTA_HD Dual<N> chain(double f, double by_a, const Dual<N>& a, double by_b = 0,
                       const Dual<N>& b = Dual<N>(0)) {
  Dual<N> result(f);
  SEPTA_UNROLL
  for (int n = 0; n < N; ++n)
    result.derivative[n] = by_a * a.derivative[n] + by_b * b.derivative[n];
  return result;
}

template <int N>
SEPTA_HD Dual<N> operator+(const Dual<N>& a, const Dual<N>& b) {
  return chain(a.value + b.value, 1, a, 1, b);
}
template <int N>
SEPTA_HD Dual<N> operator-(const Dual<N>& a, const Dual<N>& b) {
  return chain(a.value - b.value, 1, a, -1, b);
}
template <int N>
SEPTA_HD Dual<N> operator*(double factor, const Dual<N>& a) {
  return chain(factor * a.value, factor, a);
}
template <int N>
SEPTA_HD Dual<N> operator*(const Dual<N>& a, const Dual<N>& b) {
  return chain(a.value * b.value, b.value, a, a.value, b);
}
template <int N>
SEPTA_HD Dual<N> operator/(const Dual<N>& a, const Dual<N>& b) {
  const double inverse = 1 / b.value;
  return chain(a.value * inverse, inverse, a, -a.value * inverse * inverse, b);
}

template <int N>
SEPTA_HD double value_of(const Dual<N>& a) {
  return a.value;
}
SEPTA_HD inline void set_derivative(Dual<1>& a, double derivative) { a.derivative[0] = derivative; }

/// The derivatives alone. A term slope × variation(u) enters a Jacobian and no residual.
template <int N>
SEPTA_HD Dual<N> variation(const Dual<N>& a) {
  return chain(0, 1, a);
}
SEPTA_HD inline double variation(double /*a*/) { return 0; }

/// f′(a), given f(a).
SEPTA_HD inline double slope_of(Op op, double a, double f) {
  using std::numbers::inv_sqrtpi;
  switch (op) {
    case Op::negate: return -1;
    case Op::abs: return a < 0 ? -1 : 1;
    case Op::sqrt: return 0.5 / f;
    case Op::exp: return f;
    case Op::log: return 1 / a;
    case Op::log2: return 1 / (a * std::numbers::ln2);
    case Op::log10: return 1 / (a * std::numbers::ln10);
    case Op::sin: return std::cos(a);
    case Op::cos: return -std::sin(a);
    case Op::tan: return 1 + f * f;
    case Op::asin: return 1 / std::sqrt(1 - a * a);
    case Op::acos: return -1 / std::sqrt(1 - a * a);
    case Op::atan: return 1 / (1 + a * a);
    case Op::sinh: return std::cosh(a);
    case Op::cosh: return std::sinh(a);
    case Op::tanh: return 1 - f * f;
    case Op::asinh: return 1 / std::sqrt(a * a + 1);
    case Op::acosh: return 1 / std::sqrt(a * a - 1);
    case Op::atanh: return 1 / (1 - a * a);
    case Op::erf: return 2 * inv_sqrtpi * std::exp(-a * a);
    case Op::erfc: return -2 * inv_sqrtpi * std::exp(-a * a);
    default: return 0;
  }
}

/// At a vertical tangent, as of a root at 0, the slope counts as 0: Newton's method could not move.
SEPTA_HD inline double finite_slope(double slope) { return std::isfinite(slope) ? slope : 0; }

SEPTA_HD inline Dual<1> apply_unary(Op op, const Dual<1>& a) {
  const double f = apply_unary(op, a.value);
  return a.derivative[0] == 0 ? Dual<1>(f) : chain(f, finite_slope(slope_of(op, a.value, f)), a);
}

SEPTA_HD inline Dual<1> apply_binary(Op op, const Dual<1>& left, const Dual<1>& right) {
  const double a = left.value;
  const double b = right.value;
  const double f = apply_binary(op, a, b);
  const auto with = [&](double by_a, double by_b) {
    return chain(f, finite_slope(by_a), left, finite_slope(by_b), right);
  };
  if (left.derivative[0] == 0 && right.derivative[0] == 0) return Dual<1>(f);
  switch (op) {
    case Op::add: return with(1, 1);
    case Op::subtract: return with(1, -1);
    case Op::multiply: return with(b, a);
    case Op::divide: return with(1 / b, -f / b);
    case Op::power:
      return with(a != 0 ? b * f / a : (b == 1 ? 1 : 0),
                  right.derivative[0] == 0 ? 0 : f * std::log(a));
    case Op::min:
    case Op::max: return f == a ? with(1, 0) : with(0, 1);
    case Op::atan2: return with(b / (a * a + b * b), -a / (a * a + b * b));
    case Op::mod: return with(1, -std::floor(a / b));
    default: return Dual<1>(f);
  }
}

SEPTA_HD inline Dual<1> choose(const Dual<1>& condition, const Dual<1>& value,
                               const Dual<1>& fallback) {
  if (condition.value == 0) return fallback;
  return std::isnan(condition.value) ? condition : value;
}

SEPTA_HD inline Dual<1> look_up(const SeriesView& table, const Dual<1>& time) {
  const int row = table.row_at(time.value);
  const bool is_level = table.stepwise || row < 0 || row + 1 == table.count;
  return chain(look_up(table, time.value),
               is_level ? 0
                        : (table.values[row + 1] - table.values[row]) /
                              (table.times[row + 1] - table.times[row]),
               time);
}

}  // namespace septa
