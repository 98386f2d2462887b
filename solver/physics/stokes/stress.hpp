#pragma once
// Viscous stresses on the staggered grid. Normal stresses lie at the cell centres, and shear
// stresses on the edges; an edge is stored with the cell above it along both axes that it shears.

#include "solver/finite_volume/staggered/wall_view.hpp"

namespace septa {

/// A velocity is anything that gives u[a][node].
template <class Viscosity>
struct Stresses {
  Geometry geometry;                       ///< uncut
  std::array<const Viscosity*, 3> normal;  ///< the viscosity at the centres, for each component
  std::array<const Viscosity*, 3> edges;   ///< the viscosity on the edges along each axis

  /// Of a node's control volume.
  SEPTA_HD double volume(Cell node, int a) const { return node_volume(geometry, node, a); }
  /// These two are on one side of the control volume of a node of component a.
  SEPTA_HD double side_area(Cell node, int a, int axis) const {
    return a == axis ? geometry.flat_area(node, a)
                     : geometry.axis(a).spacing[node.along(a)] * geometry.width(node, 3 - a - axis);
  }
  SEPTA_HD double side_viscosity(Cell node, int a, int axis, bool high) const {
    const Index above = node + (high ? geometry.domain.step(axis) : 0);
    return a == axis ? normal[a][above - geometry.domain.step(a)] : edges[3 - a - axis][above];
  }

  template <class Velocity>
  SEPTA_HD double stress(const Velocity& u, Cell node, int a, int axis, bool high) const {
    return side_viscosity(node, a, axis, high) * deformation(geometry, u, node, a, axis, high);
  }
  /// On a node's control volume. It is formed from differences, so a stiff body's translation costs
  /// no accuracy.
  template <int Dimensions, class Velocity>
  SEPTA_HD double force(const Velocity& u, Cell node, int a) const {
    double sum = 0;
    SEPTA_UNROLL
    for (int axis = 0; axis < Dimensions; ++axis)
      sum += (stress(u, node, a, axis, true) - stress(u, node, a, axis, false)) *
             side_area(node, a, axis);
    return sum;
  }

  /// The force per velocity with which a node's neighbour of the same component pulls on it.
  SEPTA_HD double coupling(Cell node, int a, int axis, bool high) const {
    if (geometry.domain.periodic[axis] && geometry.domain.global_cells[axis] == 1) return 0;
    return (a == axis ? 2 : 1) * side_viscosity(node, a, axis, high) * side_area(node, a, axis) *
           inverse_gap(geometry, node, a, axis, high);
  }
  /// The sum of the sizes of the entries in a node's row.
  SEPTA_HD double magnitude(Cell node, int a) const {
    double sum = 0;
    for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
      const int axis = axis_of(side);
      const double own = inverse_gap(geometry, node, a, axis, is_high(side));
      sum += 2 * side_viscosity(node, a, axis, is_high(side)) * side_area(node, a, axis) *
             (own + (a == axis ? own : inverse_extent(geometry, node, a, a)));
    }
    return sum;
  }
};

struct StressView : Stresses<double> {
  CellView<const double> viscosity{};  ///< at the centres, and 0 where there is no fluid

  /// The viscosity that multiplies an open node's drag.
  SEPTA_HD double wall_viscosity(Cell node, int a) const {
    const double above = viscosity[node];
    const double below = viscosity[node - geometry.domain.step(a)];
    return above > 0 && below > 0 ? 2 / (1 / above + 1 / below) : above + below;
  }
};

/// 1/√diagonal, within the range of floats.
SEPTA_HD inline float weight_for(double diagonal) {
  return static_cast<float>(std::fmin(std::fmax(1 / std::sqrt(diagonal), 1e-37), 1e37));
}

/// What walls change in those stresses; see wall_view.hpp.
struct WallStress {
  StressView plain;
  WallView walls;

  /// False on the sides and in obstacles.
  SEPTA_HD bool is_inner(Cell node, int a) const {
    return plain.geometry.domain.is_cell(a, node.along(a) - 1) && walls.node(node, a).open > 0;
  }
  /// The extra force per velocity that a wall nearer than the next node exerts.
  SEPTA_HD double friction(Cell node, int a) const {
    const double extra = walls.node(node, a).extra;
    return extra > 0 ? extra * plain.wall_viscosity(node, a) * plain.volume(node, a) : 0;
  }
  SEPTA_HD double diagonal(Cell node, int a) const {
    double sum = friction(node, a);
    for (int side = 0; side < 2 * plain.geometry.domain.dimensions; ++side)
      sum += plain.coupling(node, a, axis_of(side), is_high(side));
    return sum;
  }

  /// The transposed half of the stress is the gradient of the plain divergence, which a cut cell
  /// does not hold at zero. This takes it out again, at a viscosity that keeps the operator
  /// definite.
  SEPTA_HD double false_stress(const VelocityView& u, Cell cell) const {
    const Geometry& geometry = plain.geometry;
    if (walls.cut.slot(cell) <= 0 || !geometry.domain.is_cell(cell.ijk())) return 0;
    double least = plain.viscosity[cell];
    double spreading = 0;
    for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
      if (const double next = plain.viscosity[geometry.neighbour(cell, side)]; next > 0)
        least = std::fmin(least, next);
      spreading += outward(side) * u[axis_of(side)][geometry.face(cell, side)] /
                   geometry.width(cell, axis_of(side));
    }
    return least * spreading;
  }

  /// The force that the wall takes from an open node, beyond what the plain stresses carry to it.
  /// Without `u`, the part that the wall's own velocity brings.
  SEPTA_HD double wall_force(const VelocityView* u, Cell node, int a, const WallNode& own) const {
    const NodeMotion wall = u == nullptr ? walls.motion_of(node, a) : NodeMotion{};
    double force = friction(node, a) * (u == nullptr ? -wall.velocity : (*u)[a][node]) +
                   plain.wall_viscosity(node, a) * plain.volume(node, a) * wall.curvature;
    for (int side = 0; side < 2 * plain.geometry.domain.dimensions; ++side)
      if ((own.broken >> side & 1U) != 0)
        force += plain.coupling(node, a, axis_of(side), is_high(side)) /
                 (axis_of(side) == a ? 2 : 1) *
                 (u == nullptr ? -wall.velocity : (*u)[a][plain.geometry.neighbour(node, side)]);
    return force;
  }
};

}  // namespace septa
