#pragma once

#include "solver/finite_volume/staggered/obstacles.hpp"
#include "solver/finite_volume/staggered/velocity_boundaries.hpp"
#include "solver/physics/stokes/block_vector.hpp"
#include "solver/physics/stokes/open_sides.hpp"
#include "solver/physics/stokes/stress.hpp"
#include "solver/physics/stokes/viscosity.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// The discrete Stokes equations, without a stored matrix. Rows are whole forces on the control
/// volumes and whole flows into the cells, which makes the system [A G; Gᵀ 0] symmetric.
template <class B>
class StokesOperator {
 public:
  /// Keeps all three references.
  StokesOperator(Mesh<B>& mesh, const Problem& problem, const Variables& scalars);

  const Mesh<B>& mesh() const { return mesh_; }
  const Obstacles<B>& obstacles() const { return obstacles_; }
  const VelocityBoundaries<B>& boundaries() const { return boundaries_; }
  VelocityBoundaries<B>& boundaries() { return boundaries_; }
  const Viscosity<B>& viscosity() const { return viscosity_; }
  Viscosity<B>& viscosity() { return viscosity_; }
  const StressView& view() const { return view_; }
  WallStress wall_stress() const { return {view_, obstacles_.view()}; }
  OpenSides<B> open_sides() const { return {mesh_, boundaries_, wall_stress()}; }
  const BlockVectorLayout& layout() const { return layout_; }
  /// A whole block vector, as one vector.
  const Subdomain& entries() const { return entries_; }

  bool varies() const {
    return viscosity_.varies() || boundaries_.varies_in_time() || obstacles_.change_shape() ||
           obstacles_.velocity_varies();
  }
  /// Returns true if the matrix has changed. `scratch` is a field.
  bool set_time(double time, CellView<double> scratch);
  /// Takes effect at the next set_time().
  void freeze(CellView<const double> liquid) { obstacles_.freeze(liquid); }
  /// Adds what the walls' velocities and the open sides' pressures bring, to a block vector.
  void add_boundary_loads(double* load) const;
  /// A block vector that scales each row to the square root of a power: 1/√diagonal for momentum,
  /// and the same for the Schur complement. It is 0 wherever there is no unknown.
  const float* weights() const { return weights_.data(); }

  /// Sets the velocity on the sides, and all halos.
  void apply_boundaries(double* state) const;
  /// The same for a change of the state, to which the sides add nothing.
  void fill_halos_of_change(double* change) const;

  /// A block vector: the load less the viscous and pressure forces that resist it, and the volume
  /// that leaves each cell. The load may be null.
  void residual(const double* state, const double* load, double* result) const;
  /// a·b over the unknowns, into device memory.
  void dot(const double* a, const double* b, double* result) const;
  struct Sizes {
    double norm;
    double rounding;  ///< what the last digits of the state can leave of that
  };
  /// Measures a residual by the weights, and then negates it.
  Sizes measure_and_negate(const double* state, double* residual) const;

  /// The power that viscosity turns into heat.
  double dissipation(const VelocityView& u) const;
  /// `force` is per volume, at the open nodes.
  SolidLoad load_on_solid(int solid, const double* state, const VelocityView& force) const;

 private:
  const Mesh<B>& mesh_;
  BlockVectorLayout layout_;
  Subdomain entries_;
  Obstacles<B> obstacles_;
  Index revision_ = -1;  ///< of the obstacles
  Viscosity<B> viscosity_;
  VelocityBoundaries<B> boundaries_;
  StressView view_;
  Buffer<B, float> weights_;
};

}  // namespace septa
