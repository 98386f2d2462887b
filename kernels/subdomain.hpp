#pragma once

#include <algorithm>

#include "kernels/buffer.hpp"
#include "kernels/communicator.hpp"
#include "kernels/layout.hpp"

namespace septa {

/// The box of a global grid that one rank holds: its layout, and what lies beyond each side.
struct Subdomain : Layout {
  Int3 first{};         ///< global position of cell (0, 0, 0)
  Int3 global_cells{};  ///< of the whole grid
  std::array<bool, 3> periodic{};
  Int3 parts{1, 1, 1};  ///< how many subdomains share each axis
  Int3 part{};          ///< which of them this is
  Int3 rank_stride{};   ///< how the rank changes from one part to the next
  const Communicator* communicator = &Communicator::single_rank();

  Subdomain() = default;
  /// The whole grid on one rank.
  Subdomain(Int3 cells, int used_axes, std::array<bool, 3> periodic_axes = {}, int halo_width = 1)
      : Layout(cells, used_axes, halo_width), global_cells(cells), periodic(periodic_axes) {}

  SEPTA_HD bool is_split(int axis) const { return parts[axis] > 1; }
  bool is_split() const { return is_split(0) || is_split(1) || is_split(2); }
  /// True if the halo along an axis holds this subdomain's own cells from the other end.
  SEPTA_HD bool wraps(int axis) const { return periodic[axis] && !is_split(axis); }
  /// True if the halo along an axis is filled at all.
  bool is_linked(int axis) const { return periodic[axis] || is_split(axis); }
  /// The same cells, with halos that are not filled along an axis.
  Subdomain unlinked(int axis) const {
    Subdomain result = *this;
    result.periodic[axis] = false;
    result.parts[axis] = 1;
    result.part[axis] = 0;
    return result;
  }
  /// The rank `by` parts away, going round where the grid ends.
  int rank_beside(Int3 by) const {
    int rank = communicator->rank();
    for (int axis = 0; axis < 3; ++axis)
      rank +=
          ((part[axis] + by[axis] + parts[axis]) % parts[axis] - part[axis]) * rank_stride[axis];
    return rank;
  }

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
  SEPTA_HD Int3 local(Int3 ijk) const {
    return {ijk[0] - first[0], ijk[1] - first[1], ijk[2] - first[2]};
  }
  /// The interior, in positions of the whole grid.
  Box global_box() const { return {first, global(box.end)}; }
  /// The part of the interior that lies in a box of the whole grid; perhaps empty.
  Box own_part(const Box& wanted) const {
    Box own{local(wanted.begin), local(wanted.end)};
    for (int axis = 0; axis < 3; ++axis) {
      own.begin[axis] = std::max(own.begin[axis], 0);
      own.end[axis] = std::max(std::min(own.end[axis], cells(axis)), own.begin[axis]);
    }
    return own;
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

/// Up to four fields whose values have one size: 1, 4 or 8 bytes. Null entries are skipped.
struct FieldSet {
  std::array<void*, 4> fields{};
  int value_bytes = sizeof(double);

  bool is_empty() const { return fields == std::array<void*, 4>{}; }
};

/// Copies neighbouring cells into the halo, edges and corners included. Beyond a boundary of the
/// grid the halo keeps what it holds, and that too is copied along the other axes.
template <class B>
struct Halos {
  /// Between these two, the interior may be read, and no other exchange may start.
  static void start(const Subdomain& domain, const FieldSet& set);
  static void finish(const Subdomain& domain, const FieldSet& set);
  static void fill(const Subdomain& domain, const FieldSet& set) {
    start(domain, set);
    finish(domain, set);
  }
};

template <class B, class T>
void fill_halo(B /*backend*/, const Subdomain& domain, T* field) {
  Halos<B>::fill(domain, {{field}, sizeof(T)});
}
template <class B>
void fill_halos(B /*backend*/, const Subdomain& domain, std::array<double*, 4> fields) {
  Halos<B>::fill(domain, {{fields[0], fields[1], fields[2], fields[3]}});
}

/// Replaces values in device memory by their sums over all ranks.
template <class B>
void sum_over_ranks(B /*backend*/, const Subdomain& domain, double* values, Index count) {
  if (domain.communicator->size() == 1 || count == 0) return;
  std::vector<double> copy(count);
  B::download(copy.data(), values, count * sizeof(double));
  domain.communicator->sum(copy);
  B::upload(values, copy.data(), count * sizeof(double));
}

}  // namespace septa
