#pragma once
// The stack machine that evaluates field values. It runs on either back end, so a coefficient
// that changes with time is resampled where the data lives.

#include <cmath>
#include <cstdint>

#include "kernels/box.hpp"

namespace septa {

enum class Op : std::uint8_t {
  // Push one value.
  constant,
  x,
  y,
  z,
  t,
  series,
  cell_data,
  scalar,
  // Replace the top value.
  negate,
  noise,
  abs,
  sign,
  sqrt,
  exp,
  log,
  log2,
  log10,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  erf,
  erfc,
  floor,
  ceil,
  rint,
  // Replace the top two values; the left operand was pushed first.
  add,
  subtract,
  multiply,
  divide,
  power,
  min,
  max,
  atan2,
  mod,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  logical_and,
  logical_or,
  // Replace the top three: a fallback, a condition, and the value where that is not zero. With the
  // fallback first, a chain of any length needs only three places on the stack.
  select,
};

SEPTA_HD constexpr int operand_count(Op op) {
  if (op < Op::negate) return 0;
  if (op < Op::add) return 1;
  return op < Op::select ? 2 : 3;
}

struct Instruction {
  Op op = Op::constant;
  int slot = 0;      ///< which series, cell data or scalar
  double value = 0;  ///< the constant
};

/// The most values that a formula may hold on the stack at once.
inline constexpr int formula_stack_depth = 32;

/// Uniform in [-1, 1], fixed by the seed and the cell's number in the whole grid (SplitMix64).
SEPTA_HD inline double noise(double seed, Index cell) {
  const auto mix = [](std::uint64_t bits) {
    bits += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31U);
  };
  std::uint64_t seed_bits = 0;
  seed += 0.0;  // -0 is the same seed as 0
  __builtin_memcpy(&seed_bits, &seed, sizeof seed);
  const std::uint64_t bits = mix(mix(seed_bits) + static_cast<std::uint64_t>(cell));
  return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
}

SEPTA_HD inline double apply_unary(Op op, double a) {
  switch (op) {
    case Op::negate: return -a;
    case Op::abs: return std::fabs(a);
    case Op::sign: return a > 0 ? 1 : (a < 0 ? -1 : a);
    case Op::sqrt: return std::sqrt(a);
    case Op::exp: return std::exp(a);
    case Op::log: return std::log(a);
    case Op::log2: return std::log2(a);
    case Op::log10: return std::log10(a);
    case Op::sin: return std::sin(a);
    case Op::cos: return std::cos(a);
    case Op::tan: return std::tan(a);
    case Op::asin: return std::asin(a);
    case Op::acos: return std::acos(a);
    case Op::atan: return std::atan(a);
    case Op::sinh: return std::sinh(a);
    case Op::cosh: return std::cosh(a);
    case Op::tanh: return std::tanh(a);
    case Op::asinh: return std::asinh(a);
    case Op::acosh: return std::acosh(a);
    case Op::atanh: return std::atanh(a);
    case Op::erf: return std::erf(a);
    case Op::erfc: return std::erfc(a);
    case Op::floor: return std::floor(a);
    case Op::ceil: return std::ceil(a);
    case Op::rint: return std::rint(a);
    default: return NAN;
  }
}

/// A NaN operand gives NaN, in comparisons too: a broken `where` must not pass for "false".
SEPTA_HD inline double apply_binary(Op op, double a, double b) {
  // A guard such as `x > 0 && log(x) < 1` may settle the answer before the NaN matters.
  if (op == Op::logical_and && a == 0) return 0;
  if (op == Op::logical_or && a != 0 && !std::isnan(a)) return 1;
  if (std::isnan(a) || std::isnan(b)) return NAN;
  switch (op) {
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::divide: return a / b;
    case Op::power: return b == 2 ? a * a : std::pow(a, b);
    case Op::min: return a < b ? a : b;
    case Op::max: return a > b ? a : b;
    case Op::atan2: return std::atan2(a, b);
    case Op::mod: return a - b * std::floor(a / b);
    case Op::less: return a < b ? 1 : 0;
    case Op::less_equal: return a <= b ? 1 : 0;
    case Op::greater: return a > b ? 1 : 0;
    case Op::greater_equal: return a >= b ? 1 : 0;
    case Op::equal: return a == b ? 1 : 0;
    case Op::not_equal: return a != b ? 1 : 0;
    case Op::logical_and:
    case Op::logical_or: return b != 0 ? 1 : 0;
    default: return NAN;
  }
}

/// Where and when a formula is evaluated.
struct Site {
  Point position{};
  double time = 0;
  Index cell = 0;  ///< number in the whole grid, for noise
};

/// Runs postfix code. `lookup(instruction)` supplies series, cell data and scalars.
template <class Lookup>
SEPTA_HD double run_formula(const Instruction* code, int length, const Site& site, Lookup lookup) {
  std::array<double, formula_stack_depth> stack;  // NOLINT(*-member-init): written before read
  stack[0] = 0;
  int top = -1;
  for (int n = 0; n < length; ++n) {
    const Instruction step = code[n];
    switch (step.op) {
      case Op::constant: stack[++top] = step.value; break;
      case Op::x: stack[++top] = site.position[0]; break;
      case Op::y: stack[++top] = site.position[1]; break;
      case Op::z: stack[++top] = site.position[2]; break;
      case Op::t: stack[++top] = site.time; break;
      case Op::series:
      case Op::cell_data:
      case Op::scalar: stack[++top] = lookup(step); break;
      case Op::noise: stack[top] = noise(stack[top], site.cell); break;
      case Op::select:
        top -= 2;
        if (stack[top + 1] != 0) stack[top] = std::isnan(stack[top + 1]) ? NAN : stack[top + 2];
        break;
      default:
        if (operand_count(step.op) == 1) {
          stack[top] = apply_unary(step.op, stack[top]);
        } else {
          --top;
          stack[top] = apply_binary(step.op, stack[top], stack[top + 1]);
        }
    }
  }
  return stack[0];
}

/// A piecewise linear or piecewise constant table, held at its end values. Times increase.
SEPTA_HD inline double interpolate_series(const double* times, const double* values, int count,
                                          bool stepwise, double time) {
  if (time <= times[0]) return values[0];
  if (time >= times[count - 1]) return values[count - 1];
  int low = 0;
  for (int high = count - 1; high - low > 1;) {
    const int middle = (low + high) / 2;
    (times[middle] <= time ? low : high) = middle;
  }
  if (stepwise) return values[low];
  const double fraction = (time - times[low]) / (times[low + 1] - times[low]);
  return values[low] + fraction * (values[low + 1] - values[low]);
}

}  // namespace septa
