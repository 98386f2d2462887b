#pragma once
// A triangular solve with a star stencil, or its factorisation, as a pipeline of tiles.
//
// A tile is 32 cells along x, a few planes along z, and the whole of y. Each warp takes one plane
// and marches along y, a step behind the warp of the plane before. So a cell finds its neighbour
//   along y in a register,
//   along z in shared memory,
//   along x by a scan over the warp, which keeps every load and store coalesced.
// Only the last cells of a tile along x and z are handed over through L2.

#include <cuda_pipeline_primitives.h>

#include "kernels/star_sweep.hpp"

namespace septa {
namespace cuda {

inline constexpr int tile_planes = 8;

/// The line along y that a thread takes.
struct TileLine {
  int lane = threadIdx.x % warp_size;
  int plane = threadIdx.x / warp_size;
  int planes = blockDim.x / warp_size;
  Cell first;
  bool exists;

  __device__ TileLine(const Sweep& order, unsigned tile) {
    const unsigned along_x = (order.cells[0] + warp_size - 1) / warp_size;
    first = order.cell(tile % along_x * warp_size + lane, 0, tile / along_x * planes + plane);
    exists = first.i < order.cells[0] && first.k < order.cells[2];
  }
};

static __global__ void mark_tile_faces(const Sweep order, int parts, double* x) {
  await_earlier_kernels();
  const TileLine line(order, blockIdx.x / parts);
  const bool is_awaited = (line.lane == warp_size - 1 && line.first.i + 1 < order.cells[0]) ||
                          (line.plane == line.planes - 1 && line.first.k + 1 < order.cells[2]);
  if (!line.exists || !is_awaited) return;
  for (int j = blockIdx.x % parts; j < order.cells[1]; j += parts)
    x[line.first + j * order.step[1]] = pending();
}

/// x[lane] = value + factor × x[lane − 1]. The first lane's factor must be 0.
struct AffineMap {
  double value;
  double factor;

  /// Across a warp, by composing the maps.
  __device__ double solve() {
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      value += factor * __shfl_up_sync(all_lanes, value, distance);
      factor *= __shfl_up_sync(all_lanes, factor, distance);
    }
    return value;
  }
};

/// The same for x[lane] = value / (divisor + factor × x[lane − 1]).
struct MobiusMap {
  double value;
  double divisor;
  double factor;

  __device__ double solve() {
    double slope = 0;  // of the numerator
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const auto before = [=](double own) { return __shfl_up_sync(all_lanes, own, distance); };
      const double a = before(slope), b = before(value), c = before(factor), d = before(divisor);
      if (threadIdx.x % warp_size < distance) continue;
      const double next_slope = slope * a + value * c;
      const double next_factor = factor * a + divisor * c;
      value = slope * b + value * d;
      divisor = factor * b + divisor * d;
      slope = next_slope;
      factor = next_factor;
    }
    return value / divisor;
  }
};

/// The results of the cells before, along x (for a warp's first lane; else 0), y and z.
using Earlier = std::array<double, 3>;

/// What a kind of sweep loads for a cell, and makes of it. `cell` is null for a lane that has
/// none.
__device__ inline std::array<const double*, 5> inputs(const StarSweep& sweep) {
  return {sweep.band[0], sweep.band[1], sweep.band[2], sweep.inverse, sweep.b};
}
__device__ inline AffineMap map_of(const StarSweep& sweep, const double* cell, Earlier x,
                                   int lane) {
  const auto input = [=](int n) { return cell[n * warp_size]; };
  double rest = 0;
  double factor = 0;
  if (cell != nullptr) {
    const double known = input(0) * x[0] + input(1) * x[1] + input(2) * x[2];
    rest = (sweep.scales_b ? input(3) : 1) * input(4) - input(3) * known;
    factor = lane > 0 ? -input(3) * input(0) : 0;
  }
  return {rest, factor};
}

__device__ inline std::array<const double*, 7> inputs(const StarPivots& star) {
  const auto before = [&](int a) { return star.upper[a] - star.order.step[a]; };
  return {star.lower[0], star.lower[1], star.lower[2], before(0),
          before(1),     before(2),     star.centre};
}
__device__ inline MobiusMap map_of(const StarPivots& star, const double* cell, Earlier x,
                                   int lane) {
  const auto input = [=](int n) { return cell == nullptr ? 0 : cell[n * warp_size]; };
  double rest = star.scale * input(6);
#pragma unroll
  for (int a = 2; cell != nullptr && a >= 0; --a) rest -= input(a) * (input(3 + a) * x[a]);
  // Each map is scaled to a divisor of 1, which keeps their product in range.
  const double unit = rest != 0 ? 1 / rest : 1;
  const double factor = lane > 0 ? -(unit * input(0)) * input(3) : 0;
  const bool is_empty = input(6) == 0 && rest == 0 && factor == 0;
  return {is_empty ? 0 : unit, rest != 0 || is_empty ? 1.0 : 0.0, factor};
}

/// A warp's share of shared memory.
template <class Task>
struct PlaneBuffer {
  static constexpr int fields = std::is_same_v<Task, StarSweep> ? 5 : 7;
  static constexpr int steps_ahead = 20 / fields;  ///< of the loads; any GPU has room for that
  /// The inputs of the next cells. Loads into registers would not do: the hardware could not wait
  /// for the oldest of them without waiting for the newest.
  double coming[steps_ahead][fields][warp_size];
  double result[2][warp_size];  ///< of even and odd steps
};

template <class Task>
__global__ void __launch_bounds__(tile_planes* warp_size)
    march_tiles(const __grid_constant__ Task sweep, unsigned* tickets) {
  extern __shared__ double tile_memory[];
  auto* own = reinterpret_cast<PlaneBuffer<Task>*>(tile_memory) + threadIdx.x / warp_size;
  constexpr int steps_ahead = PlaneBuffer<Task>::steps_ahead;
  await_earlier_kernels();
  const Sweep& order = sweep.order;
  const TileLine line(order, draw_block_ticket(tickets));
  const auto has_cell = [length = line.exists ? order.cells[1] : 0U](unsigned j) {
    return j < length;
  };
  const bool reads_across_x = line.lane == 0 && line.first.i > 0;
  const bool reads_across_z = line.plane == 0 && line.first.k > 0;
  double across_x = 0;
  double across_z = 0;
  const auto look_across = [&](const double* cell) {
    if (reads_across_x) across_x = peek(cell - order.step[0]);
    if (reads_across_z) across_z = peek(cell - order.step[2]);
  };

  double previous = 0;
  Patience patience;
  int j = -steps_ahead - line.plane;
  Index at = line.first + j * order.step[1];
  const unsigned steps = steps_ahead + order.cells[1] + line.planes - 1;
#pragma unroll 2
  for (unsigned step = 0; step < steps; ++step, ++j, at += order.step[1]) {
    const auto cell = [&](int n) -> double& {
      return own->coming[step % steps_ahead][n][line.lane];
    };
    while (is_pending(across_x) || is_pending(across_z)) {
      look_across(sweep.x + at);
      patience.spend();
    }
    __pipeline_wait_prior(steps_ahead - 1);
    const double below = line.plane > 0 ? own[-1].result[(step + 1) % 2][line.lane] : across_z;
    auto map =
        map_of(sweep, has_cell(j) ? &cell(0) : nullptr, {across_x, previous, below}, line.lane);
    if (has_cell(j + 1)) look_across(sweep.x + at + order.step[1]);
    if (has_cell(j + steps_ahead)) {
      const Index later = at + steps_ahead * order.step[1];
      const auto fields = inputs(sweep);
#pragma unroll
      for (int n = 0; n < PlaneBuffer<Task>::fields; ++n)
        __pipeline_memcpy_async(&cell(n), fields[n] + later, 8);
    }
    __pipeline_commit();
    own->result[step % 2][line.lane] = previous = map.solve();
    if (has_cell(j)) publish(sweep.x + at, previous);
    __syncthreads();
  }
}

}  // namespace cuda

template <class Task>
void run_wavefront(Cuda, const Task& sweep) {
  const Int3 cells = sweep.order.cells;
  const int planes = std::min(cells[2], cuda::tile_planes);
  const int tiles = cuda::ceil_div(cells[0], cuda::warp_size) * cuda::ceil_div(cells[2], planes);
  const unsigned threads = planes * cuda::warp_size;
  if (tiles > 1) {
    const int parts = std::min(16, cuda::ceil_div(cells[1], 16));
    cuda::launch("mark_tile_faces", cuda::mark_tile_faces, {tiles * parts, threads}, sweep.order,
                 parts, sweep.x);
  }
  const int bytes = planes * static_cast<int>(sizeof(cuda::PlaneBuffer<Task>));
  cuda::launch("wavefront", cuda::march_tiles<Task>, {tiles, threads, bytes}, sweep,
               cuda::ticket_counters());
}

}  // namespace septa
