#pragma once
// Gaussian elimination of a tridiagonal line in any order, from one operation.
//
// A span is a run of rows whose inner unknowns are eliminated. Two remain: X, its first, and Y,
// the first after it. The span holds its share of the equations of both,
//
//     first X + upper Y = load.first
//     lower X + next  Y = load.next,
//
// as a finite element does. Joining two spans eliminates the unknown between them. Joining row
// after row is Thomas's algorithm; joining in pairs is cyclic reduction. A whole line's Y is its X
// again, so an open line is a periodic one with a cut.

#include "kernels/tridiagonal_batch.hpp"
#include "kernels/tridiagonal_row.hpp"

namespace septa {

SEPTA_HD inline float reciprocal(float x) {
#ifdef __CUDA_ARCH__
  float estimate;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(estimate) : "f"(x));
  return fmaf(estimate, fmaf(-x, estimate, 1.0F), estimate);
#else
  return 1 / x;
#endif
}

template <class T>
struct SpanMatrix {
  T first;
  T upper;
  T lower;
  T next;
};

template <class T>
struct SpanLoad {
  T first;
  T next;
};

/// An eliminated unknown, in terms of the X and Y of the span that it fell within.
template <class T>
struct Inner {
  T rest;
  T before;
  T after;

  SEPTA_HD T value(T x, T y) const { return rest - before * x - after * y; }
};

/// What joining two matrices leaves for their loads. It serves any number of right-hand sides.
template <class T>
struct alignas(2 * sizeof(T)) Joint {
  T to_first;
  T to_next;
  T before;
  T after;
  T inverse;

  /// Extends `left` over `right`.
  SEPTA_HD static Joint join(SpanMatrix<T>& left, const SpanMatrix<T>& right) {
    const T inverse = reciprocal(left.next + right.first);
    const Joint joint{left.upper * inverse, right.lower * inverse, left.lower * inverse,
                      right.upper * inverse, inverse};
    left = {left.first - joint.to_first * left.lower, -(joint.to_first * right.upper),
            -(joint.to_next * left.lower), right.next - joint.to_next * right.upper};
    return joint;
  }
  /// The same for the loads. Returns the load on the eliminated unknown.
  SEPTA_HD T join(SpanLoad<T>& left, const SpanLoad<T>& right) const {
    const T load = left.next + right.first;
    left = {left.first - to_first * load, right.next - to_next * load};
    return load;
  }
  SEPTA_HD Inner<T> inner(T load) const { return {load * inverse, before, after}; }
};

template <class T>
struct alignas(2 * sizeof(T)) Span {
  SpanMatrix<T> matrix;
  SpanLoad<T> load;

  SEPTA_HD Inner<T> join(const Span& right) {
    const Joint<T> joint = Joint<T>::join(matrix, right.matrix);
    return joint.inner(joint.join(load, right.load));
  }
  /// The first unknown, if this is a whole line.
  SEPTA_HD T close() const {
    return (load.first + load.next) *
           reciprocal((matrix.first + matrix.upper) + (matrix.lower + matrix.next));
  }
};

/// The span of a single row. Its `lower` is that of the row after it.
template <class T>
SEPTA_HD SpanMatrix<T> row_matrix(T diagonal, T upper, T next_lower) {
  return {diagonal, upper, next_lower, T(-0.0)};  // compilers may drop the addition of -0, not of 0
}
template <class T>
SEPTA_HD SpanLoad<T> row_load(T rhs) {
  return {rhs, T(-0.0)};
}

/// The span of row `row` of the line whose coefficients lie at `start`, `start + stride` and so on.
template <class T>
SEPTA_HD SpanMatrix<T> row_matrix(const LineBatch& batch, const LineMatrix<T>& matrix, Index start,
                                  Index stride, Index row) {
  const bool last = row + 1 == batch.length;
  const bool cut = last && !batch.periodic;
  const Index at = start + row * stride;
  return row_matrix(
      matrix.diagonal[at], cut || matrix.upper == nullptr ? T(0) : matrix.upper[at],
      cut || matrix.lower == nullptr ? T(0) : matrix.lower[last ? start : at + stride]);
}

/// Solves without pivoting. The batch is valid and not empty.
template <class T>
void eliminate_lines(Cpu backend, const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs,
                     T* x);
template <class T>
void eliminate_lines(Cuda backend, const LineBatch& batch, const LineMatrix<T>& matrix,
                     const T* rhs, T* x);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define SEPTA_INSTANTIATE_ELIMINATION(B, T) \
  template void eliminate_lines(B, const LineBatch&, const LineMatrix<T>&, const T*, T*);
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace septa
