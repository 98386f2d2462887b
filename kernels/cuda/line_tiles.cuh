#pragma once
// The kernel of solve_batch(). A block keeps to one range of rows, and takes tile after tile of
// neighbouring lines. While one tile is solved in registers, the next arrives in shared memory.
//
// Each thread joins its rows into a span, and a tree joins the threads' spans. Where a line has
// several tiles, their blocks form a team: they trade spans, and each solves for all the ends.

#include "kernels/cuda/line_matrices.cuh"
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
  const T* base;  ///< added to x; only for doubles with a shared matrix
  TileShape shape;
  Walk of_vectors;
  Walk of_matrix;
  Divisor groups_per_plane;
  int first_group;  ///< a group is the lines of one tile
  int end_group;
  Pass pass;
  /// Some multiprocessors get much more of the bandwidth than others. With this counter, teams
  /// draw their groups as they need them; without it, they take turns.
  unsigned* tickets = nullptr;
  int stagger = 0;  ///< clock cycles between the starts of the first team and the last
  unsigned long long* mail = nullptr;  ///< zero between kernels
  TileEquations<T> equations{};

  SEPTA_HD bool has_teams() const { return pass == Pass::only && shape.tiles > 1; }
  __device__ Group group(int number) const {
    const unsigned plane = groups_per_plane.quotient(number);
    const Index line = Index{number - plane * groups_per_plane.value} << shape.log_width;
    return {line * batch.spacing[0] + plane * batch.spacing[1],
            static_cast<int>(min(batch.count[0] - line, Index{shape.width()}))};
  }
};

/// Where the parts of a block's shared memory start. The tiles come first: copies to them are
/// fastest if they start on a multiple of 128 bytes.
template <class Matrix, class T = typename Matrix::Value>
struct TileMemory {
  int matrix;
  int tree;
  int next_group;
  int team;

  SEPTA_HD explicit TileMemory(const TileShape& shape)
      : matrix(shape.size * sizeof(T)),
        tree(matrix + Matrix::bytes(shape)),
        next_group(tree + SpanTree<T>::bytes(shape.segments << shape.log_width)),
        team(next_group + 32) {}
};

/// Finds a segment's unknowns from its ends.
template <class Matrix, class T, int Rows>
__device__ void substitute(const Matrix& matrix, int count, Ends<T> ends, T (&values)[Rows]) {
  values[0] = ends.x;
#pragma unroll
  for (int first = (Rows - 1) / row_batch * row_batch; first >= 0; first -= row_batch) {
    if (first >= count) continue;
#pragma unroll
    for (int n = first + row_batch - 1; n >= first; --n)
      if (n > 0 && n < Rows)
        values[n] = ends.y = matrix.unknown(n, count, values[n], ends.x, ends.y);
  }
}

/// Whether the grid's x counts the teams and its y their members, or the reverse. That decides
/// which multiprocessors form a team, and each kind of matrix measured faster with its own order.
template <class Matrix, class T>
SEPTA_HD bool lists_teams_first(const TileWork<T>& work) {
  return !Matrix::is_staged && work.has_teams();
}

template <class Matrix, int MaxThreads, class T = typename Matrix::Value>
__global__ void __launch_bounds__(MaxThreads, 1)
    solve_tiles(const __grid_constant__ TileWork<T> work) {
  const unsigned started = clock();
  const bool teams_first = lists_teams_first<Matrix>(work);
  const unsigned member = teams_first ? blockIdx.y : blockIdx.x;
  const unsigned own_team = teams_first ? blockIdx.x : blockIdx.y;
  const unsigned teams = teams_first ? gridDim.x : gridDim.y;
  const TileShape& shape = work.shape;
  const int width = shape.width();
  const Index first_row = Index{member} * shape.rows;
  const Index first_offset = first_row * work.batch.stride;
  const int own_rows = static_cast<int>(min(work.batch.length - first_row, Index{shape.rows}));
  const TileRows<T> rows{work.batch, work.matrix, {shape, own_rows}, first_row};
  const Stage<T>& stage = rows.stage;

  extern __shared__ __align__(128) char tile_memory[];
  using Entry = typename SpanTree<T>::Entry;
  const TileMemory<Matrix> memory(shape);
  int& next = *reinterpret_cast<int*>(tile_memory + memory.next_group);
  T* tile = reinterpret_cast<T*>(tile_memory);
  Matrix matrix(rows, tile_memory + memory.matrix);
  const SpanTree<T> tree{reinterpret_cast<Entry*>(tile_memory + memory.tree), shape.log_width,
                         (own_rows + shape.run - 1) / shape.run};
  const SpanTree<T> team{reinterpret_cast<Entry*>(tile_memory + memory.team), shape.log_width,
                         shape.tiles};
  const int team_entries = shape.tiles << shape.log_width;
  const Mailbox<T> mail{work.mail + own_team * Mailbox<T>::size(team_entries)};

  const auto fetch_rhs = [&](int number) {
    if (number >= work.end_group) return;
    const Group group = work.group(number);
    stage.fetch(tile, {work.rhs}, group.start + first_offset, work.of_vectors, group.lines);
  };
  const auto fetch_rest = [&](int number) {
    if (number < work.end_group) matrix.fetch(work.of_matrix, work.group(number));
    __pipeline_commit();
  };
  const auto store = [&](int number) {
    if (number < 0 || work.pass == Pass::reduce) return;
    const Group group = work.group(number);
    const Index start = group.start + first_offset;
    if constexpr (!Matrix::is_staged && std::is_same_v<T, double>) {
      if (work.base != nullptr)
        return stage.store_sum(tile, work.base + start, work.x + start, work.of_vectors,
                               group.lines);
    }
    stage.store(tile, work.x + start, work.of_vectors, group.lines);
  };
  T values[Matrix::longest_run] = {};
  const auto sweep = [&] {
    if (stage.own_rows() > 0) tree[thread_now()].span = matrix.sweep(values);
  };

  int solved = -1;
  int number = work.first_group + own_team;
  // Blocks that start together stay in step, and memory would idle whenever they all compute.
  while (static_cast<unsigned>(clock()) - started < work.stagger * own_team / teams) {
  }
  fetch_rhs(number);
  fetch_rest(number);
  matrix.prepare();

  for (unsigned round = 1;; ++round) {
    const bool finished = number >= work.end_group;
    const bool is_clerk = thread_now() == blockDim.x - 1;
    // A team draws a ticket for each group, and its members one each as they leave. The last
    // ticket of either kind leaves 0 behind.
    int ticket = number;
    if (is_clerk && (finished ? work.has_teams() : member == 0 && work.tickets != nullptr))
      ticket = atomicInc(finished ? mail.leavers() : work.tickets,
                         (finished ? shape.tiles : work.end_group) - 1);
    __pipeline_wait_prior(0);
    __syncthreads();
    stage.trade(tile, values);
    if (Matrix::is_staged && !finished) sweep();
    if (is_clerk) next = ticket + teams;
    __syncthreads();
    if (finished || !work.has_teams()) {
      store(solved);
      if (finished && work.has_teams() && next == shape.tiles - 1 + teams) mail.clear(team_entries);
      if (finished) return;
      fetch_rhs(next);
      fetch_rest(next);
    } else if (is_clerk && member == 0) {
      mail.announce(round, next);
    }
    if (!Matrix::is_staged) sweep();
    tree.reduce();

    const int thread = thread_now();
    const int line = stage.own_line();
    Ends<T> ends;
    if (work.has_teams()) {
      // Mail queues behind a block's other traffic. So it leaves first, and the answer is read
      // before the bulk of the fetch, which then overlaps the rest of the solve.
      const auto receive = [&] {
        if (thread < team_entries) team[thread].span = mail.receive(round, thread);
      };
      if (thread < width) mail.send(round, (member << shape.log_width) + line, tree[line].span);
      if (is_clerk && member > 0) next = mail.announced(round);
      store(solved);
      if (!Matrix::is_staged) receive();
      __syncthreads();
      fetch_rhs(next);
      if (Matrix::is_staged) receive();
      fetch_rest(next);
      team.reduce();
      ends = team.descend(team.close(line), line, member);
    } else if (work.pass == Pass::only) {
      ends = tree.close(line);
    } else {
      const Index start = (Index{number - work.first_group} * width + line) * shape.tiles;
      const Index own = start + member;
      const Index after = member + 1 < shape.tiles ? own + 1 : start;
      if (work.pass == Pass::finish)
        ends = {work.equations.rhs[own], work.equations.rhs[after]};
      else if (thread < width)
        work.equations.put(own, after, tree[line].span);
    }
    solved = number;
    number = next;
    if (work.pass != Pass::reduce)
      substitute(matrix, stage.own_rows(), tree.descend(ends, line, stage.own_segment()), values);
  }
}

}  // namespace septa::cuda
