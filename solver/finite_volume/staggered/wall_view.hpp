#pragma once
// A staggered velocity beside walls, node by node.
//
// A node holds the mean velocity of the open part α of its face. Mass is conserved in every cut
// cell, and inertia, pressure and body forces all act on that share:
//
//   α (∂u/∂t + u·∇u + ∇p − f) = ν Σ c (u_neighbour − u) − ν drag (u − wall's velocity)
//
// The sum is the plain Laplacian over the open neighbours. The drag is whatever makes that exact
// for a velocity that grows linearly with the distance from the wall, so the scheme is symmetric
// and of second order. For whole faces it is the ghost-fluid method of Gibou et al. (2002).

#include "grid/cut_cells.hpp"
#include "solver/finite_volume/staggered/staggered.hpp"

namespace septa {

struct RigidVelocity {
  Point of_centre{};
  Point spin{};

  SEPTA_HD Point at(const Point& arm) const { return moved(of_centre, cross(spin, arm)); }
};

/// How a solid's wall moves at one time.
struct SolidMotion {
  Point centre{};  ///< before the offset
  Point offset{};
  RigidVelocity rigid;
  bool slides = false;
  std::array<FormulaView, 3> sliding{};
  double time = 0;
};

struct WallNode {
  double open = 1;
  double drag = 0;
  double extra = 0;  ///< the drag beyond that of plain links to the blocked neighbours
  int solid = no_solid;
  unsigned broken = 0;  ///< a bit for each side with a wall before the next node
};

/// The low faces of a cell near a wall.
struct WallCell {
  Cell cell;
  std::array<WallNode, 3> nodes;
};

/// A moving wall's velocity at a node, and the Laplacian that it would have among the open nodes.
struct NodeMotion {
  double velocity = 0;
  double curvature = 0;
};

/// The rate [1/m²] at which a node's neighbour on one side pulls on it.
SEPTA_HD inline double link_rate(const Geometry& geometry, Cell node, int a, int side) {
  return inverse_gap(geometry, node, a, axis_of(side), is_high(side)) *
         inverse_extent(geometry, node, a, axis_of(side));
}

SEPTA_HD inline double node_volume(const Geometry& geometry, Cell node, int a) {
  return geometry.flat_area(node, a) * geometry.axis(a).spacing[node.along(a)];
}

struct WallView {
  CutView cut;
  /// 0 where the plain formulas hold; the number of a record, from 1; or, deep in a solid, its
  /// slot. Null without walls.
  CellView<const int> band{};
  const WallCell* cells = nullptr;
  const SolidMotion* solids = nullptr;
  const NodeMotion* motion = nullptr;  ///< three for each record; null if all walls rest
  double viscosity = 1;                ///< the highest, if it varies
  double relaxation = 0;               ///< about the length of a step; see mass()
  double suction = 0;                  ///< the share of the walls' displacement that is taken back

  SEPTA_HD const Geometry& geometry() const { return cut.geometry; }
  SEPTA_HD bool is_near(Index cell) const { return band != nullptr && band[cell] != 0; }
  SEPTA_HD double open(Cell node, int a) const { return band == nullptr ? 1 : cut.open(node, a); }
  /// For a cell of the interior, or just above it.
  SEPTA_HD WallNode node(Index cell, int a) const {
    if (band == nullptr || band[cell] == 0) return {};
    if (band[cell] > 0) return cells[band[cell] - 1].nodes[a];
    return {.open = 0, .solid = CutView::filling_of(band[cell])};
  }

  /// From a solid's centre to a point, in the period where its shape lies.
  SEPTA_HD Point arm(int solid, const Point& point) const {
    const Point own = difference(point, solids[solid].offset);
    return difference(difference(own, cut.shapes.wrapping(own)), solids[solid].centre);
  }
  SEPTA_HD double rigid_velocity(int solid, const Point& point, int a) const {
    return solid < 0 || motion == nullptr ? 0 : solids[solid].rigid.at(arm(solid, point))[a];
  }
  /// With the sliding, which goes on into the fluid as its formula does.
  SEPTA_HD double wall_velocity(int solid, const Point& point, Cell cell, int a) const {
    const double rigid = rigid_velocity(solid, point, a);
    if (solid < 0 || !solids[solid].slides) return rigid;
    const double sliding = solids[solid].sliding[a](
        Site<double>(difference(point, cut.shapes.wrapping(point)), solids[solid].time, cell));
    return std::isfinite(sliding) ? rigid + sliding : rigid;
  }
  SEPTA_HD NodeMotion motion_of(Cell cell, int a) const {
    if (motion == nullptr) return {};
    if (band[cell] > 0) return motion[Index{3} * (band[cell] - 1) + a];
    return {rigid_velocity(node(cell, a).solid, geometry().face_centre(cell, a), a)};
  }

  /// What the wall takes from a node at this velocity, per viscosity and per whole volume.
  SEPTA_HD double friction(Cell cell, int a, double velocity) const {
    const NodeMotion wall = motion_of(cell, a);
    return node(cell, a).drag * (velocity - wall.velocity) + wall.curvature;
  }

  /// The inertia that a node is given. Its stiff viscous terms would otherwise hold explicit steps
  /// back. Added mass treats them implicitly, and enters the projection too, so steps stay as
  /// stable as without walls. It resists only changes relative to the wall, which are of the order
  /// of a cell.
  SEPTA_HD double mass(Cell cell, int a, const WallNode& own) const {
    constexpr double largest_decay = 1.5;  // that leaves room for any stable advection
    double links = 0;
    for (int side = 0; side < 2 * geometry().domain.dimensions; ++side)
      links += 2 * link_rate(geometry(), cell, a, side);
    const double scale = relaxation * viscosity / largest_decay;
    return std::fmax(own.open, std::fmin(1.0, scale * links) + scale * own.extra);
  }
  /// The share of a pressure gradient that a node follows.
  SEPTA_HD double response(Cell cell, int a) const {
    const WallNode own = node(cell, a);
    return own.open == 0 ? 0
                         : (own.open == 1 && own.extra == 0 ? 1 : own.open / mass(cell, a, own));
  }

  /// The volume that a cell's moving walls push into it, per volume.
  SEPTA_HD double displaced(Cell cell) const {
    double sum = 0;
    for (int side = 0; motion != nullptr && side < 2 * geometry().domain.dimensions; ++side) {
      const int a = axis_of(side);
      const Aperture face = cut.aperture_on(cell, side);
      if (face.open == 1) continue;
      const Point centre = geometry().face_centre(geometry().face(cell, side), a);
      sum -= outward(side) / geometry().width(cell, a) *
             (rigid_velocity(face.solid, centre, a) -
              face.open * rigid_velocity(face.solid, moved(centre, face.shift), a));
    }
    return sum - suction * std::fabs(sum);
  }
  /// −∇·u, per volume of the whole cell. `upper(a)` is the velocity on a high face.
  template <class U, class Upper>
  SEPTA_HD double convergence(const U& u, Cell cell, Upper upper) const {
    if (cut.fluid(cell) == 0) return 0;
    double sum = 0;
    double widest = 0;
    for (int a = 0; a < geometry().domain.dimensions; ++a) {
      const double low = cut.open(cell, a);
      const double high = cut.open(geometry().domain.shifted(cell, a, 1), a);
      sum += (low * u[a][cell] - high * upper(a)) / geometry().width(cell, a);
      widest = std::fmax(widest, low + high);
    }
    return widest > 0 ? sum + displaced(cell) : 0;
  }
  template <class U>
  SEPTA_HD double convergence(const U& u, Cell cell) const {
    return convergence(u, cell, [&](int a) { return u[a][cell + geometry().domain.step(a)]; });
  }
};

}  // namespace septa
