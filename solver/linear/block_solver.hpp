#pragma once

#include "kernels/block_matrix.hpp"
#include "solver/linear/checked_solver.hpp"

namespace septa {

struct PressureStage;

/// Whether the settings ask for nothing that a BlockSolver lacks.
bool suits_blocks(const SolverSettings& settings);

/// Solves unsymmetric systems in block-diagonal storage, by BiCGStab or GMRES with block ILU(0) or
/// block Jacobi. It takes `auto` for any other choice, which is meant for another matrix.
/// That is ILU(0), without the sweeps while the diagonal dominates.
template <class B>
class BlockSolver final : public CheckedSolver<B> {
 public:
  BlockSolver(const BlockMatrix<B>& matrix, const SolverSettings& settings,
              const Border<B>* border = nullptr);
  /// For dense pairs of a pressure and a saturation. `auto` is then GMRES with CPR.
  BlockSolver(const BlockMatrix<B>& matrix, const SolverSettings& settings, const Border<B>* border,
              const PressureStage& stage);

 private:
  void apply(double* x, double* y, const double* w, double* dot) const override;
  PreconditionerPointer<B> make_preconditioner(const Strategy& strategy) override;
  void multiply_magnitudes(double* x, double* y) const override;
  const Border<B>* border() const override { return border_; }

  const BlockMatrix<B>& matrix_;
  const Border<B>* border_;
  const PressureStage* stage_ = nullptr;
};

}  // namespace septa
