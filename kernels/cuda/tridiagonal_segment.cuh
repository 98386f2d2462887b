#pragma once
// The warp-level parallel Thomas algorithm (Tolmachev et al., 2025). A line is cut into segments,
// each held in one thread's registers. Two sweeps express a segment through its first unknown and
// the next segment's; cyclic reduction over warp shuffles solves for those; a last sweep gives
// the rest. Indices wrap throughout, so an open line is just a periodic one with a cut.

#include "kernels/cuda/context.hpp"
#include "kernels/tridiagonal_row.hpp"

namespace septa::cuda {

/// Rows `first` up to `first + count` of a line.
struct Share {
  int first;
  int count;
};

template <int Size>
struct Segment {
  TridiagonalRow head;
  UnitRow swept[Size];  ///< rows 1 and up; those past the end just pass the next segment's on
  UnitRow second;       ///< the second unknown, through this segment's first and the next one's
  UnitRow last;         ///< the last unknown, likewise

  /// `row_at(n)` is called for every n below Size, so that no load waits behind a branch.
  template <class RowAt>
  __device__ Segment(Share share, int line_length, bool periodic, RowAt row_at) {
    const int cut_after = periodic ? -1 : line_length - 1 - share.first;
    head = row_at(0);
    if (!periodic && share.first == 0) head.lower = 0;
    if (cut_after == 0) head.upper = 0;
    last = UnitRow::equal_to_before();
#pragma unroll
    for (int n = 1; n < Size; ++n) {
      TridiagonalRow row = row_at(n);
      if (n == cut_after) row.upper = 0;
      const UnitRow next = sweep_down(last, row);
      if (n < share.count) last = next;
      swept[n] = n < share.count ? next : UnitRow::equal_to_after();
    }
    second = swept[Size - 1];
#pragma unroll
    for (int n = Size - 2; n > 0; --n) second = sweep_up(swept[n], second);
  }

  /// Calls take(n, x) for every n below Size, given the first unknowns.
  template <class Take>
  __device__ void substitute(double own_first, double next_first, Take take) const {
    double x = next_first;
#pragma unroll
    for (int n = Size - 1; n > 0; --n) take(n, x = swept[n].value(own_first, x));
    take(0, own_first);
  }
};

__device__ inline UnitRow reduce_cyclically(const UnitRow& above, const UnitRow& row,
                                            const UnitRow& below) {
  return UnitRow::from(eliminate_neighbours(above, {row.before, 1, row.after, row.rhs}, below));
}

/// The row held `distance` lanes further round a ring of `width` lanes, a power of two.
__device__ inline UnitRow from_lane(const UnitRow& row, int distance, int width) {
  const int lane = static_cast<int>(threadIdx.x) + distance;  // the shuffle wraps it
  return {__shfl_sync(all_lanes, row.before, lane, width),
          __shfl_sync(all_lanes, row.after, lane, width),
          __shfl_sync(all_lanes, row.rhs, lane, width)};
}

/// Solves a ring of `width` equations, one in each lane.
__device__ inline double solve_in_warp(UnitRow row, int width) {
  for (int distance = 1; distance < width; distance *= 2)
    row = reduce_cyclically(from_lane(row, -distance, width), row, from_lane(row, distance, width));
  return row.closed_on_itself();
}

/// The first unknown of a thread's segment, and that of the next segment.
struct Firsts {
  double own;
  double next;
};

/// For segments in consecutive lanes of one warp.
template <int Size>
__device__ Firsts join_in_warp(const Segment<Size>& own, int segments) {
  const UnitRow above = from_lane(own.last, -1, segments);
  const double x =
      solve_in_warp(UnitRow::from(eliminate_neighbours(above, own.head, own.second)), segments);
  return {x, __shfl_sync(all_lanes, x, threadIdx.x + 1, segments)};
}

}  // namespace septa::cuda
