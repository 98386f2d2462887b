#include "solver/finite_volume/diffusion/diffusion_output.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/conduction_profile.hpp"
#include "solver/finite_volume/field_change.hpp"

namespace septa {
namespace {

/// A thickness is zero where there is no active cell.
SEPTA_HD inline double face_area(const Geometry& geometry, Cell face, int axis) {
  const double below =
      geometry.face_area(geometry.domain.shifted(face, axis, -1), side_of(axis, true));
  const double above = geometry.face_area(face, side_of(axis, false));
  return below > 0 && above > 0 ? (below + above) / 2 : below + above;
}

}  // namespace

template <class B>
FieldChange measure_change(B backend, const DiffusionView& view, CellView<const double> before,
                           CellView<const double> after) {
  return change_of(global_total(backend, "change", view.geometry.domain, [=] SEPTA_HD(Cell cell) {
    return change_in_cell(view.storage(cell), before[cell], after[cell],
                          view.geometry.is_unmasked(cell));
  }));
}

template <class B>
double largest_slope(B backend, const DiffusionView& view, CellView<const double> inflow) {
  const auto slope = [=] SEPTA_HD(Cell cell) {
    return Maximum{{view.storage(cell) > 0 ? std::fabs(inflow[cell]) / view.storage(cell) : 0}};
  };
  return global_total(backend, "largest_slope", view.geometry.domain, seldom(slope)).max();
}

template <class B>
void DiffusionOutput<B>::interpolate(const DiffusionOperator<B>& diffusion,
                                     CellView<const double> temperature, const PointInCell* points,
                                     int count, double* values) {
  const DiffusionView view = diffusion.view();
  const auto at_point = [=] SEPTA_HD(Cell n) {
    values[n] = septa::interpolate(view.geometry, points[n], ConductionProfile{view, temperature});
  };
  for_each_cell(B{}, "interpolate", Range::flat(count), seldom(at_point));
  diffusion.point_sources().correct(view, points, count, values);
}

template <class B>
void DiffusionOutput<B>::interpolate_smooth(const Geometry& geometry, CellView<const double> field,
                                            bool is_fraction, const PointInCell* points, int count,
                                            double* values) {
  const auto at_point = [=] SEPTA_HD(Cell n) {
    const double value =
        septa::interpolate(geometry, points[n], SmoothProfile<CellValues>{geometry, {field}});
    values[n] = is_fraction && value < 0 ? 0 : (is_fraction && value > 1 ? 1 : value);
  };
  for_each_cell(B{}, "interpolate_smooth", Range::flat(count), seldom(at_point));
}

template <class B>
void DiffusionOutput<B>::write_conductivity(const DiffusionOperator<B>& diffusion,
                                            const FieldSink& sink) {
  const DiffusionView& view = diffusion.view();
  CellView<const double> viscosity = diffusion.medium().viscosity();
  const bool is_solid = view.geometry.domain.dimensions == 3;
  const bool is_flat = view.geometry.domain.dimensions == 2;
  const std::array<const double*, 6> components{
      view.conductivity[0],
      is_solid || is_flat ? view.conductivity[1] : nullptr,
      is_solid ? view.conductivity[2] : nullptr,
      view.cross_conductivity[0],
      view.cross_conductivity[2],
      view.cross_conductivity[1]};
  for (int n = 0; n < sink.components; ++n) {
    const double* values = components[n];
    for_each_cell(B{}, "write_conductivity", sink.cells, [=] SEPTA_HD(Cell cell) {
      const double value = values == nullptr ? 0 : values[cell];
      sink.put(cell, n, viscosity == nullptr ? value : value * viscosity[cell]);
    });
  }
}

template <class B>
void DiffusionOutput<B>::divide_by_area(const Geometry& geometry, int axis,
                                        FaceView<double> flows) {
  for_each_cell(B{}, "face_velocity", geometry.domain.faces(axis), [=] SEPTA_HD(Cell cell) {
    const double area = face_area(geometry, cell, axis);
    flows[cell] = area > 0 ? flows[cell] / area : 0;
  });
  fill_halo(B{}, geometry.domain, flows);
  if (geometry.cutting == nullptr) return;
  // A cut cell's closed face lies in the solid, and takes the velocity of the opposite one.
  const auto extend = [=] SEPTA_HD(Cell face) {
    const Cell below = geometry.domain.shifted(face, axis, -1);
    const auto lends = [&](Cell cell, bool high) {
      return geometry.cutting[cell] == Cutting::shown &&
             geometry.face_area(cell, side_of(axis, high)) > 0;
    };
    if (face_area(geometry, face, axis) > 0) return;
    if (lends(below, false))
      flows[face] = flows[below];
    else if (face.along(axis) < geometry.domain.cells(axis) && lends(face, true))
      flows[face] = flows[face + geometry.domain.step(axis)];
  };
  for_each_cell(B{}, "velocity_in_cuts", geometry.domain.faces(axis), seldom(extend));
  fill_halo(B{}, geometry.domain, flows);
}

template <class B>
void DiffusionOutput<B>::multiply_by_area(const Geometry& geometry, int axis,
                                          FaceView<const double> velocity, FaceView<double> flows) {
  for_each_cell(B{}, "face_volume_flows", geometry.domain.faces(axis), [=] SEPTA_HD(Cell cell) {
    flows[cell] = velocity[cell] * face_area(geometry, cell, axis);
  });
  fill_halo(B{}, geometry.domain, flows);
}

template <class B>
void DiffusionOutput<B>::interpolate_velocity(const Geometry& geometry, int axis,
                                              FaceView<const double> velocity,
                                              const PointInCell* points, int count,
                                              double* values) {
  const auto at_point = [=] SEPTA_HD(Cell n) {
    PointInCell point = points[n];
    const BetweenFaces between = BetweenFaces::take_axis(geometry, velocity, axis, point);
    values[n] = septa::interpolate(geometry, point, SmoothProfile<BetweenFaces>{geometry, between});
  };
  for_each_cell(B{}, "interpolate_velocity", Range::flat(count), seldom(at_point));
}

template <class B>
double DiffusionOutput<B>::kinetic_energy(const Geometry& geometry,
                                          std::array<CentredField, 3> velocity) {
  const auto sums = global_total(B{}, "kinetic_energy", geometry.domain, [=] SEPTA_HD(Cell cell) {
    double squared = 0;
    SEPTA_UNROLL
    for (const CentredField& component : velocity)
      if (component.values != nullptr) squared += component(cell) * component(cell);
    const double volume = geometry.is_unmasked(cell) ? geometry.volume(cell) : 0;
    return Totals<2>{{volume * squared / 2, volume}};
  });
  return sums.sum(0) / sums.sum(1);
}

template FieldChange measure_change(CompiledBackend, const DiffusionView&, CellView<const double>,
                                    CellView<const double>);
template double largest_slope(CompiledBackend, const DiffusionView&, CellView<const double>);
template struct DiffusionOutput<CompiledBackend>;

}  // namespace septa
