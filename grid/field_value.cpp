#include "grid/field_value.hpp"

#include <algorithm>

namespace septa {

bool FieldValue::uses(Op op) const {
  return std::any_of(code.begin(), code.end(), [=](Instruction step) { return step.op == op; });
}

bool FieldValue::varies_in_space() const {
  return uses(Op::x) || uses(Op::y) || uses(Op::z) || uses(Op::noise) || uses(Op::cell_data) ||
         follows_scalars();
}

bool FieldValue::same_as(const FieldValue& other) const {
  const auto same_step = [](Instruction a, Instruction b) {
    return a.op == b.op && a.slot == b.slot && a.value == b.value;
  };
  const auto same_series = [](const Series& a, const Series& b) {
    return a.times == b.times && a.values == b.values && a.stepwise == b.stepwise;
  };
  return std::ranges::equal(code, other.code, same_step) &&
         std::ranges::equal(series, other.series, same_series) && data == other.data;
}

double FieldValue::at(Point position, double time, Int3 cell) const {
  const auto lookup = [&](Instruction step) {
    if (step.op == Op::scalar) return double{NAN};
    if (step.op == Op::series) return series[step.slot].at(time);
    const CellData& source = *data[step.slot];
    Box box;
    for (int axis = 0; axis < 3; ++axis) {
      const int nearest = std::clamp(cell[axis], 0, source.shape()[axis] - 1);
      box = box.layer(axis, nearest);
    }
    return source.read(box).front();
  };
  return run_formula(code.data(), static_cast<int>(code.size()), {position, time, 0}, lookup);
}

}  // namespace septa
