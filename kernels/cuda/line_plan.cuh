#pragma once
// Cuts a batch of lines into tiles, and launches their kernel. The rows of a tile, the rows of a
// thread and the size of a block all follow from the length, so that tiles are equal and full.

#include <optional>

#include "kernels/cuda/line_tiles.cuh"
#include "kernels/handover.hpp"

namespace septa::cuda {

inline int round_up(int n, int unit) { return ceil_div(n, unit) * unit; }

/// True if neighbouring lines lie closer together than neighbouring rows.
inline bool is_strided(const LineBatch& batch) {
  return batch.count[0] > 1 && batch.spacing[0] < batch.stride;
}

/// The values in a cache line.
template <class T>
inline constexpr int per_cache_line = 128 / sizeof(T);

/// Holds the mail of an H100's teams. The size is fixed, so it never moves under a captured graph.
inline constexpr int mail_words = (1 << 20) / 8;
inline unsigned long long* mailboxes() {
  static auto* const memory = new Buffer<Cuda>(mail_words);  // outlives CUDA, as the context does
  return reinterpret_cast<unsigned long long*>(memory->data());
}

/// The arguments of a solve.
template <class T>
struct LineProblem {
  LineBatch batch;
  LineMatrix<T> matrix;
  const T* rhs;
  T* x;
  const T* base = nullptr;  ///< see TileWork
};

/// Tiles for one kernel.
template <class Matrix, int MaxThreads, class T = typename Matrix::Value>
class TilePlan {
 public:
  static constexpr int max_threads = MaxThreads;
  static constexpr int longest_run = Matrix::longest_run;
  static_assert(longest_run % (2 * per_vector<T>) == per_vector<T>, "see shape_of()");

  /// The fewest tiles of this width that fit a block, if any do.
  static std::optional<TilePlan> of_width(const LineProblem<T>& problem, int width, Pass pass) {
    const int most_bytes = context().shared_bytes;
    const Index length = problem.batch.length;
    for (int segments = std::min(MaxThreads / width, ceil_div(length, longest_run)); segments > 0;
         --segments) {
      const TileShape shape =
          shape_of(problem.batch, width, ceil_div(length, segments * longest_run));
      const Index team = pass == Pass::only && shape.tiles > 1 ? Index{shape.tiles} * width : 0;
      if (team > MaxThreads) break;
      const int entries = static_cast<int>(team);
      const int threads = round_up(std::max(shape.segments * width, entries), warp_size);
      const int bytes = TileMemory<Matrix>(shape).team + SpanTree<T>::bytes(entries);
      if (threads > MaxThreads) continue;
      const TilePlan plan(problem, shape, pass, threads, bytes);
      if (bytes + (plan.work.of_vectors.wide ? 0 : cache_bytes) <= most_bytes) return plan;
    }
    return {};
  }

  /// Solves in one pass, unless a line's team would not fit the GPU.
  bool try_one_pass() {
    int teams = std::min(resident_blocks() / work.shape.tiles, work.end_group);
    if (teams == 0) return false;
    if (work.has_teams()) {
      const int words = Mailbox<T>::size(work.shape.tiles * work.shape.width());
      teams = std::min(teams, mail_words / words);
      work.mail = mailboxes();
    }
    if (work.end_group > teams) work.tickets = ticket_counters();
    if (work.end_group >= 8 * teams) work.stagger = stagger;
    launch(teams);
    return true;
  }

  void run(Pass pass) {
    work.pass = pass;
    launch(std::clamp(resident_blocks() / work.shape.tiles, 1, work.end_group - work.first_group));
  }

  TileWork<T> work;

 private:
  static constexpr auto kernel = solve_tiles<Matrix, MaxThreads>;
  /// Most of the clock cycles that a large tile takes on an H100. It gains up to 6%.
  static constexpr int stagger = 16000;
  /// Copies of less than a vector pass through L1, which has what shared memory leaves.
  static constexpr int cache_bytes = sizeof(T) < 16 ? 32 << 10 : 0;

  TilePlan(const LineProblem<T>& problem, const TileShape& shape, Pass pass, int threads, int bytes)
      : work(describe(problem, shape, pass, threads)), threads_(threads), bytes_(bytes) {}

  static bool is_whole(Index values) { return values % per_vector<T> == 0; }

  static TileShape shape_of(const LineBatch& batch, int width, int tiles) {
    const bool across = is_strided(batch) && width >= 4;
    const int share = round_up(ceil_div(batch.length, tiles), across ? 1 : per_cache_line<T>);
    const int rows = static_cast<int>(std::min<Index>(batch.length, share));
    int run = ceil_div(rows, ceil_div(rows, longest_run));
    // Eight threads read a vector each at once. They meet no bank twice if their lines lie an odd
    // number of units apart and, with fewer than eight lines, their runs an odd number of vectors.
    if (!across) run = (ceil_div(run, per_vector<T>) | (width < 8 ? 1 : 0)) * per_vector<T>;
    const int unit = per_vector<T> * std::max(8 / width, 1);
    // Lines that start within a vector do so in the tile too, which keeps their copies wide.
    const bool skewed = batch.stride == 1 && is_whole(width * batch.spacing[0]);
    const int skew = skewed ? static_cast<int>(batch.spacing[0] % per_vector<T>) : 0;
    const int pitch = across ? rows + 1 : (ceil_div(rows + 1, unit) | 1) * unit + skew;
    return {.across = across,
            .log_width = std::countr_zero(static_cast<unsigned>(width)),
            .tiles = ceil_div(batch.length, rows),
            .rows = rows,
            .run = run,
            .segments = ceil_div(rows, run),
            .row_step = across ? width : 1,
            .line_step = across ? 1 : pitch,
            .size = round_up(width * pitch, per_cache_line<T>)};
  }

  /// `layout` says where the rows and lines of `arrays` lie.
  static Walk walk_of(const LineBatch& layout, std::initializer_list<const T*> arrays,
                      const TileShape& shape, int threads) {
    const auto [line_step, plane_step] = layout.spacing;
    bool wide = shape.across
                    ? line_step == 1 && is_whole(layout.count[0]) && is_whole(layout.stride)
                    : layout.stride == 1 && is_whole(line_step - shape.line_step);
    wide &= is_whole(plane_step);
    for (const T* array : arrays) wide &= reinterpret_cast<std::uintptr_t>(array) % 16 == 0;
    const int values = wide ? per_vector<T> : 1;

    const bool ragged = wide && !shape.across && !(is_whole(layout.length) && is_whole(line_step));

    // Lanes span the tile and step over it, unless each line has enough threads for itself. A
    // thread keeps to lines that start at the same place in a vector.
    int lanes = std::max((shape.across ? shape.width() : shape.rows) / values, 1);
    const int per_line = threads / shape.width();
    const int period = ragged ? std::min(per_vector<T>, shape.width()) : 1;
    const bool keeps_to_line =
        !shape.across && lanes > (per_line < warp_size ? threads / period : per_line);
    if (keeps_to_line)
      lanes = per_line < warp_size ? std::max(per_line / 2 * 2, 1) : per_line / 8 * 8;
    const int layers = keeps_to_line ? shape.width() : threads / lanes / period * period;
    const int step = keeps_to_line ? lanes * values : layers;
    const bool along_rows = shape.across || keeps_to_line;
    return {.row_step = layout.stride,
            .line_step = line_step,
            .wide = wide,
            .ragged = ragged,
            .lanes = {static_cast<unsigned>(lanes)},
            .layers = layers,
            .along_rows = along_rows,
            .step = step,
            .slot_step = step * (along_rows ? shape.row_step : shape.line_step),
            .offset_step = step * (along_rows ? layout.stride : line_step)};
  }

  static TileWork<T> describe(const LineProblem<T>& problem, const TileShape& shape, Pass pass,
                              int threads) {
    const auto& [batch, matrix, rhs, x, base] = problem;
    const LineBatch of_matrix = matrix.shared ? LineBatch{batch.length} : batch;
    const unsigned groups = ceil_div(batch.count[0], shape.width());
    return {batch,
            matrix,
            rhs,
            x,
            base,
            shape,
            walk_of(batch, {rhs, x, base}, shape, threads),
            walk_of(of_matrix, {matrix.lower, matrix.diagonal, matrix.upper}, shape, threads),
            {groups},
            0,
            static_cast<int>(groups * batch.count[1]),
            pass};
  }

  int resident_blocks() const {
    int blocks = 0;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               context().shared_bytes),
          "solve_tiles");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads_, bytes_),
          "solve_tiles");
    return blocks * context().multiprocessors;
  }
  /// Blocks of a team wait for each other, so all must run at once: a cooperative launch.
  void launch(int teams) const {
    cudaLaunchAttribute together{cudaLaunchAttributeCooperative, {}, {}};
    together.val.cooperative = 1;
    const int tiles = work.shape.tiles;
    const cudaLaunchConfig_t config{
        lists_teams_first<Matrix>(work) ? dim3(teams, tiles) : dim3(tiles, teams),
        dim3(threads_),
        static_cast<std::size_t>(bytes_),
        Cuda::stream(),
        &together,
        work.has_teams() ? 1U : 0U};
    check(cudaLaunchKernelEx(&config, kernel, work), "solve_tiles");
  }

  int threads_;
  int bytes_;
};

}  // namespace septa::cuda
