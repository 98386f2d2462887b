#pragma once

#include "kernels/later.hpp"
#include "solver/finite_volume/staggered/obstacles.hpp"

namespace septa {

/// Means are over the volume of the fluid.
struct FlowMeasures {
  double kinetic_energy = 0;
  double dissipation = 0;  ///< ν |∇u|², as the viscous terms of the scheme remove it
  double max_divergence = 0;
  double advection_rate = 0;  ///< the largest Σ |u| / width
  double volume = 0;
  /// The mean of Σ (∂u_a/∂b)² width_b⁴, weighted by the dissipation. Over ν², it is the fourth
  /// power of the cells' size in Kolmogorov lengths.
  double coarseness = 0;
};

/// Kernels that read a staggered velocity, whose halos must be filled.
template <class B>
struct FlowProbes {
  /// Fills the halos of `stale` as it works.
  static Later<FlowMeasures> measure_later(const AnyGeometry& geometry, const AnyVelocity& u,
                                           double viscosity, const Obstacles<B>* obstacles,
                                           const FieldSet& stale);
  static FlowMeasures measure(const AnyGeometry& geometry, const AnyVelocity& u, double viscosity,
                              const Obstacles<B>* obstacles = nullptr, const FieldSet& stale = {}) {
    return measure_later(geometry, u, viscosity, obstacles, stale)();
  }
  /// The largest |u| of a component, and the largest change of one.
  static std::array<double, 2> speed_and_change(const Geometry& geometry, const AnyVelocity& u,
                                                const AnyVelocity& before);
  /// The cell of the largest advection rate; NaN counts as largest.
  static Int3 fastest_cell(const Geometry& geometry, const AnyVelocity& u);

  /// The volume that passes each face normal to an axis, at the mean of two velocities.
  static void store_flows(const Mesh<B>& mesh, int axis, FaceView<const double> before,
                          FaceView<const double> after, FaceView<double> flows);
  static double mean(const Geometry& geometry, AnyValues field);
  /// to = from − level, halo included.
  static void shift(const Subdomain& domain, AnyValues from, double level, double* to);
  /// to = from + level + slope · x, halo included.
  static void add_plane(const Geometry& geometry, AnyValues from, double level, const Point& slope,
                        AnyField to);

  /// Fills the tangential halos beyond the sides linearly, for a flow that has no conditions.
  static void extrapolate(const Geometry& geometry, const VelocityFields& u);
};

}  // namespace septa
