#pragma once
// One V-cycle for A⁻¹, the velocity that a force drives without pressure. No matrix is stored: each
// level has the same stresses as the grid itself, with viscosities of its own. The smoother is a
// Chebyshev polynomial in Jacobi's step, so the cycle is symmetric and positive definite.

#include "solver/physics/stokes/stiff_bodies.hpp"
#include "solver/physics/stokes/stokes_operator.hpp"

namespace septa {

template <class B>
class ViscousMultigrid {
 public:
  /// Keeps the reference. `scratch` is a block vector that any call may overwrite.
  ViscousMultigrid(const StokesOperator<B>& stokes, double* scratch);

  /// Call when the operator has changed. Stiff bodies then stay where they are, until freed.
  void set_up();
  void free_stiff_bodies();
  /// Both are block vectors, whose pressures are left alone.
  void apply(const double* force, double* velocity);

  /// The volume of the cells whose scaled viscosity is above this.
  double volume_above(double viscosity) const;

 private:
  void cycle(int level, const double* rhs, double* x, double* work, double factor);

  const StokesOperator<B>& stokes_;
  double* scratch_;
  double length_ = 0;
  double stiffness_ = 1;  ///< the levels' unit of force per velocity
  ViscousLevels<B> levels_;
  std::deque<StiffBodies<B>> strata_;
  int strata_in_use_ = 0;
};

}  // namespace septa
