#include "grid/field_value.hpp"

#include <algorithm>

#include "grid/surface.hpp"

namespace septa {

bool FieldValue::uses(Op op) const {
  return std::any_of(code.begin(), code.end(), [=](Instruction step) { return step.op == op; });
}

bool FieldValue::uses_coordinate(int axis) const {
  return uses(std::array{Op::x, Op::y, Op::z}[axis]) || uses(Op::surface);
}

bool FieldValue::varies_in_space() const {
  return uses(Op::x) || uses(Op::y) || uses(Op::z) || uses(Op::noise) || uses(Op::cell_data) ||
         uses(Op::solid) || uses(Op::surface) || follows_scalars();
}

bool FieldValue::same_as(const FieldValue& other) const {
  const auto same_step = [](Instruction a, Instruction b) {
    return a.op == b.op && a.slot == b.slot && a.value == b.value;
  };
  const auto same_series = [](const Series& a, const Series& b) {
    return a.times == b.times && a.values == b.values && a.stepwise == b.stepwise;
  };
  return std::ranges::equal(code, other.code, same_step) &&
         std::ranges::equal(series, other.series, same_series) && data == other.data &&
         surfaces == other.surfaces;
}

bool FieldValue::names(int variable) const {
  return std::ranges::any_of(
      code, [=](Instruction step) { return step.op == Op::scalar && step.slot == variable; });
}

bool FieldValue::has_switch() const {
  return std::ranges::any_of(code, is_switch, &Instruction::op);
}

bool FieldValue::has_jump() const { return std::ranges::any_of(code, is_jump, &Instruction::op); }

double FieldValue::at(Point position, double time, Int3 cell) const {
  return run_on_host<double>([&](Instruction step) {
    if (step.op == Op::t) return time;
    if (step.op == Op::scalar) return double{NAN};
    if (step.op == Op::solid) return -1.0;
    if (step.op == Op::surface) return surfaces[step.slot]->contains(position) ? 1.0 : 0.0;
    if (step.op != Op::cell_data) return position[coordinate_axis(step.op)];
    const CellData& source = *data[step.slot];
    Box box;
    for (int axis = 0; axis < 3; ++axis)
      box = box.layer(axis, std::clamp(cell[axis], 0, source.shape()[axis] - 1));
    return source.read(box).front();
  });
}

Interval FieldValue::during(double from, double to) const {
  return run_on_host<Interval>([&](Instruction /*t*/) { return Interval(from, to, 1); });
}

}  // namespace septa
