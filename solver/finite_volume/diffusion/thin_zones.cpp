#include "solver/finite_volume/diffusion/thin_zones.hpp"

#include "grid/quadrature.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"

namespace septa {
namespace {

template <class T>
struct Resistivity : BoxIntegrand<T> {
  SEPTA_HD T value(Point point) const {
    const T k = BoxIntegrand<T>::value(point);
    return value_of(k) > 1e-300 ? T(1) / k : T(1e300);
  }
  SEPTA_HD Interval bounds(const UnitBox& box) const {
    const Interval k = BoxIntegrand<T>::bounds(box);
    return k.giving(1 / std::fmax(k.highest, 1e-300), 1 / std::fmax(k.lowest, 1e-300));
  }
};

template <class T>
struct HalfCell {
  T conductivity;
  T at_centre;
  bool is_mixed = false;
  bool may_hide_a_conductor = false;  ///< one that is oblique, and far better than the centre
};

struct Zones {
  DiffusionView view;
  FormulaView formula;
  double time;
  CellView<const double> viscosity;
  CalmTiles calm{};

  /// In dual numbers, with the slopes by the variable `seed`.
  template <class T = double>
  SEPTA_OUT_OF_LINE SEPTA_HD HalfCell<T> half(Cell cell, int side, int seed = -1) const {
    const Geometry& geometry = view.geometry;
    const int axis = axis_of(side);
    T at_centre(view.conductivity[axis][cell]);
    if (calm.hold(cell)) return {at_centre, at_centre};
    Point centre = geometry.sample_point(cell);
    // Across a periodic seam between ranks, the coordinates lie outside the grid.
    if (!geometry.is_hidden(cell) && geometry.domain.first[axis] + cell.along(axis) < 0)
      centre[axis] += geometry.axis(axis).length;
    BoxIntegrand<T> box{formula, {centre, time, geometry.donor(cell)}};
    box.site.seed = seed;
    const double mobility = viscosity == nullptr ? 1 : 1 / viscosity[cell];
    if (seed >= 0) at_centre = mobility * formula(box.site);
    for (int a = 0; a < 3; ++a) {
      const double width = a < geometry.domain.dimensions ? geometry.width(cell, a) : 0;
      box.extent[a] = a == axis ? width / 2 : width;
      box.low[a] = a == axis && is_high(side) ? centre[a] : centre[a] - width / 2;
    }
    const Interval bounds = box.bounds({});
    if (bounds.switches == 0) return {at_centre, at_centre};
    // Along an oblique or curved border, the scheme is only of first order anyway.
    const bool is_layered = (bounds.switches & (bounds.switches - 1)) == 0;
    const QuadratureEffort effort{0.5, 64, is_layered ? 24 : 6, is_layered ? 1e-6 : 0.05};
    T mean(0);
    if ((bounds.switches >> axis & 1U) == 0) {
      box.thick = &geometry;
      box.weighted_axes = geometry.thickness == nullptr ? 0 : bounds.switches;
      mean = mobility * adaptive_mean<T>(box, effort);
    } else {
      for (int a = 0; a < 3; ++a)
        if (a != axis) {
          box.low[a] = centre[a];
          box.extent[a] = 0;
        }
      mean = T(mobility) / adaptive_mean<T>(Resistivity<T>{box}, effort);
      if (value_of(mean) < 1e-200) mean = T(0);
    }
    const double found = value_of(mean);
    const double sampled = value_of(at_centre);
    // A better conductor in a cut cell is most likely what the formula gives within the solid.
    if (!(found >= 0 && found < HUGE_VAL) || (geometry.is_cut(cell) && found > sampled))
      return {at_centre, at_centre, true};
    const bool is_oblique = !is_layered && (bounds.switches >> axis & 1U) != 0;
    return {mean, at_centre, true,
            is_oblique && found > 1.001 * sampled && mobility * bounds.highest > 10 * sampled};
  }

  /// The cell before a face, within the grid if the axis wraps.
  SEPTA_HD Cell below(Cell face, int axis) const {
    const Subdomain& domain = view.geometry.domain;
    const bool wraps = domain.wraps(axis) && face.along(axis) == 0;
    return domain.shifted(face, axis, wraps ? domain.cells(axis) - 1 : -1);
  }
  SEPTA_HD bool joins_cells(Cell face, int axis) const {
    const Geometry& geometry = view.geometry;
    return geometry.is_active(face) && geometry.is_active(geometry.domain.shifted(face, axis, -1));
  }
};

/// The slope of the logarithm of two conductances in series, through the first.
SEPTA_HD double series_slope(const Dual<1>& one, const Dual<1>& other) {
  return finite_slope(other.value / (one.value + other.value) * one.derivative[0] / one.value);
}

}  // namespace

template <class B>
bool ThinZones<B>::resolve_faces(const DiffusionView& view, const Sampler<B>& conductivity,
                                 double time, CellView<const double> viscosity, int axis,
                                 bool as_factors, FaceView<double> result,
                                 FaceView<std::uint8_t> mixed) {
  const Zones zones{view, conductivity.view(time), time, viscosity,
                    conductivity.calm_tiles(time, time, HUGE_VAL)};
  const Subdomain& domain = view.geometry.domain;
  // The first face of each cell, and so each face once; the last ones come from the halo.
  const auto resolve = [=] SEPTA_HD(Cell face) {
    if (!zones.joins_cells(face, axis) || (mixed != nullptr && mixed[face] == 0))
      return Totals<3>{};
    const Cell below = zones.below(face, axis);
    const double plain = zones.view.conductance[axis][face];
    CellView<const double> centres = zones.view.conductivity[axis];
    const HalfCell<double> low = zones.half(below, side_of(axis, true));
    const HalfCell<double> high = zones.half(face, side_of(axis, false));
    const double resolved =
        in_series(low.conductivity * zones.view.half_shape(below, side_of(axis, true)),
                  high.conductivity * zones.view.half_shape(face, side_of(axis, false)));
    const bool conducts = plain > 0 && plain < HUGE_VAL;
    result[face] = as_factors ? (conducts ? resolved / plain : 1) : resolved;
    if (mixed != nullptr && !low.is_mixed && !high.is_mixed) mixed[face] = 0;
    const bool is_seen =
        std::fmax(centres[below], centres[face]) > 2 * std::fmin(centres[below], centres[face]);
    const bool is_hidden = !is_seen && (low.may_hide_a_conductor || high.may_hide_a_conductor);
    return Totals<3>{{is_seen ? 1.0 : 0.0, is_hidden ? 1.0 : 0.0, conducts ? 0.0 : 1.0}};
  };
  const auto crossings = global_total(B{}, "thin_zones", domain, seldom(resolve));
  fill_halo(B{}, domain, result);
  // A round body is grazed by a few links too, but far more end inside it.
  if (crossings.sum(1) > 2 + crossings.sum(0))
    refuse(conductivity.value().origin,
           "has a zone that conducts well, lies obliquely, and is thinner than the cells, which "
           "cannot join it up. Use finer cells, or make it a cell thick at the same conductivity "
           "times thickness.");
  return crossings.sum(2) == 0;
}

template <class B>
void ThinZones<B>::resolve_walls(const Mesh<B>& mesh, const DiffusionView& view,
                                 const Sampler<B>& conductivity, double time,
                                 CellView<const double> viscosity, int axis, double* factors) {
  const Zones zones{view, conductivity.view(time), time, viscosity};
  const BoundaryFace* faces = mesh.faces();
  const Location* locations = mesh.face_locations();
  const auto resolve = [=] SEPTA_HD(Cell n) {
    if (axis_of(faces[n].side) != axis) return;
    const double at_centre = zones.view.conductivity[axis][faces[n].cell];
    const double resolved = zones.half(cell_of(faces[n], locations[n]), faces[n].side).conductivity;
    factors[n] = at_centre > 0 ? resolved / at_centre : (resolved > 0 ? -resolved : 1);
  };
  for_each_cell(B{}, "thin_walls", mesh.face_runs().front().range(), seldom(resolve));
}

template <class B>
void ThinZones<B>::add_face_slopes(const DiffusionView& view, const Sampler<B>& conductivity,
                                   double time, CellView<const double> viscosity, int axis,
                                   FaceView<const std::uint8_t> mixed, int variable,
                                   CellView<const double> values, FaceView<double> by_below,
                                   FaceView<double> by_above) {
  const Zones zones{view, conductivity.view(time), time, viscosity};
  const auto add = [=] SEPTA_HD(Cell face) {
    if (!zones.joins_cells(face, axis) || mixed[face] == 0) return;
    const Cell below = zones.below(face, axis);
    const auto conductances = [&](Cell cell, int side) {
      const HalfCell<Dual<1>> half = zones.template half<Dual<1>>(cell, side, variable);
      const double shape = zones.view.half_shape(cell, side);
      return HalfCell<Dual<1>>{shape * half.conductivity, shape * half.at_centre};
    };
    const HalfCell<Dual<1>> low = conductances(below, side_of(axis, true));
    const HalfCell<Dual<1>> high = conductances(face, side_of(axis, false));
    const double flow = zones.view.conductance[axis][face] *
                        (values[below] - values[face] + zones.view.drive(face, axis));
    by_below[face] += flow * (series_slope(low.conductivity, high.conductivity) -
                              series_slope(low.at_centre, high.at_centre));
    by_above[face] += flow * (series_slope(high.conductivity, low.conductivity) -
                              series_slope(high.at_centre, low.at_centre));
  };
  for_each_cell(B{}, "thin_zone_slopes", view.geometry.domain, seldom(add));
  fill_halos(B{}, view.geometry.domain, {by_below, by_above});
}

template <class B>
void ThinZones<B>::store_wall_slopes(const Mesh<B>& mesh, const DiffusionView& view,
                                     const Sampler<B>& conductivity, double time,
                                     CellView<const double> viscosity, int axis, int variable,
                                     double* slopes) {
  const Zones zones{view, conductivity.view(time), time, viscosity};
  const BoundaryFace* faces = mesh.faces();
  const Location* locations = mesh.face_locations();
  const auto store = [=] SEPTA_HD(Cell n) {
    if (axis_of(faces[n].side) != axis) return;
    const HalfCell<Dual<1>> half =
        zones.template half<Dual<1>>(cell_of(faces[n], locations[n]), faces[n].side, variable);
    const Dual<1> factor = half.conductivity / half.at_centre;
    slopes[n] = finite_slope(factor.derivative[0] / factor.value);
  };
  for_each_cell(B{}, "thin_wall_slopes", mesh.face_runs().front().range(), seldom(store));
}

template <class B>
void ThinZones<B>::require_none(const Geometry& geometry, const Sampler<B>& coefficient) {
  const FieldValue& value = coefficient.value();
  if (!has_zones(value)) return;
  const FormulaView formula = coefficient.view(0);
  const CalmTiles calm = coefficient.calm_tiles(0, 0, HUGE_VAL);
  const auto look = [=] SEPTA_HD(Cell cell) {
    Totals<2> links;
    if (calm.hold(cell)) return links;
    for (int side = 0; side < 2 * geometry.domain.dimensions && geometry.is_shown(cell); ++side) {
      // From the centre to that of the cell below, or to a wall.
      const int axis = axis_of(side);
      const Cell next = geometry.neighbour(cell, side);
      const bool is_wall = !geometry.domain.is_within_grid(next.ijk()) || !geometry.is_active(next);
      if ((is_high(side) && !is_wall) || geometry.is_hidden(next) ||
          (is_wall && geometry.is_cut(cell)))
        continue;
      BoxIntegrand<double> line{formula, {{}, 0, cell}, geometry.centre(cell)};
      line.extent[axis] = is_wall ? (is_high(side) ? 0.5 : -0.5) * geometry.width(cell, axis)
                                  : geometry.centre(next)[axis] - line.low[axis];
      if (line.bounds({}).switches == 0) continue;
      const Interval ends(line.value({}), line.value(is_wall ? Point{} : Point{1, 1, 1}), 0);
      const QuadratureEffort effort{0.5, 64, 6, 0.05};
      if (ends.highest > 1.25 * ends.lowest)
        links.sum(0) += 1;
      else if (adaptive_mean<double>(line, effort) > 1.25 * ends.highest ||
               adaptive_mean<double>(Resistivity<double>{line}, effort) * ends.lowest > 1.25)
        links.sum(1) += 1;
    }
    return links;
  };
  const auto links = global_total(B{}, "hidden_zones", geometry.domain, seldom(look));
  if (links.sum(1) > links.sum(0))
    refuse(value.origin,
           "has a zone that is thinner than the cells and lies between their centres, where it "
           "would be lost. Use finer cells there, or make it a cell thick at the same resistance.");
}

template struct ThinZones<CompiledBackend>;

}  // namespace septa
