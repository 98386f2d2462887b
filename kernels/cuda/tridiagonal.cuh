#pragma once
// Maps lines onto threads so that global memory is read and written once, in whole sectors.

#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tridiagonal_join.cuh"

namespace septa {
namespace cuda {

/// Shorter segments spend too much on cyclic reduction; longer ones leave too few registers for
/// loads in flight, and serve only where few are needed or where they keep accesses wide.
inline constexpr int segment_rows = 8;
/// Segments take about 100 registers a thread, which bounds a block.
inline constexpr int max_line_threads = 512;
inline constexpr int min_line_threads = 128;

/// The lines of a range, each cut into a power-of-two number of nearly equal segments.
template <int Axis>
struct Lines {
  static constexpr int across = Axis == 0 ? 1 : 0;
  Range range;
  bool periodic;
  int rows_each = segment_rows;
  int length = range.box.extent(Axis);
  unsigned count = static_cast<unsigned>(range.box.size() / length);
  Divisor per_plane{static_cast<unsigned>(range.box.extent(across))};
  int log_segments = std::bit_width(static_cast<unsigned>(ceil_div(length, rows_each) - 1));

  Board board(int threads) const {
    return {log_segments, std::countr_zero(static_cast<unsigned>(threads)) - log_segments};
  }
  SEPTA_HD int segments() const { return 1 << log_segments; }
  __device__ Share share(int segment) const {
    const int first = segment * length >> log_segments;
    return {first, ((segment + 1) * length >> log_segments) - first};
  }
  /// Threads past the last line repeat it, to keep every barrier and shuffle complete.
  __device__ Cell start(unsigned line) const {
    line = min(line, count - 1);
    const unsigned plane = per_plane.quotient(line);
    const Cell corner = range.cell(range.box.begin);
    return range.shifted(range.shifted(corner, across, line - plane * per_plane.value),
                         3 - Axis - across, plane);
  }
  __device__ Cell cell(Cell from, int row) const { return range.shifted(from, Axis, row); }
};

/// The field that a store adds to, if any.
template <class Store>
SEPTA_HD const double* base_of(const Store& /*store*/) {
  return nullptr;
}
SEPTA_HD inline const double* base_of(const StoreIncrement& store) { return store.base; }

/// Lines along y or z. Consecutive lanes take neighbouring lines, which coalesces as it is.
template <int Size, int Axis, class Rows, class Store>
__global__ void __launch_bounds__(max_line_threads, 1)
    solve_strided_lines(const __grid_constant__ Lines<Axis> lines, Board board,
                        const __grid_constant__ Rows rows, const __grid_constant__ Store store) {
  extern __shared__ double shared_memory[];
  await_earlier_kernels();
  const int line = threadIdx.x & ((1 << board.log_lines) - 1);
  const int segment = threadIdx.x >> board.log_lines;
  const unsigned number = (blockIdx.x << board.log_lines) + line;
  const Share share = lines.share(segment);
  const Cell first = lines.cell(lines.start(number), share.first);

  const auto cell = [&](int n) { return lines.cell(first, min(n, share.count - 1)); };

  // Read among the stores, a base would cost a trip to memory for each row, and no register is
  // free to hold it. So it travels to shared memory while the line is solved.
  const double* base = base_of(store);
  double* parked = shared_memory + Board::planes * board.plane + threadIdx.x;
  if (base != nullptr) {
#pragma unroll 1
    for (int n = 0; n < share.count; ++n)
      __pipeline_memcpy_async(parked + n * blockDim.x, base + lines.cell(first, n), sizeof(double));
    __pipeline_commit();
  }
  const Segment<Size> own(share, lines.length, lines.periodic,
                          [&](int n) { return rows(cell(n)); });
  const Firsts x = join_on_board(own, line, segment, board, shared_memory);
  if (base != nullptr) __pipeline_wait_prior(0);
  const int count = number < lines.count ? share.count : 0;
  own.substitute(x.own, x.next, [&](int n, double value) {
    if constexpr (std::is_same_v<Store, StoreIncrement>) {
      if (base != nullptr) value += parked[n * blockDim.x];
      if (n < count) store.output[lines.cell(first, n)] = value;
    } else if (n < count) {
      store(lines.cell(first, n), value);
    }
  });
}

/// Lines along x. Lanes read consecutive rows, then trade them through shared memory, one
/// coefficient at a time, until each holds a segment.
template <class Rows, class Store>
__global__ void __launch_bounds__(max_line_threads, 1)
    solve_contiguous_lines(const __grid_constant__ Lines<0> lines, Board board,
                           const __grid_constant__ Rows rows, const __grid_constant__ Store store) {
  extern __shared__ double shared_memory[];
  await_earlier_kernels();
  const int segments = lines.segments();
  const int line = threadIdx.x >> lines.log_segments;
  const int segment = threadIdx.x & (segments - 1);
  const unsigned number = blockIdx.x * (blockDim.x >> lines.log_segments) + line;
  const Share share = lines.share(segment);
  const Cell start = lines.start(number);
  const auto row_to_read = [&](int n) { return segment + n * segments; };
  const auto slot = [&](int row) -> double& {
    const int place = line * segments * segment_rows + row;
    return shared_memory[place + (place >> 4)];  // the gaps keep lanes in different banks
  };
  const auto wait_for_line = [&] { segments <= warp_size ? __syncwarp() : __syncthreads(); };

  TridiagonalRow held[segment_rows];
#pragma unroll
  for (int n = 0; n < segment_rows; ++n)
    held[n] = rows(lines.cell(start, min(row_to_read(n), lines.length - 1)));
  const auto trade = [&](double TridiagonalRow::*part) {
#pragma unroll
    for (int n = 0; n < segment_rows; ++n) slot(row_to_read(n)) = held[n].*part;
    wait_for_line();
#pragma unroll
    for (int n = 0; n < segment_rows; ++n) held[n].*part = slot(share.first + n);
    wait_for_line();
  };
  trade(&TridiagonalRow::lower);
  trade(&TridiagonalRow::diagonal);
  trade(&TridiagonalRow::upper);
  trade(&TridiagonalRow::rhs);

  const Segment<segment_rows> own(share, lines.length, lines.periodic,
                                  [&](int n) { return held[n]; });
  const Firsts x = segments <= warp_size ? join_in_warp(own, segments)
                                         : join_on_board(own, line, segment, board, shared_memory);
  wait_for_line();
  own.substitute(x.own, x.next, [&](int n, double value) {
    if (n < share.count) slot(share.first + n) = value;
  });
  wait_for_line();
#pragma unroll
  for (int n = 0; n < segment_rows; ++n) {
    const int row = row_to_read(n);
    if (row < lines.length && number < lines.count) store(lines.cell(start, row), slot(row));
  }
}

template <class Rows, class Store>
void launch_contiguous(const char* name, const Lines<0>& lines, Rows rows, Store store) {
  const int threads = std::max(lines.segments(), min_line_threads);
  const Board board = lines.board(threads);
  const int trading_bytes = threads * (segment_rows + 1) * sizeof(double);
  const int bytes = std::max(trading_bytes, lines.segments() > warp_size ? board.bytes() : 0);
  launch(name, solve_contiguous_lines<Rows, Store>,
         {ceil_div(lines.count, 1 << board.log_lines), dim3(threads), bytes}, lines, board, rows,
         store);
}

/// Memory is fastest when 16 lines, 128 bytes, are read side by side; 8 cost about a tenth, and 4
/// a third. Sharing lines among a cluster of blocks cost more than the width gained.
template <int Size, int Axis, class Rows, class Store>
void launch_strided(const char* name, const Lines<Axis>& lines, int width, Rows rows, Store store) {
  const int parked_bytes = base_of(store) != nullptr ? Size * sizeof(double) : 0;
  const auto bytes = [&](int threads) {
    return lines.board(threads).bytes() + threads * parked_bytes;
  };
  int threads = std::clamp(width * lines.segments(), min_line_threads, max_line_threads);
  while (bytes(threads) > context().shared_bytes && threads > lines.segments()) threads /= 2;
  const Board board = lines.board(threads);
  launch(name, solve_strided_lines<Size, Axis, Rows, Store>,
         {ceil_div(lines.count, 1 << board.log_lines), dim3(threads), bytes(threads)}, lines, board,
         rows, store);
}

/// The equations between the segments of lines too long for a block, in global memory.
template <int Axis>
struct ReducedSystem {
  Range segments;
  bool periodic;
  TridiagonalRow* heads;
  UnitRow* lasts;
  double* firsts;

  static constexpr Index values_each = 8;
  ReducedSystem(const Box& box, bool is_periodic, double* memory)
      : segments(Range::packed(box)),
        periodic(is_periodic),
        heads(reinterpret_cast<TridiagonalRow*>(memory)),
        lasts(reinterpret_cast<UnitRow*>(heads + box.size())),
        firsts(reinterpret_cast<double*>(lasts + box.size())) {}

  SEPTA_HD Cell neighbour(Cell segment, int by) const {
    const int count = segments.box.end[Axis];
    const int at = segment.along(Axis);
    return segments.shifted(segment, Axis, (at + by + count) % count - at);
  }
  __device__ TridiagonalRow operator()(Cell segment) const {
    return eliminate_above(lasts[neighbour(segment, -1)], heads[segment]);
  }
  __device__ void operator()(Cell segment, double x) const { firsts[segment] = x; }
};

/// One thread a segment: posts its equations or, once they are solved, sweeps it again and stores.
template <int Axis, class Rows, class Store>
struct LongLinePass {
  Range range;
  ReducedSystem<Axis> reduced;
  Rows rows;
  Store store;
  bool solved;

  __device__ void operator()(Cell segment) const {
    const int length = range.box.extent(Axis);
    const int offset = segment.along(Axis) * segment_rows;
    const Share share{offset, min(length - offset, int{segment_rows})};
    Int3 position = segment.ijk();
    position[Axis] = range.box.begin[Axis] + offset;
    const auto cell = [&](int n) { return range.shifted(range.cell(position), Axis, n); };
    const Segment<segment_rows> own(share, length, reduced.periodic,
                                    [&](int n) { return rows(cell(min(n, share.count - 1))); });
    if (!solved) {
      reduced.heads[segment] = eliminate_below(own.head, own.second);
      reduced.lasts[segment] = own.last;
      return;
    }
    own.substitute(reduced.firsts[segment], reduced.firsts[reduced.neighbour(segment, 1)],
                   [&](int n, double x) {
                     if (n < share.count) store(cell(n), x);
                   });
  }
};

template <int Axis>
Box segments_of(const Box& box) {
  return box.with(Axis, 0, ceil_div(box.extent(Axis), segment_rows));
}

inline bool fits_a_block(int length) { return length <= max_line_threads * segment_rows; }

template <int Axis, RowSource Source, class Rows, class Store>
void solve_lines(const char* name, const Range& range, bool periodic, Rows rows, Store store,
                 double* scratch) {
  const int length = range.box.extent(Axis);
  if constexpr (Axis == 0) {
    if (fits_a_block(length)) return launch_contiguous(name, {range, periodic}, rows, store);
  } else {
    constexpr int doubled = 2 * segment_rows;
    // With little to load, more and smaller blocks matter more than wide accesses.
    constexpr int width = Source == RowSource::fields ? 16 : 8;
    if constexpr (Source == RowSource::fields) {
      if (8 * length <= max_line_threads * segment_rows)
        return launch_strided<segment_rows>(name, Lines<Axis>{range, periodic}, width, rows, store);
    }
    if (fits_a_block(length))
      return launch_strided<doubled>(name, Lines<Axis>{range, periodic, doubled}, width, rows,
                                     store);
  }
  const ReducedSystem<Axis> reduced(segments_of<Axis>(range.box), periodic, scratch);
  using Pass = LongLinePass<Axis, Rows, Store>;
  for_each_cell(Cuda{}, name, reduced.segments, Pass{range, reduced, rows, store, false});
  solve_lines<Axis, Source>(name, reduced.segments, periodic, reduced, reduced,
                            scratch + reduced.values_each * reduced.segments.box.size());
  for_each_cell(Cuda{}, name, reduced.segments, Pass{range, reduced, rows, store, true});
}

}  // namespace cuda

template <int Axis, RowSource Source = RowSource::fields, class Rows, class Store>
void solve_lines(Cuda, const char* name, const Range& range, bool periodic, Rows rows,
                 Store store) {
  if (range.box.empty()) return;
  Index scratch = 0;
  for (Box box = range.box; !cuda::fits_a_block(box.extent(Axis));) {
    box = cuda::segments_of<Axis>(box);
    scratch += cuda::ReducedSystem<Axis>::values_each * box.size();
  }
  if (scratch > 0) cuda::follow_all_branches();
  cuda::solve_lines<Axis, Source>(name, range, periodic, rows, store,
                                  cuda::context().long_lines.ensure(scratch));
}

}  // namespace septa
