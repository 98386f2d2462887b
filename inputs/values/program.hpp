#pragma once
// Builds postfix programs from smaller ones.

#include <vector>

#include "grid/field_value.hpp"

namespace septa::inputs {

/// The program that applies `op` to the values of `operands`, folded where they are constant.
FieldValue combine(Op op, std::vector<FieldValue> operands);

/// `value` where `condition` is not zero, and `fallback` elsewhere.
FieldValue select(FieldValue condition, FieldValue value, FieldValue fallback);

/// The most values that the program holds on the stack at once.
int stack_depth(const FieldValue& value);

}  // namespace septa::inputs
