#include "solver/finite_volume/ground/zone_budgets.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

SEPTA_HD inline Totals<2> in_and_out(double inflow) {
  return {{larger(inflow, 0), larger(-inflow, 0)}};
}

/// Through the faces to places where `zone` has this value: 0 outside it, and −1 beyond the grid.
template <class B>
Totals<2> through_edge(B backend, const Subdomain& domain, CellView<const double> zone,
                       std::array<FaceView<const double>, 3> flows, double beyond) {
  return global_total(backend, "zone_edges", domain, [=] SEPTA_HD(Cell cell) {
    Totals<2> sums;
    SEPTA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Index step = domain.step(axis);
      sums.include(
          in_and_out(zone[cell] * (zone[cell - step] == beyond ? 1 : 0) * flows[axis][cell]));
      sums.include(in_and_out(zone[cell] * (zone[cell + step] == beyond ? -1 : 0) *
                              flows[axis][cell + step]));
    }
    return sums;
  });
}

template <class B>
void mark_zone(B backend, const Subdomain& domain, CellView<double> zone) {
  for_each_cell(backend, "mark_zone", domain.over(domain.with_halo()), [=] SEPTA_HD(Cell cell) {
    zone[cell] = domain.is_cell(cell.ijk()) ? (zone[cell] != 0 ? 1 : 0) : -1;
  });
}

template <class B>
Totals<2> in_cells(B backend, const Subdomain& domain, CellView<const double> zone,
                   CellView<const double> field, double sign) {
  return global_total(backend, "zone_cells", domain, [=] SEPTA_HD(Cell cell) {
    return in_and_out(zone[cell] != 0 ? sign * field[cell] : 0);
  });
}

}  // namespace

template <class B>
ZoneBudgets<B>::ZoneBudgets(const Mesh<B>& mesh, const Problem& problem)
    : mesh_(mesh),
      problem_(problem),
      stored_(mesh.new_field()),
      sources_(mesh.new_field()),
      flows_(mesh.domain()) {
  for (const Zone& zone : problem.zones) {
    zones_.emplace_back(mesh, zone.where, Rule::any).sample(mesh.domain(), 0);
    mark_zone(B{}, mesh.domain(), zones_.back().values.data());
  }
}

/// What a cell gains in all goes into storage, and what no other term explains is from its sources.
template <class B>
void ZoneBudgets<B>::report(ScalarEquation<B>& equation, CellView<const double> p,
                            Diagnostics& diagnostics) {
  const Subdomain domain = mesh_.domain();
  CellView<double> stored = stored_.data();
  CellView<double> sources = sources_.data();
  ScalarFields values(equation.number() + 1);
  values.back() = p;
  equation.net_inflow(values, Order::accurate, stored);
  for (int axis = 0; axis < domain.dimensions; ++axis)
    equation.store_conducted_flows(p, axis, flows_[axis]);
  const std::array<FaceView<const double>, 3> flows = flows_.view();
  for_each_cell(B{}, "zone_sources", domain, [=] SEPTA_HD(Cell cell) {
    sources[cell] = stored[cell] - brought_in(domain, flows, cell);
  });
  Connections<B>* connections = equation.diffusion().connections();
  const ConnectionList list = connections == nullptr ? ConnectionList{} : connections->list();
  const double* connected = connections == nullptr ? nullptr : connections->measure(p);
  for_each_cell(B{}, "zone_connections", Range::flat(list.cell_count), [=] SEPTA_HD(Cell cell) {
    list.add_to_cell(cell, sources, [&](int n) { return -connected[n]; });
  });

  const Flow& flow = problem_.flow;
  for (std::size_t number = 0; number < zones_.size(); ++number) {
    CellView<const double> zone = zones_[number].values.data();
    Named<double>& terms =
        diagnostics.budgets.emplace_back(problem_.zones[number].name, Named<double>{}).second;
    const auto add = [&](const std::string& name, const Totals<2>& sums) {
      terms.emplace_back(name + "_in", sums.sum(0));
      terms.emplace_back(name + "_out", sums.sum(1));
    };
    if (problem_.time && flow.pressure.stores())
      add("storage", in_cells(B{}, domain, zone, stored, -1));
    add("neighbours", through_edge(B{}, domain, zone, flows, 0));
    add("boundaries", through_edge(B{}, domain, zone, flows, -1));
    if (equation.diffusion().view().supply != nullptr)
      add("sources", in_cells(B{}, domain, zone, sources, 1));
    const auto through = [=] SEPTA_HD(Cell n) {
      return in_and_out(list.is_here(n) && zone[list.cell[n]] != 0 ? connected[n] : 0);
    };
    for (int owner = 0; owner < list.well_count + std::ssize(flow.exchanges); ++owner)
      add(owner < list.well_count ? flow.wells[owner].name
                                  : flow.exchanges[owner - list.well_count].name,
          global_total(B{}, "zone_owner", domain, list.of_owners(owner, owner + 1), through));
  }
}

template class ZoneBudgets<CompiledBackend>;

}  // namespace septa
