#include "solver/physics/transport/staged_kernels.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/batch.hpp"
#include "kernels/global_sum.hpp"
#include "kernels/in_rows.hpp"
#include "kernels/increment.hpp"
#include "kernels/overlap.hpp"
#include "kernels/split_lines.hpp"
#include "solver/finite_volume/staggered/side_sums.hpp"

namespace septa {
namespace {

template <int Dimensions, bool IsLimited, Cells Kind, bool HasEddies, class Real, class B>
void advance_explicitly(B backend, const Range& cells, const StagedStencil<Real>& view,
                        const ScalarStage& data, const VelocityBlend& velocity,
                        CellView<const double> supply) {
  const Real weight = data.stage.weight;
  const Real keep = data.as_increment ? 0 : 1;
  const Real step = data.step;
  const double datum = data.at_walls.datum();
  const auto u = velocity.as<Real>();
  CellView<const Real> start = data.start.as<Real>();
  CellView<const Real> at_walls = data.at_walls.as<Real>();
  CellView<const Real> values = data.current.as<Real>();
  CellView<Real> next = data.next.as<Real>();
  const auto compute = [=] SEPTA_HD(Cell cell) {
    constexpr bool is_masked = Kind == Cells::masked;
    Real moved = 0;
    SEPTA_UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const auto line =
          five_values([&](Index at) { return values[at]; }, cell, view.geometry.domain.step(axis));
      moved += view.template conducted_in<Kind>(line, cell, axis) +
               carried_in<IsLimited, Kind>(view, u, line, cell, axis);
      if (HasEddies)
        moved += view.template mixed_in<Kind>(line[1] - line[2], line[3] - line[2], cell, axis);
    }
    // The supply holds a solid's whole temperature, which the leak takes off again.
    std::conditional_t<is_masked, double, Real> gain = moved;
    if (supply != nullptr)
      gain += Kind == Cells::uniform ? supply[cell] * view.inverse_storage[cell] : supply[cell];
    if (is_masked && view.leak != nullptr) gain -= view.leak[cell] * (datum + at_walls[cell]);
    const Real rate = Kind == Cells::uniform ? gain : gain * view.inverse_storage[cell];
    return keep * start[cell] + static_cast<Real>(is_masked ? weight * view.kept(cell) : weight) *
                                    (values[cell] - start[cell] + step * rate);
  };
  const StoreValue<Real> store{cells, next};
  // The other kinds read doubles, and have loads enough in flight.
  compute_and_store<std::conditional_t<Kind == Cells::uniform, Real, double>>(
      backend, "transport", cells, compute, store);
}

template <bool IsLimited, class B, int Dimensions, class Real>
auto explicit_kernel(Form<Dimensions, Real> /*form*/, Cells kind, bool has_eddies) {
  if (kind == Cells::masked)
    return advance_explicitly<Dimensions, IsLimited, Cells::masked, false, Real, B>;
  if (kind == Cells::plain)
    return advance_explicitly<Dimensions, IsLimited, Cells::plain, false, Real, B>;
  return has_eddies ? advance_explicitly<Dimensions, IsLimited, Cells::uniform, true, Real, B>
                    : advance_explicitly<Dimensions, IsLimited, Cells::uniform, false, Real, B>;
}

/// Where the medium is not uniform, eddies have a pass of their own, which keeps the build short.
template <Cells Kind, int Dimensions, class Real, class B>
void mix(B backend, const StagedStencil<Real>& view, const ScalarStage& data) {
  const double factor = data.stage.weight * data.step;
  CellView<const Real> values = data.current.as<Real>();
  CellView<Real> next = data.next.as<Real>();
  for_each_cell(backend, "eddy_mixing", view.geometry.domain, [=] SEPTA_HD(Cell cell) {
    Real gain = 0;
    SEPTA_UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const Index stride = view.geometry.domain.step(axis);
      gain += view.template mixed_in<Kind>(values[cell - stride] - values[cell],
                                           values[cell + stride] - values[cell], cell, axis);
    }
    next[cell] +=
        factor * gain * (Kind == Cells::masked ? view.response(cell) : view.inverse_storage[cell]);
  });
}

/// Over the faces between two cells.
template <int Dimensions, class Real, class B>
Later<Maximum> steepest_inside(B backend, const StagedStencil<Real>& view,
                               CellView<const Real> values) {
  const Subdomain& domain = view.geometry.domain;
  return global_total_later(backend, "steepest_gradient", domain, domain, [=] SEPTA_HD(Cell cell) {
    Real steepest = 0;
    SEPTA_UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const FaceWeights<Real>& faces = view.faces[axis];
      const int face = cell.along(axis);
      const Index below = cell - view.geometry.domain.step(axis);
      const Real open = view.smooth == nullptr ? 1 : view.smooth[cell] * view.smooth[below];
      steepest = larger(steepest, open * 2 * faces.upper_share[face] * faces.inverse_reach[face] *
                                      std::fabs(values[cell] - values[below]));
    }
    return Maximum{{steepest}};
  });
}

template <int Axis, class Real, class B>
void add_conduction_of_change(B backend, const StagedStencil<Real>& view, const ScalarStage& data) {
  const double factor = data.stage.carried() * data.step;
  CellView<const Real> start = data.start.as<Real>();
  CellView<const Real> current = data.current.as<Real>();
  CellView<Real> next = data.next.as<Real>();
  for_each_cell(backend, "carried_conduction", view.geometry.domain, [=] SEPTA_HD(Cell cell) {
    const auto change = [&](Index at) { return current[at] - start[at]; };
    const auto line = five_values(change, cell, view.geometry.domain.step(Axis));
    next[cell] +=
        factor * view.template conducted_in<Cells::plain>(line, cell, Axis) * view.response(cell);
  });
}

template <int Axis, class Real, class B>
void sweep(B backend, const StagedView& view, const ScalarStage& data, bool last) {
  const Subdomain& domain = view.diffusion.geometry.domain;
  FaceView<const double> conductance = view.diffusion.conductance[Axis];
  const Index stride = domain.stride[Axis];
  const double factor = data.stage.implicit() * data.step;
  Real* next = data.next.as<Real>();
  solve_whole_lines<Axis>(
      backend, "conduction_lines", domain, domain,
      [=] SEPTA_HD(Cell cell) {
        const double scale = -factor * view.response(cell);
        const double lower = scale * conductance[cell];
        const double upper = scale * conductance[cell + stride];
        return TridiagonalRow{lower, 1 - lower - upper, upper, next[cell]};
      },
      StoreIncrementOf<Real>{last ? data.start.as<Real>() : nullptr, next});
}

template <class Real, class B>
void stretch_change(B backend, const Subdomain& domain, CellView<const Real> start, Real factor,
                    CellView<Real> values) {
  for_each_cell(backend, "extrapolate_scalar", domain.over(domain.with_halo()),
                [=] SEPTA_HD(Cell cell) {
                  values[cell] = start[cell] + factor * (values[cell] - start[cell]);
                });
}

template <class Real, class B>
Later<Totals<2, 3>> sum_changes(B backend, const Subdomain& domain,
                                CellView<const double> inverse_storage, double datum,
                                CellView<const Real> before, CellView<const Real> after) {
  return global_total_later(backend, "scalar_change", domain, domain, [=] SEPTA_HD(Cell cell) {
    const double value = datum + after[cell];
    const double inverse = inverse_storage[cell];
    const double change = (after[cell] - before[cell]) * (inverse > 0 ? 1 : 0);
    const double stored = change / (inverse > 0 ? inverse : 1);
    const double ignored = inverse > 0 ? 0 : HUGE_VAL;
    const double trace = inverse > 0 ? Budget::trace * std::fabs(value) / inverse : 0;
    return Totals<2, 3>{
        {stored, std::fabs(stored) + trace, -value - ignored, value - ignored, std::fabs(change)}};
  });
}

/// Where the ambient value of a side's face is kept during a step.
SEPTA_HD inline Index ambient_place(const Range& layout, const BoundaryFace& face) {
  return 2 * beyond(layout, face) - face.cell;
}

SEPTA_HD inline double crossing_value(const FaceLaws& laws, Index n, double inward, double own) {
  const bool is_given = inward > 0 ? gives_a_value(laws.kind[n])
                                   : inward == 0 && laws.kind[n] == ScalarCondition::Kind::value;
  return is_given ? laws.carried[n] : own;
}

struct CarriedHeat {
  FaceLaws laws;
  double fluid_capacity;
  AnyValues values;
  SEPTA_HD double operator()(Index n, double inflow) const {
    return fluid_capacity * inflow * crossing_value(laws, n, inflow, values[laws.faces[n].cell]);
  }
};

struct InflowWithoutValue {
  FaceLaws laws;
  SEPTA_HD double operator()(Index n, double inflow) const {
    return inflow > 0 && !gives_a_value(laws.kind[n]) ? inflow : 0;
  }
};

}  // namespace

template <class B>
template <class Real>
StagedStencil<Real> StagedKernels<B>::stencil() const {
  const Subdomain& domain = mesh.domain();
  const double carried = view.is_uniform ? view.speed_ratio : view.fluid_capacity;
  StagedStencil<Real> made{view,
                           metric.view().template as<Real>(),
                           {},
                           eddy_viscosity.as<Real>(),
                           static_cast<Real>(carried / (2 * eddy_prandtl))};
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const auto column = [&](Index n) {
      return tables[axis].template as<Real>() + n * (domain.cells(axis) + 1);
    };
    const auto end = [&](bool high) {
      return !domain.is_boundary(side_of(axis, high)) ? -1 : (high ? domain.cells(axis) - 1 : 0);
    };
    made.faces[axis] = {column(0),
                        column(1),
                        {column(2), column(3)},
                        {column(4), column(5)},
                        {column(6), column(7)},
                        {end(false), end(true)}};
  }
  return made;
}

template <class B>
double StagedKernels<B>::total_storage() const {
  CellView<const double> inverse = view.inverse_storage;
  const auto gather = [=] SEPTA_HD(Cell cell) {
    return Sum{{inverse[cell] > 0 ? 1 / inverse[cell] : 0}};
  };
  return global_total(B{}, "total_storage", mesh.domain(), seldom(gather)).sum();
}

template <class B>
void StagedKernels<B>::invert_storage(CellView<double> inverse) const {
  const DiffusionView on = view.diffusion;
  for_each_cell(B{}, "invert_storage", mesh.domain(), [=] SEPTA_HD(Cell cell) {
    const double storage = on.storage(cell);
    inverse[cell] = storage > 0 ? 1 / storage : 0;
  });
}

template <class B>
void StagedKernels<B>::mark_smooth(CellView<double> smooth) const {
  const Geometry geometry = mesh.geometry();
  for_each_cell(B{}, "mark_smooth", mesh.domain(), [=] SEPTA_HD(Cell cell) {
    smooth[cell] = geometry.is_shown(cell) && geometry.filling[cell] == no_solid ? 1 : 0;
  });
  fill_halo(B{}, mesh.domain(), smooth);
}

template <class B>
void StagedKernels<B>::store_openings(const VelocityFields& open) const {
  const CutView cut = mesh.of_fluid().cuts()->view();
  for (int a = 0; a < mesh.dimensions(); ++a) {
    const auto store = [=] SEPTA_HD(Cell face) { open[a][face] = cut.open(face, a); };
    for_each_cell(B{}, "openings", mesh.domain().faces(a), seldom(store));
  }
}

template <class B>
double StagedKernels<B>::flushing_rate(const AnyVelocity& u) const {
  const StagedView on = view;
  const auto rate = [=] SEPTA_HD(Cell cell) {
    const Geometry& geometry = on.diffusion.geometry;
    double sum = 0;
    for (int a = 0; on.inverse_storage[cell] > 0 && geometry.thickness[cell] != 1 &&
                    a < geometry.domain.dimensions;
         ++a) {
      const Index next = cell + geometry.domain.step(a);
      sum += geometry.flat_area(cell, a) * larger(on.open[a][cell] * std::fabs(u[a][cell]),
                                                  on.open[a][next] * std::fabs(u[a][next]));
    }
    return Maximum{{on.fluid_capacity * sum * on.inverse_storage[cell]}};
  };
  const Box cells = widened(mesh.of_fluid().cuts()->window(), 1, mesh.domain().box);
  return global_total(B{}, "flushing_rate", mesh.domain(), mesh.domain().over(cells), seldom(rate))
      .max();
}

template <class B>
void StagedKernels<B>::add_wall_change(const WallLaws& before, double duration,
                                       AnyField next) const {
  const StagedView on = view;
  const FaceLaws at = laws;
  for (const FaceGroup& group : mesh.face_groups()) {
    if (group.boundary < 6) continue;
    for_each_cell(B{}, "wall_change", group.range(), [=] SEPTA_HD(Cell n) {
      const Index cell = at.faces[n].cell;
      next.add(cell, duration * before.conductance[n] * (at.ambient[n] - before.ambient[n]) *
                         on.response(cell));
    });
  }
}

template <class B>
std::vector<Later<Sum>> StagedKernels<B>::wall_responses(const WallLaws& before, AnyValues current,
                                                         AnyValues next) const {
  const FaceLaws at = laws;
  std::vector<Later<Sum>> rates;
  for (const FaceGroup& run : mesh.face_runs()) {
    if (run.boundary < 6) continue;
    const auto response = [=] SEPTA_HD(Cell n) {
      const Index cell = at.faces[n].cell;
      const double rise = before.ambient == nullptr ? 0 : at.ambient[n] - before.ambient[n];
      return Sum{{before.conductance[n] * (rise - (next[cell] - current[cell]))}};
    };
    rates.push_back(global_total_later(B{}, "wall_response", mesh.domain(), run.range(), response));
  }
  return rates;
}

template <class B>
void StagedKernels<B>::set_crossing_values(const VelocityBlend& u, AnyField values) const {
  const FaceLaws at = laws;
  const Range layout = mesh.domain();
  for_each_cell(B{}, "crossing_values", mesh.face_runs().front().range(), [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = at.faces[n];
    values.set(beyond(layout, face),
               crossing_value(at, n, inward_velocity(layout, u, face), values[face.cell]));
    values.set(ambient_place(layout, face), at.ambient[n]);
  });
}

template <class B>
void StagedKernels<B>::explicit_part(const ScalarStage& data, const VelocityBlend& u, bool limited,
                                     CellView<const double> supply) const {
  const Cells plain = view.is_uniform ? Cells::uniform : Cells::plain;
  const Cells kind = mesh.geometry().mask == nullptr ? plain : Cells::masked;
  const bool has_eddies = eddy_viscosity != nullptr;
  with_form(mesh.dimensions(), data.next.is_single(),
            [&]<int Dimensions, class Real>(Form<Dimensions, Real> form) {
              const StagedStencil<Real> on = stencil<Real>();
              const auto kernel = limited ? explicit_kernel<true, B>(form, kind, has_eddies)
                                          : explicit_kernel<false, B>(form, kind, has_eddies);
              overlap_halos<B>(mesh.domain(), field_set({data.current}), nullptr,
                               [&](const Range& cells, double* /*sum*/) {
                                 kernel(B{}, cells, on, data, u, supply);
                               });
              if (has_eddies && kind == Cells::plain) mix<Cells::plain, Dimensions>(B{}, on, data);
              if (has_eddies && kind == Cells::masked)
                mix<Cells::masked, Dimensions>(B{}, on, data);
            });
}

template <class B>
void StagedKernels<B>::accumulate(double weight, double keep, CellView<const double> increment,
                                  CellView<double> gained) const {
  CellView<const double> inverse = view.inverse_storage;
  for_each_cell(B{}, "accumulate", mesh.domain(), [=] SEPTA_HD(Cell cell) {
    gained[cell] =
        weight * (keep * gained[cell] + (inverse[cell] > 0 ? increment[cell] / inverse[cell] : 0));
  });
}

template <class B>
void StagedKernels<B>::extrapolate(AnyValues start, double factor, AnyField values) const {
  with_real(values.is_single(), [&]<class Real>(Real /*type*/) {
    stretch_change<Real>(B{}, mesh.domain(), start.as<Real>(), factor, values.as<Real>());
  });
}

template <class B>
void StagedKernels<B>::add_carried_conduction(const ScalarStage& data, int axis) const {
  with_real(data.next.is_single(), [&]<class Real>(Real /*type*/) {
    const std::array kernels{add_conduction_of_change<0, Real, B>,
                             add_conduction_of_change<1, Real, B>,
                             add_conduction_of_change<2, Real, B>};
    kernels[axis](B{}, stencil<Real>(), data);
  });
}

template <class B>
void StagedKernels<B>::add_ambient_change(const ScalarStage& data, int axis) const {
  const StagedView on = view;
  const FaceLaws at = laws;
  const double factor = data.stage.implicit() * data.step;
  for (const FaceGroup& group : mesh.face_groups()) {
    if (group.boundary >= 6 || axis_of(group.side) != axis) continue;
    for_each_cell(B{}, "ambient_change", group.range(), [=] SEPTA_HD(Cell n) {
      const BoundaryFace face = at.faces[n];
      const double change =
          at.ambient[n] - data.start[ambient_place(on.diffusion.geometry.domain, face)];
      data.next.add(face.cell, factor * at.conductance[n] * change * on.response(face.cell));
    });
  }
}

template <class B>
void StagedKernels<B>::solve_axis(const ScalarStage& data, int axis, bool last) const {
  with_real(data.next.is_single(), [&]<class Real>(Real /*type*/) {
    const std::array sweeps{sweep<0, Real, B>, sweep<1, Real, B>, sweep<2, Real, B>};
    sweeps[axis](B{}, view, data, last);
  });
}

template <class B>
Later<Sum> StagedKernels<B>::side_response(AnyValues start, AnyValues changed, AnyValues base,
                                           ImplicitAxes axes) const {
  for (int axis = 0; axis < 3; ++axis) axes[axis] = axes[axis] && !mesh.domain().periodic[axis];
  if (!any(axes)) return [] { return Sum{}; };
  const FaceLaws at = laws;
  const Range layout = mesh.domain();
  const Range faces = mesh.face_runs().front().range();
  return global_total_later(B{}, "side_response", mesh.domain(), faces, [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = at.faces[n];
    if (!axes[axis_of(face.side)]) return Sum{};
    const double inside =
        changed[face.cell] - (base == nullptr ? changed.datum() : base[face.cell]);
    return Sum{{at.conductance[n] * (at.ambient[n] - start[ambient_place(layout, face)] - inside)}};
  });
}

template <class B>
Later<SideFlows> StagedKernels<B>::carried_flows(const VelocityBlend& u, AnyValues values) const {
  return sum_over_sides(B{}, mesh, u, CarriedHeat{laws, view.fluid_capacity, values});
}

template <class B>
SideFlows StagedKernels<B>::inflow_without_value(const AnyVelocity& u) const {
  return sum_over_sides(B{}, mesh, {u}, InflowWithoutValue{laws})();
}

template <class B>
Later<FieldChange> StagedKernels<B>::measure(AnyValues before, AnyValues after) const {
  const auto later = with_real(after.is_single(), [&]<class Real>(Real /*type*/) {
    return sum_changes<Real>(B{}, mesh.domain(), view.inverse_storage, after.datum(),
                             before.as<Real>(), after.as<Real>());
  });
  return [later] {
    const Totals<2, 3> found = later();
    return FieldChange{-found.max(0), found.max(1), found.max(2), {found.sum(0), found.sum(1)}};
  };
}

template <class B>
Later<double> StagedKernels<B>::steepest_gradient(AnyValues values) const {
  const Geometry geometry = mesh.geometry();
  const FaceLaws at = laws;
  const Location* locations = mesh.face_locations();
  const auto to_ambient = [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = at.faces[n];
    const double width = geometry.width(cell_of(face, locations[n]), axis_of(face.side));
    return Maximum{
        {at.conductance[n] > 0 ? 2 * std::fabs(at.ambient[n] - values[face.cell]) / width : 0}};
  };
  const auto inside = [&]<int Dimensions, class Real>(Form<Dimensions, Real> /*form*/) {
    return steepest_inside<Dimensions, Real>(B{}, stencil<Real>(), values.as<Real>());
  };
  std::array<Later<Maximum>, 2> parts;
  side_by_side(B{}, 2, [&](int n) {
    parts[n] = n == 0 ? with_form(mesh.dimensions(), values.is_single(), inside)
                      : global_total_later(B{}, "steepest_at_sides", mesh.domain(),
                                           mesh.face_runs().front().range(), seldom(to_ambient));
  });
  return [parts] {
    const double first = parts[0]().max();
    return std::max(first, parts[1]().max());
  };
}

template <class B>
Int3 StagedKernels<B>::fastest_source() const {
  CellView<const double> supply = view.diffusion.supply;
  CellView<const double> inverse = view.inverse_storage;
  return cell_of_largest(B{}, mesh.domain(), [=] SEPTA_HD(Cell cell) {
    return supply == nullptr ? 0 : std::fabs(supply[cell]) * inverse[cell];
  });
}

template <class B>
std::array<double, 4> StagedKernels<B>::fastest_rates() const {
  const StagedView on = view;
  const auto found = global_total(B{}, "fastest_rates", mesh.domain(), [=] SEPTA_HD(Cell cell) {
    const Geometry& geometry = on.diffusion.geometry;
    const double inverse = on.inverse_storage[cell];
    Totals<0, 4> rates{{0, 0, 0, inverse * geometry.volume(cell)}};
    for (int axis = 0; axis < geometry.domain.dimensions; ++axis) {
      FaceView<const double> conductance = on.diffusion.conductance[axis];
      rates.max(axis) =
          2 * inverse * (conductance[cell] + conductance[cell + geometry.domain.step(axis)]);
    }
    return rates;
  });
  return found.values;
}

template struct StagedKernels<CompiledBackend>;

}  // namespace septa
