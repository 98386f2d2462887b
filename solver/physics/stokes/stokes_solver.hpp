#pragma once

#include "solver/linear/symmlq.hpp"
#include "solver/physics/stokes/block_preconditioner.hpp"
#include "solver/physics/stokes/body_force.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// When a solve may end.
struct StokesGoal {
  double tolerance = 0;  ///< on the residual
  double accuracy = 0;   ///< or once the error dissipates this squared times as much as the flow
  double gain = 0;       ///< or once the residual has fallen by this factor
};

/// Finds the flow at one time by SYMMLQ, and checks it against a residual recomputed from the
/// operator.
template <class B>
class StokesSolver final : private Operator<B> {
 public:
  /// Keeps all three references. Refuses data that no flow can balance.
  StokesSolver(Mesh<B>& mesh, const Problem& problem, const Variables& scalars);

  const StokesOperator<B>& stokes() const { return stokes_; }
  StokesOperator<B>& stokes() { return stokes_; }
  /// False if one solve serves for all times.
  bool varies() const { return stokes_.varies() || force_.varies(); }
  /// Improves the guess in `state`, a block vector, and fills its halos. Throws NumericalError.
  /// Returns the guess's residual over what the tolerance allows.
  double solve(double time, const StokesGoal& goal, double* state);
  void freeze(CellView<const double> liquid) { stokes_.freeze(liquid); }
  /// On each solid, at the time of the last solve.
  std::vector<SolidLoad> loads(const double* state);
  /// "p" for the whole solves, and "velocity" for the V-cycles that they spent on that block.
  Named<SolveRecord> records() const;
  void archive(const ArchiveGroup& state);
  /// For a viscosity that has changed since the last solve.
  void load_again() { load(time_); }
  /// For a solve that replaces all earlier ones.
  void forget_residual() { record_.residual = 0; }

 private:
  using Sizes = typename StokesOperator<B>::Sizes;

  /// y = −K x, which is the residual without a load.
  void apply(double* x, double* y, const double* w, double* dot) const override;
  bool is_replayable() const override { return true; }
  double* vector(int n) { return room_.data() + n * stokes_.layout().size(); }
  double* residual() { return vector(Symmlq<B>::vectors); }
  double* right_hand_side() { return vector(Symmlq<B>::vectors - 1); }
  double load(double time);
  void set_up();
  Sizes find_residual(double* state);
  double iterate(double rhs_norm, const StokesGoal& goal, double* state);
  void note(const std::string& text);

  SolverSettings settings_;
  StokesOperator<B> stokes_;
  BodyForce<B> force_;
  NullSpaces<B> null_spaces_;
  Buffer<B> room_;  ///< block vectors: those of SYMMLQ, which all else borrows, and the residual
  std::optional<BlockPreconditioner<B>> preconditioner_;
  Symmlq<B> symmlq_;
  bool is_set_up_ = false;
  double time_ = 0;  ///< of the load
  SolveRecord record_;
  int cycles_ = 0;  ///< the most in one solve
};

}  // namespace septa
