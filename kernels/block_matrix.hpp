#pragma once
// A block stencil on a subdomain: a star, with vectors that have halos.

#include "kernels/block_stencil.hpp"
#include "kernels/subdomain.hpp"

namespace septa {

/// The entries as a kernel sees them. A row is cell × block + unknown, and a column is an unknown
/// of the cell that the entry reaches. Entries that reach past a boundary of the grid must be zero.
struct BlockView {
  int block = 1;
  int bands = 0;
  bool has_dense_neighbours = false;
  Index size = 0;  ///< of one field of rows; each block has a field for each stored column
  double* centre = nullptr;
  std::array<double*, 3> lower{};
  std::array<double*, 3> upper{};
  std::array<Index, 3> stride{};  ///< from a row to the same unknown's in the next cell

  SEPTA_HD double& in_centre(Index row, int column) const { return centre[column * size + row]; }
  /// Unless the neighbours are dense, `column` must be the row's own unknown.
  SEPTA_HD double& in_lower(int band, Index row, int column) const {
    return lower[band][column * neighbour_pitch() + row];
  }
  SEPTA_HD double& in_upper(int band, Index row, int column) const {
    return upper[band][column * neighbour_pitch() + row];
  }
  SEPTA_HD Index neighbour_pitch() const { return has_dense_neighbours ? size : 0; }
};

template <class B>
class BlockMatrix {
 public:
  /// `block` is at most max_block_size.
  BlockMatrix(const Subdomain& cells, int block, Neighbours neighbours = Neighbours::diagonal);

  /// Vectors are fields of this: the cells, widened by the block size.
  const Subdomain& rows() const { return rows_; }
  const BlockView& view() const { return view_; }

  /// As in StencilMatrix.
  void multiply_dot(double* x, double* y, const double* w, double* dot) const;
  void multiply_magnitudes(double* x, double* y) const;
  /// The largest Σ |off-diagonal entries| / |diagonal| of any row, for blocks of one entry.
  double largest_coupling() const;

 private:
  Subdomain rows_;
  BlockStencil shape_;
  Buffer<B> values_;
  BlockView view_;
};

}  // namespace septa
