#pragma once

#include "solver/physics/stokes/block_preconditioner.hpp"
#include "solver/physics/stokes/body_force.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// Finds the flow at one time, by corrections from flexible GMRES. Each correction is checked
/// against a residual recomputed from the operator.
template <class B>
class StokesSolver final : private Operator<B> {
 public:
  /// Columns of GMRES between restarts.
  static constexpr int restart = 30;

  /// Keeps all three references. Refuses data that no flow can balance.
  StokesSolver(Mesh<B>& mesh, const Problem& problem, const Variables& scalars);

  const StokesOperator<B>& stokes() const { return stokes_; }
  StokesOperator<B>& stokes() { return stokes_; }
  /// False if one solve serves for all times.
  bool varies() const { return stokes_.varies() || force_.varies(); }
  /// Improves the guess in `state`, a block vector, and fills its halos. Throws NumericalError.
  /// With a `gain`, it stops once the residual has fallen by that factor. Returns the guess's
  /// residual over what the tolerance allows.
  double solve(double time, double tolerance, double* state, double gain = 0);
  void freeze(CellView<const double> liquid) { stokes_.freeze(liquid); }
  /// On each solid, at the time of the last solve.
  std::vector<SolidLoad> loads(const double* state);
  /// "p" for the whole solves, and "velocity" for the iterations that they spent on that block.
  Named<SolveRecord> records() const;
  void archive(const ArchiveGroup& state);
  /// For a viscosity that has changed since the last solve.
  void load_again() { load(time_); }
  /// For a solve that replaces all earlier ones.
  void forget_residual() { record_.residual = 0; }

 private:
  void apply(double* x, double* y, const double* w, double* dot) const override;
  double load(double time);
  void set_up();
  double weigh(double* residual);
  double find_residual(double* state);
  double flow_scale(const double* state) const;
  double correct(double* state, double target, int& iterations);
  double iterate(double rhs_norm, double tolerance, double gain, double* state);
  void level(double* state);
  void note(const std::string& text);

  SolverSettings settings_;
  StokesOperator<B> stokes_;
  BodyForce<B> force_;
  NullSpaces<B> null_spaces_;
  std::optional<BlockPreconditioner<B>> preconditioner_;
  std::unique_ptr<KrylovMethod<B>> gmres_;
  Buffer<B> load_;
  Buffer<B> residual_;  ///< weighted
  Buffer<B> work_;
  Buffer<B> correction_;
  bool is_set_up_ = false;
  double time_ = 0;  ///< of the load
  SolveRecord record_;
  int inner_iterations_ = 0;  ///< the most in one solve
};

}  // namespace septa
