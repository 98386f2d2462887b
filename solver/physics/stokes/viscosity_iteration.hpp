#pragma once

#include "solver/nonlinear/picard.hpp"
#include "solver/physics/stokes/stokes_solver.hpp"

namespace septa {

/// Finds a flow whose viscosity follows its strain rate or pressure, by Picard's iteration with
/// Anderson's acceleration. Any other takes one linear solve.
template <class B>
class ViscosityIteration {
 public:
  /// Keeps the reference.
  explicit ViscosityIteration(StokesSolver<B>& solver);

  /// As in StokesSolver.
  void solve(double time, const StokesGoal& goal, double* state);
  /// Hands a state to the viscosity. False if it is at rest, which leaves a strain rate of 1.
  bool show(const double* state);

 private:
  double store_strain_rate(const double* state);
  void guess(double time, double* state);
  double improve(double time, double tolerance, double* state);

  StokesSolver<B>& solver_;
  StokesOperator<B>& stokes_;
  Anderson<B> anderson_;
  Buffer<B> change_;
};

}  // namespace septa
