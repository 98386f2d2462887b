#include "solver/finite_volume/diffusion/closed_regions.hpp"

#include "grid/cell_numbers.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

struct LinkCounts {
  bool changed;
  bool all_anchored;
  bool one_anchored_region;
};

template <class B>
LinkCounts find_links(B backend, const DiffusionView& view, bool transient, std::uint8_t* links) {
  const auto counts = global_total(backend, "links", view.geometry.domain, [=] SEPTA_HD(Cell cell) {
    const Subdomain& domain = view.geometry.domain;
    const bool active = view.geometry.is_unmasked(cell);
    bool anchored = (transient && view.storage(cell) > 0) ||
                    (view.leak != nullptr && view.leak[cell] > 0) ||
                    (view.connected != nullptr && view.connected[cell] > 0) ||
                    (view.source_slope != nullptr && view.source_slope[cell] != 0);
    bool cut = false;
    unsigned bits = active ? active_bit : 0;
    for (int side = 0; side < 2 * domain.dimensions; ++side) {
      const int axis = axis_of(side);
      const bool conducts = view.conductance[axis][view.geometry.face(cell, side)] > 0;
      const bool inner = domain.is_cell(view.geometry.neighbour(cell, side).ijk());
      anchored = anchored || (conducts && !inner);
      cut = cut || (inner && !conducts);
      if (inner && conducts && !is_high(side)) bits |= 1U << axis;
    }
    if (anchored) bits |= anchored_bit;
    const Totals<4> found{{bits != links[cell] ? 1.0 : 0.0, active && !anchored ? 1.0 : 0.0,
                           cut ? 1.0 : 0.0, anchored ? 1.0 : 0.0}};
    links[cell] = static_cast<std::uint8_t>(bits);
    return found;
  });
  return {counts.sum(0) > 0, counts.sum(1) == 0, counts.sum(2) == 0 && counts.sum(3) > 0};
}

}  // namespace

template <class B>
ClosedRegions<B>::ClosedRegions(const Mesh<B>& mesh, const DiffusionView& view)
    : mesh_(mesh), view_(view), links_(mesh.domain().size) {}

template <class B>
void ClosedRegions<B>::update(bool with_storage,
                              const std::function<std::vector<Bridge>()>& bridges) {
  const LinkCounts counts = find_links(B{}, view_, with_storage, links_.data());
  if (counts.all_anchored || counts.one_anchored_region) return places_.clear();
  if (counts.changed) {
    regions_ = {mesh_.domain(),
                find_unanchored_regions(mesh_.domain(), links_.to_host(),
                                        bridges ? bridges() : std::vector<Bridge>{})};
    volumes_ = Buffer<B>(regions_.count());
    storages_ = Buffer<B>(regions_.count());
    places_.clear();
    if (regions_.count() > 0) choose_pins();
  }
  if (count() == 0) return;
  volumes_.copy_from(sum(Term::volume, nullptr));
  storages_.copy_from(sum(Term::storage, nullptr));
}

/// A pin in a weakly coupled cell would leave the matrix nearly singular.
template <class B>
void ClosedRegions<B>::choose_pins() {
  const DiffusionView view = view_;
  const Subdomain& domain = mesh_.domain();
  const Buffer<B> largest(
      regions_.to_host(regions_.total("strongest_cells", [=] SEPTA_HD(Cell cell, const CellRun&) {
        return Maximum{{view.total_conductance(cell)}};
      })));
  const double* strongest = largest.data();
  places_ = regions_.to_host(regions_.total("pins", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    const bool is_strong = (1 + 1e-6) * view.total_conductance(cell) >= strongest[run.region];
    return Maximum{{is_strong ? -cell_number(view.geometry.domain, cell) : -HUGE_VAL}};
  }));
  std::vector<Index> pins;
  for (double& place : places_) {
    place = -place;
    if (const Int3 cell = domain.local(cell_with_number(domain, place)); domain.box.contains(cell))
      pins.push_back(domain.cell(cell));
  }
  pins_ = Buffer<B, Index>(pins);
}

template <class B>
const double* ClosedRegions<B>::sum(Term term, CellView<const double> field) {
  const DiffusionView view = view_;
  const double* storages = storages_.data();
  return regions_.total("region_sums", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    if (term == Term::plain) return Sum{{field[cell]}};
    if (term == Term::size) return Sum{{std::fabs(field[cell])}};
    if (term == Term::volume) return Sum{{view.geometry.volume(cell)}};
    if (term == Term::storage) return Sum{{view.storage(cell)}};
    return Sum{{field[cell] *
                (storages[run.region] > 0 ? view.storage(cell) : view.geometry.volume(cell))}};
  });
}

template <class B>
std::string ClosedRegions<B>::place(std::size_t region) const {
  return format_point(mesh_.grid().centre(cell_with_number(mesh_.domain(), places_[region])),
                      mesh_.dimensions());
}

template <class B>
std::vector<Budget> ClosedRegions<B>::budgets(CellView<const double> field) {
  const std::vector<double> net = regions_.to_host(sum(Term::plain, field));
  const std::vector<double> gross = regions_.to_host(sum(Term::size, field));
  std::vector<Budget> all(net.size());
  for (std::size_t region = 0; region < all.size(); ++region)
    all[region] = {net[region], gross[region]};
  return all;
}

template <class B>
void ClosedRegions<B>::pin(const StencilView& matrix) const {
  double* centre = matrix.centre;
  const Index* pins = pins_.data();
  for_each_cell(B{}, "pin_regions", Range::flat(count() == 0 ? 0 : static_cast<int>(pins_.size())),
                [=] SEPTA_HD(Cell n) { centre[pins[n]] *= 2; });
}

template <class B>
void ClosedRegions<B>::fill_empty_rows(const StencilView& matrix) const {
  double* centre = matrix.centre;
  for_each_cell(B{}, "fill_empty_rows", mesh_.domain(),
                [=] SEPTA_HD(Cell cell) { centre[cell] = centre[cell] == 0 ? 1 : centre[cell]; });
}

template <class B>
void ClosedRegions<B>::balance(CellView<double> rhs) {
  if (count() == 0) return;
  const Geometry geometry = mesh_.geometry();
  const double* excess = sum(Term::plain, rhs);
  const double* volumes = volumes_.data();
  regions_.for_each("balance_regions", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    rhs[cell] -= excess[run.region] * (geometry.volume(cell) / volumes[run.region]);
  });
}

template <class B>
void ClosedRegions<B>::remove_mean(CellView<double> field) {
  if (count() == 0) return;
  const double* moments = sum(Term::weighted, field);
  const double* volumes = volumes_.data();
  const double* storages = storages_.data();
  regions_.for_each("remove_mean", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    const int region = run.region;
    field[cell] -= moments[region] / (storages[region] > 0 ? storages : volumes)[region];
  });
}

template <class B>
void ClosedRegions<B>::shed(CellView<double> inflow) {
  const DiffusionView view = view_;
  const double* sums = sum(Term::plain, inflow);
  const double* storages = storages_.data();
  regions_.for_each("shed_regions", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    const int region = run.region;
    if (storages[region] == 0) return;
    const double rest = inflow[cell] - sums[region] * (view.storage(cell) / storages[region]);
    // What rounding leaves of an even source would be even again, and no solver can take that.
    inflow[cell] = std::fabs(rest) < 1e-13 * std::fabs(inflow[cell]) ? 0 : rest;
  });
}

template <class B>
void ClosedRegions<B>::store(CellView<const double> amounts, CellView<double> values) {
  const double* sums = sum(Term::plain, amounts);
  const double* storages = storages_.data();
  regions_.for_each("warm_regions", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    if (storages[run.region] > 0) values[cell] += sums[run.region] / storages[run.region];
  });
}

template <class B>
void ClosedRegions<B>::flatten(CellView<double> field, double elsewhere) {
  const Geometry geometry = mesh_.geometry();
  const double* moments = count() == 0 ? nullptr : sum(Term::weighted, field);
  for_each_cell(B{}, "flatten", geometry.domain, [=] SEPTA_HD(Cell cell) {
    field[cell] = geometry.is_unmasked(cell) ? elsewhere : 0;
  });
  if (count() == 0) return;
  const double* volumes = volumes_.data();
  const double* storages = storages_.data();
  regions_.for_each("flatten_regions", [=] SEPTA_HD(Cell cell, const CellRun& run) {
    const int region = run.region;
    field[cell] = moments[region] / (storages[region] > 0 ? storages : volumes)[region];
  });
}

template class ClosedRegions<CompiledBackend>;

}  // namespace septa
