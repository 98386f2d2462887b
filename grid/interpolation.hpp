#pragma once
// Values between cell centres, to second order up to boundaries and masks.
//
// A Profile says how a field runs from a cell's centre to a face:
//   value(cell)
//   neighbour_share(cell, side)   the weight of the neighbour's value on that face; 0 if none
//   step_to_face(cell, side)      the face's value less the cell's

#include "grid/any_view.hpp"
#include "grid/mesh.hpp"

namespace septa {

/// The multilinear weights of the cells around a point.
struct Neighbourhood {
  static constexpr int corners = 8;  ///< a corner's bits say along which axes it is the neighbour
  std::array<int, 3> side{};
  Point reach{};  ///< how far the point lies towards that side: 1 on the face
  Point share{};  ///< the weight of the neighbour there

  template <class Profile>
  SEPTA_HD Neighbourhood(const Geometry& geometry, const PointInCell& point,
                         const Profile& profile) {
    for (int axis = 0; axis < geometry.domain.dimensions; ++axis) {
      side[axis] = side_of(axis, point.offset[axis] > 0);
      reach[axis] = 2 * std::fabs(point.offset[axis]) / geometry.width(point.cell, axis);
      if (reach[axis] > 1e-12)
        share[axis] = reach[axis] * profile.neighbour_share(point.cell, side[axis]);
    }
  }

  SEPTA_HD double weight(int corner) const {
    double product = 1;
    for (int axis = 0; axis < 3; ++axis)
      product *= (corner >> axis & 1) != 0 ? share[axis] : 1 - share[axis];
    return product;
  }

  /// Calls visit(cell, weight) for the cells of its own material. Returns the sum of their weights.
  template <class Visit>
  SEPTA_HD double visit(const Geometry& geometry, Cell home, Visit visit) const {
    double sum = 0;
    for (int corner = 0; corner < corners; ++corner) {
      const double own = weight(corner);
      Cell cell = home;
      for (int axis = 0; axis < 3; ++axis)
        if ((corner >> axis & 1) != 0 && own != 0) cell = geometry.neighbour(cell, side[axis]);
      if (own == 0 || (corner != 0 && !geometry.continues(home, cell))) continue;
      visit(cell, own);
      sum += own;
    }
    return sum;
  }
};

/// Multilinear across the axes that have a neighbour; along the others, towards the face's value.
template <class Profile>
SEPTA_HD double interpolate(const Geometry& geometry, const PointInCell& point,
                            const Profile& profile) {
  if (!point.is_here) return NAN;
  const int dimensions = geometry.domain.dimensions;
  const Neighbourhood around(geometry, point, profile);
  const double own = profile.value(point.cell);
  double change = 0;
  const double weights = around.visit(geometry, point.cell, [&](Cell cell, double weight) {
    double difference = profile.value(cell) - own;
    for (int axis = 0; axis < dimensions; ++axis)
      if (around.share[axis] == 0 && around.reach[axis] > 0)
        difference += around.reach[axis] * profile.step_to_face(cell, around.side[axis]);
    change += weight * difference;
  });
  change /= weights;
  // What a face's value holds beyond the weighted mean of its two cells, such as hydrostatics.
  for (int axis = 0; axis < dimensions; ++axis) {
    if (around.share[axis] == 0) continue;
    const int side = around.side[axis];
    change += around.reach[axis] * profile.step_to_face(point.cell, side) -
              around.share[axis] * (profile.value(geometry.neighbour(point.cell, side)) - own);
  }
  return own + change;
}

struct CellValues {
  const double* field;
  SEPTA_HD double operator()(Cell cell) const { return field[cell]; }
};

/// A field on the faces normal to one axis, read at a fixed fraction of the way through a cell.
struct BetweenFaces {
  AnyValues field;
  Index stride;
  double fraction;

  /// Takes over the point's offset along that axis, and leaves the others to interpolate().
  SEPTA_HD static BetweenFaces take_axis(const Geometry& geometry, const AnyValues& field, int axis,
                                         PointInCell& point) {
    const double fraction = 0.5 + point.offset[axis] / geometry.width(point.cell, axis);
    point.offset[axis] = 0;
    return {field, geometry.domain.stride[axis], fraction};
  }
  SEPTA_HD double operator()(Cell cell) const {
    return field[cell] + fraction * (field[cell + stride] - field[cell]);
  }
};

/// A smooth field with no boundary condition of its own: extrapolated where it has no neighbour.
template <class Value>
struct SmoothProfile {
  const Geometry& geometry;
  Value value;

  SEPTA_HD double neighbour_share(Cell cell, int side) const {
    const Cell beyond = geometry.neighbour(cell, side);
    if (!geometry.continues(cell, beyond)) return 0;
    const double own = geometry.width(cell, axis_of(side));
    return own / (own + geometry.width(beyond, axis_of(side)));
  }
  SEPTA_HD double step_to_face(Cell cell, int side) const {
    const auto step = [&](int towards) {
      const double share = neighbour_share(cell, towards);
      return share == 0 ? 0 : share * (value(geometry.neighbour(cell, towards)) - value(cell));
    };
    return neighbour_share(cell, side) != 0 ? step(side) : -step(side ^ 1);
  }
};

}  // namespace septa
