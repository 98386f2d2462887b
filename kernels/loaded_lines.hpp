#pragma once
// Tridiagonal solves along x whose right-hand side is a wide stencil, as in line relaxation.

#include "kernels/tridiagonal.hpp"

#ifdef __CUDACC__
#include "kernels/cuda/short_lines.cuh"
#else
#include "kernels/cpu/interleaved_lines.hpp"
#endif

namespace septa {

struct StoredValues {
  const double* values;
  SEPTA_HD double operator()(Index cell) const { return values[cell]; }
};

namespace detail {

template <class Matrix, class Load>
struct LoadedRows {
  Matrix matrix;
  Load load;
  SEPTA_HD TridiagonalRow operator()(Cell cell) const { return matrix(cell, load(cell)); }
};

template <class B, class Load>
void store_load(B backend, const char* name, const Range& lines, Load load, double* x) {
  for_each_cell(backend, name, lines, [=] SEPTA_HD(Cell cell) { x[cell] = load(cell); });
}

}  // namespace detail

/// `matrix(cell, rhs)` gives a cell's TridiagonalRow, and `load(cell)` its right-hand side. The
/// load may read x, but not in the cells of `lines`.
template <class B, class Matrix, class Load>
void solve_loaded_lines(B backend, const char* name, const Range& lines, bool periodic,
                        Matrix matrix, Load load, double* x) {
  if (lines.box.empty()) return;
#ifdef __CUDACC__
  if (!periodic && lines.box.extent(0) <= cuda::longest_short_line)
    return cuda::solve_short_lines(name, lines, detail::LoadedRows<Matrix, Load>{matrix, load}, x);
#endif
  StoredValues loaded{x};
  if constexpr (std::is_same_v<Load, StoredValues>) {
    loaded = load;
  } else {
    detail::store_load(backend, name, lines, load, x);
  }
  const detail::LoadedRows<Matrix, StoredValues> rows{matrix, loaded};
#ifndef __CUDACC__
  if (!periodic) return cpu::solve_interleaved_lines(lines, rows, x);
#endif
  solve_lines<0>(backend, name, lines, periodic, rows, StoreIncrement{nullptr, x});
}

}  // namespace septa
