#include "solver/linear/block_solver.hpp"

#include "kernels/block_factor.hpp"
#include "kernels/instantiate.hpp"
#include "solver/linear/cpr.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

bool is_unsymmetric(Method method) { return method == Method::bicgstab || method == Method::gmres; }

bool has_block_form(Preconditioning kind) {
  return kind == Preconditioning::ilu0 || kind == Preconditioning::jacobi;
}

std::vector<Strategy> block_strategies(const SolverSettings& settings) {
  const Preconditioning kind =
      has_block_form(settings.preconditioner) ? settings.preconditioner : Preconditioning::ilu0;
  if (is_unsymmetric(settings.method)) return {{settings.method, kind, "as the case asks"}};
  std::string reason = "as the matrix is not symmetric";
  if (!has_block_form(settings.preconditioner))
    reason += " (with jacobi while a single scalar's diagonal dominates)";
  return {{Method::bicgstab, kind, reason}, {Method::gmres, kind, reason}};
}

Strategy two_stage_strategy(const SolverSettings& settings) {
  return {settings.method == Method::bicgstab ? Method::bicgstab : Method::gmres,
          has_block_form(settings.preconditioner) ? settings.preconditioner
                                                  : Preconditioning::multigrid,
          "as the matrix is not symmetric"};
}

template <class B>
class BlockPreconditioner final : public Preconditioner<B> {
 public:
  BlockPreconditioner(const BlockMatrix<B>& matrix, Preconditioning kind)
      : matrix_(matrix), kind_(kind), factor_(matrix, kind != Preconditioning::jacobi) {}

  std::string refresh() override {
    // Below this, Jacobi's extra iterations cost less than the sweeps, which a GPU must pipeline.
    constexpr double weak = B::is_gpu ? 0.99 : 0.1;
    if (kind_ == Preconditioning::automatic)
      factor_.take_neighbours(matrix_.view().block > 1 || !(matrix_.largest_coupling() < weak));
    if (!factor_.factor()) throw NumericalError("its matrix has a zero pivot");
    return {};
  }

  bool is_replayable() const override { return true; }
  const double* inverse_diagonal() const override { return factor_.inverse_diagonal(); }

  void apply(double* r, double* z, double* dot) override {
    factor_.solve(r, z);
    Vectors<B>::dot(matrix_.rows(), r, z, dot);
  }

 private:
  const BlockMatrix<B>& matrix_;
  Preconditioning kind_;
  BlockFactor<B> factor_;
};

}  // namespace

bool suits_blocks(const SolverSettings& settings) {
  return (settings.method == Method::automatic || is_unsymmetric(settings.method)) &&
         (settings.preconditioner == Preconditioning::automatic ||
          has_block_form(settings.preconditioner)) &&
         settings.format != MatrixFormat::csr;
}

template <class B>
BlockSolver<B>::BlockSolver(const BlockMatrix<B>& matrix, const SolverSettings& settings,
                            const Border<B>* border)
    : CheckedSolver<B>(matrix.rows(), settings, block_strategies(settings)),
      matrix_(matrix),
      border_(border) {}

template <class B>
BlockSolver<B>::BlockSolver(const BlockMatrix<B>& matrix, const SolverSettings& settings,
                            const Border<B>* border, const PressureStage& stage)
    : CheckedSolver<B>(matrix.rows(), settings, {two_stage_strategy(settings)}),
      matrix_(matrix),
      border_(border),
      stage_(&stage) {}

template <class B>
void BlockSolver<B>::apply(double* x, double* y, const double* w, double* dot) const {
  if (border_ == nullptr || border_->is_empty()) return matrix_.multiply_dot(x, y, w, dot);
  matrix_.multiply_dot(x, y, nullptr, nullptr);
  border_->add_product(x, y);
  Vectors<B>::dot(matrix_.rows(), w, y, dot);
}

template <class B>
PreconditionerPointer<B> BlockSolver<B>::make_preconditioner(const Strategy& strategy) {
  if (strategy.preconditioner == Preconditioning::multigrid)
    return make_cpr(matrix_, border_, *stage_);
  const bool is_free = !has_block_form(this->settings().preconditioner);
  return std::make_unique<BlockPreconditioner<B>>(
      matrix_, is_free ? Preconditioning::automatic : strategy.preconditioner);
}

template <class B>
void BlockSolver<B>::multiply_magnitudes(double* x, double* y) const {
  matrix_.multiply_magnitudes(x, y);
}

SEPTA_INSTANTIATE_CLASS(BlockSolver)

}  // namespace septa
