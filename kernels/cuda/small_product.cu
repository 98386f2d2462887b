#include "kernels/cuda/small_product.hpp"

#include "kernels/cuda/launch.cuh"

namespace septa::cuda {
namespace {

constexpr int tile_rows = 4;
constexpr int depth_slices = block_size / warp_size;
constexpr int slice_depth = 16;

/// A block takes 32 columns of a few rows. Its warps share the depth, so that each can have
/// all its loads in flight at once.
template <class Real>
__global__ void __launch_bounds__(block_size, 2)
    multiply_small(SmallProduct shape, const Real* a, const Real* b, Real* c) {
  __shared__ Real shares[depth_slices][tile_rows][warp_size];
  const int across = (shape.columns + warp_size - 1) / warp_size;
  const int down = (shape.rows + tile_rows - 1) / tile_rows;
  const int column = blockIdx.x % across * warp_size + threadIdx.x;
  const int first_row = blockIdx.x / across % down * tile_rows;
  const int plane = blockIdx.x / across / down;
  b += plane * shape.depth * shape.columns + min(column, shape.columns - 1);
  await_earlier_kernels();

  Real sums[tile_rows] = {};
  for (int first = threadIdx.y * slice_depth; first < shape.depth;
       first += depth_slices * slice_depth) {
    const auto within = [&](int k) { return min(first + k, shape.depth - 1); };
    Real right[slice_depth];
    Real left[tile_rows];  // lane k holds entry k of each row
#pragma unroll
    for (int k = 0; k < slice_depth; ++k) right[k] = b[within(k) * shape.columns];
    const int own = threadIdx.x % slice_depth;
#pragma unroll
    for (int n = 0; n < tile_rows; ++n) {
      const Real entry = a[min(first_row + n, shape.rows - 1) * shape.depth + within(own)];
      left[n] = first + own < shape.depth ? entry : 0;
    }
#pragma unroll
    for (int k = 0; k < slice_depth; ++k) {
#pragma unroll
      for (int n = 0; n < tile_rows; ++n) sums[n] += __shfl_sync(all_lanes, left[n], k) * right[k];
    }
  }
#pragma unroll
  for (int n = 0; n < tile_rows; ++n) shares[threadIdx.y][n][threadIdx.x] = sums[n];
  __syncthreads();
  const int row = first_row + threadIdx.y;
  if (threadIdx.y >= tile_rows || row >= shape.rows || column >= shape.columns) return;
  Real sum = 0;
#pragma unroll
  for (int slice = 0; slice < depth_slices; ++slice) sum += shares[slice][threadIdx.y][threadIdx.x];
  c[(plane * shape.rows + row) * shape.columns + column] = sum;
}

}  // namespace

template <class Real>
void SmallProduct::run(const Real* a, const Real* b, Real* c) const {
  const int blocks = ceil_div(columns, warp_size) * ceil_div(rows, tile_rows) * planes;
  launch("small_product", multiply_small<Real>, {blocks, dim3(warp_size, depth_slices)}, *this, a,
         b, c);
}

template void SmallProduct::run(const double*, const double*, double*) const;
template void SmallProduct::run(const float*, const float*, float*) const;

}  // namespace septa::cuda
