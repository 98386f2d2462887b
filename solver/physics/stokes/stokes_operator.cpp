#include "solver/physics/stokes/stokes_operator.hpp"

#include "solver/finite_volume/staggered/solid_loads.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

template <class B>
void store_weights(B backend, const WallStress& view, int field, float* weights) {
  const auto weigh = [=] SEPTA_HD(Cell cell) {
    const Geometry& geometry = view.plain.geometry;
    weights[cell] = 0;
    if (field < geometry.domain.dimensions) {
      const double diagonal = view.is_inner(cell, field) ? view.diagonal(cell, field) : 0;
      if (diagonal > 0) weights[cell] = weight_for(diagonal);
      return;
    }
    const bool is_near = view.walls.is_near(cell);
    if (view.plain.viscosity[cell] == 0 || (is_near && view.walls.cut.fluid(cell) == 0)) return;
    // A cell with small openings yields less to its pressure than a whole one.
    double yield = 0;
    for (int side = 0;
         is_near && view.walls.cut.fluid(cell) < 1 && side < 2 * geometry.domain.dimensions;
         ++side) {
      const Cell face = geometry.face(cell, side);
      const double area =
          view.walls.cut.open(face, axis_of(side)) * geometry.flat_area(cell, axis_of(side));
      if (area > 0) yield += area * area / view.diagonal(face, axis_of(side));
    }
    const double whole = geometry.volume(cell) / (2 * view.plain.viscosity[cell]);
    weights[cell] = weight_for(yield > 0 ? std::fmin(yield, whole) : whole);
  };
  for_each_cell(backend, "stokes_weights", view.plain.geometry.domain, seldom(weigh));
}

/// As if there were no obstacles. Per cell in 3-D: 76 bytes read and 32 written, beside the load.
template <int Dimensions, class B>
void store_residual(B backend, const StressView& on, const float* weights, const double* state,
                    const double* load, double* result) {
  const StressView view = on;
  const BlockVectorLayout layout{view.geometry.domain.size, Dimensions};
  const VelocityView u = layout.view(state);
  CellView<const double> pressure = layout.pressure(state);
  const Index size = layout.field_size;
  for_each_cell(backend, "stokes_residual", view.geometry.domain, [=] SEPTA_HD(Cell node) {
    const Geometry& geometry = view.geometry;
    std::array<double, Dimensions + 1> found;  // NOLINT(*-member-init)
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const double push =
          (pressure[node - geometry.domain.step(a)] - pressure[node]) * geometry.flat_area(node, a);
      // OpenSides puts the nodes of an open side right.
      found[a] =
          (weights[a * size + node] == 0 ? 0 : 1) * ((load == nullptr ? 0 : load[a * size + node]) +
                                                     push + view.force<Dimensions>(u, node, a));
    }
    found[Dimensions] = divergence<Dimensions>(geometry, u, node) * geometry.flat_area(node, 0) *
                        geometry.width(node, 0);
    SEPTA_UNROLL
    for (int field = 0; field <= Dimensions; ++field) result[field * size + node] = found[field];
  });
}

template <class B>
void correct_near_walls(B backend, const Range& window, const WallStress& near, VelocityView u,
                        CellView<const double> pressure, VelocityFields forces,
                        CellView<double> outflow) {
  WallStress view = near;
  view.walls.motion = nullptr;
  const auto correct = [=] SEPTA_HD(Cell node) {
    if (view.walls.band[node] == 0) return;
    const Geometry& geometry = view.plain.geometry;
    if (view.walls.band[node] < 0) {
      outflow[node] = 0;
      return;
    }
    outflow[node] = -view.walls.convergence(u, node) * geometry.volume(node);
    const double false_stress = view.false_stress(u, node);
    for (int a = 0; a < geometry.domain.dimensions; ++a) {
      if (!view.is_inner(node, a)) continue;
      const WallNode own = view.walls.node(node, a);
      const Cell below = geometry.domain.shifted(node, a, -1);
      const double closed = (1 - own.open) * (pressure[node] - pressure[below]);
      forces[a][node] +=
          geometry.flat_area(node, a) * (closed - false_stress + view.false_stress(u, below)) -
          (own.drag > 0 ? view.wall_force(&u, node, a, own) : 0);
    }
  };
  for_each_cell(backend, "stokes_walls", window, seldom(correct));
}

struct StokesExchange {
  WallStress view;
  VelocityView u;
  VelocityView force;

  SEPTA_HD FaceView<const double> velocity(int a) const { return u[a]; }

  SEPTA_HD Load at_node(Cell node, int a, const WallNode& own, const Point& arm) const {
    const Geometry& geometry = view.plain.geometry;
    Load load = load_of(
        along_axis(a, view.wall_force(&u, node, a, own) + view.wall_force(nullptr, node, a, own)),
        arm);
    for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
      const int axis = axis_of(side);
      if ((own.broken >> side & 1U) == 0 ||
          view.walls.cut.open(geometry.neighbour(node, side), a) > 0)
        continue;
      const Cell above = geometry.face(node, side);
      const Cell below = geometry.domain.shifted(above, a, -1);
      const double stress = view.plain.stress(u, node, a, axis, is_high(side)) -
                            (axis == a ? view.false_stress(u, below) : 0);
      // A shear stress has no torque on its four nodes together, which says where this part acts.
      const bool is_alone =
          view.walls.cut.open(above, axis) + view.walls.cut.open(below, axis) == 0;
      const double gap =
          is_alone ? 0 : outward(side) / inverse_gap(geometry, node, a, axis, is_high(side));
      load.include(load_of(along_axis(a, -outward(side) * stress * view.plain.volume(node, a) *
                                             inverse_extent(geometry, node, a, axis)),
                           moved(arm, along_axis(axis, gap))));
    }
    return load;
  }

  SEPTA_HD double in_cell(Cell cell, int a, int /*solid*/) const {
    const Cell next = view.plain.geometry.domain.shifted(cell, a, 1);
    const double low = view.walls.cut.open(cell, a);
    const double high = view.walls.cut.open(next, a);
    return low + high > 0 ? (low * force[a][cell] + high * force[a][next]) / (low + high) : 0;
  }
};

/// Each cell takes a quarter of its volume from each of its edges.
template <int Dimensions, class B>
double sum_dissipation(B backend, const WallStress& near, VelocityView u) {
  const auto power = [=] SEPTA_HD(Cell cell) {
    const StressView& view = near.plain;
    double within = 0;
    double at_walls = 0;
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      within +=
          view.stress(u, cell, a, a, true) * deformation(view.geometry, u, cell, a, a, true) / 2;
      if (near.walls.is_near(cell))
        at_walls += near.friction(cell, a) *
                    std::pow(u[a][cell] - near.walls.motion_of(cell, a).velocity, 2);
      SEPTA_UNROLL
      for (int edge = 0; edge < 4 * a; ++edge) {
        const Cell node = view.geometry.domain.shifted(cell, a, edge % 2);
        const bool high = edge % 4 > 1;
        within += view.stress(u, node, a, edge / 4, high) *
                  deformation(view.geometry, u, node, a, edge / 4, high) / 4;
      }
    }
    if (near.walls.is_near(cell))
      within -= near.false_stress(u, cell) * divergence<Dimensions>(view.geometry, u, cell);
    return Sum{{within * view.geometry.volume(cell) + at_walls}};
  };
  return global_total(backend, "dissipation", near.plain.geometry.domain, seldom(power)).sum();
}

}  // namespace

template <class B>
StokesOperator<B>::StokesOperator(Mesh<B>& mesh, const Problem& problem, const Variables& scalars)
    : mesh_(mesh),
      layout_{mesh.domain().size, mesh.dimensions()},
      entries_(as_one_vector(mesh.domain(), mesh.dimensions() + 1)),
      obstacles_(mesh, problem, 1),
      viscosity_(mesh, problem, scalars),
      boundaries_(mesh, problem.flow, obstacles_, {1, viscosity_.edges(), true}),
      view_{{mesh.geometry().uncut(),
             {viscosity_.centres(), viscosity_.centres(), viscosity_.centres()},
             viscosity_.edges()},
            viscosity_.centres()},
      weights_(layout_.size()) {}

template <class B>
bool StokesOperator<B>::set_time(double time, CellView<double> scratch) {
  if (obstacles_.move()) obstacles_.move_to(time);
  obstacles_.set_time(0, time);
  boundaries_.set_time(time);
  if (obstacles_.change_shape()) boundaries_.follow_obstacles(0);
  const bool has_new_viscosity = viscosity_.update(time, scratch);
  if (std::exchange(revision_, obstacles_.revision()) == obstacles_.revision() &&
      !has_new_viscosity)
    return false;
  for (int field = 0; field <= layout_.dimensions; ++field)
    store_weights(B{}, wall_stress(), field, layout_.field(weights_.data(), field));
  open_sides().store_weights(layout_.velocity(weights_.data()));
  return true;
}

template <class B>
void StokesOperator<B>::add_boundary_loads(double* load) const {
  const VelocityFields forces = layout_.velocity(load);
  open_sides().add_pressures(forces);
  const WallStress view = wall_stress();
  if (view.walls.motion == nullptr) return;
  CellView<double> inflow = layout_.pressure(load);
  const auto add = [=] SEPTA_HD(Cell cell) {
    if (view.walls.band[cell] <= 0 || view.walls.cut.fluid(cell) == 0) return;
    inflow[cell] = view.walls.displaced(cell) * view.plain.geometry.volume(cell);
    for (int a = 0; a < view.plain.geometry.domain.dimensions; ++a)
      if (view.is_inner(cell, a))
        forces[a][cell] -= view.wall_force(nullptr, cell, a, view.walls.node(cell, a));
  };
  for_each_cell(B{}, "wall_loads", obstacles_.window(), seldom(add));
}

template <class B>
void StokesOperator<B>::apply_boundaries(double* state) const {
  boundaries_.set_prescribed(layout_.velocity(state), /*keep_outlets=*/true);
  obstacles_.impose(layout_.velocity(state), 0);
  boundaries_.fill_halos(layout_.velocity(state));
  fill_halo(B{}, mesh_.domain(), layout_.pressure(state));
}

template <class B>
void StokesOperator<B>::fill_halos_of_change(double* change) const {
  boundaries_.fill_halos(layout_.velocity(change), true);
}

template <class B>
void StokesOperator<B>::residual(const double* state, const double* load, double* result) const {
  (layout_.dimensions == 2 ? store_residual<2, B> : store_residual<3, B>)(B{}, view_, weights(),
                                                                          state, load, result);
  if (obstacles_.exist())
    correct_near_walls(B{}, obstacles_.window(), wall_stress(), layout_.view(state),
                       layout_.pressure(state), layout_.velocity(result), layout_.pressure(result));
  for (int a = 0; a < layout_.dimensions; ++a)
    open_sides().net_force(a, layout_.view(state), layout_.pressure(state),
                           load == nullptr ? nullptr : layout_.field(load, a),
                           layout_.field(result, a));
  if (load != nullptr && obstacles_.move())
    Vectors<B>::combine(mesh_.domain(), -1, layout_.pressure(load), 1, layout_.pressure(result));
}

template <class B>
void StokesOperator<B>::dot(const double* a, const double* b, double* result) const {
  const float* weights = weights_.data();
  global_reduce(
      B{}, "stokes_dot", entries_,
      [=] SEPTA_HD(Cell n) { return Sum{{(weights[n] == 0 ? 0 : 1) * a[n] * b[n]}}; },
      StoreSum{result});
}

template <class B>
auto StokesOperator<B>::measure_and_negate(const double* state, double* residual) const -> Sizes {
  const float* weights = weights_.data();
  const auto squares = global_total(B{}, "stokes_norm", entries_, [=] SEPTA_HD(Cell n) {
    const double weight = weights[n];
    const double left = weight * residual[n];
    const double term = state[n] / (weight == 0 ? HUGE_VAL : weight);
    residual[n] = (weight == 0 ? 0 : -1) * residual[n];
    return Totals<2>{{left * left, term * term}};
  });
  return {std::sqrt(squares.sum(0)), 2e-15 * std::sqrt(squares.sum(1))};
}

template <class B>
double StokesOperator<B>::dissipation(const VelocityView& u) const {
  return (layout_.dimensions == 2 ? sum_dissipation<2, B>
                                  : sum_dissipation<3, B>)(B{}, wall_stress(), u);
}

template <class B>
SolidLoad StokesOperator<B>::load_on_solid(int solid, const double* state,
                                           const VelocityView& force) const {
  return septa::load_on_solid(B{}, obstacles_, obstacles_.view(), solid, layout_.pressure(state), 0,
                              StokesExchange{wall_stress(), layout_.view(state), force})
      .values;
}

template class StokesOperator<CompiledBackend>;

}  // namespace septa
