#include "solver/linear/sparse_solve.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "solver/linear/csr_solver.hpp"
#include "solver/linear/stencil_solver.hpp"

namespace septa {
namespace {

/// `places` says where each row lies in a field of that size.
template <class B>
SparseSolution solve_with(CheckedSolver<B>& solver, Index size, const std::vector<Index>& places,
                          const std::vector<double>& b) {
  std::vector<double> field(size);
  for (std::size_t row = 0; row < b.size(); ++row) field[places[row]] = b[row];
  const Buffer<B> rhs(field);
  Buffer<B> x(size);
  solver.solve(rhs.data(), x.data());
  field = x.to_host();
  SparseSolution solution{{}, solver.record()};
  for (const Index place : places) solution.x.push_back(field[place]);
  return solution;
}

template <class B>
SparseSolution solve_on_grid(const SparseMatrix& matrix, const GridShape& grid, bool definite,
                             const std::vector<double>& b, const SolverSettings& settings) {
  const Subdomain domain(grid.cells, grid.dimensions);
  StencilMatrix<B> stencil(
      domain, grid.has_edges ? edge_stencil(grid.dimensions) : star_stencil(grid.dimensions),
      definite ? Symmetry::symmetric : Symmetry::general);
  std::vector<Index> places(matrix.rows);
  for (int row = 0; row < matrix.rows; ++row) places[row] = domain.cell(grid.position_of(row));
  const auto upload = [&](Int3 arm, double* diagonal) {
    std::vector<double> field(domain.size);
    const Index offset = Range::packed(domain.box).cell(arm);
    matrix.for_each_entry([&](int row, int column, double value) {
      if (column - row == offset && grid.arm(row, column) == arm) field[places[row]] = value;
    });
    B::upload(diagonal, field.data(), field.size() * sizeof(double));
  };
  const StencilView& view = stencil.view();
  upload({}, view.centre);
  for (int a = 0; a < view.arms; ++a) {
    const Int3 arm = view.arm[a];
    upload(arm, view.lower[a]);
    if (!definite) upload({-arm[0], -arm[1], -arm[2]}, view.upper[a]);
  }
  StencilSolver<B> solver(stencil, settings);
  return solve_with<B>(solver, domain.size, places, b);
}

template <class B>
SparseSolution solve_as(bool definite, const SparseMatrix& matrix, const MatrixSurvey& survey,
                        const std::vector<double>& b, const SolverSettings& settings) {
  if (survey.grid && settings.format != MatrixFormat::csr)
    return solve_on_grid<B>(matrix, *survey.grid, definite, b, settings);
  CsrSolver<B> solver(matrix, survey, definite, settings);
  std::vector<Index> places(matrix.rows);
  std::iota(places.begin(), places.end(), 0);
  return solve_with<B>(solver, solver.domain().size, places, b);
}

/// In extended precision, which also keeps the squares in range.
double relative_residual(const SparseMatrix& matrix, const std::vector<double>& x,
                         const std::vector<double>& b) {
  std::vector<long double> residual(b.begin(), b.end());
  const auto norm = [&] {
    return std::sqrt(std::inner_product(residual.begin(), residual.end(), residual.begin(), 0.0L));
  };
  const long double given = norm();
  matrix.for_each_entry(
      [&](int row, int column, long double value) { residual[row] -= value * x[column]; });
  return given > 0 ? static_cast<double>(norm() / given) : 0;
}

void refuse_zero_diagonals(const MatrixSurvey& survey) {
  if (survey.first_empty_row >= 0)
    throw InputError(fmt::format("is singular: row {} is all zeros.", survey.first_empty_row + 1));
  if (survey.zero_diagonals > 0)
    throw InputError(fmt::format(
        "has a zero diagonal entry in {} of its rows, first in row {}, and these methods do not "
        "pivot. Reorder the rows, or use a direct solver.",
        survey.zero_diagonals, survey.first_zero_diagonal + 1));
}

}  // namespace

/// Only solving shows whether a matrix is definite, so `auto` tries that first.
SparseSolution solve_sparse(const SparseMatrix& matrix, const MatrixSurvey& survey,
                            const std::vector<double>& b, const SolverSettings& settings,
                            [[maybe_unused]] bool on_gpu) {
  auto solve = solve_as<Cpu>;
#ifdef SEPTA_HAS_CUDA
  if (on_gpu) solve = solve_as<Cuda>;
#endif

  refuse_zero_diagonals(survey);
  const bool may_be_definite = survey.is_symmetric && survey.has_positive_diagonal;
  std::vector<std::pair<bool, Method>> attempts{{may_be_definite, settings.method}};
  if (settings.method == Method::automatic &&
      settings.preconditioner == Preconditioning::automatic) {
    if (may_be_definite) attempts.emplace_back(false, Method::bicgstab);
    attempts.emplace_back(false, Method::gmres);
  }
  std::vector<std::string> failures;
  for (const auto& [definite, method] : attempts) {
    SolverSettings tried = settings;
    tried.method = method;
    try {
      SparseSolution solution = solve(definite, matrix, survey, b, tried);
      solution.record.residual = relative_residual(matrix, solution.x, b);
      solution.record.notes.insert(solution.record.notes.begin(), failures.begin(), failures.end());
      return solution;
    } catch (const NumericalError& error) {
      const std::string text = error.what();
      failures.push_back(text.substr(0, text.find(". ")));  // without the advice for a case file
    }
  }
  std::string message = "is singular, or too ill-conditioned for these methods:";
  for (const std::string& failure : failures) message += "\n  " + failure;
  throw NumericalError(message);
}

}  // namespace septa
