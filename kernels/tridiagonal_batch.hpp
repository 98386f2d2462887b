#pragma once
// Batches of tridiagonal and bidiagonal systems in plain arrays of the back end's memory, for
// float, double and DoubleDouble. See docs/tridiagonal.md.

#include "kernels/backend.hpp"
#include "kernels/double_double.hpp"

namespace septa {

/// Where the unknowns lie. The lines form a grid of count[0] by count[1], and row i of line (j, k)
/// is entry i × stride + j × spacing[0] + k × spacing[1] of an array.
struct LineBatch {
  Index length = 0;
  Index stride = 1;
  std::array<Index, 2> count{1, 1};
  std::array<Index, 2> spacing{0, 0};
  bool periodic = false;

  /// One line after another.
  static LineBatch contiguous(Index length, Index lines) {
    return {length, 1, {lines, 1}, {length, 0}};
  }
  /// The first rows of all lines, then the second rows, and so on.
  static LineBatch interleaved(Index length, Index lines) {
    return {length, lines, {lines, 1}, {1, 0}};
  }
  /// The lines along one axis of a three-dimensional array.
  static LineBatch along(int axis, Int3 cells, std::array<Index, 3> strides) {
    const int near = axis == 0 ? 1 : 0;
    const int far = 3 - axis - near;
    return {cells[axis], strides[axis], {cells[near], cells[far]}, {strides[near], strides[far]}};
  }

  SEPTA_HD Index lines() const { return count[0] * count[1]; }
  SEPTA_HD Index start(Index line) const {
    return line % count[0] * spacing[0] + line / count[0] * spacing[1];
  }
};

/// Row i is lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1]. Unless the lines are periodic,
/// the first `lower` and the last `upper` are ignored. A null `lower` or `upper` stands for zeros,
/// which makes the matrix bidiagonal.
template <class T>
struct LineMatrix {
  const T* lower = nullptr;
  const T* diagonal = nullptr;
  const T* upper = nullptr;
  /// If set, all lines have one matrix, whose arrays hold `length` consecutive entries. Otherwise
  /// they are laid out as the unknowns are.
  bool shared = false;
};

enum class Pivoting {
  never,      ///< The caller vouches for dominance or definiteness. Nothing waits for the GPU.
  if_needed,  ///< Reads the matrix first, and pivots unless dominance proves that needless.
  always
};

/// Solves every line; x may be `rhs`, and the matrix is left as it is. Returns whether it pivoted.
/// Throws InputError for a batch that makes no sense and, unless pivoting is `never`,
/// NumericalError for a matrix that is singular or not finite.
template <class B, class T>
bool solve_batch(B backend, const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x,
                 Pivoting pivoting = Pivoting::if_needed);

}  // namespace septa
