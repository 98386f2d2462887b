#include "grid/fins.hpp"

#include "kernels/communicator.hpp"

namespace septa {
namespace {

/// In cells: how far a face may be taken on, and the thickness beyond which steps hardly matter.
constexpr double longest_reach = 32;

/// From a point within a shape: the distance to its wall, or `reach`.
double distance_out(const ShapesView& shape, const Point& from, const Point& direction,
                    double reach) {
  const Point ray = moved({}, direction, reach);
  for (int n = 1; n <= longest_reach; ++n)
    if (shape.solid_at(moved(from, ray, n / longest_reach)) == no_solid)
      return reach * shape.bisect(from, ray, n / longest_reach, (n - 1) / longest_reach).share;
  return reach;
}

/// What taking a face on towards one side adds to its area, as a share.
double gain_towards(const ShapesView& shape, const Geometry& geometry, Cell face, int axis,
                    int side) {
  const double width = geometry.width(face, axis_of(side));
  const double reach = longest_reach * width;
  const Point from = geometry.face_centre(face, axis);
  const Point direction = along_axis(axis_of(side), outward(side));
  if (shape.solid_at(from) == no_solid) return 0;
  const double distance = distance_out(shape, from, direction, reach);
  if (distance == reach) return 0;
  const Point wall = moved(from, direction, distance);
  const Point normal = shape.normal_at(wall, moved({}, direction, -1), width);
  const double across = 1 - normal[axis] * normal[axis];
  if (std::abs(normal[axis]) < 0.02 || across < 1e-6) return 0;  // it follows the grid

  const Point inward = moved({}, normal, -1);
  const double thickness = distance_out(shape, moved(wall, inward, 1e-3 * width), inward, reach);
  const Point middle = moved(wall, inward, thickness / 2);
  const Point tangent = moved(along_axis(axis, 1), normal, -normal[axis]);
  const auto goes_on = [&](double sign) {
    return shape.solid_at(moved(middle, tangent, 2 * sign * thickness / norm(tangent))) != no_solid;
  };
  if (!goes_on(1) && !goes_on(-1)) return 0;
  const double own = normal[axis_of(side)];
  return std::min(2 - 2 * thickness / reach, 1.0) * own * own / across * (distance / width - 0.5);
}

/// True if the solid goes on to a diagonal neighbour, but through neither cell in between.
bool hangs_by_a_corner(const ShapesView& shape, const Geometry& geometry, Cell cell) {
  const int solid = geometry.filling[cell];
  bool hangs = false;
  for_each_neighbour(geometry.domain, cell, [&](Cell next, Int3 by) {
    if (hangs || std::abs(by[0]) + std::abs(by[1]) + std::abs(by[2]) != 2 ||
        !geometry.is_active(next) || geometry.filling[next] != solid)
      return;
    for (int a = 0; a < 3; ++a)
      if (by[a] != 0 && geometry.filling[geometry.domain.shifted(cell, a, by[a])] == solid) return;
    const Point centre = geometry.centre(cell);
    hangs = shape.solid_at(moved(centre, difference(geometry.centre(next), centre), 0.5)) == solid;
  });
  return hangs;
}

}  // namespace

std::vector<Widening> widen_fins(const CutView& whole, const Box& window, const Geometry& geometry,
                                 const std::vector<Solid>& solids) {
  const Subdomain& domain = geometry.domain;
  std::vector<Widening> list;
  std::vector<double> counts(2 * solids.size());  // of cells, and of those that hang
  for_each_position(widened(window, 0, domain.box), [&](Int3 place) {
    const Cell cell = domain.cell(place);
    const int solid = geometry.filling[cell];
    const int number = whole.shapes.place_of(solid);
    if (number < 0 || !geometry.is_shown(cell)) return;
    const ShapesView shape = whole.shapes.part(number, number + 1);
    ++counts[std::size_t{2} * solid];
    if (hangs_by_a_corner(shape, geometry, cell)) ++counts[std::size_t{2} * solid + 1];
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      const Cell below = domain.shifted(cell, axis, -1);
      if (!geometry.is_shown(below) || geometry.filling[below] != solid) continue;
      Widening widening{cell, axis, cell};
      for (int side = 0; side < 2 * domain.dimensions; ++side)
        for (const Cell& next : {geometry.neighbour(cell, side), geometry.neighbour(below, side)}) {
          if (axis_of(side) == axis || !geometry.is_active(next) || geometry.filling[next] == solid)
            continue;
          widening.beyond = next;
          widening.share += gain_towards(shape, geometry, cell, axis, side);
          break;
        }
      if (widening.share != 0) list.push_back(widening);
    }
  });
  domain.communicator->sum(counts);
  for (std::size_t solid = 0; solid < solids.size(); ++solid)
    if (counts[2 * solid + 1] > std::max(3.0, 0.02 * counts[2 * solid]))
      refuse(solids[solid].inside.origin,
             "conducts, but is oblique and so thin that its cells touch only at their corners. Use "
             "cells of at most half its thickness, as grid.stretch with `fine` gives.");
  return list;
}

}  // namespace septa
