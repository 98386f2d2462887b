#pragma once

#include "solver/finite_volume/field_output.hpp"
#include "solver/finite_volume/staggered/wall_view.hpp"

namespace septa {

/// A flow's fields as results show them. The velocity's halos must be filled.
template <class B>
struct VelocityOutput {
  /// At the cell centres.
  static void write_velocity(const WallView& walls, int axis, AnyValues velocity,
                             const FieldSink& sink);
  /// The vorticity, in as many components as the sink has, or else Q.
  static void write_rotation(const WallView& walls, const AnyVelocity& u, bool vorticity,
                             const FieldSink& sink);
  static void interpolate_velocity(const WallView& walls, int axis, AnyValues velocity,
                                   const PointInCell* points, int count, double* values);
  /// NaN where a solid has come to lie.
  static void interpolate_pressure(const Geometry& geometry, CellView<const double> pressure,
                                   const PointInCell* points, int count, double* values);
};

}  // namespace septa
