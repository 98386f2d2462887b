#pragma once

#include <optional>
#include <string>

#include "grid/field_value.hpp"
#include "grid/grid.hpp"

namespace septa {

/// A shape turns by `angle` about `axis` through the solid's centre, and then moves by `offset`.
/// Both depend on time alone.
struct Motion {
  std::array<FieldValue, 3> offset;
  FieldValue angle;
  Point axis{0, 0, 1};  ///< of unit length
};

/// Where a motion has taken a shape.
struct Placement {
  Point centre{};  ///< before the offset
  Point offset{};
  bool turns = false;
  std::array<Point, 3> turn_back{};  ///< the rows of the inverse rotation
};

struct Solid {
  std::string name;
  FieldValue inside;  ///< not zero within the solid, before any motion; never varies in time
  Point centre{};     ///< of turning and of torques, before any motion
  std::optional<Motion> motion{};  ///< only if it varies in time; a fixed one is part of `inside`

  /// False for one that is given cell by cell, and fills whole cells.
  bool has_shape() const { return !inside.uses(Op::cell_data) && !inside.uses(Op::noise); }
  Placement placement(double time) const;
};

}  // namespace septa
