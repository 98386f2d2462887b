#include "solver/physics/transport/staged_kernels.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/batch.hpp"
#include "kernels/global_sum.hpp"
#include "kernels/overlap.hpp"
#include "kernels/split_lines.hpp"
#include "solver/finite_volume/staggered/side_sums.hpp"

namespace septa {
namespace {

template <int Dimensions, bool IsLimited, Cells Kind, class B>
void advance_explicitly(B backend, const Range& cells, const StagedView& view,
                        const ScalarStage& data, VelocityBlend u, CellView<const double> supply) {
  const double weight = data.stage.weight;
  const double keep = data.as_increment ? 0 : 1;
  const double step = data.step;
  CellView<const double> start = data.start;
  CellView<const double> at_walls = data.at_walls;
  CellView<const double> values = data.current;
  CellView<double> next = data.next;
  for_each_cell(backend, "transport", cells, [=] SEPTA_HD(Cell cell) {
    constexpr bool is_masked = Kind == Cells::masked;
    double gain = 0;
    SEPTA_UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const FiveValues line = five_values([&](Index at) { return values[at]; }, cell,
                                          view.diffusion.geometry.domain.step(axis));
      gain += view.conducted_in<Kind>(line, cell, axis) +
              carried_in<IsLimited, Kind>(view, u, line, cell, axis);
    }
    if (supply != nullptr)
      gain += Kind == Cells::uniform ? supply[cell] * view.inverse_storage[cell] : supply[cell];
    if (is_masked && view.leak != nullptr) gain -= view.leak[cell] * at_walls[cell];
    const double rate = Kind == Cells::uniform ? gain : gain * view.inverse_storage[cell];
    next[cell] = keep * start[cell] + (is_masked ? weight * view.kept(cell) : weight) *
                                          (values[cell] - start[cell] + step * rate);
  });
}

template <int Dimensions, bool IsLimited, class B>
auto explicit_kernel(Cells kind) {
  if (kind == Cells::uniform) return advance_explicitly<Dimensions, IsLimited, Cells::uniform, B>;
  if (kind == Cells::plain) return advance_explicitly<Dimensions, IsLimited, Cells::plain, B>;
  return advance_explicitly<Dimensions, IsLimited, Cells::masked, B>;
}

template <int Dimensions, class B>
auto explicit_kernel(bool limited, Cells kind) {
  return limited ? explicit_kernel<Dimensions, true, B>(kind)
                 : explicit_kernel<Dimensions, false, B>(kind);
}

/// Over the faces between two cells.
template <int Dimensions, class B>
Later<Maximum> steepest_inside(B backend, const StagedView& view, CellView<const double> values) {
  const Subdomain& domain = view.diffusion.geometry.domain;
  return global_total_later(backend, "steepest_gradient", domain, domain, [=] SEPTA_HD(Cell cell) {
    double steepest = 0;
    SEPTA_UNROLL
    for (int axis = 0; axis < Dimensions; ++axis) {
      const FaceWeights& faces = view.faces[axis];
      const int face = cell.along(axis);
      const Index below = cell - view.diffusion.geometry.domain.step(axis);
      const double open = view.smooth == nullptr ? 1 : view.smooth[cell] * view.smooth[below];
      steepest = larger(steepest, open * 2 * faces.upper_share[face] * faces.inverse_reach[face] *
                                      std::fabs(values[cell] - values[below]));
    }
    return Maximum{{steepest}};
  });
}

template <int Axis, class B>
void add_conduction_of_change(B backend, const StagedView& view, const ScalarStage& data) {
  const double factor = data.stage.carried() * data.step;
  for_each_cell(
      backend, "carried_conduction", view.diffusion.geometry.domain, [=] SEPTA_HD(Cell cell) {
        const auto change = [&](Index at) { return data.current[at] - data.start[at]; };
        const FiveValues line =
            five_values(change, cell, view.diffusion.geometry.domain.step(Axis));
        data.next[cell] +=
            factor * view.conducted_in<Cells::plain>(line, cell, Axis) * view.response(cell);
      });
}

template <int Axis, class B>
void sweep(B backend, const StagedView& view, const ScalarStage& data, bool last) {
  const Subdomain& domain = view.diffusion.geometry.domain;
  FaceView<const double> conductance = view.diffusion.conductance[Axis];
  const Index stride = domain.stride[Axis];
  const double factor = data.stage.implicit() * data.step;
  solve_whole_lines<Axis>(
      backend, "conduction_lines", domain, domain,
      [=] SEPTA_HD(Cell cell) {
        const double scale = -factor * view.response(cell);
        const double lower = scale * conductance[cell];
        const double upper = scale * conductance[cell + stride];
        return TridiagonalRow{lower, 1 - lower - upper, upper, data.next[cell]};
      },
      StoreIncrement{last ? data.start : nullptr, data.next});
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
  CellView<const double> values;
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
double StagedKernels<B>::flushing_rate(const VelocityView& u) const {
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
                                       CellView<double> next) const {
  const StagedView on = view;
  const FaceLaws at = laws;
  for (const FaceGroup& group : mesh.face_groups()) {
    if (group.boundary < 6) continue;
    for_each_cell(B{}, "wall_change", group.range(), [=] SEPTA_HD(Cell n) {
      const Index cell = at.faces[n].cell;
      next[cell] += duration * before.conductance[n] * (at.ambient[n] - before.ambient[n]) *
                    on.response(cell);
    });
  }
}

template <class B>
std::vector<Later<Sum>> StagedKernels<B>::wall_responses(const WallLaws& before,
                                                         CellView<const double> current,
                                                         CellView<const double> next) const {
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
void StagedKernels<B>::set_crossing_values(const VelocityBlend& u, CellView<double> values) const {
  const FaceLaws at = laws;
  const Range layout = mesh.domain();
  for_each_cell(B{}, "crossing_values", mesh.face_runs().front().range(), [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = at.faces[n];
    values[beyond(layout, face)] =
        crossing_value(at, n, inward_velocity(layout, u, face), values[face.cell]);
    values[ambient_place(layout, face)] = at.ambient[n];
  });
}

template <class B>
void StagedKernels<B>::explicit_part(const ScalarStage& data, const VelocityBlend& u, bool limited,
                                     CellView<const double> supply) const {
  const Cells plain = view.exchange[0].below != nullptr ? Cells::uniform : Cells::plain;
  const Cells kind = mesh.geometry().mask == nullptr ? plain : Cells::masked;
  const auto kernel = mesh.dimensions() == 2 ? explicit_kernel<2, B>(limited, kind)
                                             : explicit_kernel<3, B>(limited, kind);
  overlap_halos<B>(
      mesh.domain(), {{data.current}}, nullptr,
      [&](const Range& cells, double* /*sum*/) { kernel(B{}, cells, view, data, u, supply); });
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
void StagedKernels<B>::extrapolate(CellView<const double> start, double factor,
                                   CellView<double> values) const {
  const Subdomain& domain = mesh.domain();
  for_each_cell(B{}, "extrapolate_scalar", domain.over(domain.with_halo()),
                [=] SEPTA_HD(Cell cell) {
                  values[cell] = start[cell] + factor * (values[cell] - start[cell]);
                });
}

template <class B>
void StagedKernels<B>::add_carried_conduction(const ScalarStage& data, int axis) const {
  const std::array kernels{add_conduction_of_change<0, B>, add_conduction_of_change<1, B>,
                           add_conduction_of_change<2, B>};
  kernels[axis](B{}, view, data);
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
      data.next[face.cell] += factor * at.conductance[n] * change * on.response(face.cell);
    });
  }
}

template <class B>
void StagedKernels<B>::solve_axis(const ScalarStage& data, int axis, bool last) const {
  const std::array sweeps{sweep<0, B>, sweep<1, B>, sweep<2, B>};
  sweeps[axis](B{}, view, data, last);
}

template <class B>
Later<Sum> StagedKernels<B>::side_response(CellView<const double> start,
                                           CellView<const double> changed,
                                           CellView<const double> base, ImplicitAxes axes) const {
  for (int axis = 0; axis < 3; ++axis) axes[axis] = axes[axis] && !mesh.domain().periodic[axis];
  if (!any(axes)) return [] { return Sum{}; };
  const FaceLaws at = laws;
  const Range layout = mesh.domain();
  const Range faces = mesh.face_runs().front().range();
  return global_total_later(B{}, "side_response", mesh.domain(), faces, [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = at.faces[n];
    if (!axes[axis_of(face.side)]) return Sum{};
    const double inside = changed[face.cell] - (base == nullptr ? 0 : base[face.cell]);
    return Sum{{at.conductance[n] * (at.ambient[n] - start[ambient_place(layout, face)] - inside)}};
  });
}

template <class B>
Later<SideFlows> StagedKernels<B>::carried_flows(const VelocityBlend& u,
                                                 CellView<const double> values) const {
  return sum_over_sides(B{}, mesh, u, CarriedHeat{laws, view.fluid_capacity, values});
}

template <class B>
SideFlows StagedKernels<B>::inflow_without_value(const VelocityView& u) const {
  return sum_over_sides(B{}, mesh, {u}, InflowWithoutValue{laws})();
}

template <class B>
Later<FieldChange> StagedKernels<B>::measure(CellView<const double> before,
                                             CellView<const double> after) const {
  const StagedView on = view;
  const auto later = global_total_later(
      B{}, "scalar_change", mesh.domain(), mesh.domain(), [=] SEPTA_HD(Cell cell) {
        const double value = after[cell];
        const double inverse = on.inverse_storage[cell];
        const double change = (value - before[cell]) * (inverse > 0 ? 1 : 0);
        const double stored = change / (inverse > 0 ? inverse : 1);
        const double ignored = inverse > 0 ? 0 : HUGE_VAL;
        const double trace = inverse > 0 ? Budget::trace * std::fabs(value) / inverse : 0;
        return Totals<2, 3>{{stored, std::fabs(stored) + trace, -value - ignored, value - ignored,
                             std::fabs(change)}};
      });
  return [later] {
    const Totals<2, 3> found = later();
    return FieldChange{-found.max(0), found.max(1), found.max(2), {found.sum(0), found.sum(1)}};
  };
}

template <class B>
Later<double> StagedKernels<B>::steepest_gradient(CellView<const double> values) const {
  const Geometry geometry = mesh.geometry();
  const FaceLaws at = laws;
  const Location* locations = mesh.face_locations();
  const auto to_ambient = [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = at.faces[n];
    const double width = geometry.width(cell_of(face, locations[n]), axis_of(face.side));
    return Maximum{
        {at.conductance[n] > 0 ? 2 * std::fabs(at.ambient[n] - values[face.cell]) / width : 0}};
  };
  const auto kernel = mesh.dimensions() == 2 ? steepest_inside<2, B> : steepest_inside<3, B>;
  std::array<Later<Maximum>, 2> parts;
  side_by_side(B{}, 2, [&](int n) {
    parts[n] = n == 0 ? kernel(B{}, view, values)
                      : global_total_later(B{}, "steepest_at_sides", mesh.domain(),
                                           mesh.face_runs().front().range(), seldom(to_ambient));
  });
  return [parts] {
    const double inside = parts[0]().max();
    return std::max(inside, parts[1]().max());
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
