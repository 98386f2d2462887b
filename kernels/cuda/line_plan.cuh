#pragma once
// Cuts a batch of lines into tiles, and launches their kernel.

#include "kernels/cuda/line_tiles.cuh"

namespace septa::cuda {

inline int device_attribute(cudaDeviceAttr attribute) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "finding the GPU");
  check(cudaDeviceGetAttribute(&value, attribute, device), "querying the GPU");
  return value;
}

/// True if neighbouring lines lie closer together than neighbouring rows.
inline bool is_strided(const LineBatch& batch) {
  return batch.count[0] > 1 && batch.spacing[0] < batch.stride;
}

/// Tiles of 2^log_width lines for one kernel.
template <class Matrix, int Blocks, class T = typename Matrix::Value>
class TilePlan {
 public:
  static constexpr int tile_size = Matrix::threads * Matrix::rows;

  /// The width at which a tile holds whole lines, if it can.
  static int whole_lines(const LineBatch& batch) {
    const int segments = ceil_div(std::min<Index>(batch.length, tile_size), Matrix::rows);
    return Matrix::threads / power_of_two_above(segments);
  }

  static bool always_fits() {
    return tile_bytes<Matrix>(false, 0, Matrix::threads) <=
           device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
  }

  TilePlan(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x, int width)
      : work(describe(batch, matrix, rhs, x, width)) {}

  /// Solves in one pass, unless a line's team would not fit the GPU.
  bool try_one_pass() {
    const Index entries = Index{work.tiles} << work.log_width;
    if (entries > Matrix::threads) return false;
    const int teams = std::min(resident_blocks() / work.tiles, work.end_group);
    if (teams == 0) return false;
    if (work.end_group >= 8 * teams) work.stagger = stagger;
    if (work.tiles > 1) {
      const Index words = teams * Mailbox<T>::size(static_cast<int>(entries));
      work.mail = reinterpret_cast<unsigned long long*>(
          context().long_lines.ensure(std::max(words, mail_words)));
      Cuda::fill_bytes(work.mail, 0, words * sizeof *work.mail);
    }
    launch(teams);
    return true;
  }

  bool fits_two_passes() {
    work.pass = Pass::reduce;
    return resident_blocks() > 0;
  }
  void add_to(const T* base) {
    work.base = base;
    work.of_vectors.wide &= reinterpret_cast<std::uintptr_t>(base) % 16 == 0;
  }

  void run(Pass pass) {
    work.pass = pass;
    launch(std::clamp(resident_blocks() / work.tiles, 1, work.end_group - work.first_group));
  }

  TileWork<T> work;

 private:
  static constexpr auto kernel = solve_tiles<Matrix, Blocks>;
  /// About half the clock cycles that a large tile takes on an H100. It gains up to a tenth.
  static constexpr int stagger = 12000;
  /// Holds the mail of an H100's teams, so the buffer never moves under a captured graph.
  static constexpr Index mail_words = (1 << 20) / 8;

  static TileWork<T> describe(const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs,
                              T* x, int width) {
    const bool across = is_strided(batch) && width >= 4;
    const auto walk = [&](Index row_step, Index line_step, Index plane_step,
                          std::initializer_list<const T*> arrays) {
      constexpr int run = Matrix::Tiles::per_vector;
      bool wide = across ? line_step == 1 && batch.count[0] % run == 0 && row_step % run == 0
                         : row_step == 1 && batch.length % run == 0 && line_step % run == 0;
      for (const T* array : arrays) wide &= reinterpret_cast<std::uintptr_t>(array) % 16 == 0;
      return Walk{row_step, line_step, wide && plane_step % run == 0};
    };
    const auto [near, far] = batch.spacing;
    const std::initializer_list<const T*> diagonals{matrix.lower, matrix.diagonal, matrix.upper};
    const unsigned groups = ceil_div(batch.count[0], width);
    return {batch,
            matrix,
            rhs,
            x,
            walk(batch.stride, near, far, {rhs, x}),
            matrix.shared ? walk(1, 0, 0, diagonals) : walk(batch.stride, near, far, diagonals),
            across,
            std::countr_zero(static_cast<unsigned>(width)),
            ceil_div(batch.length, tile_size / width),
            {groups},
            0,
            static_cast<int>(groups * batch.count[1]),
            Pass::only,
            nullptr,
            {},
            0};
  }

  bool has_teams() const { return work.pass == Pass::only && work.tiles > 1; }
  int bytes() const {
    return tile_bytes<Matrix>(work.across, work.log_width, has_teams() ? work.tiles : 0);
  }
  int resident_blocks() const {
    const int most = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    if (bytes() > most) return 0;
    int blocks = 0;
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most),
          "solve_tiles");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, Matrix::threads, bytes()),
          "solve_tiles");
    return blocks * device_attribute(cudaDevAttrMultiProcessorCount);
  }
  /// Blocks of a team wait for each other, so all must run at once: a cooperative launch.
  void launch(int teams) const {
    cudaLaunchAttribute together{cudaLaunchAttributeCooperative, {}, {}};
    together.val.cooperative = 1;
    const cudaLaunchConfig_t config{dim3(work.tiles, teams),
                                    dim3(Matrix::threads),
                                    static_cast<std::size_t>(bytes()),
                                    context().stream,
                                    &together,
                                    has_teams() ? 1U : 0U};
    check(cudaLaunchKernelEx(&config, kernel, work), "solve_tiles");
  }
};

}  // namespace septa::cuda
