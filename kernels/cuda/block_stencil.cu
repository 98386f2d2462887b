// One thread a scalar row. Its loads of the matrix coalesce, and the rows of a cell share their
// loads of x.

#include "kernels/block_stencil.hpp"

#include "kernels/cuda/launch.cuh"

namespace septa {
namespace cuda {
namespace {

/// Sets of sides have a bit for each, as side_of() numbers them.
struct StencilPoint {
  int shift;       ///< from a cell's first unknown to its neighbour's
  unsigned sides;  ///< that it reaches past, from the cells that touch them
};

struct BlockGrid {
  /// Every cell touches this side, and the points that pad the last batch reach past it.
  static constexpr unsigned nowhere = 1U << 6U;

  unsigned rows;
  Index pitch;
  Divisor along_x;
  Divisor along_y;
  unsigned planes;
  unsigned walls;
  unsigned periodic;
  unsigned wrap[3];  ///< the unknowns that a period of each axis spans
  int count;
  StencilPoint points[2 * BlockStencil::max_points];

  __device__ unsigned sides_touching(unsigned cell) const {
    const unsigned row = along_x.quotient(cell);
    const unsigned k = along_y.quotient(row);
    const auto ends = [](unsigned at, unsigned cells) {
      return (at == 0 ? 1U : 0U) | (at + 1 == cells ? 2U : 0U);
    };
    return ends(cell - row * along_x.value, along_x.value) |
           ends(row - k * along_y.value, along_y.value) << 2U | ends(k, planes) << 4U | nowhere;
  }
};

/// `Batch` points are loaded before any is used, to keep enough bytes in flight.
template <class T, int Block, int Batch, bool Periodic>
__global__ void __launch_bounds__(block_size)
    multiply_block_rows(const __grid_constant__ BlockGrid grid, const T* __restrict__ values,
                        const T* __restrict__ x, T* __restrict__ y) {
  const unsigned row = blockIdx.x * block_size + threadIdx.x;
  const unsigned touching = grid.sides_touching(row / Block);
  const unsigned walls = touching & grid.walls;
  await_earlier_kernels();
  if (row >= grid.rows) return;
  const T* entry = values + row;
  T sum = 0;
#pragma unroll 1
  for (int first = 0; first < grid.count; first += Batch) {
    T entries[Batch][Block];
    T unknowns[Batch][Block];
#pragma unroll
    for (int n = 0; n < Batch; ++n) {
      const StencilPoint point = grid.points[first + n];
      unsigned other = row / Block * Block + point.shift;
#pragma unroll
      for (int side = 0; side < (Periodic ? 6 : 0); ++side)
        if ((point.sides & touching) >> side & 1U)
          other += is_high(side) ? -grid.wrap[axis_of(side)] : grid.wrap[axis_of(side)];
      const bool exists = (point.sides & walls) == 0;
#pragma unroll
      for (int column = 0; column < Block; ++column, entry += grid.pitch) {
        entries[n][column] = exists ? __ldcs(entry) : 0;  // read once: x should keep the cache
        unknowns[n][column] = exists ? (x + other)[column] : 0;
      }
    }
#pragma unroll
    for (int n = 0; n < Batch * Block; ++n)
      sum += entries[n / Block][n % Block] * unknowns[n / Block][n % Block];
  }
  y[row] = sum;
}

template <class T, int Block>
auto kernel_for(const BlockGrid& grid) {
  constexpr int batch =
      Block == 1 ? 9 : (Block == 2 ? 5 : (Block <= 4 ? 3 : (sizeof(T) == 4 ? 2 : 1)));
  return grid.periodic != 0 ? multiply_block_rows<T, Block, batch, true>
                            : multiply_block_rows<T, Block, batch, false>;
}

template <class T, int... Sizes>
auto kernel_for(int block, const BlockGrid& grid, std::integer_sequence<int, Sizes...>) {
  return std::array{kernel_for<T, Sizes + 1>(grid)...}[block - 1];
}

BlockGrid grid_of(const BlockStencil& shape) {
  const auto cells = [&](int axis) { return static_cast<unsigned>(shape.cells[axis]); };
  BlockGrid grid{static_cast<unsigned>(shape.rows()),
                 shape.pitch(),
                 {cells(0)},
                 {cells(1)},
                 cells(2),
                 BlockGrid::nowhere,
                 0,
                 {},
                 static_cast<int>(shape.points.size()),
                 {}};
  for (int n = grid.count; n < std::ssize(grid.points); ++n)
    grid.points[n].sides = BlockGrid::nowhere;
  unsigned stride = shape.block;
  for (int axis = 0; axis < 3; ++axis) {
    (shape.periodic[axis] ? grid.periodic : grid.walls) |= 3U << side_of(axis, false);
    for (int n = 0; n < grid.count; ++n) {
      const int offset = shape.points[n][axis];
      grid.points[n].shift += offset * stride;
      if (offset != 0) grid.points[n].sides |= 1U << side_of(axis, offset > 0);
    }
    grid.wrap[axis] = stride *= cells(axis);
  }
  return grid;
}

}  // namespace
}  // namespace cuda

template <class T>
void multiply_blocks(Cuda, const BlockStencil& shape, const T* values, const T* x, T* y) {
  shape.check(values, x, y);
  const cuda::BlockGrid grid = cuda::grid_of(shape);
  constexpr auto sizes = std::make_integer_sequence<int, BlockStencil::max_block>{};
  cuda::launch("multiply_blocks", cuda::kernel_for<T>(shape.block, grid, sizes),
               {cuda::ceil_div(shape.rows(), cuda::block_size), cuda::block_size}, grid, values, x,
               y);
}

template void multiply_blocks(Cuda, const BlockStencil&, const float*, const float*, float*);
template void multiply_blocks(Cuda, const BlockStencil&, const double*, const double*, double*);

}  // namespace septa
