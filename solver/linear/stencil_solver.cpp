#include "solver/linear/stencil_solver.hpp"

#include "kernels/instantiate.hpp"
#include "solver/linear/multigrid/multigrid.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

template <class B>
MatrixStructure structure_of(const StencilMatrix<B>& matrix, Separability separability,
                             bool has_border, bool is_elliptic) {
  const Subdomain& domain = matrix.domain();
  int long_axes = 0;
  for (const int cells : domain.global_cells) long_axes += cells > 1 ? 1 : 0;
  const bool is_star = matrix.view().bands == domain.dimensions;
  return {matrix.is_symmetric(), is_star && !has_border && long_axes <= 1, separability,
          is_elliptic};
}

std::vector<Strategy> told_of_ranks(std::vector<Strategy> strategies,
                                    const SolverSettings& settings, const Subdomain& domain) {
  if (settings.format == MatrixFormat::csr && domain.is_split())
    for (Strategy& strategy : strategies)
      strategy.reason += "; stored as diagonals, since csr serves one rank only";
  return strategies;
}

bool is_triangular(Preconditioning kind) {
  return kind == Preconditioning::ic0 || kind == Preconditioning::ilu0 ||
         kind == Preconditioning::ssor;
}

}  // namespace

template <class B>
StencilSolver<B>::StencilSolver(const StencilMatrix<B>& matrix, const SolverSettings& settings,
                                PreconditionerPointer<B> separable, Separability separability,
                                const Border<B>* border, bool is_elliptic)
    : CheckedSolver<B>(
          matrix.domain(), settings,
          told_of_ranks(choose_strategies(settings, structure_of(matrix, separability,
                                                                 border != nullptr, is_elliptic)),
                        settings, matrix.domain())),
      matrix_(matrix),
      border_(border),
      separable_(std::move(separable)) {}

template <class B>
void StencilSolver<B>::apply(double* x, double* y, const double* w, double* dot) const {
  double* fused_dot = border_ == nullptr ? dot : nullptr;
  is_in_csr() ? csr_->multiply_dot(x, y, w, fused_dot) : matrix_.multiply_dot(x, y, w, fused_dot);
  if (border_ == nullptr) return;
  border_->add_product(x, y);
  Vectors<B>::dot(matrix_.domain(), w, y, dot);
}

template <class B>
PreconditionerPointer<B> StencilSolver<B>::make_preconditioner(const Strategy& strategy) {
  const Preconditioning kind = strategy.preconditioner;
  const bool is_star = matrix_.view().bands == matrix_.domain().dimensions;
  if (!csr_ &&
      (is_in_csr() || kind == Preconditioning::fsai_ic0 || (is_triangular(kind) && !is_star)))
    csr_.emplace(matrix_.domain(), stencil_pattern(matrix_.domain(), matrix_.bands()));
  if (strategy.method == Method::direct)
    return separable_ ? std::move(separable_) : make_line_solver(matrix_);
  if (kind == Preconditioning::multigrid && drifts_) {
    const auto made = std::make_shared<multigrid::DriftMultigrid<B>>(matrix_);
    drift_ = made;
    return made;
  }
  switch (kind) {
    case Preconditioning::multigrid: return make_multigrid(matrix_);
    case Preconditioning::fsai: return is_in_csr() ? make_fsai(*csr_) : make_fsai(matrix_);
    case Preconditioning::fsai_ic0: return make_two_stage(*csr_);
    case Preconditioning::line: return make_line_solver(matrix_);
    case Preconditioning::jacobi: return make_jacobi(matrix_);
    case Preconditioning::none: return make_jacobi<B>(matrix_.domain(), nullptr);
    default: return csr_ ? make_triangular(*csr_, kind) : make_triangular(matrix_, kind);
  }
}

template <class B>
void StencilSolver<B>::take_new_values(bool keeps_hierarchy) {
  if (const auto drift = drift_.lock()) drift->keep_hierarchy(keeps_hierarchy);
  if (!keeps_hierarchy || drifts_) this->invalidate();
}

template <class B>
void StencilSolver<B>::load_values() {
  if (csr_) csr_->copy_values(matrix_);
}

template <class B>
void StencilSolver<B>::multiply_magnitudes(double* x, double* y) const {
  matrix_.multiply_magnitudes(x, y);
}

SEPTA_INSTANTIATE_CLASS(StencilSolver)

}  // namespace septa
