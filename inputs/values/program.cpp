#include "inputs/values/program.hpp"

#include <algorithm>
#include <cmath>

namespace septa::inputs {
namespace {

bool is_literal(const FieldValue& value) {
  return value.code.size() == 1 && value.code.front().op == Op::constant;
}

/// Appends the code of `tail`, renumbering its tables to follow those of `head`.
void append(FieldValue& head, const FieldValue& tail) {
  for (Instruction step : tail.code) {
    if (step.op == Op::series) step.slot += static_cast<int>(head.series.size());
    if (step.op == Op::cell_data) step.slot += static_cast<int>(head.data.size());
    head.code.push_back(step);
  }
  head.series.insert(head.series.end(), tail.series.begin(), tail.series.end());
  head.data.insert(head.data.end(), tail.data.begin(), tail.data.end());
}

}  // namespace

FieldValue combine(Op op, std::vector<FieldValue> operands) {
  const bool constant =
      op != Op::noise && std::all_of(operands.begin(), operands.end(), is_literal);
  FieldValue result = std::move(operands.front());
  for (std::size_t n = 1; n < operands.size(); ++n) append(result, operands[n]);
  result.code.push_back({op});
  if (constant) return result.at({}, 0);
  return result;
}

FieldValue select(FieldValue condition, FieldValue value, FieldValue fallback) {
  if (is_literal(condition) && !std::isnan(condition.code.front().value))
    return condition.is_zero() ? std::move(fallback) : std::move(value);
  std::vector<FieldValue> operands;
  for (FieldValue* operand : {&fallback, &condition, &value})
    operands.push_back(std::move(*operand));
  return combine(Op::select, std::move(operands));
}

int stack_depth(const FieldValue& value) {
  int depth = 0;
  int deepest = 0;
  for (const Instruction& step : value.code) {
    depth += 1 - operand_count(step.op);
    deepest = std::max(deepest, depth);
  }
  return deepest;
}

}  // namespace septa::inputs
