#include "solver/linear/block_solver.hpp"

#include "kernels/block_factor.hpp"
#include "kernels/instantiate.hpp"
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
  const std::string reason = "as the matrix is not symmetric";
  return {{Method::bicgstab, kind, reason}, {Method::gmres, kind, reason}};
}

template <class B>
class BlockPreconditioner final : public Preconditioner<B> {
 public:
  BlockPreconditioner(const BlockMatrix<B>& matrix, bool with_neighbours)
      : rows_(matrix.rows()), factor_(matrix, with_neighbours) {}

  std::string refresh() override {
    if (!factor_.factor()) throw NumericalError("its matrix has a zero pivot");
    return {};
  }

  bool is_replayable() const override { return true; }

  void apply(double* r, double* z, double* dot) override {
    factor_.solve(r, z);
    Vectors<B>::dot(rows_, r, z, dot);
  }

 private:
  Subdomain rows_;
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
void BlockSolver<B>::apply(double* x, double* y, const double* w, double* dot) const {
  if (border_ == nullptr || border_->is_empty()) return matrix_.multiply_dot(x, y, w, dot);
  matrix_.multiply_dot(x, y, nullptr, nullptr);
  border_->add_product(x, y);
  Vectors<B>::dot(matrix_.rows(), w, y, dot);
}

template <class B>
PreconditionerPointer<B> BlockSolver<B>::make_preconditioner(const Strategy& strategy) {
  return std::make_unique<BlockPreconditioner<B>>(matrix_,
                                                  strategy.preconditioner == Preconditioning::ilu0);
}

template <class B>
void BlockSolver<B>::multiply_magnitudes(double* x, double* y) const {
  matrix_.multiply_magnitudes(x, y);
}

SEPTA_INSTANTIATE_CLASS(BlockSolver)

}  // namespace septa
