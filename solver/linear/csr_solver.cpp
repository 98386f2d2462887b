#include "solver/linear/csr_solver.hpp"

#include <fmt/core.h>

#include "kernels/fsai.hpp"
#include "kernels/instantiate.hpp"

namespace septa {
namespace {

Subdomain plain_array(int count) { return {{count, 1, 1}, 1, {}, 0}; }

/// FSAI keeps its transpose in the matrix's own upper triangle.
bool suits_fsai(const SparseMatrix& matrix, const MatrixSurvey& survey) {
  bool is_mirrored = survey.longest_row <= longest_fsai_row;
  matrix.for_each_entry([&](int row, int column, double /*value*/) {
    const auto columns = matrix.column.begin();
    is_mirrored = is_mirrored && std::binary_search(columns + matrix.start[column],
                                                    columns + matrix.start[column + 1], row);
  });
  return is_mirrored;
}

std::vector<Strategy> csr_strategies(const SparseMatrix& matrix, const MatrixSurvey& survey,
                                     bool definite, SolverSettings settings) {
  const Preconditioning asked = settings.preconditioner;
  if (settings.method == Method::direct || asked == Preconditioning::multigrid ||
      asked == Preconditioning::line)
    throw UnsuitableSolver(
        "asks for a method that needs a stencil on a grid, and this matrix is none. Write auto.");
  settings.format = MatrixFormat::csr;
  std::vector<Strategy> strategies = choose_strategies(settings, {.symmetric = definite});
  if (!suits_fsai(matrix, survey))
    std::erase_if(strategies, [](const Strategy& strategy) {
      return strategy.preconditioner == Preconditioning::fsai;
    });
  if (strategies.empty())
    throw UnsuitableSolver(
        fmt::format("asks for fsai, which needs a symmetric pattern with at most {} entries in a "
                    "row. Write ic0.",
                    longest_fsai_row));
  return strategies;
}

}  // namespace

template <class B>
CsrSolver<B>::CsrSolver(const SparseMatrix& matrix, const MatrixSurvey& survey, bool definite,
                        const SolverSettings& settings)
    : CheckedSolver<B>(plain_array(matrix.rows), settings,
                       csr_strategies(matrix, survey, definite, settings)),
      matrix_(plain_array(matrix.rows), {matrix.start, matrix.column}),
      diagonal_(survey.diagonal) {
  B::upload(matrix_.view().value, matrix.value.data(), matrix.value.size() * sizeof(double));
}

template <class B>
PreconditionerPointer<B> CsrSolver<B>::make_preconditioner(const Strategy& strategy) {
  switch (strategy.preconditioner) {
    case Preconditioning::fsai: return make_fsai(matrix_);
    case Preconditioning::jacobi: return make_jacobi<B>(domain(), diagonal_.data());
    case Preconditioning::none: return make_jacobi<B>(domain(), nullptr);
    default: return make_triangular(matrix_, strategy.preconditioner);
  }
}

SEPTA_INSTANTIATE_CLASS(CsrSolver)

}  // namespace septa
