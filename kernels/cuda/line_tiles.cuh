#pragma once
// The kernel of solve_batch(). A block keeps to one range of rows, and takes tile after tile of
// neighbouring lines. While one tile is solved in registers, the next arrives in shared memory.
//
// Each thread joins its rows into a span, and a tree joins the threads' spans. Where a line has
// several tiles, their blocks form a team: they trade spans, and each solves for all the ends.

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/line_stage.cuh"
#include "kernels/cuda/span_tree.cuh"

namespace septa::cuda {

/// Lines too long for a team are read twice: to reduce them to their tiles' spans and, once those
/// are solved, to finish.
enum class Pass { only, reduce, finish };

/// The equations of the tiles' first unknowns, as contiguous lines. A tile's share of the next
/// tile's equation lies apart, until it is added.
template <class T>
struct TileEquations {
  T* lower;
  T* diagonal;
  T* upper;
  T* rhs;
  T* more_diagonal;
  T* more_rhs;

  __device__ void put(Index own, Index next, const Span<T>& span) const {
    diagonal[own] = span.matrix.first;
    upper[own] = span.matrix.upper;
    rhs[own] = span.load.first;
    lower[next] = span.matrix.lower;
    more_diagonal[next] = span.matrix.next;
    more_rhs[next] = span.load.next;
  }
};

template <class T>
struct TileWork {
  LineBatch batch;
  LineMatrix<T> matrix;
  const T* rhs;
  T* x;
  Walk of_vectors;
  Walk of_matrix;
  bool across;
  int log_width;
  int tiles;  ///< along a line
  Divisor groups_per_plane;
  int first_group;  ///< a group is the lines of one tile
  int end_group;
  Pass pass;
  unsigned long long* mail;
  TileEquations<T> equations;
  int stagger;              ///< clock cycles between the starts of the first team and the last
  const T* base = nullptr;  ///< added to x; only for doubles with a shared matrix
};

/// The lines of a tile.
struct Group {
  Index start;
  int lines;
};

/// Hands out the block's shared memory.
struct Carver {
  char* next;
  template <class T>
  __device__ T* take(int bytes) {
    next += bytes;
    return reinterpret_cast<T*>(next - bytes);
  }
};

/// Calls work(count), with a constant where it can, so that full segments have no branches.
template <int Rows, class Work>
__device__ void with_count(int count, Work work) {
  if (count == Rows) return work(std::integral_constant<int, Rows>{});
  if (count > 0) work(count);
}

/// Coefficients that differ among lines pass through shared memory as the right-hand side does.
template <class T, int Threads, int Rows>
struct OwnMatrix {
  using Value = T;
  using Tiles = Stage<T, Threads, Rows>;
  static constexpr int threads = Threads;
  static constexpr int rows = Rows;
  static constexpr bool is_staged = true;

  T* lower;
  T* diagonal;
  T* upper;
  T* beyond;  ///< each line's `lower` in the row after the tile
  bool ends_line;
  T before[Rows];
  T after[Rows];

  static int bytes(bool across, int /*log_width*/) {
    return (3 * Tiles::size(across) + Threads) * sizeof(T);
  }

  __device__ OwnMatrix(const TileWork<T>& work, const Tiles& stage, Index first_row,
                       Carver& memory) {
    const int size = Tiles::size(stage.across);
    lower = memory.take<T>((3 * size + Threads) * sizeof(T));
    diagonal = lower + size;
    upper = diagonal + size;
    beyond = upper + size;
    ends_line = first_row + stage.rows == work.batch.length;
    beyond[threadIdx.x] = 0;
    for (int n = threadIdx.x; n < size && work.matrix.lower == nullptr; n += Threads) lower[n] = 0;
    for (int n = threadIdx.x; n < size && work.matrix.upper == nullptr; n += Threads) upper[n] = 0;
  }

  __device__ void fetch(const TileWork<T>& work, const Tiles& stage, Index first_row,
                        Group group) const {
    const Walk& walk = work.of_matrix;
    const Index start = work.matrix.shared ? 0 : group.start;
#pragma unroll 1
    for (int n = 0; n < 3; ++n) {
      const T* from =
          n == 0 ? work.matrix.lower : (n == 1 ? work.matrix.diagonal : work.matrix.upper);
      if (from != nullptr)
        stage.fetch(lower + n * Tiles::size(stage.across), from + start + first_row * walk.row_step,
                    walk, group.lines);
    }
    const int line = threadIdx.x;
    if (line >= group.lines || work.matrix.lower == nullptr || (ends_line && !work.batch.periodic))
      return;
    const Index row = ends_line ? 0 : first_row + stage.rows;
    __pipeline_memcpy_async(beyond + line,
                            work.matrix.lower + start + line * walk.line_step + row * walk.row_step,
                            sizeof(T));
  }

  template <class Count>
  __device__ Span<T> sweep(const TileWork<T>& work, const Tiles& stage, Count count,
                           T (&values)[Rows]) {
    const int width = 1 << stage.log_width;
    const int own = stage.first_slot(threadIdx.x);
    const bool ends_tile =
        static_cast<int>((threadIdx.x >> stage.log_width) + 1) * Rows >= stage.rows;
    const bool cut = ends_tile && ends_line && !work.batch.periodic;
    const T* tail = ends_tile ? beyond + (threadIdx.x & (width - 1))
                              : lower + stage.first_slot(threadIdx.x + width);
    const auto row = [&](int n) {
      const int slot = own + n * stage.row_step();
      const bool last = n + 1 == count;
      return Span<T>{row_matrix(diagonal[slot], last && cut ? T(0) : upper[slot],
                                *(last ? tail : lower + slot + stage.row_step())),
                     row_load(values[n])};
    };
    Span<T> span = row(0);
#pragma unroll
    for (int n = 1; n < Rows; ++n) {
      const Inner<T> inner = n < count ? span.join(row(n)) : Inner<T>{};
      values[n] = inner.rest;
      before[n] = inner.before;
      after[n] = inner.after;
    }
    return span;
  }
  __device__ Inner<T> inner(int n, T value) const { return {value, before[n], after[n]}; }
};

/// A shared matrix is eliminated once by each block, which keeps the joints of its rows.
template <class T, int Threads, int Rows>
struct SharedMatrix {
  using Value = T;
  using Tiles = Stage<T, Threads, Rows>;
  static constexpr int threads = Threads;
  static constexpr int rows = Rows;
  static constexpr bool is_staged = false;

  const Joint<T>* joints;  ///< of this thread's segment; the place of the first holds its span

  static constexpr int pitch = Rows + 1;
  SEPTA_HD static int bytes(bool /*across*/, int log_width) {
    return ((Threads >> log_width) * pitch * sizeof(Joint<T>) + 31) / 32 * 32;
  }

  __device__ SharedMatrix(const TileWork<T>& work, const Tiles& stage, Index first_row,
                          Carver& memory) {
    Joint<T>* table = memory.take<Joint<T>>(bytes(stage.across, stage.log_width));
    const auto span_at = [&](int segment, int n) -> SpanMatrix<T>& {
      return *reinterpret_cast<SpanMatrix<T>*>(table + segment * pitch + n);
    };
    for (int row = threadIdx.x; row < stage.rows; row += Threads)
      span_at(row / Rows, row % Rows) = row_matrix(work.batch, work.matrix, 0, 1, first_row + row);
    __syncthreads();
    if (const int count = min(stage.rows - static_cast<int>(threadIdx.x) * Rows, Rows); count > 0) {
      SpanMatrix<T> span = span_at(threadIdx.x, 0);
      for (int n = 1; n < count; ++n) {
        SpanMatrix<T> row;
        memcpy(&row, &span_at(threadIdx.x, n), sizeof row);
        table[threadIdx.x * pitch + n] = Joint<T>::join(span, row);
      }
      span_at(threadIdx.x, 0) = span;
    }
    joints = table + (threadIdx.x >> stage.log_width) * pitch;
  }

  __device__ void fetch(const TileWork<T>&, const Tiles&, Index, Group) const {}

  template <class Count>
  __device__ Span<T> sweep(const TileWork<T>&, const Tiles&, Count count, T (&values)[Rows]) const {
    SpanLoad<T> load = row_load(values[0]);
#pragma unroll
    for (int n = 1; n < Rows; ++n)
      if (n < count) values[n] = joints[n].join(load, row_load(values[n]));
    return {*reinterpret_cast<const SpanMatrix<T>*>(joints), load};
  }
  __device__ Inner<T> inner(int n, T value) const { return joints[n].inner(value); }
};

template <class Matrix>
int tile_bytes(bool across, int log_width, int team) {
  using T = typename Matrix::Value;
  return Matrix::Tiles::size(across) * sizeof(T) + Matrix::bytes(across, log_width) +
         SpanTree<T>::bytes(Matrix::threads) + SpanTree<T>::bytes(team << log_width);
}

/// The grid's x counts the tiles along a line, and its y the teams.
template <class Matrix, int Blocks, class T = typename Matrix::Value>
__global__ void __launch_bounds__(Matrix::threads, Blocks)
    solve_tiles(const __grid_constant__ TileWork<T> work) {
  using Tiles = typename Matrix::Tiles;
  using Tree = SpanTree<T>;
  constexpr int rows = Matrix::rows;
  extern __shared__ __align__(32) char tile_memory[];
  const int width = 1 << work.log_width;
  const int tile_rows = Matrix::threads * rows >> work.log_width;
  const Index first_row = Index{blockIdx.x} * tile_rows;
  const Tiles stage{work.across, work.log_width,
                    static_cast<int>(min(work.batch.length - first_row, Index{tile_rows}))};
  const Index first_offset = first_row * work.batch.stride;
  const auto group_at = [&](int number) {
    const unsigned plane = work.groups_per_plane.quotient(number);
    const Index line = Index{number - plane * work.groups_per_plane.value} << work.log_width;
    return Group{line * work.batch.spacing[0] + plane * work.batch.spacing[1],
                 static_cast<int>(min(work.batch.count[0] - line, Index{width}))};
  };

  Carver memory{tile_memory};
  T* tile = memory.take<T>(Tiles::size(work.across) * sizeof(T));
  const auto fetch_rhs = [&](Group group) {
    stage.fetch(tile, work.rhs + group.start + first_offset, work.of_vectors, group.lines);
  };
  const int first = work.first_group + blockIdx.y;
  // Blocks that start together stay in step, and memory would idle whenever they all compute.
  const unsigned started = clock();
  while (static_cast<unsigned>(clock()) - started < work.stagger * blockIdx.y / gridDim.y) {
  }
  fetch_rhs(group_at(first));
  Matrix matrix(work, stage, first_row, memory);
  matrix.fetch(work, stage, first_row, group_at(first));
  __pipeline_commit();

  const int team_entries = work.tiles << work.log_width;
  using Entry = typename Tree::Entry;
  const Tree tree{memory.take<Entry>(Tree::bytes(Matrix::threads)), work.log_width,
                  (stage.rows + rows - 1) / rows};
  const Tree team{memory.take<Entry>(0), work.log_width, work.tiles};
  const Mailbox<T> mail{work.mail + blockIdx.y * Mailbox<T>::size(team_entries)};
  const bool in_team = work.pass == Pass::only && work.tiles > 1;

  T values[rows] = {};
  unsigned round = 1;
  for (int number = first;; number += gridDim.y, ++round) {
    const auto own_rows = [&] {
      return min(stage.rows - (thread_now() >> work.log_width) * rows, rows);
    };
    const auto sweep = [&] {
      with_count<rows>(own_rows(), [&](auto count) {
        tree[thread_now()].span = matrix.sweep(work, stage, count, values);
      });
    };
    const auto store_and_fetch = [&] {
      if (round > 1 && work.pass != Pass::reduce) {
        const Group solved = group_at(number - gridDim.y);
        const Index start = solved.start + first_offset;
        constexpr bool may_add = !Matrix::is_staged && std::is_same_v<T, double>;
        if (!may_add || work.base == nullptr) {
          stage.store(tile, work.x + start, work.of_vectors, solved.lines);
        } else if constexpr (may_add) {
          stage.store_sum(tile, work.base + start, work.x + start, work.of_vectors, solved.lines);
        }
      }
      if (number + gridDim.y >= work.end_group) return;
      const Group next = group_at(number + gridDim.y);
      fetch_rhs(next);
      matrix.fetch(work, stage, first_row, next);
      __pipeline_commit();
    };
    const bool finished = number >= work.end_group;
    __pipeline_wait_prior(0);
    __syncthreads();
    stage.trade(tile, values);
    if (Matrix::is_staged && !finished) sweep();
    __syncthreads();
    if (!in_team || finished) store_and_fetch();
    if (finished) return;
    if (!Matrix::is_staged) sweep();
    tree.reduce();

    const int thread = thread_now();
    const int line = thread & (width - 1);
    Ends<T> ends;
    if (in_team) {
      // Mail queues behind a block's other traffic, so it leaves first.
      if (thread < width) mail.send(round, (blockIdx.x << work.log_width) + line, tree[line].span);
      store_and_fetch();
      if (thread < team_entries) team[thread].span = mail.receive(round, thread);
      team.reduce();
      ends = team.descend(team.close(line), line, blockIdx.x);
    } else if (work.pass == Pass::only) {
      ends = tree.close(line);
    } else {
      const Index start = (Index{number - work.first_group} * width + line) * work.tiles;
      const Index own = start + blockIdx.x;
      const Index next = blockIdx.x + 1 < work.tiles ? own + 1 : start;
      if (work.pass == Pass::reduce) {
        if (thread < width) work.equations.put(own, next, tree[line].span);
        continue;
      }
      ends = {work.equations.rhs[own], work.equations.rhs[next]};
    }

    ends = tree.descend(ends, line, thread >> work.log_width);
    values[0] = ends.x;
    with_count<rows>(own_rows(), [&](auto count) {
#pragma unroll
      for (int n = rows - 1; n > 0; --n)
        if (n < count) values[n] = ends.y = matrix.inner(n, values[n]).value(ends.x, ends.y);
    });
  }
}

}  // namespace septa::cuda
