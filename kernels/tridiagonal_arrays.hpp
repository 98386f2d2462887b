#pragma once

#include "kernels/layout.hpp"
#include "kernels/tridiagonal_row.hpp"

namespace septa {

/// Lines whose rows are stored as four fields.
struct TridiagonalArrays {
  const double* lower = nullptr;
  const double* diagonal = nullptr;
  const double* upper = nullptr;
  const double* rhs = nullptr;

  SEPTA_HD TridiagonalRow operator()(Cell cell) const {
    return {lower[cell], diagonal[cell], upper[cell], rhs[cell]};
  }
};

/// solve_lines() on stored rows: 40 bytes an unknown. x may be the right-hand side.
template <class B>
void solve_tridiagonal(B backend, const Range& range, int axis, bool periodic,
                       const TridiagonalArrays& rows, double* x);

}  // namespace septa
