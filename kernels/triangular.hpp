#pragma once
// Sparse triangular solves and the incomplete factorisations that they serve.

#include "kernels/csr_matrix.hpp"

namespace septa {

enum class Diagonal { stored, unit };

/// Solves with the lower or the upper triangle of `matrix`, with no analysis. Only `rows`, `start`,
/// `column` and `value` are read, and none is written. b and x must differ.
template <class B>
void solve_triangular(B backend, const CsrView& matrix, Part triangle, Diagonal diagonal,
                      const double* b, double* x);

/// The smallest pivot, relative to its original diagonal entry. Both are NaN if any pivot is not
/// finite.
struct PivotRatios {
  double least = 0;
  double least_magnitude = 0;
};

/// Overwrites `factors`, on the pattern of `matrix`, with ILU(0) of matrix + shift × its diagonal:
/// L, whose diagonal is one, below U. For a symmetric matrix U = D Lᵀ, which is IC(0) without
/// square roots. `pivots` is scratch, one value a row.
template <class B>
PivotRatios factor_incompletely(B backend, const CsrView& matrix, double shift, double* factors,
                                double* pivots);

/// Writes (I + L D⁻¹) and (D + U) in the same form: symmetric Gauss-Seidel, or SSOR with ω = 1.
template <class B>
void split_for_ssor(B backend, const CsrView& matrix, double* factors);

}  // namespace septa
