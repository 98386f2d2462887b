// Chooses the kernel and the tiles for a batch of lines.

#include "kernels/cuda/line_plan.cuh"
#include "kernels/error.hpp"
#include "kernels/shared_lines.hpp"
#include "kernels/tridiagonal_arrays.hpp"

namespace septa {
namespace cuda {
namespace {

constexpr int tile_threads = 256;
/// Memory is fastest when neighbouring lines are read 128 bytes at a time; 64 cost a quarter.
template <class T>
constexpr int full_width = 128 / sizeof(T);

/// A thread holds 128 bytes of each array. Small tiles serve very short lines, and GPUs with less
/// shared memory than the H100.
template <class T>
using LargeTiles = TilePlan<OwnMatrix<T, tile_threads, 128 / sizeof(T)>, 1>;
template <class T>
using SmallTiles = TilePlan<OwnMatrix<T, tile_threads, 32 / sizeof(T)>, 2>;
/// A tile takes about as long however full it is. These serve lines a little longer than a power of
/// two, which would leave the large ones half empty.
using TallTiles = TilePlan<OwnMatrix<double, tile_threads, 24>, 1>;
/// With only the right-hand side to hold, a thread takes many more rows.
template <class T>
using SharedTiles =
    TilePlan<SharedMatrix<T, tile_threads, sizeof(T) <= 8 ? 64 : 16>, sizeof(T) == 4 ? 2 : 1>;

template <class T>
void add_shares(const TileEquations<T>& equations, int count) {
  for_each_cell(Cuda{}, "add_shares", Range::flat(count), [=] SEPTA_HD(Cell n) {
    equations.diagonal[n] = equations.diagonal[n] + equations.more_diagonal[n];
    equations.rhs[n] = equations.rhs[n] + equations.more_rhs[n];
  });
}

/// Takes as many lines at a time as keep the tiles' equations under a thousandth of the arrays.
/// False if a single group of this width exceeds that, or if its tile does not fit.
template <class Plan, class T>
bool try_two_passes(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x,
                    int width) {
  constexpr Index parts = sizeof(TileEquations<T>) / sizeof(T*);
  const Index values = batch.length * (batch.lines() + 3 * (matrix.shared ? 1 : batch.lines()));
  const Index most_equations = std::max<Index>(values / 1500, (1 << 19) / sizeof(T)) / parts;
  Plan plan(batch, matrix, rhs, x, width);
  TileWork<T>& work = plan.work;
  const Index per_group = Index{width} * work.tiles;
  if ((width > 1 && per_group > most_equations) || !plan.fits_two_passes()) return false;

  const int groups = work.end_group;
  const int at_once = static_cast<int>(std::clamp<Index>(most_equations / per_group, 1, groups));
  const Index size = at_once * per_group;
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
  return true;
}

template <class Plan, class T>
int best_width(const LineBatch& batch) {
  const int side_by_side = power_of_two_above(std::min<Index>(batch.count[0], full_width<T>));
  // One line that leaves much of a tile empty does better as a part of several.
  const bool is_alone = Plan::whole_lines(batch) == 1 && batch.length < 0.85 * Plan::tile_size;
  return std::max(Plan::whole_lines(batch), is_strided(batch) || is_alone ? side_by_side : 1);
}

/// The mean share of a tile that holds rows.
template <class Plan>
double fullness(const LineBatch& batch, int width) {
  const int rows = Plan::tile_size / width;
  return static_cast<double>(batch.length) / rows / ceil_div(batch.length, rows);
}

bool try_tall_tiles(const LineBatch& batch, const LineMatrix<double>& matrix, const double* rhs,
                    double* x) {
  using Large = LargeTiles<double>;
  const int width = best_width<TallTiles, double>(batch);
  const double usual = fullness<Large>(batch, best_width<Large, double>(batch));
  return usual < 0.85 &&
         fullness<TallTiles>(batch, width) * TallTiles::tile_size > usual * Large::tile_size &&
         TallTiles(batch, matrix, rhs, x, width).try_one_pass();
}

template <class Plan, class T>
void solve_in_tiles(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x) {
  const int width = best_width<Plan, T>(batch);
  if (Plan(batch, matrix, rhs, x, width).try_one_pass()) return;
  if (width > 1 && Plan(batch, matrix, rhs, x, width / 2).try_one_pass()) return;
  for (int narrowed = width; narrowed > 0; narrowed /= 2)
    if (try_two_passes<Plan>(batch, matrix, rhs, x, narrowed)) return;
  throw ResourceError("this GPU has too little shared memory to solve a batch of lines");
}

/// With so little to load, twice the full width gains a few per cent on strided lines, and more
/// where it fills the tiles better.
template <class T>
bool try_shared_matrix(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x,
                       const T* base) {
  const double wide = fullness<SharedTiles<T>>(batch, 2 * full_width<T>);
  const bool widest =
      batch.count[0] > full_width<T> &&
      (wide > fullness<SharedTiles<T>>(batch, full_width<T>) || (is_strided(batch) && wide > 0.7));
  for (int width = (widest ? 2 : 1) * full_width<T>; width >= full_width<T>; width /= 2) {
    SharedTiles<T> plan(batch, matrix, rhs, x, std::max(SharedTiles<T>::whole_lines(batch), width));
    plan.add_to(base);
    if (plan.try_one_pass()) return true;
  }
  return false;
}

}  // namespace

double* shared_line_table() {
  static auto* const table =
      new Buffer<Cuda>(3 * longest_shared_line);  // outlives CUDA, as the context does
  return table->data();
}

bool solve_from_table(const Range& range, int axis, bool periodic, const double* rhs,
                      StoreIncrement store) {
  const double* table = shared_line_table();
  const Index first = range.cell(range.box.begin);
  return try_shared_matrix<double>(
      lines_of(range, axis, periodic),
      {table, table + longest_shared_line, table + 2 * longest_shared_line, true}, rhs + first,
      store.output + first, store.base == nullptr ? nullptr : store.base + first);
}

}  // namespace cuda

template <class T>
void eliminate_lines(Cuda, const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs,
                     T* x) {
  using namespace cuda;
  if (matrix.shared && batch.count[0] >= full_width<T> / 2) {
    if (try_shared_matrix<T>(batch, matrix, rhs, x, nullptr)) return;
    if (try_two_passes<SharedTiles<T>>(batch, matrix, rhs, x, full_width<T>)) return;
  }
  if (2 * batch.length <= LargeTiles<T>::tile_size / tile_threads || !LargeTiles<T>::always_fits())
    return solve_in_tiles<SmallTiles<T>>(batch, matrix, rhs, x);
  if constexpr (std::is_same_v<T, double>) {
    if (batch.length > 32 && try_tall_tiles(batch, matrix, rhs, x)) return;
  }
  solve_in_tiles<LargeTiles<T>>(batch, matrix, rhs, x);
}

SEPTA_INSTANTIATE_ELIMINATION(Cuda, float)
SEPTA_INSTANTIATE_ELIMINATION(Cuda, double)
SEPTA_INSTANTIATE_ELIMINATION(Cuda, DoubleDouble)

}  // namespace septa
