#pragma once

#include <algorithm>
#include <bit>
#include <cstring>
#include <type_traits>

#include "kernels/cuda/context.hpp"
#include "kernels/cuda/launch_queue.hpp"
#include "kernels/cuda/tuned_launch.hpp"
#include "kernels/layout.hpp"
#include "kernels/totals.hpp"

namespace septa {

using CompiledBackend = Cuda;

template <class T>
class Latest<Cuda, T> {
 public:
  explicit Latest(const T* source) : source_(source) {}
  SEPTA_HD const T* operator->() const { return source_; }

 private:
  const T* source_;
};

namespace cuda {

inline constexpr int block_size = 256;

inline int ceil_div(Index a, Index b) { return static_cast<int>((a + b - 1) / b); }
inline int power_of_two_above(int n) { return static_cast<int>(std::bit_ceil(unsigned(n))); }

/// On Hopper a kernel may start while the one before it drains, which hides the gap between them.
/// Every kernel that goes through launch() calls this before it touches global memory.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

template <class... Parameters>
void launch(const char* name, void (*kernel)(Parameters...), LaunchShape shape,
            const std::type_identity_t<Parameters>&... arguments) {
  constexpr int granted_bytes = 48 * 1024;
  if (shape.shared_bytes > granted_bytes)  // then the launch fails if it asks for more than this
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               std::min(shape.shared_bytes, context().shared_bytes)),
          name);
  const void* const values[] = {&arguments...};
  const std::size_t sizes[] = {sizeof arguments...};
  submit(
      {name, reinterpret_cast<const void*>(kernel), shape, sizeof...(Parameters), values, sizes});
}

/// Division of numbers below 2³¹ by a multiplication (Granlund and Montgomery, 1994).
struct Divisor {
  unsigned value;
  unsigned shift = std::bit_width(value - 1);
  unsigned magic = static_cast<unsigned>((((1ULL << shift) - value) << 32U) / value + 1);

  __device__ unsigned quotient(unsigned n) const { return (__umulhi(n, magic) + n) >> shift; }
};

/// A range cut into tiles of one block each, numbered in memory order. Blocks start in about that
/// order, so the planes that a stencil reads twice are still in L2. Threads that loop over cells
/// instead, along z or in a persistent grid, measured 10 to 25% slower.
struct Tiles {
  Range range;
  Divisor along_x;
  Divisor along_y;
  int count;
  dim3 block;

  static Tiles of(const Range& range, BlockShape shape = {}) {
    const Box& box = range.box;
    const int deepest = std::min(power_of_two_above(box.extent(2)), 64);
    int x = std::min(shape.width, power_of_two_above(box.extent(0)));
    const int y = std::min(shape.threads / (x * std::min(shape.layers, deepest)),
                           power_of_two_above(box.extent(1)));
    const int z = std::min(shape.threads / (x * y), deepest);
    x = shape.threads / (y * z);
    const unsigned nx = ceil_div(box.extent(0), x);
    const unsigned ny = ceil_div(box.extent(1), y);
    return {
        range, {nx}, {ny}, static_cast<int>(nx * ny) * ceil_div(box.extent(2), z), dim3(x, y, z)};
  }

  /// Calls visit(cell) for this thread's cell of a tile, if it has one.
  template <class Visit>
  __device__ void visit(unsigned tile, Visit visit) const {
    const unsigned row = along_x.quotient(tile);
    const unsigned plane = along_y.quotient(row);
    const Box& box = range.box;
    const int i = box.begin[0] + (tile - row * along_x.value) * blockDim.x + threadIdx.x;
    const int j = box.begin[1] + (row - plane * along_y.value) * blockDim.y + threadIdx.y;
    const int k = box.begin[2] + plane * blockDim.z + threadIdx.z;
    if (i < box.end[0] && j < box.end[1] && k < box.end[2]) visit(range.cell(i, j, k));
  }
};

template <class Body>
__global__ void __launch_bounds__(block_size, 2)
    visit_cells(const __grid_constant__ Tiles tiles, const __grid_constant__ Body body) {
  await_earlier_kernels();
  tiles.visit(blockIdx.x, [&](Cell cell) { body(cell); });
}

__device__ inline int thread_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}

/// Combines the values of a block in a fixed tree. Thread 0 gets the result.
template <int Threads, class Result>
__device__ Result reduce_block(Result own) {
  constexpr int warps = Threads / warp_size;
  __shared__ double of_warp[Result::count][warps];
  const int thread = thread_in_block();
  const auto reduce_lanes = [](int v, double value, int lanes) {
    for (int distance = lanes / 2; distance > 0; distance /= 2)
      value = Result::combine(v, value, __shfl_down_sync(all_lanes, value, distance));
    return value;
  };
#pragma unroll
  for (int v = 0; v < Result::count; ++v) {
    const double value = reduce_lanes(v, own.values[v], warp_size);
    if (thread % warp_size == 0) of_warp[v][thread / warp_size] = value;
  }
  __syncthreads();
  if (thread < warp_size) {
#pragma unroll
    for (int v = 0; v < Result::count; ++v)
      own.values[v] = reduce_lanes(v, of_warp[v][thread % warps], warps);
  }
  return own;
}

template <class Body>
__global__ void __launch_bounds__(block_size, 2)
    reduce_tiles(const __grid_constant__ Tiles tiles, const __grid_constant__ Body body,
                 unsigned tiles_each, double* partial) {
  using Result = decltype(body(Cell{}));
  await_earlier_kernels();
  Result own;
#pragma unroll 1
  for (unsigned n = 0; n < tiles_each; ++n)
    tiles.visit(blockIdx.x * tiles_each + n, [&](Cell cell) { own.include(body(cell)); });
  own = reduce_block<block_size>(own);
  if (thread_in_block() != 0) return;
#pragma unroll
  for (int v = 0; v < Result::count; ++v) partial[v * gridDim.x + blockIdx.x] = own.values[v];
}

inline constexpr int finishing_threads = 1024;

template <class Result, class Finish>
__global__ void __launch_bounds__(finishing_threads)
    finish_reduction(const double* partial, unsigned blocks, Finish finish) {
  await_earlier_kernels();
  Result own;
#pragma unroll 8
  for (unsigned block = threadIdx.x; block < blocks; block += finishing_threads) {
#pragma unroll
    for (int v = 0; v < Result::count; ++v)
      own.values[v] = Result::combine(v, own.values[v], partial[v * blocks + block]);
  }
  own = reduce_block<finishing_threads>(own);
  if (threadIdx.x == 0) finish(own);
}

template <class Body>
__global__ void run_single_thread(const __grid_constant__ Body body) {
  await_earlier_kernels();
  body();
}

template <class Result>
struct StoreResult {
  double* destination;
  __device__ void operator()(const Result& result) const {
#pragma unroll
    for (int v = 0; v < Result::count; ++v) destination[v] = result.values[v];
  }
};

}  // namespace cuda

template <class Body>
Body seldom(Body body) {
  return body;
}

template <class Body>
void for_each_cell(Cuda, const char* name, const Range& range, Body body) {
  if (range.box.empty()) return;
  const auto kernel = cuda::visit_cells<Body>;
  const cuda::TunedLaunch tuned(name, reinterpret_cast<const void*>(kernel), sizeof body,
                                range.box);
  const auto tiles = cuda::Tiles::of(range, tuned.shape());
  cuda::launch(name, kernel, {tiles.count, tiles.block}, tiles, body);
}

/// Its tiles set the order of the sums, so they are never tuned.
template <class Body, class Finish>
void reduce_cells(Cuda, const char* name, const Range& range, Body body, Finish finish) {
  using Result = decltype(body(Cell{}));
  int blocks = 0;
  double* partial = nullptr;
  if (!range.box.empty()) {
    const auto tiles = cuda::Tiles::of(range);
    // Several tiles a block pay for its shuffles, and leave fewer partial sums to finish.
    const int tiles_each = tiles.count < (Result::count > 2 ? 2048 : 16384) ? 1 : 4;
    blocks = cuda::ceil_div(tiles.count, tiles_each);
    cuda::follow_all_branches();
    partial = cuda::context().partial_sums.ensure(Index{blocks} * Result::count);
    cuda::launch(name, cuda::reduce_tiles<Body>, {blocks, tiles.block}, tiles, body, tiles_each,
                 partial);
  }
  cuda::launch(name, cuda::finish_reduction<Result, Finish>, {1, cuda::finishing_threads}, partial,
               blocks, finish);
}

template <class Body>
auto total(Cuda backend, const char* name, const Range& range, Body body) {
  using Result = decltype(body(Cell{}));
  static_assert(Result::count <= cuda::max_host_results);
  double* mailbox = cuda::context().host_results;
  reduce_cells(backend, name, range, body, cuda::StoreResult<Result>{mailbox});
  Cuda::synchronize();
  Result result;
  std::memcpy(result.values.data(), mailbox, sizeof result.values);
  return result;
}

template <class Body>
void run_once(Cuda, const char* name, Body body) {
  cuda::launch(name, cuda::run_single_thread<Body>, {1, 1}, body);
}

}  // namespace septa
