#include "inputs/values/pose.hpp"

#include "grid/program.hpp"

namespace septa::inputs {

Pose::Pose(const Motion& motion, Point centre, double time) {
  const double angle = motion.angle.at({}, time);
  if (angle != 0) centre_ = centre;  // a plain shift is then exact
  const Point& axis = motion.axis;
  for (int i = 0; i < 3; ++i) {
    moved_centre_[i] = centre_[i] + motion.offset[i].at({}, time);
    for (int j = 0; j < 3; ++j) {
      // Rodrigues' formula: R = cos θ I + sin θ [axis]× + (1 − cos θ) axis ⊗ axis.
      double entry = (1 - std::cos(angle)) * axis[i] * axis[j];
      if (i == j)
        entry += std::cos(angle);
      else
        entry += (j == (i + 1) % 3 ? -1 : 1) * std::sin(angle) * axis[3 - i - j];
      // Quarter turns keep faces along the grid, though π is rounded.
      rotation_[i][j] = std::abs(entry - std::round(entry)) < 1e-15 ? std::round(entry) : entry;
    }
  }
}

Point Pose::applied_to(Point point) const {
  Point moved = moved_centre_;
  for (int i = 0; i < 3; ++i)
    for (int j = 0; j < 3; ++j) moved[i] += rotation_[i][j] * (point[j] - centre_[j]);
  return moved;
}

FieldValue Pose::applied_to(const FieldValue& shape) const {
  const auto sum = [](const FieldValue& a, const FieldValue& b) {
    if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
    return combine(Op::add, {a, b});
  };
  constexpr std::array coordinates{Op::x, Op::y, Op::z};
  std::array<FieldValue, 3> before{centre_[0], centre_[1], centre_[2]};
  for (int i = 0; i < 3; ++i) {
    const FieldValue arm = sum(program_of(coordinates[i]), -moved_centre_[i]);
    for (int j = 0; j < 3; ++j)
      if (const double entry = rotation_[i][j]; entry != 0)
        before[j] = sum(before[j], entry == 1 ? arm : combine(Op::multiply, {arm, entry}));
  }
  return substitute(shape, before);
}

}  // namespace septa::inputs
