#pragma once
// Where the viscosity jumps from cell to cell, every coarse level of the geometric cycle is stiff
// throughout. The scalar multigrid takes its interpolation from the matrix, and so follows the weak
// paths, for one component at a time.

#include "solver/linear/preconditioners.hpp"
#include "solver/physics/stokes/viscous_levels.hpp"

namespace septa {

template <class B>
class ComponentCycles {
 public:
  /// Keeps the reference. `scratch` is a block vector that any call may overwrite.
  ComponentCycles(const ViscousLevel<B>& level, double* scratch);

  /// Call when the level's coefficients have changed.
  void set_up();
  /// Adds `factor` times a V-cycle on each diagonal block of A.
  void add(double factor, double* force, double* velocity);

 private:
  const ViscousLevel<B>& level_;
  double* scratch_;
  std::deque<StencilMatrix<B>> blocks_;
  std::vector<PreconditionerPointer<B>> cycles_;
};

}  // namespace septa
