#include "grid/cut_metric.hpp"

#include "grid/open_share.hpp"
#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// The shown neighbour that lies most nearly where the cell is open, or the cell itself.
SEPTA_HD Int3 choose_donor(const CutView& cut, Cell cell) {
  const Subdomain& domain = cut.geometry.domain;
  Int3 best{};
  double best_merit = 0;
  for_each_neighbour(domain, cell, [&](Cell next, Int3 by) {
    if (!domain.is_cell(next.ijk()) || cut.at_centre(next) != no_solid || cut.fluid(next) == 0)
      return;
    double merit = 0;
    int steps = 0;
    for (int a = 0; a < domain.dimensions; ++a) {
      if (by[a] == 0) continue;
      merit += cut.open(domain.shifted(cell, a, by[a] > 0 ? 1 : 0), a);
      ++steps;
    }
    merit /= steps * steps * steps;
    if (merit <= best_merit * (1 + 1e-6)) return;
    best_merit = merit;
    best = by;
  });
  return best;
}

/// A thickness at an offset from the centre, over that at the centre.
SEPTA_HD double thickness_ratio(const Geometry& geometry, Cell cell, const Point& offset) {
  double rise = 0;
  for (int a = 0; a < geometry.domain.dimensions; ++a)
    rise += offset[a] / geometry.width(cell, a) *
            (geometry.side_thickness(cell, side_of(a, true)) -
             geometry.side_thickness(cell, side_of(a, false)));
  return std::fmax(1 + rise / geometry.thickness[cell], 0.1);
}

}  // namespace

template <class B>
double CutMetric<B>::mark_cells(const CutView& cut, const CutView& whole, const Box& cells,
                                CellView<double> mask, CellView<int> filling,
                                CellView<std::uint8_t> cutting) {
  const Subdomain& domain = cut.geometry.domain;
  const auto mark = [=] SEPTA_HD(Cell cell) {
    const Subdomain& layout = cut.geometry.domain;
    const int slot = cut.slots[cell];
    const int at_centre = cut.at_centre(cell);
    bool is_reached = at_centre == no_solid;
    for (int side = 0; slot > 0 && side < 2 * layout.dimensions; ++side)
      is_reached = is_reached || cut.open(cut.geometry.face(cell, side), axis_of(side)) > 0;
    const bool is_active = is_reached && cut.fluid(cell) > 0;
    const bool is_hidden = is_active && at_centre != no_solid;
    const Int3 by = is_hidden ? choose_donor(cut, cell) : Int3{};
    const int material =
        whole.at_centre(layout.cell(cell.i + by[0], cell.j + by[1], cell.k + by[2]));
    mask[cell] = is_active ? 1 : 0;
    filling[cell] = !is_active ? (at_centre == no_solid ? inactive : at_centre)
                               : (material == at_centre ? no_solid : material);
    if (cutting != nullptr)
      cutting[cell] = is_hidden
                          ? Cutting::hidden(by)
                          : (is_active && cut.fluid(cell) < 1 ? Cutting::shown : Cutting::none);
    return Sum{{mask[cell]}};
  };
  const double active = total(B{}, "mark_cells", domain.over(cells), seldom(mark)).sum();
  fill_halo(B{}, domain, mask);
  fill_halo(B{}, domain, filling);
  if (cutting != nullptr) fill_halo(B{}, domain, cutting);
  return active;
}

template <class B>
void CutMetric<B>::weigh(const CutView& cut, const Geometry& geometry, const Box& cells,
                         bool has_thickness, double* thickness) {
  const Subdomain& domain = geometry.domain;
  const int sides = geometry.side_stride == 0 ? 0 : 2 * domain.dimensions;
  const auto weigh_one = [=] SEPTA_HD(Cell cell) {
    std::array<double, 7> weights{geometry.mask[cell] * cut.fluid(cell)};
    const bool follows_centroids = has_thickness && geometry.is_cut(cell);
    if (follows_centroids)
      weights[0] *= thickness_ratio(geometry, cell, cut.records[cut.slots[cell] - 1].centroid);
    for (int side = 0; side < sides && weights[0] > 0; ++side) {
      // A whole cell keeps its face on a solid, for what crosses the wall there.
      const Aperture face = cut.aperture_on(cell, side);
      weights[1 + side] =
          cut.fluid(cell) == 1 && !geometry.is_active(geometry.neighbour(cell, side)) ? 1
                                                                                      : face.open;
      if (follows_centroids) weights[1 + side] *= thickness_ratio(geometry, cell, face.shift);
    }
    for (int n = 0; n <= sides; ++n) {
      double& stored = thickness[n * geometry.side_stride + cell];
      stored = has_thickness ? stored * weights[n] : weights[n];
    }
  };
  for_each_cell(B{}, "weigh_cuts", domain.over(cells), seldom(weigh_one));
  for (int n = 0; n <= sides; ++n) fill_halo(B{}, domain, thickness + n * domain.size);
}

template <class B>
void CutMetric<B>::lend_volume(const Geometry& geometry, double least, CellView<double> thickness) {
  const Subdomain& domain = geometry.domain;
  Buffer<B> scratch(domain.size);
  CellView<double> borrowed = scratch.data();
  const auto borrow = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_cut(cell)) return;
    double wanted = thickness[cell];
    for (int side = 0; side < 2 * geometry.domain.dimensions; ++side)
      wanted = std::fmax(wanted, least * geometry.side_thickness(cell, side));
    borrowed[cell] = geometry.volume(cell) * (wanted / thickness[cell] - 1);
    thickness[cell] = wanted;
  };
  for_each_cell(B{}, "borrow_volume", domain, seldom(borrow));
  fill_halo(B{}, domain, borrowed);
  const auto lend = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_shown(cell)) return;
    double lent = 0;
    for_each_neighbour(geometry.domain, cell, [&](Cell next, Int3 /*by*/) {
      if (borrowed[next] > 0 && geometry.donor(next).at == cell.at) lent += borrowed[next];
    });
    if (lent > 0) thickness[cell] *= std::fmax(1 - lent / geometry.volume(cell), 0.25);
  };
  for_each_cell(B{}, "lend_volume", domain, seldom(lend));
  fill_halo(B{}, domain, thickness);
}

template <class B>
bool CutMetric<B>::has_effect(const CutView& cut, int solid, CellView<const double> inside) {
  const auto look = [=] SEPTA_HD(Cell cell) {
    bool counts = inside[cell] != 0;
    for (int a = 0; cut.slots[cell] >= 0 && a < cut.geometry.domain.dimensions; ++a) {
      const Aperture face = cut.aperture(cell, a);
      counts = counts || (face.open == 0 && face.solid == solid);
    }
    return Sum{{counts ? 1.0 : 0.0}};
  };
  return total(B{}, "solid_counts", cut.geometry.domain, seldom(look)).sum() > 0;
}

template <class B>
double CutMetric<B>::volume_of(const CutView& cut, const Box& window, const Geometry& geometry,
                               int solid) {
  const Subdomain& domain = geometry.domain;
  const auto held = [=] SEPTA_HD(Cell cell) {
    return Sum{{solid_share(cut, cell, solid) * geometry.volume(cell)}};
  };
  return global_total(B{}, "solid_volume", domain, domain.over(widened(window, 0, domain.box)),
                      seldom(held))
      .sum();
}

template <class B>
double CutMetric<B>::sheet_share(const CutView& cut, const Box& window, int solid) {
  const Subdomain& domain = cut.geometry.domain;
  const auto count = [=] SEPTA_HD(Cell cell) {
    const int slot = cut.slots[cell];
    const bool is_cut = slot > 0 && cut.fluid(cell) > 0 && cut.records[slot - 1].nearest == solid;
    Totals<2> counts{{0, is_cut ? 1.0 : 0.0}};
    for (int a = 0; cut.at_centre(cell) == no_solid && a < cut.geometry.domain.dimensions; ++a) {
      const Aperture face = cut.aperture(cell, a);
      if (face.open == 0 && face.solid == solid &&
          cut.at_centre(cut.geometry.domain.shifted(cell, a, -1)) == no_solid)
        ++counts.values[0];
    }
    return counts;
  };
  const auto counts = global_total(B{}, "sheet_share", domain,
                                   domain.over(widened(window, 1, domain.box)), seldom(count));
  return counts.sum(0) / std::fmax(counts.sum(1), 1.0);
}

template <class B>
void CutMetric<B>::mark_shown(const Geometry& geometry, CellView<double> shown) {
  for_each_cell(B{}, "mark_shown", geometry.domain,
                [=] SEPTA_HD(Cell cell) { shown[cell] = geometry.is_shown(cell) ? 1 : 0; });
}

template <class B>
void CutMetric<B>::fill_hidden(const Geometry& geometry, CellView<double> field,
                               CellView<const double> before) {
  fill_halo(B{}, geometry.domain, field);
  const auto fill = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_hidden(cell)) return;
    const Cell donor = geometry.donor(cell);
    if (before == nullptr)
      field[cell] = field[donor];
    else
      field[cell] = before[cell] + (donor.at == cell.at ? 0 : field[donor] - before[donor]);
  };
  for_each_cell(B{}, "fill_hidden", geometry.domain, seldom(fill));
  fill_halo(B{}, geometry.domain, field);
}

template struct CutMetric<CompiledBackend>;

}  // namespace septa
