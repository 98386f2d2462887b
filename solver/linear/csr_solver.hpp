#pragma once

#include "kernels/sparse_matrix.hpp"
#include "solver/linear/checked_solver.hpp"
#include "solver/linear/matrix_survey.hpp"

namespace septa {

/// Solves with any square matrix whose diagonal has no zero. Vectors are plain arrays of
/// domain().size values. Throws UnsuitableSolver for a method that needs a grid.
template <class B>
class CsrSolver final : public CheckedSolver<B> {
 public:
  /// `definite` says to treat it as symmetric positive definite.
  CsrSolver(const SparseMatrix& matrix, const MatrixSurvey& survey, bool definite,
            const SolverSettings& settings);

  const Subdomain& domain() const { return matrix_.domain(); }

 private:
  void apply(double* x, double* y, const double* w, double* dot) const override {
    matrix_.multiply_dot(x, y, w, dot);
  }
  PreconditionerPointer<B> make_preconditioner(const Strategy& strategy) override;
  void multiply_magnitudes(double* x, double* y) const override {
    matrix_.multiply_magnitudes(x, y);
  }

  CsrMatrix<B> matrix_;
  Buffer<B> diagonal_;
};

}  // namespace septa
