#include "solver/finite_volume/staggered/flow_measures.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/global_sum.hpp"
#include "kernels/overlap.hpp"
#include "solver/finite_volume/staggered/side_sums.hpp"

namespace septa {
namespace {

template <int Dimensions>
SEPTA_HD double advection_rate(const Geometry& geometry, const VelocityView& u, Cell cell) {
  double rate = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a)
    rate += larger(std::fabs(u[a][cell]), std::fabs(u[a][cell + geometry.domain.step(a)])) *
            geometry.axis(a).inverse_width[cell.along(a)];
  return rate;
}

/// Σ (∂u_a/∂b)² over b ≠ a. Each node takes the half of every gap within its control volume.
template <int Dimensions>
SEPTA_HD double squared_gradient(const Geometry& geometry, FaceView<const double> component,
                                 Cell node, int a) {
  double sum = 0;
  SEPTA_UNROLL
  for (int axis = 0; axis < Dimensions; ++axis) {
    if (axis == a) continue;
    const Index stride = geometry.domain.step(axis);
    const double below = component[node] - component[node - stride];
    const double above = component[node + stride] - component[node];
    sum += 0.5 * inverse_extent(geometry, node, a, axis) *
           (below * below * inverse_gap(geometry, node, a, axis, false) +
            above * above * inverse_gap(geometry, node, a, axis, true));
  }
  return sum;
}

/// Leaves out the cells of the band. `HasMask` says that there is a band or a mask.
template <int Dimensions, bool HasMask, class B>
Later<Totals<3, 2>> sum_measures(B backend, const Geometry& geometry, const Range& cells,
                                 VelocityView u, double viscosity, CellView<const int> band) {
  return total_later(backend, "measure_flow", cells, [=] SEPTA_HD(Cell cell) {
    const double volume =
        geometry.width(cell, 0) * geometry.width(cell, 1) * geometry.width(cell, 2);
    double energy = 0;
    double loss = 0;
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const AxisGeometry& line = geometry.axis(a);
      const double low = u[a][cell];
      const double high = u[a][cell + geometry.domain.step(a)];
      energy += 0.25 * (low * low + high * high);
      const double at_node = viscosity * squared_gradient<Dimensions>(geometry, u[a], cell, a);
      const double stretching = (high - low) * line.inverse_width[cell.along(a)];
      loss += at_node * line.spacing[cell.along(a)] * line.inverse_width[cell.along(a)] +
              viscosity * stretching * stretching;
    }
    const double counts =
        !HasMask ? 1 : (band == nullptr ? geometry.mask[cell] : (band[cell] == 0 ? 1 : 0));
    return Totals<3, 2>{{counts * volume * energy, counts * volume * loss, counts * volume,
                         counts * std::fabs(divergence<Dimensions>(geometry, u, cell)),
                         advection_rate<Dimensions>(geometry, u, cell)}};
  });
}

/// The same sums for the cells near walls, with friction at the walls for the broken links.
template <class B>
Later<Totals<3, 2>> sum_near_walls(B backend, const Obstacles<B>& obstacles, VelocityView u,
                                   double viscosity) {
  const WallView walls = obstacles.view();
  const auto sum = [=] SEPTA_HD(Cell cell) {
    if (walls.band[cell] == 0) return Totals<3, 2>{};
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
    return Totals<3, 2>{{volume * energy, viscosity * loss, volume * walls.cut.fluid(cell),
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
Later<SideFlows> volume_flows_later(const Mesh<B>& mesh, const VelocityView& u) {
  return sum_over_sides(B{}, mesh, {u}, VolumeFlow{});
}

template <class B>
Later<FlowMeasures> FlowProbes<B>::measure_later(const Geometry& geometry, const VelocityView& u,
                                                 double viscosity, const Obstacles<B>* obstacles,
                                                 const FieldSet& stale) {
  const bool masked = geometry.mask != nullptr;
  const CellView<const int> band = obstacles == nullptr ? nullptr : obstacles->view().band;
  const auto kernel = geometry.domain.dimensions == 2
                          ? (masked ? sum_measures<2, true, B> : sum_measures<2, false, B>)
                          : (masked ? sum_measures<3, true, B> : sum_measures<3, false, B>);
  std::vector<Later<Totals<3, 2>>> parts;
  overlap_halos<B>(geometry.domain, stale, nullptr, [&](const Range& cells, double* /*sum*/) {
    parts.push_back(kernel(B{}, geometry, cells, u, viscosity, band));
  });
  if (band != nullptr) parts.push_back(sum_near_walls(B{}, *obstacles, u, viscosity));
  return [parts = std::move(parts), ranks = geometry.domain.communicator] {
    Totals<3, 2> found;
    for (const Later<Totals<3, 2>>& part : parts) found.include(part());
    ranks->combine(found.values, Totals<3, 2>::sums);
    const double volume = found.sum(2);
    const double divisor = volume > 0 ? volume : 1;  // all may be frozen
    return FlowMeasures{found.sum(0) / divisor, found.sum(1) / divisor, found.max(0), found.max(1),
                        volume};
  };
}

template <class B>
std::array<double, 2> FlowProbes<B>::speed_and_change(const Geometry& geometry,
                                                      const VelocityView& u,
                                                      const VelocityView& before) {
  Totals<0, 2> found;
  for (int a = 0; a < geometry.domain.dimensions; ++a) {
    FaceView<const double> now = u[a];
    FaceView<const double> then = before[a];
    found.include(global_total(B{}, "flow_change", geometry.domain, [=] SEPTA_HD(Cell node) {
      return Totals<0, 2>{{std::fabs(now[node]), std::fabs(now[node] - then[node])}};
    }));
  }
  return found.values;
}

template <class B>
Int3 FlowProbes<B>::fastest_cell(const Geometry& geometry, const VelocityView& u) {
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
double FlowProbes<B>::mean(const Geometry& geometry, const double* field) {
  const auto sums = global_total(B{}, "mean", geometry.domain, [=] SEPTA_HD(Cell cell) {
    const double volume = geometry.is_unmasked(cell) ? geometry.volume(cell) : 0;
    return Totals<2>{{volume * field[cell], volume}};
  });
  return sums.sum(1) > 0 ? sums.sum(0) / sums.sum(1) : 0;
}

template <class B>
void FlowProbes<B>::shift(const Subdomain& domain, const double* from, double level, double* to) {
  for_each_cell(B{}, "shift", domain, [=] SEPTA_HD(Cell cell) { to[cell] = from[cell] - level; });
  fill_halo(B{}, domain, to);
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

template Later<SideFlows> volume_flows_later(const Mesh<CompiledBackend>&, const VelocityView&);
template struct FlowProbes<CompiledBackend>;

}  // namespace septa
