#pragma once

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"
#include "solver/finite_volume/field_output.hpp"

namespace septa {

/// Kernels that read a conducted field and its material out.
template <class B>
struct DiffusionOutput {
  static void interpolate(const DiffusionOperator<B>& diffusion, CellView<const double> temperature,
                          const PointInCell* points, int count, double* values);
  /// For a field without boundary conditions. A fraction stays between 0 and 1.
  static void interpolate_smooth(const Geometry& geometry, CellView<const double> field,
                                 bool is_fraction, const PointInCell* points, int count,
                                 double* values);
  /// With as many components as the sink has. For Darcy flow, the permeability.
  static void write_conductivity(const DiffusionOperator<B>& diffusion, const FieldSink& sink);

  /// Turns the flows through the faces normal to an axis into velocities.
  static void divide_by_area(const Geometry& geometry, int axis, FaceView<double> flows);
  /// The reverse.
  static void multiply_by_area(const Geometry& geometry, int axis, FaceView<const double> velocity,
                               FaceView<double> flows);
  /// Interpolates such a velocity, which may slip along walls.
  static void interpolate_velocity(const Geometry& geometry, int axis,
                                   FaceView<const double> velocity, const PointInCell* points,
                                   int count, double* values);
  /// The volume average of |u|²/2, from the velocities at the cell centres.
  static double kinetic_energy(const Geometry& geometry, std::array<CentredField, 3> velocity);
};

}  // namespace septa
