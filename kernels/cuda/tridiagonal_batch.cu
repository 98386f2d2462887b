// Chooses the kernel and the tiles for a batch of lines.

#include "kernels/cuda/line_plan.cuh"

namespace septa {
namespace cuda {
namespace {

constexpr int tile_threads = 256;
/// Memory is fastest when neighbouring lines are read 128 bytes at a time; 64 cost a quarter.
template <class T>
constexpr int full_width = 128 / sizeof(T);

/// A thread holds 128 bytes of each array, or 256 if only the right-hand side is staged. Small
/// tiles serve very short lines, and GPUs with less shared memory than the H100.
template <class T>
using LargeTiles = TilePlan<OwnMatrix<T, tile_threads, 128 / sizeof(T)>, 1>;
template <class T>
using SmallTiles = TilePlan<OwnMatrix<T, tile_threads, 32 / sizeof(T)>, 2>;
template <class T>
using SharedTiles =
    TilePlan<SharedMatrix<T, tile_threads, 256 / sizeof(T)>, sizeof(T) <= 8 ? 2 : 1>;

template <class T>
void add_shares(const TileEquations<T>& equations, int count) {
  for_each_cell(Cuda{}, "add_shares", Range::flat(count), [=] SEPTA_HD(Cell n) {
    equations.diagonal[n] = equations.diagonal[n] + equations.more_diagonal[n];
    equations.rhs[n] = equations.rhs[n] + equations.more_rhs[n];
  });
}

/// Takes as many lines at a time as keep the tiles' equations under a thousandth of the arrays.
template <class Plan, class T>
void solve_in_two_passes(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x,
                         int width) {
  constexpr Index parts = sizeof(TileEquations<T>) / sizeof(T*);
  const Index values = batch.length * (batch.lines() + 3 * (matrix.shared ? 1 : batch.lines()));
  const Index most_equations = std::max<Index>(values / 1250, (1 << 19) / sizeof(T)) / parts;
  const auto per_group = [&] {
    return Index{width} * ceil_div(batch.length, Plan::tile_size / width);
  };
  while (width > 1 && per_group() > most_equations) width /= 2;

  Plan plan(batch, matrix, rhs, x, width);
  TileWork<T>& work = plan.work;
  const int groups = work.end_group;
  const int at_once = static_cast<int>(std::clamp<Index>(most_equations / per_group(), 1, groups));
  const Index size = at_once * per_group();
  Buffer<Cuda, T> memory(parts * size);
  const auto part = [&](int n) { return memory.data() + n * size; };
  work.equations = {part(0), part(1), part(2), part(3), part(4), part(5)};
  for (work.first_group = 0; work.first_group < groups; work.first_group = work.end_group) {
    work.end_group = std::min(work.first_group + at_once, groups);
    LineBatch reduced =
        LineBatch::contiguous(work.tiles, (work.end_group - work.first_group) * width);
    reduced.periodic = batch.periodic;
    plan.run(Pass::reduce);
    add_shares(work.equations, static_cast<int>(reduced.length * reduced.lines()));
    eliminate_lines<T>(Cuda{}, reduced, {part(0), part(1), part(2)}, part(3), part(3));
    plan.run(Pass::finish);
  }
}

template <class Plan, class T>
void solve_in_tiles(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x) {
  const int side_by_side = power_of_two_above(std::min<Index>(batch.count[0], full_width<T>));
  const int width = std::max(Plan::whole_lines(batch), is_strided(batch) ? side_by_side : 1);
  if (Plan(batch, matrix, rhs, x, width).try_one_pass()) return;
  if (width > 1 && Plan(batch, matrix, rhs, x, width / 2).try_one_pass()) return;
  solve_in_two_passes<Plan>(batch, matrix, rhs, x, width);
}

}  // namespace
}  // namespace cuda

template <class T>
void eliminate_lines(Cuda, const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs,
                     T* x) {
  using namespace cuda;
  if (matrix.shared && batch.count[0] >= full_width<T> / 2) {
    const int width = std::max(SharedTiles<T>::whole_lines(batch), full_width<T>);
    if (SharedTiles<T>(batch, matrix, rhs, x, width).try_one_pass()) return;
  }
  if (2 * batch.length <= LargeTiles<T>::tile_size / tile_threads || !LargeTiles<T>::always_fits())
    return solve_in_tiles<SmallTiles<T>>(batch, matrix, rhs, x);
  solve_in_tiles<LargeTiles<T>>(batch, matrix, rhs, x);
}

SEPTA_INSTANTIATE_ELIMINATION(Cuda, float)
SEPTA_INSTANTIATE_ELIMINATION(Cuda, double)
SEPTA_INSTANTIATE_ELIMINATION(Cuda, DoubleDouble)

}  // namespace septa
