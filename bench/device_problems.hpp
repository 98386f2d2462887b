#pragma once
// Random lines and block matrices that are made and checked where they are solved, since they are
// too large and too many to pass through the host. The checks are plain loops over rows.

#include "kernels/block_stencil.hpp"
#include "kernels/buffer.hpp"
#include "kernels/tridiagonal_batch.hpp"

namespace septa::bench {

template <class B, class T>
Buffer<B, T> random_array(Index count, unsigned seed, double low, double high);

/// The largest |rhs - A x|, or NaN. The batch has no gaps.
template <class B, class T>
double largest_residual(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs,
                        const T* x);

template <class B, class T>
double largest_difference(const Buffer<B, T>& a, const Buffer<B, T>& b);

/// Compressed rows of square blocks, each stored by rows. Blocks of 1 make it CSR.
template <class B, class T>
struct CompressedRows {
  int block = 1;
  Buffer<B, int> start;
  Buffer<B, int> column;
  Buffer<B, T> values;

  /// The same matrix as a stencil that is not periodic. `block` is the stencil's, or 1.
  static CompressedRows from(const BlockStencil& shape, const T* stencil_values, int block);
  Buffer<B, T> times(const Buffer<B, T>& x) const;
};

}  // namespace septa::bench
