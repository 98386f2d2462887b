#include "grid/program.hpp"

#include <algorithm>

namespace septa {
namespace {

bool is_literal(const FieldValue& value) {
  return value.code.size() == 1 && value.code.front().op == Op::constant;
}

/// Adds the table to the list, unless it is there.
template <class Table>
int slot_for(const Table& table, std::vector<Table>& list) {
  const int slot = static_cast<int>(std::ranges::find(list, table) - list.begin());
  if (slot == std::ssize(list)) list.push_back(table);
  return slot;
}

/// Appends instructions of `from`, with the tables that they use.
void append(FieldValue& head, const FieldValue& from, std::size_t begin, std::size_t end) {
  for (std::size_t n = begin; n < end; ++n) {
    Instruction step = from.code[n];
    if (step.op == Op::series) {
      head.series.push_back(from.series[step.slot]);
      step.slot = static_cast<int>(head.series.size()) - 1;
    } else if (step.op == Op::cell_data) {
      step.slot = slot_for(from.data[step.slot], head.data);
    } else if (step.op == Op::surface) {
      step.slot = slot_for(from.surfaces[step.slot], head.surfaces);
    }
    head.code.push_back(step);
  }
}

FieldValue empty_like(const FieldValue& value) {
  FieldValue result;
  result.code.clear();
  result.origin = value.origin;
  return result;
}

bool is_root(Op op, const std::vector<FieldValue>& operands) {
  if (op != Op::power || !is_literal(operands[1])) return op == Op::sqrt;
  const double exponent = operands[1].code.front().value;
  return exponent != std::floor(exponent);
}

/// A subexpression: the instructions from `begin` up to `end`.
struct Subtree {
  std::size_t begin;
  std::size_t end;
  unsigned dependence;
};

unsigned dependence_of(Op op) {
  if (op == Op::t) return on_time;
  if (op == Op::scalar) return on_scalars;
  return op == Op::noise || (op != Op::constant && operand_count(op) == 0) ? on_space : 0U;
}

/// Whether the operation leaves space and time as separate as its operands have them.
bool keeps_separate(Op op, const Subtree* operands) {
  const auto mixes = [](unsigned bits) { return (bits & on_space) != 0 && (bits & on_time) != 0; };
  if (op == Op::add || op == Op::subtract || op == Op::multiply || op == Op::negate) return true;
  if (op == Op::divide || op == Op::select) return !mixes(operands[1].dependence);
  unsigned all = 0;
  for (int n = 0; n < operand_count(op); ++n) {
    const bool is_logical = op == Op::logical_and || op == Op::logical_or;
    all = (is_logical ? 0 : all) | operands[n].dependence;
    if (mixes(all)) return false;
  }
  return true;
}

std::vector<Subtree> largest_subtrees(const FieldValue& value, const PartTest& wanted) {
  std::vector<Subtree> stack;
  std::vector<Subtree> found;
  for (std::size_t n = 0; n < value.code.size(); ++n) {
    const Op op = value.code[n].op;
    const std::size_t first = stack.size() - operand_count(op);
    Subtree tree{first < stack.size() ? stack[first].begin : n, n + 1, dependence_of(op)};
    for (std::size_t k = first; k < stack.size(); ++k) tree.dependence |= stack[k].dependence;
    if (!keeps_separate(op, stack.data() + first)) tree.dependence |= on_motion;
    stack.resize(first);
    stack.push_back(tree);
    if (!wanted(tree.dependence)) continue;
    while (!found.empty() && found.back().begin >= tree.begin) found.pop_back();
    found.push_back(tree);
  }
  return found;
}

/// Whether `test` holds for some instruction, given its place and which of its operands name a
/// variable: this one or, for −1, any.
template <class Test>
bool any_operation(const FieldValue& value, int variable, Test test) {
  std::vector<bool> names;
  for (std::size_t n = 0; n < value.code.size(); ++n) {
    const Instruction step = value.code[n];
    const auto operands = names.end() - operand_count(step.op);
    if (test(n, operands)) return true;
    const bool named = (step.op == Op::scalar && (variable < 0 || step.slot == variable)) ||
                       std::find(operands, names.end(), true) != names.end();
    names.erase(operands, names.end());
    names.push_back(named);
  }
  return false;
}

}  // namespace

FieldValue program_of(Op op, int slot) {
  FieldValue value;
  value.code = {{op, slot}};
  return value;
}

FieldValue combine(Op op, std::vector<FieldValue> operands) {
  const bool constant = op != Op::noise && std::ranges::all_of(operands, is_literal);
  const bool clamps = is_root(op, operands) && operands.front().follows_scalars();
  FieldValue result = std::move(operands.front());
  if (clamps) result.code.insert(result.code.end(), {{Op::constant}, {Op::max}});
  for (std::size_t n = 1; n < operands.size(); ++n)
    append(result, operands[n], 0, operands[n].code.size());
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

FieldValue substitute(const FieldValue& value, const std::array<FieldValue, 3>& coordinates) {
  FieldValue result = empty_like(value);
  for (std::size_t n = 0; n < value.code.size(); ++n) {
    const Op op = value.code[n].op;
    if (op == Op::x || op == Op::y || op == Op::z) {
      const FieldValue& coordinate = coordinates[coordinate_axis(op)];
      append(result, coordinate, 0, coordinate.code.size());
    } else {
      append(result, value, n, n + 1);
    }
  }
  return result;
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

std::vector<Instruction> code_at_time(const FieldValue& value, double time) {
  std::vector<Instruction> code;
  std::vector<std::size_t> starts;
  for (Instruction step : value.code) {
    if (step.op == Op::t) step = {Op::constant, 0, time};
    const std::size_t count = operand_count(step.op);
    starts.push_back(code.size());
    const auto* operands = &starts.back() - count;
    const auto is_number = [&](int n) {
      return operands[n + 1] == operands[n] + 1 && code[operands[n]].op == Op::constant;
    };
    const auto is_zero = [&](int n) { return is_number(n) && code[operands[n]].value == 0; };
    bool folds = count > 0 && step.op != Op::noise;
    for (std::size_t n = 0; n < count; ++n) folds = folds && is_number(n);
    const std::size_t begin = operands[0];
    if (step.op == Op::add && is_zero(1)) {
      code.pop_back();
    } else if (step.op == Op::multiply && (is_zero(0) || is_zero(1))) {
      code.resize(begin);
      code.push_back({Op::constant});
    } else if (folds) {
      const SeriesView table =
          step.op == Op::series ? value.series[step.slot].view() : SeriesView{};
      code.push_back({step.op});
      const auto number = run_formula<double>(&code[begin], static_cast<int>(count) + 1, &table, 0,
                                              [](Instruction /*none*/) { return 0.0; });
      code.resize(begin);
      code.push_back({Op::constant, 0, number});
    } else {
      code.push_back(step);
    }
    starts.resize(starts.size() - count);
  }
  return code;
}

std::vector<FieldValue> parts_of(const FieldValue& value, const PartTest& wanted) {
  std::vector<FieldValue> parts;
  for (const Subtree& tree : largest_subtrees(value, wanted))
    append(parts.emplace_back(empty_like(value)), value, tree.begin, tree.end);
  return parts;
}

// NOLINTNEXTLINE(misc-no-recursion)
std::optional<Factors> factors_of(const FieldValue& value) {
  const auto depends = [&](unsigned on) {
    return std::ranges::any_of(
        value.code, [=](Instruction step) { return (dependence_of(step.op) & on) != 0; });
  };
  if (!depends(on_time | on_scalars)) return Factors{.space = value};
  if (!depends(on_space)) return Factors{.time = value};
  const Op op = value.code.back().op;
  FieldValue body = value;
  body.code.pop_back();
  std::vector<Factors> operands;
  for (const FieldValue& operand : parts_of(body, [](unsigned /*any*/) { return true; })) {
    const std::optional<Factors> factors = factors_of(operand);
    if (!factors) return std::nullopt;
    operands.push_back(*factors);
  }
  if (op == Op::negate) return Factors{operands[0].space, combine(op, {operands[0].time})};
  if (op == Op::multiply || op == Op::divide)
    return Factors{combine(op, {operands[0].space, operands[1].space}),
                   combine(op, {operands[0].time, operands[1].time})};
  if (op != Op::select || !operands[0].space.is_zero()) return std::nullopt;
  return Factors{select(operands[1].space, operands[2].space, 0),
                 select(operands[1].time, operands[2].time, 0)};
}

bool jumps_with_variables(const FieldValue& value) {
  return any_operation(value, -1, [&](std::size_t n, auto names) {
    const Op op = value.code[n].op;
    return (op == Op::less || op == Op::greater || op == Op::less_equal ||
            op == Op::greater_equal) &&
           (names[0] || names[1]);
  });
}

bool divides_by(const FieldValue& value, int variable) {
  return any_operation(value, variable, [&](std::size_t n, auto names) {
    const Op op = value.code[n].op;
    return (op == Op::divide && names[1]) ||
           (op == Op::power && names[0] && value.code[n - 1].value < 0);
  });
}

bool is_affine(const FieldValue& value, int variable) {
  constexpr int higher = 2;
  std::vector<int> degrees;
  for (const Instruction& step : value.code) {
    const int count = operand_count(step.op);
    const std::vector<int> of(degrees.end() - count, degrees.end());
    degrees.resize(degrees.size() - count);
    int degree = count == 0 ? 0 : std::ranges::max(of);
    if (step.op == Op::scalar) {
      degree = step.slot == variable ? 1 : higher;
    } else if (step.op == Op::multiply) {
      degree = of[0] + of[1];
    } else if (step.op == Op::divide || step.op == Op::select) {  // the divisor or the condition
      degree = of[1] > 0 ? higher : degree;
    } else if (step.op != Op::add && step.op != Op::subtract && step.op != Op::negate) {
      degree = degree > 0 ? higher : 0;
    }
    degrees.push_back(std::min(degree, higher));
  }
  return degrees.back() < higher;
}

FieldValue without_parts(const FieldValue& value, const PartTest& wanted, int first_slot) {
  FieldValue rest = empty_like(value);
  std::size_t next = 0;
  for (const Subtree& tree : largest_subtrees(value, wanted)) {
    append(rest, value, next, tree.begin);
    rest.code.push_back({Op::scalar, first_slot++});
    next = tree.end;
  }
  append(rest, value, next, value.code.size());
  return rest;
}

}  // namespace septa
