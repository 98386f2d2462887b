#pragma once
// Joins segments that do not share a warp. They post their equations in shared memory, where a
// block regroups them so that each line's lie in consecutive lanes.

#include "kernels/cuda/tridiagonal_segment.cuh"

namespace septa::cuda {

/// Where the equations of a block's lines lie in its shared memory. A line of more than 32
/// segments is dealt out into rings of 32, one for each warp. The pitches avoid bank conflicts.
struct Board {
  static constexpr int ring_pitch = warp_size + 4;
  enum Plane { lower, diagonal, upper, rhs, last_row, solution = last_row + 3, planes };

  int log_segments;
  int log_lines;
  int log_rings = log_segments > 5 ? log_segments - 5 : 0;
  int line_pitch = (log_rings > 0 ? ring_pitch << log_rings : 1 << log_segments) + 1;
  int plane = line_pitch << log_lines;

  int bytes() const { return planes * plane * static_cast<int>(sizeof(double)); }
  __device__ int slot(int line, int segment) const {
    segment &= (1 << log_segments) - 1;
    return line * line_pitch + (segment & ((1 << log_rings) - 1)) * ring_pitch +
           (segment >> log_rings);
  }
  __device__ void put(double* at, const UnitRow& row) const {
    at[0] = row.before;
    at[plane] = row.after;
    at[2 * plane] = row.rhs;
  }
  __device__ UnitRow get(const double* at) const { return {at[0], at[plane], at[2 * plane]}; }
};

/// Solves the equations posted on this block's board, one for each thread.
__device__ inline void solve_board(const Board& board, double* memory) {
  const int segments = 1 << board.log_segments;
  const int line = threadIdx.x >> board.log_segments;
  const int place = threadIdx.x & (segments - 1);
  const int segment = ((place % warp_size) << board.log_rings) + place / warp_size;
  double* own = memory + board.slot(line, segment);
  const auto neighbour = [&](int distance, int plane) {
    return board.get(memory + board.slot(line, segment + distance) + plane * board.plane);
  };
  const TridiagonalRow head{own[Board::lower * board.plane], own[Board::diagonal * board.plane],
                            own[Board::upper * board.plane], own[Board::rhs * board.plane]};
  UnitRow row = UnitRow::from(eliminate_above(neighbour(-1, Board::last_row), head));
  // Each step halves the rings. Steps alternate between two sets of planes, to save a barrier.
  for (int step = 0; step < board.log_rings; ++step) {
    const int planes = step % 2 == 0 ? Board::lower : Board::last_row;
    board.put(own + planes * board.plane, row);
    __syncthreads();
    row = reduce_cyclically(neighbour(-(1 << step), planes), row, neighbour(1 << step, planes));
  }
  own[Board::solution * board.plane] = solve_in_warp(row, min(segments, warp_size));
}

template <int Size>
__device__ Firsts join_on_board(const Segment<Size>& own, int line, int segment, const Board& board,
                                double* memory) {
  double* post = memory + board.slot(line, segment);
  const TridiagonalRow head = eliminate_below(own.head, own.second);
  post[Board::lower * board.plane] = head.lower;
  post[Board::diagonal * board.plane] = head.diagonal;
  post[Board::upper * board.plane] = head.upper;
  post[Board::rhs * board.plane] = head.rhs;
  board.put(post + Board::last_row * board.plane, own.last);
  __syncthreads();
  solve_board(board, memory);
  __syncthreads();
  const double* solution = memory + Board::solution * board.plane;
  return {solution[board.slot(line, segment)], solution[board.slot(line, segment + 1)]};
}

}  // namespace septa::cuda
