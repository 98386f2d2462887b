#pragma once
// Factored lines take so few registers and operations that a solve has room for its caller's own
// work. A thread holds a segment. It runs each recurrence from zero, learns from the other segments
// what should have entered, and runs it again.

#include "kernels/factored_lines.hpp"
#include "kernels/later_total.hpp"

namespace septa::cuda {

inline constexpr int factored_rows = 16;

/// A block's x counts neighbouring lines, and its y their segments.
template <int Axis, class Real = double, int Threads = block_size>
struct FactoredTiles {
  static constexpr int across = Axis == 0 ? 1 : 0;
  static constexpr int outer = 3 - Axis - across;
  Range range;
  const LineFactor<Real>* factors;
  int length = range.box.extent(Axis);
  int segments = power_of_two_above(ceil_div(length, factored_rows));
  int lines = Threads / segments;
  Divisor per_plane{static_cast<unsigned>(ceil_div(range.box.extent(across), lines))};

  int blocks() const { return static_cast<int>(per_plane.value) * range.box.extent(outer); }

  /// The first cell of one of this block's lines. Past the range's end, that of the last line.
  __device__ Cell start(int line) const {
    const Cell corner =
        range.shifted(range.cell(range.box.begin), outer, per_plane.quotient(blockIdx.x));
    return range.shifted(corner, across, first_line() + min(line, own_lines() - 1));
  }
  __device__ int first_line() const {
    return (blockIdx.x - per_plane.quotient(blockIdx.x) * per_plane.value) * lines;
  }
  __device__ int own_lines() const { return min(range.box.extent(across) - first_line(), lines); }

  /// Calls visit(n, cell, exists) for this thread's segment. Past the line's end, the cell is the
  /// last.
  template <class Visit>
  __device__ void visit_segment(Visit visit) const {
    const Cell first = start(threadIdx.x);
    const bool exists = threadIdx.x < own_lines();
#pragma unroll
    for (int n = 0; n < factored_rows; ++n) {
      const int row = threadIdx.y * factored_rows + n;
      visit(n, range.shifted(first, Axis, min(row, length - 1)), exists && row < length);
    }
  }

  /// Lines along x pass through shared memory, since their segments would not coalesce.
  int shared_bytes() const {
    return Axis == 0 ? (block_size * factored_rows + lines) * static_cast<int>(sizeof(double)) : 0;
  }
  __device__ double& slot(int line, int row) const {
    extern __shared__ double shared_memory[];
    return shared_memory[line * (segments * factored_rows + 1) + row];
  }
  /// Calls visit(cell, slot) for this thread's share of them.
  template <class Visit>
  __device__ void visit_slots(Visit visit) const {
    constexpr int lanes = 16;
    const int lane = thread_in_block() % lanes;
#pragma unroll 1
    for (int line = thread_in_block() / lanes; line < own_lines(); line += block_size / lanes) {
      const Cell first = start(line);
#pragma unroll 8
      for (int row = lane; row < length; row += lanes)
        visit(range.shifted(first, 0, row), slot(line, row));
    }
  }
};

/// valuesₙ += factorₙ × the value before it, along the whole line, downwards or upwards.
template <bool Down, class Real>
__device__ void run_recurrence(const LineFactor<Real>* own, Real (&values)[factored_rows]) {
  __shared__ Real ends[block_size];
  __shared__ Real gains[longest_factored_line / factored_rows];
  const auto row = [](int n) { return Down ? n : factored_rows - 1 - n; };
  const auto factor = [&](int n) { return __ldg(Down ? &own[row(n)].down : &own[row(n)].up); };
  const int segment = Down ? threadIdx.y : blockDim.y - 1 - threadIdx.y;
  Real value = 0;
  Real gain = 1;
#pragma unroll
  for (int n = 0; n < factored_rows; ++n) {
    value = values[row(n)] + factor(n) * value;
    gain *= factor(n);
  }
  ends[segment * blockDim.x + threadIdx.x] = value;
  if (threadIdx.x == 0) gains[segment] = gain;
  __syncthreads();
  value = 0;
  for (int earlier = 0; earlier < segment; ++earlier)
    value = ends[earlier * blockDim.x + threadIdx.x] + gains[earlier] * value;
#pragma unroll
  for (int n = 0; n < factored_rows; ++n) value = values[row(n)] += factor(n) * value;
}

/// Turns this thread's part of the right-hand side into that of the solution.
template <class Real>
__device__ void solve_segment(const LineFactor<Real>* factors, Real (&values)[factored_rows]) {
  const LineFactor<Real>* own = factors + threadIdx.y * factored_rows;
#pragma unroll
  for (int n = 0; n < factored_rows; ++n) values[n] *= __ldg(&own[n].scale);
  run_recurrence<true>(own, values);
  run_recurrence<false>(own, values);
}

/// Per cell: three values read, and one written.
template <int Axis, class Real>
__global__ void __launch_bounds__(block_size, sizeof(Real) == 4 ? 3 : 2)
    update_factored_tiles(const __grid_constant__ FactoredTiles<Axis, Real> tiles,
                          const LineUpdate<Real> update) {
  await_earlier_kernels();
  Real values[factored_rows];
  Real base[factored_rows];
  tiles.visit_segment([&](int n, Cell cell, bool) {
    values[n] = update.next[cell] - update.guess(cell);
    base[n] = update.start[cell] + update.guess(cell);
  });
  solve_segment(tiles.factors, values);
  tiles.visit_segment([&](int n, Cell cell, bool exists) {
    if (exists) update.next[cell] = base[n] + values[n];
  });
}

template <int Axis, class Real>
void update_factored_lines(const Range& range, const LineFactor<Real>* factors,
                           const LineUpdate<Real>& update) {
  const FactoredTiles<Axis, Real> tiles{range, factors};
  launch("factored_lines", update_factored_tiles<Axis, Real>,
         {tiles.blocks(), dim3(tiles.lines, tiles.segments)}, tiles, update);
}

struct NoMeasure {};

template <int Axis, class Rows, class Measure>
__global__ void __launch_bounds__(block_size, 2)
    solve_factored_tiles(const __grid_constant__ FactoredTiles<Axis> tiles,
                         const __grid_constant__ Rows rows, const StoreIncrement store,
                         const __grid_constant__ Measure measure, double* partial) {
  constexpr bool measures = !std::is_same_v<Measure, NoMeasure>;
  await_earlier_kernels();
  double values[factored_rows];
  const auto own_slot = [&](int n) -> double& {
    return tiles.slot(threadIdx.x, threadIdx.y * factored_rows + n);
  };
  if constexpr (Axis == 0) {
    tiles.visit_slots([&](Cell cell, double& slot) { slot = rows(cell).rhs; });
    __syncthreads();
    tiles.visit_segment([&](int n, Cell, bool exists) { values[n] = exists ? own_slot(n) : 0; });
  } else {
    tiles.visit_segment([&](int n, Cell cell, bool) { values[n] = rows(cell).rhs; });
  }
  solve_segment(tiles.factors, values);

  if constexpr (measures) {
    double base[factored_rows];
    tiles.visit_segment([&](int n, Cell cell, bool) { base[n] = store.base[cell]; });
    using Result = decltype(measure(Cell{}, 0.0, 0.0));
    Result result;
    tiles.visit_segment([&](int n, Cell cell, bool exists) {
      if (!exists) return;
      const double sum = store.output[cell] = base[n] + values[n];
      result.include(measure(cell, base[n], sum));
    });
    result = reduce_block<block_size>(result);
    if (thread_in_block() != 0) return;
#pragma unroll
    for (int v = 0; v < Result::count; ++v) partial[v * gridDim.x + blockIdx.x] = result.values[v];
  } else if constexpr (Axis == 0) {
#pragma unroll
    for (int n = 0; n < factored_rows; ++n) own_slot(n) = values[n];
    __syncthreads();
    tiles.visit_slots([&](Cell cell, double slot) { store.output[cell] = slot; });
  } else {
    tiles.visit_segment([&](int n, Cell cell, bool exists) {
      if (exists) store.output[cell] = values[n];
    });
  }
}

/// Solves for `rows(cell).rhs`.
template <int Axis, class Rows>
void solve_factored_lines(const char* name, const Range& range, const LineFactor<>* factors,
                          Rows rows, double* x) {
  const FactoredTiles<Axis> tiles{range, factors};
  launch(name, solve_factored_tiles<Axis, Rows, NoMeasure>,
         {tiles.blocks(), dim3(tiles.lines, tiles.segments), tiles.shared_bytes()}, tiles, rows,
         {nullptr, x}, {}, nullptr);
}

/// Along y or z. Adds the solution to a base, and gives the total of measure(cell, base, sum).
template <int Axis, class Rows, class Measure>
auto add_factored_lines(const char* name, const Range& range, const LineFactor<>* factors,
                        Rows rows, StoreIncrement store, Measure measure) {
  using Result = decltype(measure(Cell{}, 0.0, 0.0));
  const FactoredTiles<Axis> tiles{range, factors};
  const auto mail = Mail::expect(Result::count);
  follow_all_branches();
  double* partial = context().partial_sums.ensure(Index{tiles.blocks()} * Result::count);
  launch(name, solve_factored_tiles<Axis, Rows, Measure>,
         {tiles.blocks(), dim3(tiles.lines, tiles.segments), tiles.shared_bytes()}, tiles, rows,
         store, measure, partial);
  launch(name, finish_reduction<Result, StoreResult<Result>>, {1, finishing_threads}, partial,
         tiles.blocks(), {mail->address()});
  return total_of_blocks<Result>(mail, 1);
}

}  // namespace septa::cuda
