#include "solver/linear/plain_solver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/instantiate.hpp"
#include "solver/linear/csr_solver.hpp"
#include "solver/linear/packing.hpp"
#include "solver/linear/stencil_solver.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

/// Copies vectors into the fields that a solver wants, and back.
template <class B>
class SolverOnFields final : public PlainSolver {
 public:
  SolverOnFields(std::shared_ptr<StencilMatrix<B>> stencil, const SolverSettings& settings)
      : domain_(stencil->domain()),
        stencil_(std::move(stencil)),
        solver_(std::make_unique<StencilSolver<B>>(*stencil_, settings)) {}
  explicit SolverOnFields(std::unique_ptr<CsrSolver<B>> solver)
      : domain_(solver->domain()), solver_(std::move(solver)) {}

  SolveRecord solve(const double* b, double* x) override {
    Packing<B>::unpack(domain_, b, b_.ensure(domain_.size));
    solver_->clear_record();
    try {
      solver_->solve(b_.data(), x_.ensure(domain_.size));
    } catch (const NumericalError&) {
      if (std::isnan(Vectors<B>::largest_magnitude(domain_, b_.data())))
        throw InputError("has a right-hand side that holds NaN or infinity.");
      throw;
    }
    Packing<B>::pack(domain_, x_.data(), x);
    return solver_->record();
  }

 private:
  Subdomain domain_;
  std::shared_ptr<StencilMatrix<B>> stencil_;
  std::unique_ptr<CheckedSolver<B>> solver_;
  Buffer<B> b_;
  Buffer<B> x_;
};

template <class B>
StencilMatrix<B> stencil_of(const SparseMatrix& matrix, const GridShape& grid, bool definite) {
  const Subdomain domain(grid.cells, grid.dimensions);
  StencilMatrix<B> stencil(
      domain, grid.has_edges ? edge_stencil(grid.dimensions) : star_stencil(grid.dimensions),
      definite ? Symmetry::symmetric : Symmetry::general);
  const auto upload = [&](Int3 arm, double* diagonal) {
    std::vector<double> entries(matrix.rows);
    const Index offset = Range::packed(domain.box).cell(arm);
    matrix.for_each_entry([&](int row, int column, double value) {
      if (column - row == offset && grid.arm(row, column) == arm) entries[row] = value;
    });
    Packing<B>::unpack(domain, Buffer<B>(entries).data(), diagonal);
  };
  const StencilView& view = stencil.view();
  upload({}, view.centre);
  for (int a = 0; a < view.arms; ++a) {
    const Int3 arm = view.arm[a];
    upload(arm, view.lower[a]);
    if (!definite) upload({-arm[0], -arm[1], -arm[2]}, view.upper[a]);
  }
  return stencil;
}

void refuse_zero_diagonals(const MatrixSurvey& survey, int first_row) {
  if (survey.first_empty_row >= 0)
    throw InputError(
        fmt::format("is singular: row {} is all zeros.", survey.first_empty_row + first_row));
  if (survey.zero_diagonals > 0)
    throw InputError(fmt::format(
        "has a zero diagonal entry in {} of its rows, first in row {}, and these methods do not "
        "pivot. Reorder the rows, or use a direct solver.",
        survey.zero_diagonals, survey.first_zero_diagonal + first_row));
}

/// Only solving shows whether a matrix is definite, so `auto` tries that first. What worked for one
/// right-hand side is tried first for the next.
class SolversInTurn final : public PlainSolver {
 public:
  using Maker = std::function<std::unique_ptr<PlainSolver>(const SolverSettings&, bool definite)>;

  SolversInTurn(const SolverSettings& settings, bool may_be_definite, Maker make)
      : settings_(settings), make_(std::move(make)) {
    attempts_.push_back({may_be_definite, settings.method});
    if (settings.method == Method::automatic &&
        settings.preconditioner == Preconditioning::automatic) {
      if (may_be_definite) attempts_.push_back({false, Method::bicgstab});
      attempts_.push_back({false, Method::gmres});
    }
    solver_ = make_first();
  }

  SolveRecord solve(const double* b, double* x) override {
    std::vector<std::string> failures;
    while (failures.size() < attempts_.size()) {
      try {
        // A solver that throws may be half set up, so it is kept only if it returns.
        std::unique_ptr<PlainSolver> solver = solver_ ? std::move(solver_) : make_first();
        SolveRecord record = solver->solve(b, x);
        solver_ = std::move(solver);
        record.notes.insert(record.notes.begin(), failures.begin(), failures.end());
        return record;
      } catch (const NumericalError& error) {
        const std::string text = error.what();
        failures.push_back(text.substr(0, text.find(". ")));  // without the advice for a case file
        std::rotate(attempts_.begin(), attempts_.begin() + 1, attempts_.end());
      }
    }
    std::string message =
        "is singular, or too ill-conditioned for these methods within their iterations:";
    for (const std::string& failure : failures) message += "\n  " + failure;
    throw NumericalError(message);
  }

 private:
  struct Attempt {
    bool definite;
    Method method;
  };

  std::unique_ptr<PlainSolver> make_first() const {
    SolverSettings settings = settings_;
    settings.method = attempts_.front().method;
    return make_(settings, attempts_.front().definite);
  }

  SolverSettings settings_;
  Maker make_;
  std::vector<Attempt> attempts_;
  std::unique_ptr<PlainSolver> solver_;
};

}  // namespace

template <class B>
std::unique_ptr<PlainSolver> make_plain_solver(const SparseMatrix& matrix,
                                               const MatrixSurvey& survey,
                                               const SolverSettings& settings, int first_row) {
  refuse_zero_diagonals(survey, first_row);
  return std::make_unique<SolversInTurn>(
      settings, survey.is_symmetric && survey.has_positive_diagonal,
      [&matrix, &survey](const SolverSettings& attempt, bool definite) {
        if (survey.grid && attempt.format != MatrixFormat::csr)
          return std::make_unique<SolverOnFields<B>>(
              std::make_shared<StencilMatrix<B>>(stencil_of<B>(matrix, *survey.grid, definite)),
              attempt);
        return std::make_unique<SolverOnFields<B>>(
            std::make_unique<CsrSolver<B>>(matrix, survey, definite, attempt));
      });
}

template <class B>
std::unique_ptr<PlainSolver> make_plain_solver(StencilMatrix<B> matrix,
                                               const SolverSettings& settings) {
  const auto stencil = std::make_shared<StencilMatrix<B>>(std::move(matrix));
  return std::make_unique<SolversInTurn>(
      settings, stencil->is_symmetric(),
      [stencil](const SolverSettings& attempt, bool /*definite*/) {
        return std::make_unique<SolverOnFields<B>>(stencil, attempt);
      });
}

#define SEPTA_PLAIN_SOLVERS(B)                                               \
  template std::unique_ptr<PlainSolver> make_plain_solver<B>(                \
      const SparseMatrix&, const MatrixSurvey&, const SolverSettings&, int); \
  template std::unique_ptr<PlainSolver> make_plain_solver(StencilMatrix<B>, const SolverSettings&);
SEPTA_FOR_EACH_BACKEND(SEPTA_PLAIN_SOLVERS)

}  // namespace septa
