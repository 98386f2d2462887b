#pragma once

#include "kernels/block_matrix.hpp"

namespace septa {

/// Block ILU(0), (D + L) D⁻¹ (D + U). On a star stencil L and U are the matrix's own, so only the
/// inverses of the blocks of D are stored. Couplings into the halo are left out.
template <class B>
class BlockFactor {
 public:
  /// Keeps a reference to the matrix. Without neighbours, this is block Jacobi.
  BlockFactor(const BlockMatrix<B>& matrix, bool with_neighbours);

  /// For the next factor().
  void take_neighbours(bool takes) { bands_ = takes ? matrix_.view().bands : 0; }
  /// False if a pivot vanishes.
  bool factor();
  /// Null unless solve() only multiplies by this field.
  const double* inverse_diagonal() const {
    return bands_ == 0 && matrix_.view().block == 1 ? inverse_.data() : nullptr;
  }
  void solve(const double* b, double* x);

 private:
  const BlockMatrix<B>& matrix_;
  int bands_;
  Buffer<B> inverse_;  ///< laid out as the matrix's centre
  Buffer<B> half_;
};

}  // namespace septa
