#pragma once
// Block-diagonal storage (Godwin, Holewinski and Sadayappan, 2012) for several unknowns a cell.
// Values are ordered by stencil point, block column, then scalar row, so that one thread a row
// reads them coalesced, with no indices and no padding.

#include <vector>

#include "kernels/subdomain.hpp"

namespace septa {

inline constexpr int max_block_size = 16;

/// A star stencil. The centre's block is dense; an unknown meets only its own kind in the
/// neighbours, so their blocks are diagonal and take one field each. Entries that reach past a
/// boundary of the grid must be zero.
struct BlockView {
  int block = 1;
  int arms = 0;
  Index size = 0;            ///< of one field of rows
  double* centre = nullptr;  ///< a field for each column of the block
  std::array<double*, 3> lower{};
  std::array<double*, 3> upper{};
  std::array<Index, 3> stride{};  ///< from a row to the same unknown's in the next cell

  SEPTA_HD double& in_centre(Index row, int column) const { return centre[column * size + row]; }
};

template <class B>
class BlockMatrix {
 public:
  BlockMatrix(const Subdomain& cells, int block);

  /// Vectors are fields of this: the cells, widened by the block size.
  const Subdomain& rows() const { return rows_; }
  const BlockView& view() const { return view_; }

  /// As in StencilMatrix.
  void multiply_dot(double* x, double* y, const double* w, double* dot) const;
  void multiply_magnitudes(double* x, double* y) const;

 private:
  Subdomain rows_;
  Buffer<B> values_;
  BlockView view_;
};

}  // namespace septa
