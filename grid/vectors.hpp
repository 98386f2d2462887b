#pragma once
// Points as vectors, and boxes of cells.

#include <algorithm>
#include <cmath>

#include "kernels/layout.hpp"
#include "kernels/totals.hpp"

namespace septa {

/// from + share × direction
SEPTA_HD inline Point moved(const Point& from, const Point& direction, double share = 1) {
  return {from[0] + share * direction[0], from[1] + share * direction[1],
          from[2] + share * direction[2]};
}
SEPTA_HD inline Point difference(const Point& to, const Point& from) { return moved(to, from, -1); }
SEPTA_HD inline Point along_axis(int axis, double length) {
  return {axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0};
}
SEPTA_HD inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
SEPTA_HD inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
SEPTA_HD inline double norm(const Point& a) { return std::sqrt(dot(a, a)); }
/// +1 for a high side, and −1 for a low one.
SEPTA_HD inline int outward(int side) { return is_high(side) ? 1 : -1; }

/// The smallest box that holds both.
inline Box hull(const Box& one, const Box& other) {
  if (one.empty() || other.empty()) return one.empty() ? other : one;
  Box both;
  for (int axis = 0; axis < 3; ++axis)
    both = both.with(axis, std::min(one.begin[axis], other.begin[axis]),
                     std::max(one.end[axis], other.end[axis]));
  return both;
}

/// A box with more cells all round, as far as `limits` go.
inline Box widened(Box box, int by, const Box& limits) {
  if (box.empty()) return {};
  for (int axis = 0; axis < 3; ++axis)
    box = box.with(axis, std::max(box.begin[axis] - by, limits.begin[axis]),
                   std::min(box.end[axis] + by, limits.end[axis]));
  return box;
}

/// Calls visit(position) for each cell of a box, on the host and in memory order.
template <class Visit>
void for_each_position(const Box& box, Visit visit) {
  for (int k = box.begin[2]; k < box.end[2]; ++k)
    for (int j = box.begin[1]; j < box.end[1]; ++j)
      for (int i = box.begin[0]; i < box.end[0]; ++i) visit(Int3{i, j, k});
}

/// Calls visit(cell, offset) for the 2, 8 or 26 cells around one.
template <class Visit>
SEPTA_HD void for_each_neighbour(const Layout& layout, Cell cell, Visit visit) {
  const int across = layout.dimensions > 1 ? 1 : 0;
  const int up = layout.dimensions > 2 ? 1 : 0;
  for (int k = -up; k <= up; ++k)
    for (int j = -across; j <= across; ++j)
      for (int i = -1; i <= 1; ++i)
        if (i != 0 || j != 0 || k != 0)
          visit(layout.cell(cell.i + i, cell.j + j, cell.k + k), Int3{i, j, k});
}

/// A count, and the extent of some cells, as a reduction gathers them.
using Extent = Totals<1, 6>;

SEPTA_HD inline Extent extent_of(Int3 cell, double count = 0) {
  return {{count, -1.0 * cell[0], -1.0 * cell[1], -1.0 * cell[2], 1.0 * cell[0], 1.0 * cell[1],
           1.0 * cell[2]}};
}

inline Box box_of(const Extent& extent) {
  Box box;
  for (int axis = 0; axis < 3 && std::isfinite(extent.max()); ++axis)
    box = box.with(axis, static_cast<int>(-extent.max(axis)),
                   static_cast<int>(extent.max(3 + axis)) + 1);
  return box;
}

}  // namespace septa
