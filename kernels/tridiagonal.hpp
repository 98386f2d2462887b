#pragma once
// Batched tridiagonal solves along one axis, in place and without transposes:
//
//   solve_lines<Axis>(backend, name, range, periodic, rows, store)
//
// `rows(cell)` gives the cell's TridiagonalRow, and `store(cell, x)` takes its solution, so a
// caller can compute coefficients on the fly and fuse its own work into the solve. A line is
// stored only after its rows have been read; rows() may be called more than once for a cell.
// Unless the lines are periodic, the first `lower` and the last `upper` are ignored.
//
// There is no pivoting: lines must be diagonally dominant or positive definite.

#ifdef __CUDACC__
#include "kernels/cuda/tridiagonal.cuh"
#else
#include "kernels/cpu/tridiagonal.hpp"
#endif

namespace septa {

/// For an axis that is known only at run time.
template <class B, class Rows, class Store>
void solve_lines(B backend, const char* name, const Range& range, int axis, bool periodic,
                 Rows rows, Store store) {
  if (axis == 0) solve_lines<0>(backend, name, range, periodic, rows, store);
  if (axis == 1) solve_lines<1>(backend, name, range, periodic, rows, store);
  if (axis == 2) solve_lines<2>(backend, name, range, periodic, rows, store);
}

}  // namespace septa
