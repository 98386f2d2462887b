#pragma once
// The order in which the blocks of a triangular solve take pieces of consecutive rows.
//
// In the order of the rows, a large grid has only a few planes in flight, and most threads wait.
// So if the rows seem to fall into slabs, all slabs advance together, each `lag` pieces behind the
// one before. The pass that resets x also finds the least lag at which no piece needs a later one.
// The order is therefore safe for any matrix: at worst it is that of the rows.

#include "kernels/handover.hpp"
#include "kernels/triangle.hpp"

namespace septa::cuda {

/// In device memory; reset_solve() fills it.
struct Schedule {
  unsigned ticket;
  int slab;  ///< rows in a slab, or 0
  int lag;
};

/// A piece is one block's rows: a thread each, or a warp each if they are long on average.
__device__ inline int rows_in_piece(const CsrView& matrix, int long_on_average) {
  const bool are_long = matrix.start[matrix.rows] >= Index{long_on_average} * matrix.rows;
  return are_long ? blockDim.x / warp_size : blockDim.x;
}

/// With `seeks_slabs`, the schedule's lag must be zero beforehand.
static __global__ void __launch_bounds__(block_size)
    reset_solve(const Triangle triangle, bool seeks_slabs, int long_on_average, double* x,
                Schedule* schedule) {
  constexpr int least_slab = 1024;
  __shared__ int slab;
  await_earlier_kernels();
  if (threadIdx.x == 0) slab = 0;
  __syncthreads();
  if (seeks_slabs && threadIdx.x < Triangle::slab_samples)
    if (const int guess = triangle.guess_slab(threadIdx.x); guess >= least_slab)
      atomicMax(&slab, guess);
  __syncthreads();

  const int piece_bits = __ffs(rows_in_piece(triangle.matrix, long_on_average)) - 1;
  const int rows = triangle.matrix.rows;
  const Index thread = Index{blockIdx.x} * block_size + threadIdx.x;
  const Index threads = Index{gridDim.x} * block_size;
  for (Index index = thread; index < rows; index += threads) x[index] = pending();

  // Lanes share a long row, so that they read whole sectors.
  const int lane_bits = slab > 0 && triangle.matrix.start[rows] >= Index{24} * rows ? 3 : 0;
  int lag = 1;
  for (Index index = thread >> lane_bits; slab > 0 && index < rows; index += threads >> lane_bits) {
    const int position = static_cast<int>(index);
    const int in_slab = position % slab;
    const Triangle::Entries row = triangle.entries(position);
#pragma unroll 4
    for (int n = threadIdx.x & ((1 << lane_bits) - 1); n < row.count; n += 1 << lane_bits) {
      const int source = triangle.source(row[n]) - (position - in_slab);
      if (source >= 0) continue;
      const int in_its_slab = source >= -slab ? source + slab : triangle.source(row[n]) % slab;
      lag = max(lag, (in_its_slab >> piece_bits) - (in_slab >> piece_bits) + 1);
    }
  }
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    lag = max(lag, __shfl_xor_sync(all_lanes, lag, distance));
  if (lag > 1 && threadIdx.x % warp_size == 0) atomicMax(&schedule->lag, lag);
  if (blockIdx.x > 0 || threadIdx.x > 0) return;
  schedule->ticket = 0;
  schedule->slab = slab;
}

/// The positions from `first` up to `end`, which may be none.
struct Piece {
  int first;
  int end;
};

/// Piece p of slab s runs in round p + lag × s. Every round has the same number of tickets.
class PieceOrder {
 public:
  __device__ PieceOrder(const Schedule& schedule, int rows, int piece)
      : rows_(rows),
        piece_(piece),
        slab_(schedule.slab > 0 ? schedule.slab : rows),
        lag_(schedule.slab > 0 ? max(schedule.lag, 1) : 1),
        slabs_((rows - 1) / slab_ + 1),
        pieces_((slab_ - 1) / piece + 1),
        at_once_(min(slabs_, (pieces_ - 1) / lag_ + 1)) {}

  /// Its `first` is negative once the tickets have run out.
  __device__ Piece piece_of(unsigned ticket) const {
    const int round = ticket / at_once_;
    if (round >= pieces_ + lag_ * (slabs_ - 1)) return {-1, -1};
    const int slab = min(round / lag_, slabs_ - 1) - static_cast<int>(ticket % at_once_);
    const int piece = round - lag_ * slab;
    if (slab < 0 || piece >= pieces_) return {0, 0};
    const int slab_rows = min(slab_, rows_ - slab * slab_);
    if (piece * piece_ >= slab_rows) return {0, 0};
    const int first = slab * slab_ + piece * piece_;
    return {first, first + min(piece_, slab_rows - piece * piece_)};
  }

 private:
  int rows_;
  int piece_;
  int slab_;
  int lag_;
  int slabs_;
  int pieces_;   ///< in a slab
  int at_once_;  ///< slabs in a round
};

}  // namespace septa::cuda
