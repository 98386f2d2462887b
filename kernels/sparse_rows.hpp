#pragma once
// CSR matrices whose patterns are worked out in the back end's own memory.

#include "kernels/csr_matrix.hpp"

namespace septa {

/// A square matrix with ascending columns.
template <class B>
struct SparseRows {
  Buffer<B, int> start;
  Buffer<B, int> column;
  Buffer<B> value;
  RowLengths lengths;

  /// It has no `diagonal`.
  CsrView view() { return {lengths.rows, start.data(), column.data(), nullptr, value.data()}; }
};

/// Makes room for rows of these lengths. The buffer holds one more value than there are rows.
template <class B>
SparseRows<B> allocate_rows(Buffer<B, int> lengths);

/// The transpose of a matrix whose values may change.
template <class B>
class Transpose {
 public:
  explicit Transpose(SparseRows<B>& original);

  void copy_values(const SparseRows<B>& original);
  SparseRows<B>& rows() { return rows_; }

 private:
  SparseRows<B> rows_;
  Buffer<B, int> origin_;  ///< where each entry lies in the original
};

/// The whole pattern of a symmetric matrix from its lower triangle, whose rows end in their
/// diagonal. Also writes where each diagonal entry then lies.
template <class B>
SparseRows<B> mirror_pattern(SparseRows<B>& lower, int* diagonal);

}  // namespace septa
