#pragma once

#include "kernels/layout.hpp"
#include "kernels/tridiagonal_batch.hpp"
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

/// The lines of a range, counted from its first cell.
inline LineBatch lines_of(const Range& range, int axis, bool periodic) {
  const Box& box = range.box;
  LineBatch batch =
      LineBatch::along(axis, {box.extent(0), box.extent(1), box.extent(2)}, range.stride);
  batch.periodic = periodic;
  return batch;
}

/// solve_lines() on stored rows: 40 bytes an unknown. x may be the right-hand side.
template <class B>
void solve_stored_lines(B backend, const Range& range, int axis, bool periodic,
                        const TridiagonalArrays& rows, double* x);

/// The same by solve_stored_lines() or solve_batch(), whichever is faster for these lines.
template <class B>
void solve_tridiagonal(B backend, const Range& range, int axis, bool periodic,
                       const TridiagonalArrays& rows, double* x);

}  // namespace septa
