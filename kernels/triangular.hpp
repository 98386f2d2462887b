#pragma once
// Sparse triangular solves and the incomplete factorisations that they serve.

#include "kernels/csr_matrix.hpp"
#include "kernels/pivots.hpp"

namespace septa {

enum class Diagonal { stored, unit };

/// Solves with the lower or the upper triangle of `matrix`, with no analysis. Only `rows`, `start`,
/// `column` and `value` are read, and none is written. Columns may come in any order, and entries
/// of the other triangle are ignored. A zero or missing pivot gives results that are not finite.
/// b and x must differ.
template <class B>
void solve_triangular(B backend, const CsrView& matrix, Part triangle, Diagonal diagonal,
                      const double* b, double* x);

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
