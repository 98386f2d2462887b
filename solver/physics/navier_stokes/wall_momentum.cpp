#include "solver/physics/navier_stokes/wall_momentum.hpp"

#include "solver/finite_volume/staggered/solid_loads.hpp"

namespace septa {
namespace {

/// The true flow through one side of a node's control volume, per area, and how open that side is.
struct SideFlow {
  double flow = 0;
  double open = 0;
  bool is_aligned = true;  ///< any wall there follows the grid

  SEPTA_HD SideFlow(const WallView& walls, const AnyVelocity& u, Cell node, int a, int side) {
    const Geometry& geometry = walls.geometry();
    const int axis = axis_of(side);
    const Cell above = geometry.face(node, side);
    const Cell below = geometry.domain.shifted(above, a, -1);
    const AxisGeometry& own = geometry.axis(a);
    const double share =
        axis == a ? 0.5 : 0.5 * own.width[node.along(a)] * own.inverse_spacing[node.along(a)];
    const double high = walls.cut.open(above, axis);
    const double low = walls.cut.open(below, axis);
    flow = outward(side) * (share * high * u[axis][above] + (1 - share) * low * u[axis][below]);
    open = share * high + (1 - share) * low;
    is_aligned = high * (1 - high) + low * (1 - low) == 0;
    for (int b = 0; axis == a && high * low == 0 && b < geometry.domain.dimensions; ++b)
      if (b != a && std::fabs(walls.cut.open(below, b) -
                              walls.cut.open(geometry.domain.shifted(below, b, 1), b)) > 1e-6)
        is_aligned = false;
  }
};

/// Rates per volume of the whole control volume.
struct NodeBalance {
  double gain = 0;     ///< α ∂u/∂t
  double to_wall = 0;  ///< what friction and advection hand to the wall
};

SEPTA_HD double coriolis_at_node(const Geometry& geometry, const AnyVelocity& u,
                                 const FluidView& fluid, Cell node, int a) {
  if (norm(fluid.rotation) == 0) return 0;
  return geometry.domain.dimensions == 2 ? coriolis_force<2>(geometry, u, fluid.rotation, node, a)
                                         : coriolis_force<3>(geometry, u, fluid.rotation, node, a);
}

/// What a node gains through an unbroken side beyond the plain terms. `open` is the lesser opening
/// of the two nodes. Eddies act on that share, so that they make no sliver stiff. The transposed
/// half of a uniform viscosity's stress sums to zero, and is taken off.
SEPTA_OUT_OF_LINE SEPTA_HD inline double further_gain(const Geometry& geometry,
                                                      const AnyVelocity& u, const FluidView& fluid,
                                                      Cell node, int a, int side, double open) {
  const int axis = axis_of(side);
  const bool high = is_high(side);
  double stress = 0;
  if (fluid.eddy_viscosity != nullptr)
    stress += open * side_stress(geometry, u, EddyMean<AnyValues>{fluid.eddy_viscosity}, node, a,
                                 axis, high);
  if (const ViscosityView& own = fluid.viscosity; own.field != nullptr)
    stress += (HarmonicMean{own.field}.on_side(geometry, node, a, axis, high) -
               own.at_node(node, geometry.domain.step(a))) *
              deformation(geometry, u, node, a, axis, high);
  if (fluid.is_upwind && open == 1)
    stress -= upwind_flux(geometry, u, fluid.upwinding, node, a, axis, high);
  return outward(side) * stress * inverse_extent(geometry, node, a, axis);
}

/// Advection is skew-symmetric among whole faces. A partly open one is upwind as far as viscosity
/// leaves that needed, and is as slow to follow as its widest side allows.
SEPTA_HD NodeBalance balance_of(const WallView& walls, const AnyVelocity& u,
                                const AnyValues& pressure, const NodeForces& forces, Cell node,
                                int a, const WallNode& own) {
  const Geometry& geometry = walls.geometry();
  const NodeMotion wall = walls.motion_of(node, a);
  const double value = u[a][node];
  const FluidView& fluid = forces.fluid;
  const double viscosity = fluid.viscosity.at_node(node, geometry.domain.step(a));
  double conducted = 0;
  double carried = 0;
  double lost = 0;
  double room = own.open;
  for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
    const int axis = axis_of(side);
    const Cell next = geometry.neighbour(node, side);
    const SideFlow through(walls, u, node, a, side);
    const double flow = through.flow * inverse_extent(geometry, node, a, axis);
    if ((own.broken >> side & 1U) != 0) {
      const double step = own.open == 1 && through.is_aligned ? (wall.velocity - value) / 2 : 0;
      carried += flow * step;
      lost += flow * (value + step - wall.velocity);
      continue;
    }
    const double rise = u[a][next] - value;
    const double rate = viscosity * link_rate(geometry, node, a, side);
    conducted += rate * rise;
    if (fluid.has_further_stresses())
      conducted += further_gain(geometry, u, fluid, node, a, side,
                                std::fmin(own.open, walls.cut.open(next, a)));
    carried += flow * rise / 2;
    if (own.open < 1 || walls.cut.open(next, a) < 1)
      carried -= std::fmax(std::fabs(flow) / 2 - rate, 0.0) * rise;
    room = std::fmax(room, through.open);
  }
  const double friction = viscosity * walls.friction(node, a, value);
  const double force = forces.without_field(node, node - geometry.domain.step(a), a) +
                       (forces.fields[a] == nullptr ? 0 : forces.fields[a][node]) +
                       coriolis_at_node(geometry, u, fluid, node, a);
  const double felt = carried * own.open / room;
  return {
      own.open * (force - face_gradient(geometry, pressure, node, a)) - felt + conducted - friction,
      friction + lost + felt - carried};
}

/// The change of a wall's velocity that a stage must bring about, beyond its start.
SEPTA_HD double wall_change(const Stage& stage, double at_start, double from, double to) {
  return to - at_start - stage.weight * (from - at_start);
}
SEPTA_HD double wall_change(const WallStage& walls, const Stage& stage, Cell node, int a) {
  return wall_change(stage, walls.at_start.motion_of(node, a).velocity,
                     walls.from.motion_of(node, a).velocity, walls.to.motion_of(node, a).velocity);
}

struct WallExchange {
  WallStage walls;
  MomentumStage data;
  AnyValues pressure;
  NodeForces forces;

  SEPTA_HD const AnyValues& velocity(int a) const { return data.current[a]; }

  SEPTA_HD Load at_node(Cell node, int a, const WallNode& own, const Point& arm) const {
    const WallView& now = walls.from;
    const Geometry& geometry = now.geometry();
    const NodeBalance balance = balance_of(now, data.current, pressure, forces, node, a, own);
    const double acceleration =
        wall_change(walls, data.stage, node, a) / (data.stage.weight * data.step);
    const double by_added_mass =
        (1 - own.open / now.mass(node, a, own)) * (balance.gain - own.open * acceleration);
    const double volume = node_volume(geometry, node, a);
    Load load = load_of(along_axis(a, volume * (balance.to_wall + by_added_mass)), arm);
    // The Laplacian lacks the transposed half of the stress, which has a torque but no force.
    for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
      if ((own.broken >> side & 1U) == 0) continue;
      const double couple = forces.fluid.viscosity.at_node(node, geometry.domain.step(a)) *
                            data.current[a][node] * volume *
                            inverse_extent(geometry, node, a, axis_of(side));
      const Point torque = cross(along_axis(axis_of(side), outward(side)), along_axis(a, couple));
      load.include({{0, 0, 0, torque[0], torque[1], torque[2]}});
    }
    return load;
  }

  SEPTA_HD double in_cell(Cell cell, int a, int solid) const {
    const WallView& now = walls.from;
    const Cell next = now.geometry().domain.shifted(cell, a, 1);
    const double low = now.cut.open(cell, a);
    const double high = now.cut.open(next, a);
    double force = forces.without_field(cell, cell, a);
    if (forces.fields[a] != nullptr && low + high > 0)
      force += (low * forces.fields[a][cell] + high * forces.fields[a][next]) / (low + high);
    const Point centre = now.geometry().centre(cell);
    Point at_wall{};
    for (int b = 0; b < 3; ++b) at_wall[b] = now.rigid_velocity(solid, centre, b);
    force += cross(at_wall, forces.fluid.rotation)[a];
    const Point spin = now.solids[solid].rigid.spin;
    return force - cross(spin, cross(spin, now.arm(solid, centre)))[a] -
           wall_change(data.stage, walls.at_start.rigid_velocity(solid, centre, a),
                       now.rigid_velocity(solid, centre, a),
                       walls.to.rigid_velocity(solid, centre, a)) /
               (data.stage.weight * data.step);
  }
};

}  // namespace

template <class B>
void WallMomentum<B>::advance(const Obstacles<B>& obstacles, const WallStage& walls,
                              const MomentumStage& stage, AnyValues pressure,
                              const NodeForces& forces) {
  const double keep = any(stage.implicit) ? 0 : 1;
  const auto replace = [=] SEPTA_HD(Cell node) {
    const WallView& now = walls.from;
    const Subdomain& domain = now.geometry().domain;
    for (int a = 0; now.band[node] != 0 && a < domain.dimensions; ++a) {
      const WallNode own = now.node(node, a);
      const double start = stage.start[a][node];
      if (own.open == 0) {
        stage.next[a].set(node, walls.to.motion_of(node, a).velocity - (1 - keep) * start);
      } else if (domain.is_cell(a, node.along(a) - 1)) {
        const double mass = now.mass(node, a, own);
        const double gain = balance_of(now, stage.current, pressure, forces, node, a, own).gain;
        stage.next[a].set(
            node,
            keep * start +
                stage.stage.weight * (stage.current[a][node] - start + stage.step * gain / mass) +
                (1 - own.open / mass) * wall_change(walls, stage.stage, node, a));
      }
    }
  };
  for_each_cell(B{}, "wall_momentum", obstacles.window(), seldom(replace));
}

template <class B>
std::vector<SolidLoad> WallMomentum<B>::loads(const Obstacles<B>& obstacles, const WallStage& walls,
                                              const MomentumStage& stage, AnyValues pressure,
                                              double level, const NodeForces& forces, int solids) {
  std::vector<SolidLoad> all;
  all.reserve(solids);
  for (int solid = 0; solid < solids; ++solid)
    all.push_back(load_on_solid(B{}, obstacles, walls.from, solid, pressure, level,
                                WallExchange{walls, stage, pressure, forces})
                      .values);
  return all;
}

template <class B>
void WallMomentum<B>::store_mobility(const WallView& walls, const AnyVelocityFields& mobility) {
  const auto store = [=] SEPTA_HD(Cell node) {
    for (int a = 0; a < walls.geometry().domain.dimensions; ++a) {
      const WallNode own = walls.node(node, a);
      mobility[a].set(
          node, walls.band[node] == 0 ? 1 : (own.open == 0 ? 0 : 1 / walls.mass(node, a, own)));
    }
  };
  for_each_cell(B{}, "mobility", walls.geometry().domain, seldom(store));
}

template struct WallMomentum<CompiledBackend>;

}  // namespace septa
