#pragma once

#include "kernels/buffer.hpp"
#include "kernels/communicator.hpp"
#include "kernels/layout.hpp"

namespace septa {

/// The box of a global grid that one rank holds: its layout, and what lies beyond each side.
struct Subdomain : Layout {
  Int3 first{};         ///< global position of cell (0, 0, 0)
  Int3 global_cells{};  ///< of the whole grid
  std::array<bool, 3> periodic{};
  const Communicator* communicator = &Communicator::single_rank();

  Subdomain() = default;
  /// The whole grid on one rank.
  Subdomain(Int3 cells, int used_axes, std::array<bool, 3> periodic_axes = {}, int halo_width = 1)
      : Layout(cells, used_axes, halo_width), global_cells(cells), periodic(periodic_axes) {}

  /// True if a local position, perhaps in the halo, is a cell of the grid or its periodic image.
  SEPTA_HD bool is_cell(int axis, int position) const {
    const int global = first[axis] + position;
    return periodic[axis] || (global >= 0 && global < global_cells[axis]);
  }
  SEPTA_HD bool is_cell(Int3 ijk) const {
    return is_cell(0, ijk[0]) && is_cell(1, ijk[1]) && is_cell(2, ijk[2]);
  }
  /// The same, not counting periodic images.
  SEPTA_HD bool is_within_grid(Int3 ijk) const {
    return Box{{0, 0, 0}, global_cells}.contains(global(ijk));
  }
  SEPTA_HD Int3 global(Int3 ijk) const {
    return {first[0] + ijk[0], first[1] + ijk[1], first[2] + ijk[2]};
  }
  /// True if this side of the subdomain is a side of the grid, where conditions apply.
  bool is_boundary(int side) const {
    const int axis = axis_of(side);
    return axis < dimensions && !is_cell(axis, is_high(side) ? cells(axis) : -1);
  }
  /// The layout of `count` values a cell, stored together: value n of a cell is at count × its
  /// place + n, and counts as a cell of its own along x.
  Subdomain widened(int count) const {
    Subdomain wide = *this;
    for (int* along_x :
         {wide.box.end.data(), wide.halo.data(), wide.first.data(), wide.global_cells.data()})
      *along_x *= count;
    for (Index* distance : {&wide.origin, &wide.stride[1], &wide.stride[2], &wide.size})
      *distance *= count;
    return wide;
  }
};

/// Copies neighbouring cells into the halo, edges and corners included. Beyond a boundary of the
/// grid the halo keeps what it holds.
template <class B>
void fill_halo(B backend, const Subdomain& domain, double* field);
/// The same for up to four fields at once; null entries are skipped.
template <class B>
void fill_halos(B backend, const Subdomain& domain, std::array<double*, 4> fields);

}  // namespace septa
