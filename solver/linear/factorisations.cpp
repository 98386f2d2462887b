// Preconditioners in two factors: FSAI, applied by products, and those applied by triangular
// solves.

#include <fmt/core.h>

#include "kernels/error.hpp"
#include "kernels/fsai.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/triangular.hpp"
#include "solver/linear/preconditioners.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

/// z = GᵀG r. Since r·z = |G r|², the first product yields the dot product for nothing.
template <class B>
class StencilFsai final : public Preconditioner<B> {
 public:
  explicit StencilFsai(const StencilMatrix<B>& matrix)
      : matrix_(matrix),
        factor_(matrix.domain(), matrix.arms(), Symmetry::symmetric),
        half_(matrix.domain().size) {}

  std::string refresh() override {
    compute_fsai(matrix_, factor_);
    return {};
  }

  void apply(double* r, double* z, double* dot) override {
    factor_.multiply_dot(r, half_.data(), nullptr, dot, Part::lower);
    factor_.multiply(half_.data(), z, Part::upper);
  }

 private:
  const StencilMatrix<B>& matrix_;
  StencilMatrix<B> factor_;
  Buffer<B> half_;
};

template <class B>
class CsrFsai final : public Preconditioner<B> {
 public:
  explicit CsrFsai(const CsrMatrix<B>& matrix)
      : matrix_(matrix), factor_(matrix.entries()), half_(matrix.domain().size) {}

  std::string refresh() override {
    compute_fsai(matrix_, factor_.data());
    return {};
  }

  void apply(double* r, double* z, double* dot) override {
    matrix_.multiply_dot(r, half_.data(), nullptr, dot, Part::lower, factor_.data());
    matrix_.multiply_dot(half_.data(), z, nullptr, nullptr, Part::upper, factor_.data());
  }

 private:
  const CsrMatrix<B>& matrix_;
  Buffer<B> factor_;
  Buffer<B> half_;
};

template <class B>
class TriangularFactors final : public Preconditioner<B> {
 public:
  TriangularFactors(const CsrMatrix<B>& matrix, Preconditioning kind)
      : matrix_(matrix), kind_(kind), factors_(matrix.entries()), half_(matrix.domain().size) {}

  /// Off M-matrices an incomplete factorisation can break down. Enlarging the diagonal cures that
  /// (Manteuffel, 1980), and weakens only the preconditioner.
  std::string refresh() override {
    if (kind_ == Preconditioning::ssor) {
      split_for_ssor(B{}, matrix_.view(), factors_.data());
      return {};
    }
    constexpr double vanishing_pivot = 1e-14;
    for (const double shift : {0.0, 1e-3, 1e-2, 0.1, 1.0, 10.0}) {
      const PivotRatios pivots =
          factor_incompletely(B{}, matrix_.view(), shift, factors_.data(), half_.data());
      const double least = kind_ == Preconditioning::ic0 ? pivots.least : pivots.least_magnitude;
      if (!(least > vanishing_pivot)) continue;
      if (shift == 0) return {};
      return fmt::format("{} broke down, so its diagonal was enlarged by {:g}%", name_of(kind_),
                         100 * shift);
    }
    throw NumericalError(fmt::format("{} breaks down on this matrix", name_of(kind_)));
  }

  void apply(double* r, double* z, double* dot) override {
    const CsrView factors = matrix_.view().with_values(factors_.data());
    solve_triangular(B{}, factors, Part::lower, Diagonal::unit, r, half_.data());
    solve_triangular(B{}, factors, Part::upper, Diagonal::stored, half_.data(), z);
    Vectors<B>::dot(matrix_.domain(), r, z, dot);
  }

 private:
  const CsrMatrix<B>& matrix_;
  Preconditioning kind_;
  Buffer<B> factors_;
  Buffer<B> half_;
};

}  // namespace

template <class B>
PreconditionerPointer<B> make_fsai(const StencilMatrix<B>& matrix) {
  return std::make_unique<StencilFsai<B>>(matrix);
}

template <class B>
PreconditionerPointer<B> make_fsai(const CsrMatrix<B>& matrix) {
  return std::make_unique<CsrFsai<B>>(matrix);
}

template <class B>
PreconditionerPointer<B> make_triangular(const CsrMatrix<B>& matrix, Preconditioning kind) {
  return std::make_unique<TriangularFactors<B>>(matrix, kind);
}

#define SEPTA_FACTORISATIONS(B)                                         \
  template PreconditionerPointer<B> make_fsai(const StencilMatrix<B>&); \
  template PreconditionerPointer<B> make_fsai(const CsrMatrix<B>&);     \
  template PreconditionerPointer<B> make_triangular(const CsrMatrix<B>&, Preconditioning);
SEPTA_FOR_EACH_BACKEND(SEPTA_FACTORISATIONS)

}  // namespace septa
