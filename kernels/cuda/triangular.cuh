#pragma once
// The triangular solve of Su et al. (2020): a thread takes a row, and polls the results that it
// needs. A result takes the shortest way there is: a shuffle to the next row, shared memory within
// a block, and L2 beyond. Terms are added in a fixed order, whenever they arrive.

#include "kernels/cuda/piece_order.cuh"
#include "kernels/triangular.hpp"

namespace septa {
namespace cuda {

struct Substitution {
  Triangle triangle;
  Diagonal diagonal;
  const double* b;
  double* x;
  int long_on_average;
  bool is_large;  ///< it has more rows than the GPU has threads for
};

/// A block's view of the solve, while it works on one piece.
struct PieceSolve {
  const Substitution& solve;
  Piece piece;
  double* nearby;  ///< the piece's results, in shared memory

  __device__ const double* slot_of(int position) const {
    return position >= piece.first ? nearby + (position - piece.first)
                                   : solve.x + solve.triangle.mirror(position);
  }
  __device__ double scale(double pivot) const {
    return solve.diagonal == Diagonal::unit ? 1 : 1 / pivot;
  }
  __device__ void finish(int position, double result) const {
    // publish() would be as right, and no faster, but racecheck reports it as a plain store.
    atomicExch(reinterpret_cast<unsigned long long*>(nearby + (position - piece.first)),
               __double_as_longlong(is_pending(result) ? NAN : result));
    publish(solve.x + solve.triangle.mirror(position), result);
  }
};

/// A few terms of a row, whose results are polled together.
class Terms {
 public:
  static constexpr int size = 4;

  /// Takes entries first, first + step, ..., where they exist and refer to positions below `limit`.
  __device__ void load(const PieceSolve& block, Triangle::Entries row, int first, int step,
                       int limit) {
    const Triangle& triangle = block.solve.triangle;
#pragma unroll
    for (int t = 0; t < size; ++t) {
      const int n = first + t * step;
      const bool exists = n >= 0 && n < row.count;
      const int source = exists ? triangle.source(row[n]) : limit;
      const double entry = exists ? triangle.matrix.value[row[n]] : 0;
      awaited_[t] = source < limit ? block.slot_of(source) : nullptr;
      term_[t] = source < limit ? entry : 0;
    }
  }

  /// Looks once. If every result has arrived, subtracts the terms from `sum` and returns true.
  __device__ bool subtract_from(double& sum) {
    double known[size];
#pragma unroll
    for (int t = 0; t < size; ++t) known[t] = awaited_[t] != nullptr ? peek(awaited_[t]) : 1;
    bool complete = true;
#pragma unroll
    for (int t = 0; t < size; ++t) {
      if (is_pending(known[t])) {
        complete = false;
      } else {
        term_[t] = __dmul_rn(term_[t], known[t]);
        awaited_[t] = nullptr;
      }
    }
    if (complete) sum -= (term_[0] + term_[1]) + (term_[2] + term_[3]);
    return complete;
  }

 private:
  const double* awaited_[size];
  double term_[size];  ///< the entry, times its result once that has arrived
};

__device__ inline double sum_over_warp(double value) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    value += __shfl_xor_sync(all_lanes, value, distance);
  return value;
}

/// The whole warp solves one row. It waits, so no earlier row of this warp may be unfinished.
__device__ inline double solve_by_warp(const PieceSolve& block, int position) {
  const Triangle& triangle = block.solve.triangle;
  const Triangle::Entries row = triangle.entries(position);
  const int lane = threadIdx.x % warp_size;
  double pivot = 0;
  for (int n = lane; n < row.count; n += warp_size)
    if (triangle.source(row[n]) == position) pivot += triangle.matrix.value[row[n]];
  const double scale = block.scale(sum_over_warp(pivot));
  double sum = lane == 0 ? block.solve.b[triangle.mirror(position)] : 0;
  for (int first = 0; first < row.count; first += Terms::size * warp_size) {
    Terms terms;
    terms.load(block, row, first + lane, warp_size, position);
    bool done = false;
    for (Patience patience; __any_sync(all_lanes, !done); patience.spend())
      if (!done) done = terms.subtract_from(sum);
  }
  const double result = sum_over_warp(sum) * scale;
  if (lane == 0) block.finish(position, result);
  return result;
}

/// A row is *linked* if it needs the row of the lane before, and a run of such rows is a chain.
/// A scan solves a whole chain at once, where polling would take a round for each row.
class Chains {
 public:
  __device__ explicit Chains(bool is_linked) : linked_(__ballot_sync(all_lanes, is_linked)) {
    const int lane = threadIdx.x % warp_size;
    const unsigned up_to_here = all_lanes >> (warp_size - 1 - lane);
    const int head = warp_size - 1 - __clz(~linked_ & up_to_here);
    needed_ = up_to_here & (all_lanes << head);
  }

  /// The lanes of this lane's chain, up to itself.
  __device__ unsigned needed() const { return needed_; }

  /// x = value + factor × (x of the lane before), for the `wanted` lanes.
  __device__ double solve(double value, double factor, unsigned wanted) const {
    if ((wanted & linked_) == 0) return value;
    const int reach = __popc(needed_);
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const double earlier_value = __shfl_up_sync(all_lanes, value, distance);
      const double earlier_factor = __shfl_up_sync(all_lanes, factor, distance);
      if (reach > distance) value = fma(factor, earlier_value, value);
      factor *= earlier_factor;
    }
    return value;
  }

 private:
  unsigned linked_;
  unsigned needed_;
};

/// What a thread learns from a first pass over its row.
struct RowSurvey {
  double scale = 1;  ///< the reciprocal of the pivot
  double link = 0;   ///< of a linked row: x = scale × sum + link × (x of the row before)
  bool is_linked = false;
  int needed = 0;  ///< entries up to the last whose result must be polled

  __device__ RowSurvey(const PieceSolve& block, Triangle::Entries row, int position) {
    constexpr int crowded = 8;  // rows that need more of their near neighbours gain nothing
    const Triangle& triangle = block.solve.triangle;
    double pivot = 0;
    int nearest_other = -crowded;
    int with_link = 0;
#pragma unroll 4
    for (int n = 0; n < row.count; ++n) {
      const int source = triangle.source(row[n]);
      const double entry = triangle.matrix.value[row[n]];
      if (source < position - 1) needed = n + 1, nearest_other = max(nearest_other, source);
      if (source == position - 1) with_link = n + 1;
      link += source == position - 1 ? entry : 0;
      pivot += source == position ? entry : 0;
    }
    scale = block.scale(pivot);
    link *= -scale;
    // Products of links above 1 would grow, and make a scan less accurate than substitution.
    is_linked = with_link > 0 && threadIdx.x % warp_size > 0 &&
                position - nearest_other >= crowded && fabs(link) <= 1;
    if (!is_linked) needed = max(needed, with_link);
  }
};

/// Where rows link at random, every poll is a trip of its own to L2, and those of the warps that
/// are far from ready would hold up the rest. Such a warp first waits for one early result alone.
__device__ inline void await_first_result(const PieceSolve& block, Triangle::Entries row,
                                          int first_of_warp) {
  constexpr int nearby = 64;
  constexpr int few_lanes = 4;
  const int farthest = row.count > 0 ? block.solve.triangle.source(row[0]) : first_of_warp;
  const int beside = __shfl_xor_sync(all_lanes, farthest, 1);
  if (__popc(__ballot_sync(all_lanes, abs(farthest - beside) < nearby)) > few_lanes) return;
  const int awaited = __shfl_sync(all_lanes, min(farthest, beside), 0);
  if (awaited >= first_of_warp) return;
  for (Patience patience; is_pending(peek(block.slot_of(awaited)));) patience.spend();
  __syncwarp();
}

/// Each lane solves one row, but the whole warp helps with a long one. Lanes that are done stay in
/// the loop, so none waits for a parked lane.
__device__ inline void solve_by_lanes(const PieceSolve& block, int position) {
  constexpr int long_row = 128;
  const Triangle& triangle = block.solve.triangle;
  const int lane = threadIdx.x % warp_size;
  const bool exists = position < block.piece.end;
  Triangle::Entries row = exists ? triangle.entries(position) : Triangle::Entries{};
  double sum = exists ? block.solve.b[triangle.mirror(position)] : 0;
  const unsigned long_lanes = __ballot_sync(all_lanes, row.count > long_row);
  if (row.count > long_row) row.count = 0;
  RowSurvey survey(block, row, position);
  row.count = survey.needed;
  const Chains chains(survey.is_linked);
  const int limit = survey.is_linked ? position - 1 : position;
  int next = -(-row.count & (Terms::size - 1));  // so that the nearest terms are polled together

  if (block.solve.is_large) await_first_result(block, row, position - lane);
  unsigned open = __ballot_sync(all_lanes, exists);
  Patience patience;
  for (;;) {
    Terms terms;
    terms.load(block, row, next, 1, limit);
    for (; (open & -open & ~long_lanes) != 0; patience.spend()) {
      if (next < row.count && terms.subtract_from(sum) && (next += Terms::size) < row.count)
        terms.load(block, row, next, 1, limit);
      const unsigned waiting = __ballot_sync(all_lanes, next < row.count) | (long_lanes & open);
      const unsigned finishing = __ballot_sync(all_lanes, (waiting & chains.needed()) == 0) & open;
      const double result = chains.solve(__dmul_rn(sum, survey.scale), survey.link, finishing);
      if ((finishing >> lane & 1U) != 0) block.finish(position, result);
      open ^= finishing;
    }
    if (open == 0) return;
    const int helped = __ffs(open) - 1;
    const double result = solve_by_warp(block, position - lane + helped);
    if (lane == helped) sum = result, survey.scale = 1;
    open &= open - 1;
  }
}

inline constexpr int resident_blocks = 4;  ///< on each multiprocessor

static __global__ void __launch_bounds__(block_size, resident_blocks)
    substitute_pieces(const __grid_constant__ Substitution solve, Schedule* schedule) {
  __shared__ double nearby[block_size];
  __shared__ Piece piece;
  await_earlier_kernels();
  const CsrView& matrix = solve.triangle.matrix;
  const int rows_each = rows_in_piece(matrix, solve.long_on_average);
  if (matrix.start[0] != 0) return;  // as if counted from 1: x stays NaN
  // About a slab's rows are ready at a time. Threads far beyond that only get in their way.
  constexpr int slabs_in_flight = 4;
  if (schedule->slab > 0 && 2 * blockIdx.x >= gridDim.x &&
      blockIdx.x >= schedule->slab / (block_size / slabs_in_flight))
    return;
  for (;;) {
    if (threadIdx.x == 0) {
      const PieceOrder order(*schedule, matrix.rows, rows_each);
      Piece drawn{};
      while (drawn.end == 0) drawn = order.piece_of(atomicAdd(&schedule->ticket, 1));
      piece = drawn;
    }
    nearby[threadIdx.x] = pending();
    __syncthreads();
    const PieceSolve block{solve, piece, nearby};
    if (block.piece.first < 0) return;
    if (rows_each == block_size) {
      solve_by_lanes(block, block.piece.first + threadIdx.x);
    } else if (const int own = block.piece.first + threadIdx.x / warp_size; own < block.piece.end) {
      solve_by_warp(block, own);
    }
    __syncthreads();
  }
}

}  // namespace cuda

inline int sweep_chunk(Cuda, const Triangle&) { return 0; }

inline void substitute(Cuda, const Triangle& triangle, Diagonal diagonal, const double* b,
                       double* x) {
  using namespace cuda;
  const int rows = triangle.matrix.rows;
  const int resident = resident_blocks * context().multiprocessors;
  // A warp a row has the shorter latency, and a thread a row keeps more rows in flight.
  const int long_on_average = rows <= 32768 ? 12 : 96;
  auto* schedule = reinterpret_cast<Schedule*>(ticket_counters() + 1);
  const bool seeks_slabs = rows > resident * block_size;
  if (seeks_slabs) Cuda::fill_bytes(schedule, 0, sizeof(Schedule));
  launch("reset_solve", reset_solve,
         {std::min(2 * resident, ceil_div(rows, block_size)), block_size}, triangle, seeks_slabs,
         long_on_average, x, schedule);
  launch("substitute", substitute_pieces,
         {std::min(resident, ceil_div(rows, block_size / warp_size)), block_size},
         Substitution{triangle, diagonal, b, x, long_on_average, seeks_slabs}, schedule);
}

}  // namespace septa
