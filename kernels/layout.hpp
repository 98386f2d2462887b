#pragma once

#include "kernels/box.hpp"

namespace septa {

/// A cell of a subdomain. It converts to its place in memory, so `field[cell]` reads its value
/// and `field[cell + stride]` a neighbour's.
struct Cell {
  int i = 0;
  int j = 0;
  int k = 0;
  Index at = 0;

  SEPTA_HD operator Index() const { return at; }  // NOLINT(*-explicit-*)
  SEPTA_HD int along(int axis) const { return axis == 0 ? i : (axis == 1 ? j : k); }
  SEPTA_HD Int3 ijk() const { return {i, j, k}; }
};

/// The cells that a kernel visits, and where each lies in memory.
struct Range {
  Box box;
  Index origin = 0;
  std::array<Index, 3> stride{1, 0, 0};

  /// The entries 0 to count - 1 of a plain array.
  static Range flat(int count) { return {{{0, 0, 0}, {count, 1, 1}}}; }
  /// A box stored without gaps, x fastest.
  static Range packed(const Box& box) {
    const Index row = box.extent(0);
    return {box, box.packed_index({0, 0, 0}), {1, row, row * box.extent(1)}};
  }

  SEPTA_HD Cell cell(int i, int j, int k) const {
    return {i, j, k, origin + i + j * stride[1] + k * stride[2]};
  }
  SEPTA_HD Cell cell(Int3 ijk) const { return cell(ijk[0], ijk[1], ijk[2]); }
  SEPTA_HD Index step(int axis) const {
    return axis == 0 ? 1 : (axis == 1 ? stride[1] : stride[2]);
  }
  SEPTA_HD Cell shifted(Cell from, int axis, int by) const {
    return {from.i + (axis == 0 ? by : 0), from.j + (axis == 1 ? by : 0),
            from.k + (axis == 2 ? by : 0), from.at + by * step(axis)};
  }
  /// Other cells of the same array.
  Range over(const Box& cells) const { return {cells, origin, stride}; }
};

/// How every field of a subdomain is stored: the interior, which `box` covers, inside a halo.
///
/// A value on a face is stored with the cell above the face, so the last face of an axis lies in
/// the halo. An unused axis has no halo and stride 0: a cell is its own neighbour there, and
/// differences vanish without a branch.
struct Layout : Range {
  int dimensions = 1;
  Int3 halo{};
  Index size = 0;  ///< values to allocate

  /// Rows start on a 128-byte line unless that would waste much; the gap holds the x halo.
  static int row_alignment(int cells) { return cells >= 48 ? 16 : 4; }

  Layout() = default;
  Layout(Int3 cells, int used_axes, int halo_width) : dimensions(used_axes) {
    const Index alignment = row_alignment(cells[0]);
    const auto align = [=](Index n) { return (n + alignment - 1) / alignment * alignment; };
    box = {{0, 0, 0}, cells};
    halo[0] = halo_width;
    origin = align(halo_width);
    size = align(Index{cells[0]} + Index{2} * halo_width);
    for (int axis = 1; axis < used_axes; ++axis) {
      halo[axis] = halo_width;
      stride[axis] = size;
      origin += halo_width * size;
      size *= Index{cells[axis]} + Index{2} * halo_width;
    }
    size += align(halo_width);
  }

  SEPTA_HD int cells(int axis) const {
    return axis == 0 ? box.end[0] : (axis == 1 ? box.end[1] : box.end[2]);
  }
  SEPTA_HD Index offset(Int3 by) const { return by[0] + by[1] * stride[1] + by[2] * stride[2]; }
  Box with_halo() const {
    return {{-halo[0], -halo[1], -halo[2]},
            {cells(0) + halo[0], cells(1) + halo[1], cells(2) + halo[2]}};
  }
  /// All faces normal to an axis, the last one included.
  Range faces(int axis) const { return over(box.with(axis, 0, cells(axis) + 1)); }
};

}  // namespace septa
