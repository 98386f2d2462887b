#pragma once
// Block-diagonal storage (Godwin, Holewinski and Sadayappan, 2012) with a dense block at every
// stencil point, in plain arrays of the back end's memory. See docs/blocks.md.

#include <vector>

#include "kernels/backend.hpp"
#include "kernels/box.hpp"

namespace septa {

/// The shape of a matrix. Vectors have no gaps: the unknowns of a cell lie together, and cells
/// run along x first. Values are ordered by stencil point, block column, then scalar row.
struct BlockStencil {
  static constexpr int max_block = 8;
  static constexpr int max_points = 27;

  Int3 cells{1, 1, 1};
  int block = 1;             ///< unknowns a cell
  std::vector<Int3> points;  ///< offsets of -1, 0 or 1 cells along each axis, in any order
  std::array<bool, 3> periodic{};

  /// The stencils of 5 and 9 points in the xy-plane, and of 7, 19 and 27 in space, in the order of
  /// their columns.
  static std::vector<Int3> standard_points(int count);
  /// Throws InputError for a shape beyond the limits, or operands that are null or the same.
  void check(const void* values, const void* x, const void* y) const;

  Index rows() const { return Index{block} * cells[0] * cells[1] * cells[2]; }
  /// The rows, rounded up so that every diagonal starts on a cache line.
  Index pitch() const { return (rows() + 31) / 32 * 32; }
  Index value_count() const { return static_cast<Index>(points.size()) * block * pitch(); }
  /// The entry that ties a row to unknown `column` of the cell at a stencil point.
  Index place(int point, int column, Index row) const {
    return (point * block + column) * pitch() + row;
  }
};

/// y = A x, for float or double; y must not be x. Blocks that reach past a side that is not
/// periodic are never read. Throws InputError for a shape beyond the limits.
template <class T>
void multiply_blocks(Cpu backend, const BlockStencil& shape, const T* values, const T* x, T* y);
template <class T>
void multiply_blocks(Cuda backend, const BlockStencil& shape, const T* values, const T* x, T* y);

}  // namespace septa
