#pragma once
// Builds postfix programs from smaller ones, and takes them apart.

#include <functional>
#include <optional>

#include "grid/field_value.hpp"

namespace septa {

/// The program of one instruction that takes no operand.
FieldValue program_of(Op op, int slot = 0);

/// The program that applies `op` to the values of `operands`, folded where they are constant.
/// Newton's iterates may stray below zero, so a root of a negative scalar counts as 0.
FieldValue combine(Op op, std::vector<FieldValue> operands);

/// `value` where `condition` is not zero, and `fallback` elsewhere.
FieldValue select(FieldValue condition, FieldValue value, FieldValue fallback);

/// The same program, with these in the places of x, y and z. Surfaces stay where they are.
FieldValue substitute(const FieldValue& value, const std::array<FieldValue, 3>& coordinates);

/// The most values that the program holds on the stack at once.
int stack_depth(const FieldValue& value);

/// The code that is left at one time, over the same tables. Terms whose weight is then 0 are gone.
std::vector<Instruction> code_at_time(const FieldValue& value, double time);

/// What a part of a program depends on, as bits.
enum Dependence : unsigned {
  on_space = 1,
  on_time = 2,
  on_scalars = 4,
  /// Not a sum of products of space and time: a feature that moves, or changes its shape.
  on_motion = 8,
};

using PartTest = std::function<bool(unsigned dependence)>;

/// The largest parts of a program that pass a test.
std::vector<FieldValue> parts_of(const FieldValue& value, const PartTest& wanted);

struct Factors {
  FieldValue space = 1;
  FieldValue time = 1;
};

/// The two factors of a value that is written as a product f(x) g(t). Variables count as time.
std::optional<Factors> factors_of(const FieldValue& value);

/// Whether it compares something that names a variable.
bool jumps_with_variables(const FieldValue& value);
/// Whether some divisor, or the base of a negative power, names this variable.
bool divides_by(const FieldValue& value, int variable);
/// Whether it names no other variable, and is written as a + b × this one.
bool is_affine(const FieldValue& value, int variable);

/// The same program, with the n-th of those parts replaced by the variable `first_slot` + n.
FieldValue without_parts(const FieldValue& value, const PartTest& wanted, int first_slot);

}  // namespace septa
