#pragma once
// The stack machine that evaluates field values, on either back end and in any type of number.
// Reals give values, dual numbers derivatives, and intervals bounds. A type takes part by
// overloading apply_unary, apply_binary, choose and look_up.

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
  cell_data,
  scalar,
  solid,    ///< the number of the solid that holds the cell's centre; negative if none does
  surface,  ///< 1 inside a closed surface of triangles, and 0 outside
  // Replace the top value.
  negate,
  series,  ///< of the time on the stack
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

SEPTA_HD constexpr int coordinate_axis(Op op) {
  return static_cast<int>(op) - static_cast<int>(Op::x);
}

/// True if the result can jump where its operands are smooth.
constexpr bool is_jump(Op op) {
  return op >= Op::less || op == Op::series || op == Op::sign || op == Op::floor ||
         op == Op::ceil || op == Op::rint || op == Op::mod || op == Op::atan2 || op == Op::surface;
}

/// True if it can jump or kink.
constexpr bool is_switch(Op op) {
  return is_jump(op) || op == Op::abs || op == Op::min || op == Op::max;
}

struct Instruction {
  Op op = Op::constant;
  int slot = 0;      ///< which series, cell data, surface or Variable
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

SEPTA_HD inline double choose(double condition, double value, double fallback) {
  if (condition == 0) return fallback;
  return std::isnan(condition) ? NAN : value;
}

SEPTA_HD inline double value_of(double number) { return number; }

/// A piecewise linear or piecewise constant table, held at its end values. Times increase.
struct SeriesView {
  const double* times;
  const double* values;
  int count;
  bool stepwise;

  /// The last row that is not later than `time`, or -1.
  SEPTA_HD int row_at(double time) const {
    int low = -1;
    for (int high = count; high - low > 1;) {
      const int middle = (low + high) / 2;
      (times[middle] <= time ? low : high) = middle;
    }
    return low;
  }
};

SEPTA_HD inline double look_up(const SeriesView& table, double time) {
  const int row = table.row_at(time);
  if (row < 0) return table.values[0];
  if (table.stepwise || row + 1 == table.count) return table.values[row];
  const double fraction = (time - table.times[row]) / (table.times[row + 1] - table.times[row]);
  return table.values[row] + fraction * (table.values[row + 1] - table.values[row]);
}

/// Runs postfix code. `load(instruction)` supplies coordinates, cell data and variables, and
/// `cell` is the number in the whole grid, for noise.
template <class T, class Load>
SEPTA_HD T run_formula(const Instruction* code, int length, const SeriesView* series, Index cell,
                       Load load) {
  std::array<T, formula_stack_depth> stack;  // NOLINT(*-member-init): written before read
  stack[0] = T{};
  int top = -1;
  for (int n = 0; n < length; ++n) {
    const Instruction step = code[n];
    if (step.op == Op::constant) {
      stack[++top] = T(step.value);
    } else if (operand_count(step.op) == 0) {
      stack[++top] = load(step);
    } else if (step.op == Op::series) {
      stack[top] = look_up(series[step.slot], stack[top]);
    } else if (step.op == Op::noise) {
      stack[top] = T(noise(value_of(stack[top]), cell));
    } else if (operand_count(step.op) == 1) {
      stack[top] = apply_unary(step.op, stack[top]);
    } else if (operand_count(step.op) == 2) {
      --top;
      stack[top] = apply_binary(step.op, stack[top], stack[top + 1]);
    } else {
      top -= 2;
      stack[top] = choose(stack[top + 1], stack[top + 2], stack[top]);
    }
  }
  return stack[0];
}

}  // namespace septa
