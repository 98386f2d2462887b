#pragma once
// The force and the torque on a solid, for files with kernels.
//
// They are the momentum that the scheme hands to its wall. The nodes' shares of the fluid miss its
// true volume at first order, so what acts on the difference is added. That makes Archimedes'
// force exact.

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/staggered/obstacles.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// A force, then a torque.
using Load = Totals<6>;

SEPTA_HD inline Load load_of(const Point& force, const Point& arm) {
  const Point torque = cross(arm, force);
  return {{force[0], force[1], force[2], torque[0], torque[1], torque[2]}};
}

/// A node on a side has no equation. Its neighbour stands in for its half cell, as far as the fluid
/// slips past the wall there too.
SEPTA_HD inline double reach_to_sides(const WallView& walls, const AnyValues& u, Cell node, int a) {
  const Geometry& geometry = walls.geometry();
  const double wall = walls.motion_of(node, a).velocity;
  double reach = 1;
  for (int by = -1; by <= 1 && u[node] != wall; by += 2) {
    const Cell next = geometry.domain.shifted(node, a, by);
    if (geometry.domain.is_cell(a, next.along(a) - (by < 0 ? 1 : 0)) ||
        walls.cut.open(next, a) == 0)
      continue;
    reach += std::fmin(std::fmax((u[next] - wall) / (u[node] - wall), 0.0), 1.0) *
             geometry.width(by < 0 ? next : node, a) / 2 *
             geometry.axis(a).inverse_spacing[node.along(a)];
  }
  return reach;
}

/// A `model` has
///   velocity(a)
///   at_node(node, a, WallNode, arm)   the Load that friction and advection bring to the wall
///   in_cell(cell, a, solid)           the body force, less the wall's acceleration
template <class B, class Model>
Load load_on_solid(B backend, const Obstacles<B>& obstacles, const WallView& walls, int solid,
                   AnyValues pressure, double level, const Model& model) {
  const auto gather = [=] SEPTA_HD(Cell cell) {
    Load load;
    if (walls.band[cell] <= 0 || walls.cut.fluid(cell) == 0) return load;
    const Geometry& geometry = walls.geometry();
    std::array<int, 3> owners{no_solid, no_solid, no_solid};
    int main_owner = no_solid;
    double widest = 0;
    Point force{};
    for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
      const Facet facet = walls.cut.facet(cell, side);
      if (facet.area == 0) continue;
      const int a = axis_of(side);
      owners[a] = facet.solid;
      if (facet.area > widest) main_owner = facet.solid;
      widest = std::fmax(widest, facet.area);
      if (facet.solid == solid)
        force[a] +=
            outward(side) * facet.area * geometry.flat_area(cell, a) * (pressure[cell] - level);
    }
    for (int a = 0; a < geometry.domain.dimensions; ++a) {
      const WallNode own = walls.node(cell, a);
      const double high = walls.cut.open(geometry.domain.shifted(cell, a, 1), a);
      if ((owners[a] == no_solid ? main_owner : owners[a]) == solid)
        force[a] += (walls.cut.fluid(cell) - (own.open + high) / 2) * geometry.volume(cell) *
                    model.in_cell(cell, a, solid);
      if (own.open == 0 || own.solid != solid || !geometry.domain.is_cell(a, cell.along(a) - 1))
        continue;
      Load at_node = model.at_node(cell, a, own, walls.arm(solid, geometry.face_centre(cell, a)));
      const double reach = reach_to_sides(walls, model.velocity(a), cell, a);
      for (double& value : at_node.values) value *= reach;
      load.include(at_node);
    }
    load.include(load_of(force, walls.arm(solid, geometry.centre(cell))));
    return load;
  };
  return global_total(backend, "solid_load", walls.geometry().domain, obstacles.window(),
                      seldom(gather));
}

}  // namespace septa
