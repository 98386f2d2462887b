#pragma once
// The adjoint method. For readings g(u, θ) at a steady state R(u, θ) = 0, the multipliers λ that
// make L = g + λ · R stationary in u solve Jᵀλ = ∂g/∂u, and then dg/dθ = ∂L/∂θ.
//
// J is the assembled Jacobian. The partial derivatives are central differences of L, which take no
// solve, and so follow every coefficient, boundary law and well model as it is written.

#include "solver/finite_volume/equation_system.hpp"
#include "solver/problem/gradient_request.hpp"

namespace septa {

/// A system that stands at its steady state, on one rank.
template <class B>
class SteadySystem {
 public:
  EquationSystem<B>& system;
  typename EquationSystem<B>::Fields values;
  const Problem& problem;
  const Variables& variables;
  FluidFlows flows;

  /// Takes its own readings out of the request, and adds their derivative: one number, or one for
  /// each cell with x fastest. `gradient` may start empty.
  void add_gradient(GradientRequest& request, std::vector<double>& gradient) const;
};

}  // namespace septa
