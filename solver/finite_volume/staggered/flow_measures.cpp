#include "solver/finite_volume/staggered/flow_measures.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/global_sum.hpp"
#include "kernels/in_rows.hpp"
#include "kernels/overlap.hpp"
#include "solver/finite_volume/staggered/side_sums.hpp"

namespace septa {
namespace {

/// The energy, the dissipation, the volume, and the dissipation times the coarseness; then the
/// largest divergence and advection rate.
using FlowTotals = Totals<4, 2>;

template <int Dimensions, class G, class U>
SEPTA_HD RealOf<G> advection_rate(const G& geometry, const U& u, Cell cell) {
  RealOf<G> rate = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a)
    rate += larger(std::fabs(u[a][cell]), std::fabs(u[a][cell + geometry.domain.step(a)])) *
            geometry.axis(a).inverse_width[cell.along(a)];
  return rate;
}

/// Σ (∂u_a/∂axis)² over the components, for a cell and its low faces. Each node takes the half of
/// every gap within its control volume.
template <int Dimensions, class G, class U>
SEPTA_HD RealOf<G> squared_gradient(const G& geometry, const U& u, Cell cell, int axis) {
  using Real = RealOf<G>;
  const Index stride = geometry.domain.step(axis);
  const auto& line = geometry.axis(axis);
  const int position = cell.along(axis);
  Real sum = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a) {
    const Real above = u[a][cell + stride] - u[a][cell];
    if (a == axis) {
      sum += above * above * line.inverse_width[position];
      continue;
    }
    const Real below = u[a][cell] - u[a][cell - stride];
    const auto& own = geometry.axis(a);
    sum += Real{0.5} * own.spacing[cell.along(a)] * own.inverse_width[cell.along(a)] *
           (below * below * line.inverse_spacing[position] +
            above * above * line.inverse_spacing[position + 1]);
  }
  return sum * line.inverse_width[position];
}

/// Leaves out the cells of the band. `HasMask` says that there is a band or a mask.
template <bool HasMask, int Dimensions, class Real, class B>
Later<FlowTotals> sum_measures(Form<Dimensions, Real> /*form*/, B backend, const AnyGeometry& any,
                               const Range& cells, const AnyVelocity& velocity,
                               CellView<const int> band) {
  const auto geometry = any.as<Real>();
  const auto u = velocity.as<Real>();
  const CellView<const double> mask = any.wide.mask;
  return total_in_rows_later<Real>(backend, "measure_flow", cells, [=] SEPTA_HD(Cell cell) {
    const double volume =
        geometry.width(cell, 0) * geometry.width(cell, 1) * geometry.width(cell, 2);
    Real energy = 0;
    Real loss = 0;
    Real coarseness = 0;
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const Real low = u[a][cell];
      const Real high = u[a][cell + geometry.domain.step(a)];
      energy += Real{0.25} * (low * low + high * high);
      const Real along = squared_gradient<Dimensions>(geometry, u, cell, a);
      const Real square = geometry.width(cell, a) * geometry.width(cell, a);
      loss += along;
      coarseness += along * square * square;
    }
    const double counts = !HasMask ? 1 : (band == nullptr ? mask[cell] : (band[cell] == 0 ? 1 : 0));
    const double lost = counts * volume * loss;
    return FlowTotals{{counts * volume * energy, lost, counts * volume, lost * coarseness,
                       counts * std::fabs(divergence<Dimensions>(geometry, u, cell)),
                       advection_rate<Dimensions>(geometry, u, cell)}};
  });
}

/// The same sums for the cells near walls, with friction at the walls for the broken links.
template <class B>
Later<FlowTotals> sum_near_walls(B backend, const Obstacles<B>& obstacles, AnyVelocity u) {
  const WallView walls = obstacles.view();
  const auto sum = [=] SEPTA_HD(Cell cell) {
    if (walls.band[cell] == 0) return FlowTotals{};
    const Geometry& geometry = walls.geometry();
    const int dimensions = geometry.domain.dimensions;
    double energy = 0;
    double loss = 0;
    for (int a = 0; a < dimensions; ++a) {
      const Cell next = geometry.domain.shifted(cell, a, 1);
      const WallNode own = walls.node(cell, a);
      const double high = walls.cut.open(next, a);
      energy += 0.25 * (own.open * u[a][cell] * u[a][cell] + high * u[a][next] * u[a][next]);
      if (own.open > 0 && high > 0)
        loss +=
            std::pow(side_gradient(geometry, u[a], cell, a, a, true), 2) * geometry.volume(cell);
      const double slip = u[a][cell] - walls.motion_of(cell, a).velocity;
      double at_node = own.drag * slip * slip;
      for (int side = 0; side < 2 * dimensions && own.open > 0; ++side)
        if (axis_of(side) != a && (own.broken >> side & 1U) == 0)
          at_node += 0.5 * link_rate(geometry, cell, a, side) *
                     std::pow(u[a][geometry.neighbour(cell, side)] - u[a][cell], 2);
      loss += at_node * node_volume(geometry, cell, a);
    }
    const double volume = geometry.volume(cell);
    double mean_square = 0;
    for (int a = 0; a < dimensions; ++a)
      mean_square += geometry.width(cell, a) * geometry.width(cell, a) / dimensions;
    // The friction of a sliver would outweigh all else.
    const double coarseness =
        walls.cut.fluid(cell) > 0.5 ? loss / volume * mean_square * mean_square : 0;
    return FlowTotals{{volume * energy, loss, volume * walls.cut.fluid(cell), loss * coarseness,
                       std::fabs(walls.convergence(u, cell)),
                       dimensions == 2 ? advection_rate<2>(geometry, u, cell)
                                       : advection_rate<3>(geometry, u, cell)}};
  };
  return total_later(backend, "measure_near_walls", obstacles.window(), seldom(sum));
}

struct VolumeFlow {
  SEPTA_HD double operator()(Index /*n*/, double inflow) const { return inflow; }
};

}  // namespace

template <class B>
Later<SideFlows> volume_flows_later(const Mesh<B>& mesh, const AnyVelocity& u) {
  return sum_over_sides(B{}, mesh, {u}, VolumeFlow{});
}

template <class B>
Later<FlowMeasures> FlowProbes<B>::measure_later(const AnyGeometry& geometry, const AnyVelocity& u,
                                                 double viscosity, const Obstacles<B>* obstacles,
                                                 const FieldSet& stale) {
  const Subdomain& domain = geometry.wide.domain;
  const CellView<const int> band = obstacles == nullptr ? nullptr : obstacles->view().band;
  std::vector<Later<FlowTotals>> parts;
  overlap_halos<B>(domain, stale, nullptr, [&](const Range& cells, double* /*sum*/) {
    parts.push_back(with_form(domain.dimensions, u.is_single(), [&](auto form) {
      return geometry.wide.mask != nullptr
                 ? sum_measures<true>(form, B{}, geometry, cells, u, band)
                 : sum_measures<false>(form, B{}, geometry, cells, u, band);
    }));
  });
  if (band != nullptr) parts.push_back(sum_near_walls(B{}, *obstacles, u));
  return [parts = std::move(parts), ranks = domain.communicator, viscosity] {
    FlowTotals found;
    for (const Later<FlowTotals>& part : parts) found.include(part());
    ranks->combine(found.values, FlowTotals::sums);
    const double volume = found.sum(2);
    const double divisor = volume > 0 ? volume : 1;  // all may be frozen
    return FlowMeasures{found.sum(0) / divisor,
                        viscosity * found.sum(1) / divisor,
                        found.max(0),
                        found.max(1),
                        volume,
                        found.sum(1) > 0 ? found.sum(3) / found.sum(1) : 0};
  };
}

template <class B>
std::array<double, 2> FlowProbes<B>::speed_and_change(const Geometry& geometry,
                                                      const AnyVelocity& u,
                                                      const AnyVelocity& before) {
  Totals<0, 2> found;
  for (int a = 0; a < geometry.domain.dimensions; ++a) {
    const AnyValues now = u[a];
    const AnyValues then = before[a];
    found.include(global_total(B{}, "flow_change", geometry.domain, [=] SEPTA_HD(Cell node) {
      return Totals<0, 2>{{std::fabs(now[node]), std::fabs(now[node] - then[node])}};
    }));
  }
  return found.values;
}

template <class B>
Int3 FlowProbes<B>::fastest_cell(const Geometry& geometry, const AnyVelocity& u) {
  return geometry.domain.local(cell_of_largest(B{}, geometry.domain, [=] SEPTA_HD(Cell cell) {
    return geometry.domain.dimensions == 2 ? advection_rate<2>(geometry, u, cell)
                                           : advection_rate<3>(geometry, u, cell);
  }));
}

template <class B>
void FlowProbes<B>::store_flows(const Mesh<B>& mesh, int axis, FaceView<const double> before,
                                FaceView<const double> after, FaceView<double> flows) {
  const CutView cut = mesh.cuts() == nullptr ? CutView{mesh.geometry()} : mesh.cuts()->view();
  for_each_cell(B{}, "face_flows", mesh.domain().faces(axis), [=] SEPTA_HD(Cell face) {
    flows[face] = 0.5 * (before[face] + after[face]) * cut.geometry.flat_area(face, axis) *
                  (cut.slots == nullptr ? 1 : cut.open(face, axis));
  });
  fill_halo(B{}, mesh.domain(), flows);
}

template <class B>
double FlowProbes<B>::mean(const Geometry& geometry, AnyValues field) {
  const auto sums = global_total(B{}, "mean", geometry.domain, [=] SEPTA_HD(Cell cell) {
    const double volume = geometry.is_unmasked(cell) ? geometry.volume(cell) : 0;
    return Totals<2>{{volume * field[cell], volume}};
  });
  return sums.sum(1) > 0 ? sums.sum(0) / sums.sum(1) : 0;
}

template <class B>
void FlowProbes<B>::shift(const Subdomain& domain, AnyValues from, double level, double* to) {
  for_each_cell(B{}, "shift", domain, [=] SEPTA_HD(Cell cell) { to[cell] = from[cell] - level; });
  fill_halo(B{}, domain, to);
}

template <class B>
void FlowProbes<B>::add_plane(const Geometry& geometry, AnyValues from, double level,
                              const Point& slope, AnyField to) {
  const auto add = [=] SEPTA_HD(Cell cell) {
    to.set(cell, from[cell] + (level + dot(slope, geometry.centre(cell))));
  };
  for_each_cell(B{}, "add_plane", geometry.domain.over(geometry.domain.with_halo()), add);
}

template <class B>
void FlowProbes<B>::extrapolate(const Geometry& geometry, const VelocityFields& u) {
  const Subdomain& domain = geometry.domain;
  for (int side = 0; side < 6; ++side)
    for (int a = 0; a < domain.dimensions && domain.is_boundary(side); ++a) {
      const int axis = axis_of(side);
      if (a == axis) continue;
      FaceView<double> component = u[a];
      const Range nodes = domain.over(domain.faces(a).box.face(side));
      for_each_cell(B{}, "extrapolate_velocity", nodes, [=] SEPTA_HD(Cell node) {
        const bool high = is_high(side);
        const double slope = geometry.domain.cells(axis) > 1
                                 ? side_gradient(geometry, component, node, a, axis, !high)
                                 : 0;
        component[geometry.neighbour(node, side)] =
            component[node] + (high ? slope : -slope) * geometry.width(node, axis);
      });
    }
  fill_halos(B{}, domain, {u[0], u[1], u[2]});
}

template Later<SideFlows> volume_flows_later(const Mesh<CompiledBackend>&, const AnyVelocity&);
template struct FlowProbes<CompiledBackend>;

}  // namespace septa
