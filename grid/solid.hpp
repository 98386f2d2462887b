#pragma once

#include <string>

#include "grid/field_value.hpp"
#include "grid/grid.hpp"

namespace septa {

struct Solid {
  std::string name;
  FieldValue inside;  ///< not zero within the solid; never varies in time

  /// Points beyond a periodic side are wrapped.
  bool contains(const Grid& grid, Point point) const;
  /// The signed distance along `axis` from `start`, outside the solid, to its wall, given that
  /// `start + reach` is inside.
  double distance_to_wall(const Grid& grid, Point start, int axis, double reach) const;
  /// |n·axis| for the wall's unit normal n at a point on it. `scale` is the size of a cell.
  double normal_component(const Grid& grid, Point wall, int axis, double scale) const;
};

}  // namespace septa
