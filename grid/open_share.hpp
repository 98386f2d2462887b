#pragma once
// The share of a face or a cell that solids leave open, by reduction of dimension (Saye, 2015).
// Lines are cut exactly. Across them, Gauss's rule is applied between the places where the wall
// crosses an edge, so planes and the corners of boxes come out exact.

#include "grid/cut_cells.hpp"

namespace septa {

struct OpenShare {
  double share = 0;
  Point moment{};          ///< the share times its centroid, from the corner of the box
  bool has_sheet = false;  ///< some line has fluid on both sides of a solid
};

/// The part of a line between `first` and `last` is the one that differs from its start.
struct Crossings {
  bool starts_solid;
  double first = 1;
  double last = 1;

  SEPTA_OUT_OF_LINE SEPTA_HD Crossings(const ShapesView& shapes, const Point& from,
                                       const Point& ray)
      : starts_solid(shapes.solid_at(from) != no_solid) {
    const bool returns = (shapes.solid_at(moved(from, ray)) != no_solid) == starts_solid;
    const double other = returns ? shapes.find_other(from, ray, starts_solid) : 1;
    if (other < 0) return;
    const auto wall_from = [&](double end) {
      return shapes.bisect(from, ray, starts_solid ? other : end, starts_solid ? end : other).share;
    };
    first = wall_from(0);
    if (returns) last = wall_from(1);
  }
  SEPTA_HD bool has_sheet() const { return !starts_solid && last < 1; }
};

/// Over the box from `corner` along the first `Count` of `edges`, of which lines follow the first.
template <int Count>
SEPTA_OUT_OF_LINE SEPTA_HD OpenShare open_share(const ShapesView& shapes, const Point& corner,
                                                const std::array<Point, 3>& edges) {
  const Point& edge = edges[Count - 1];
  if constexpr (Count == 1) {
    const Crossings line(shapes, corner, edge);
    const double length = line.last - line.first;
    const double moment = length * (line.first + line.last) / 2;
    return {line.starts_solid ? length : 1 - length,
            moved({}, edge, line.starts_solid ? moment : 0.5 - moment), line.has_sheet()};
  } else {
    constexpr int rims = 1 << (Count - 1);
    constexpr double inset = 1e-7;  // a wall in the plane of a face is no kink
    OpenShare sum;
    std::array<double, 2 * rims> kinks{};
    for (int rim = 0; rim < rims; ++rim) {
      Point from = corner;
      for (int n = 0; n < Count - 1; ++n)
        from = moved(from, edges[n], (rim >> n & 1) != 0 ? 1 - inset : inset);
      const Crossings line(shapes, from, edge);
      kinks[2 * rim] = line.first;
      kinks[2 * rim + 1] = line.last;
      sum.has_sheet = sum.has_sheet || line.has_sheet();
    }
    for (double start = 0; start < 1;) {
      double end = 1;
      for (const double kink : kinks) end = kink > start + 1e-10 && kink < end ? kink : end;
      for (const double node : {0.21132486540518712, 0.78867513459481288}) {
        const double place = start + node * (end - start);
        const OpenShare slice = open_share<Count - 1>(shapes, moved(corner, edge, place), edges);
        const double weight = (end - start) / 2;
        sum.share += weight * slice.share;
        sum.moment = moved(sum.moment, moved(slice.moment, edge, place * slice.share), weight);
        sum.has_sheet = sum.has_sheet || slice.has_sheet;
      }
      start = end;
    }
    return sum;
  }
}

/// Over a box, which may be flat. Lines follow the axis whose edges the wall crosses most often.
SEPTA_HD inline OpenShare open_share(const ShapesView& shapes, const Point& corner,
                                     const Point& size) {
  std::array<Point, 3> edges{};
  int count = 0;
  for (int axis = 0; axis < 3; ++axis)
    if (size[axis] > 0) edges[count++] = along_axis(axis, size[axis]);
  if (count == 0) return {shapes.solid_at(corner) == no_solid ? 1.0 : 0.0};
  if (count == 1) return open_share<1>(shapes, corner, edges);
  unsigned solid_corners = 0;
  for (int n = 0; n < 1 << count; ++n) {
    Point point = corner;
    for (int e = 0; e < count; ++e)
      point = moved(point, edges[e], (n >> e & 1) != 0 ? 0.999 : 1e-3);
    solid_corners |= shapes.solid_at(point) != no_solid ? 1U << n : 0;
  }
  std::array<int, 3> changes{};
  for (int e = 0; e < count; ++e)
    for (int n = 0; n < 1 << count; ++n)
      changes[e] += static_cast<int>((solid_corners >> n ^ solid_corners >> (n ^ 1 << e)) & 1U);
  for (int e = 1; e < count; ++e) {
    if (changes[e] <= changes[0]) continue;
    const Point steeper = edges[e];
    edges[e] = edges[0];
    edges[0] = steeper;
    changes[0] = changes[e];
  }
  return count == 2 ? open_share<2>(shapes, corner, edges) : open_share<3>(shapes, corner, edges);
}

/// The share of a cell that one solid holds. Where solids overlap, the first has the room.
SEPTA_OUT_OF_LINE SEPTA_HD inline double solid_share(const CutView& cut, Cell cell, int solid) {
  const int slot = cut.slots[cell];
  const int place = cut.shapes.place_of(solid);
  if (slot <= 0 || place < 0) return slot == CutView::slot_of(solid) ? 1 : 0;
  if (cut.shapes.count == 1) return 1 - cut.records[slot - 1].fluid;
  Point size{};
  for (int a = 0; a < cut.shapes.dimensions; ++a) size[a] = cut.geometry.width(cell, a);
  const Point low = moved(cut.geometry.centre(cell), size, -0.5);
  if (cut.shapes.part(place, place + 1).solid_over(low, moved(low, size)) == no_solid) return 0;
  const double share = open_share(cut.shapes.part(0, place), low, size).share -
                       open_share(cut.shapes.part(0, place + 1), low, size).share;
  return share > 1e-9 ? share : 0;
}

}  // namespace septa
