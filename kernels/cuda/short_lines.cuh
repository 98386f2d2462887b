#pragma once
// Open lines along x with a thread for each row, solved by parallel cyclic reduction in shared
// memory. That is more arithmetic than segments need, but every row's loads are in flight at once,
// which decides the time when rows are costly or lines are few.

#include "kernels/cuda/tridiagonal.cuh"

namespace septa::cuda {

inline constexpr int longest_short_line = 512;

/// A block's x runs along a line, and its y counts lines.
template <class Rows>
__global__ void __launch_bounds__(longest_short_line, 2)
    reduce_short_lines(const __grid_constant__ Lines<0> lines, const __grid_constant__ Rows rows,
                       double* x) {
  extern __shared__ double shared_memory[];
  await_earlier_kernels();
  const int length = lines.length;
  const int position = threadIdx.x;
  const unsigned number = blockIdx.x * blockDim.y + threadIdx.y;
  const Cell cell = lines.cell(lines.start(number), position);

  UnitRow row = UnitRow::from(rows(cell));
  if (position == 0) row.before = 0;
  if (position == length - 1) row.after = 0;
  // Two boards in turn need one barrier a step.
  UnitRow* board = reinterpret_cast<UnitRow*>(shared_memory) + threadIdx.y * length;
  int to_other_board = length * blockDim.y;
  for (int distance = 1; distance < length; distance *= 2) {
    board[position] = row;
    __syncthreads();
    // Past either end the row's own coefficient is zero, so any finite neighbour serves.
    row = reduce_cyclically(board[max(position - distance, 0)], row,
                            board[min(position + distance, length - 1)]);
    board += to_other_board;
    to_other_board = -to_other_board;
  }
  if (number < lines.count) x[cell] = row.rhs;
}

template <class Rows>
void solve_short_lines(const char* name, const Range& range, Rows rows, double* x) {
  const Lines<0> lines{range, false};
  const int lines_each = std::max(block_size / lines.length, 1);
  const int bytes = 2 * lines_each * lines.length * static_cast<int>(sizeof(UnitRow));
  launch(name, reduce_short_lines<Rows>,
         {ceil_div(lines.count, lines_each), dim3(lines.length, lines_each), bytes}, lines, rows,
         x);
}

}  // namespace septa::cuda
