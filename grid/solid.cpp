#include "grid/solid.hpp"

#include "grid/vectors.hpp"

namespace septa {

/// By Rodrigues's formula, R v = v cos θ + (k × v) sin θ + k (k·v)(1 − cos θ).
Placement Solid::placement(double time) const {
  Placement place{centre};
  if (!motion) return place;
  const double angle = motion->angle.at({}, time);
  place.turns = !motion->angle.is_zero();
  for (int axis = 0; axis < 3; ++axis) {
    place.offset[axis] = motion->offset[axis].at({}, time);
    const Point sideways = cross(motion->axis, along_axis(axis, 1));
    place.turn_back[axis] =
        moved(moved(along_axis(axis, std::cos(angle)), sideways, std::sin(angle)), motion->axis,
              motion->axis[axis] * (1 - std::cos(angle)));
  }
  return place;
}

}  // namespace septa
