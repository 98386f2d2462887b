#pragma once
// One V-cycle for A⁻¹, the velocity that a force drives without pressure. No matrix is stored: each
// level has the same stresses as the grid itself, with viscosities of its own. The smoother is a
// Chebyshev polynomial in Jacobi's step, so the cycle is symmetric and positive definite.

#include "solver/physics/stokes/component_cycles.hpp"
#include "solver/physics/stokes/stiff_bodies.hpp"
#include "solver/physics/stokes/stokes_operator.hpp"

namespace septa {

template <class B>
class ViscousMultigrid {
 public:
  /// Keeps the reference. `scratch` is a block vector that any call may overwrite.
  ViscousMultigrid(const StokesOperator<B>& stokes, double* scratch);

  /// Call when the operator has changed.
  void set_up();
  /// True if the viscosity jumps in many cells.
  bool is_rough() const { return is_rough_; }
  /// Both are block vectors, whose pressures are left alone. Stiff bodies yield `freedom` times as
  /// far as they would.
  void apply(double* force, double* velocity, double freedom = 1);

  /// The share of the cells in which a neighbour is over ten times as stiff.
  double share_of_jumps() const;
  /// The volume of the cells whose scaled viscosity is above this.
  double volume_above(double viscosity) const;

 private:
  void find_stiff_bodies();
  void cycle(int level, const double* rhs, double* x, double* work, double freedom);

  const StokesOperator<B>& stokes_;
  double* scratch_;
  double length_ = 0;
  double stiffness_ = 1;  ///< the levels' unit of force per velocity
  ViscousLevels<B> levels_;
  std::deque<StiffBodies<B>> strata_;
  int strata_in_use_ = 0;
  std::optional<ComponentCycles<B>> components_;
  bool is_rough_ = false;
};

}  // namespace septa
