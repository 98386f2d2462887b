// A solid is known only by a test for "inside", so its wall is found by bisection.

#include "grid/solid.hpp"

#include <cmath>

namespace septa {

bool Solid::contains(const Grid& grid, Point point) const {
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const GridAxis& line = grid.axes[axis];
    if (line.periodic)
      point[axis] -= line.length() * std::floor((point[axis] - line.faces.front()) / line.length());
  }
  return inside.at(point, 0, grid.locate(point)) != 0;
}

double Solid::distance_to_wall(const Grid& grid, Point start, int axis, double reach) const {
  constexpr int halvings = 44;
  double outside = 0;
  double within = reach;
  for (int n = 0; n < halvings; ++n) {
    const double middle = 0.5 * (outside + within);
    Point point = start;
    point[axis] += middle;
    (contains(grid, point) ? within : outside) = middle;
  }
  return 0.5 * (outside + within);
}

double Solid::normal_component(const Grid& grid, Point wall, int axis, double scale) const {
  // Two rays a little to each side meet the wall at different depths, which gives its slope.
  const double aside = 1e-3 * scale;
  const double reach = 0.25 * scale;
  const auto depth = [&](int across, double by) -> double {
    Point low = wall;
    low[across] += by;
    Point high = low;
    low[axis] -= reach;
    high[axis] += reach;
    const bool low_inside = contains(grid, low);
    if (low_inside == contains(grid, high)) return NAN;
    return low_inside ? reach + distance_to_wall(grid, high, axis, -2 * reach)
                      : -reach + distance_to_wall(grid, low, axis, 2 * reach);
  };
  double squared_secant = 1;
  for (int across = 0; across < grid.dimensions; ++across) {
    if (across == axis) continue;
    const double slope = (depth(across, aside) - depth(across, -aside)) / (2 * aside);
    if (std::isfinite(slope)) squared_secant += slope * slope;  // else an edge: take it as flat
  }
  return 1 / std::sqrt(squared_secant);
}

}  // namespace septa
