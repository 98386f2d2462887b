#pragma once
// Moves a tile of lines between global and shared memory, in whatever order coalesces, so that
// the solver need not know how the lines lie.

#include <cuda_pipeline_primitives.h>

#include <bit>

#include "kernels/box.hpp"

namespace septa::cuda {

/// threadIdx.x, read anew. Whatever depends on it is not hoisted out of a loop and into registers.
__device__ inline int thread_now() {
  int thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
}

/// How an array is walked. `wide` allows 16-byte accesses along the direction that lanes follow.
struct Walk {
  Index row_step;
  Index line_step;
  bool wide;
};

/// One array's tile in shared memory. Thread (segment << log_width) + line owns `Rows` consecutive
/// rows of a line.
template <class T, int Threads, int Rows>
struct Stage {
  static constexpr int per_vector = 16 / sizeof(T);
  static constexpr int pitch = Rows + per_vector;  ///< of a thread's rows, if they lie together
  static constexpr int log_threads = std::countr_zero(unsigned{Threads});
  static constexpr int log_rows = std::bit_width(unsigned{Rows - 1});  ///< rounded up
  struct alignas(16) Vector {
    T values[per_vector];
  };

  bool across;  ///< whether lanes copy neighbouring lines, rather than neighbouring rows
  int log_width;
  int rows;  ///< that this block's tiles have

  SEPTA_HD static constexpr int size(bool across) { return Threads * (across ? Rows : pitch); }
  __device__ int row_step() const { return across ? 1 << log_width : 1; }
  __device__ int first_slot(int thread) const {
    const int line = thread & ((1 << log_width) - 1);
    return across ? (thread - line) * Rows + line : thread * pitch;
  }

  /// Calls visit(slot, offset in the array) for this thread's runs of `Run` values.
  template <int Run, int Unroll = 4, class Visit>
  __device__ void for_each_run(const Walk& walk, int lines, Visit visit) const {
    const int thread = thread_now();
    const int log_fast = across ? log_width : log_threads + log_rows - log_width;
    const int log_lanes = min(log_fast - std::countr_zero(unsigned{Run}), log_threads);
    const int fast_count = across ? lines : rows;
    const int slow_count = across ? rows : lines;
    const int slow_first = thread >> log_lanes;
    const int slow_step = Threads >> log_lanes;
    const int slot_pitch = across ? 1 << log_width : pitch;
    const Index fast_stride = across ? walk.line_step : walk.row_step;
    const Index slow_stride = across ? walk.row_step : walk.line_step;
#pragma unroll 1
    for (int fast = (thread & ((1 << log_lanes) - 1)) * Run; fast < fast_count;
         fast += Run << log_lanes) {
      const unsigned segment = static_cast<unsigned>(fast) / Rows;
      int slot = slow_first * slot_pitch +
                 (across ? fast : (segment << log_width) * pitch + (fast - segment * Rows));
      Index offset = fast * fast_stride + slow_first * slow_stride;
#pragma unroll Unroll
      for (int slow = slow_first; slow < slow_count; slow += slow_step) {
        visit(slot, offset);
        slot += slow_step * slot_pitch;
        offset += slow_step * slow_stride;
      }
    }
  }

  /// Starts the copy, and does not wait for it.
  __device__ void fetch(T* tile, const T* from, const Walk& walk, int lines) const {
    if (walk.wide)
      return for_each_run<per_vector>(walk, lines, [&](int slot, Index offset) {
        __pipeline_memcpy_async(tile + slot, from + offset, sizeof(Vector));
      });
    for_each_run<1>(walk, lines, [&](int slot, Index offset) {
      __pipeline_memcpy_async(tile + slot, from + offset, sizeof(T));
    });
  }
  /// A thread stores the slots that it fetches, so a fetch may follow with no barrier.
  __device__ void store(const T* tile, T* to, const Walk& walk, int lines) const {
    if (walk.wide)
      return for_each_run<per_vector>(walk, lines, [&](int slot, Index offset) {
        *reinterpret_cast<int4*>(to + offset) = *reinterpret_cast<const int4*>(tile + slot);
      });
    for_each_run<1>(walk, lines, [&](int slot, Index offset) { to[offset] = tile[slot]; });
  }

  /// The same, adding `base` on the way.
  __device__ void store_sum(const double* tile, const double* base, double* to, const Walk& walk,
                            int lines) const {
    if (walk.wide)
      return for_each_run<2, 8>(walk, lines, [&](int slot, Index offset) {
        const double2 start = __ldg(reinterpret_cast<const double2*>(base + offset));
        const double2 step = *reinterpret_cast<const double2*>(tile + slot);
        *reinterpret_cast<double2*>(to + offset) = {start.x + step.x, start.y + step.y};
      });
    for_each_run<1, 8>(walk, lines, [&](int slot, Index offset) {
      to[offset] = __ldg(base + offset) + tile[slot];
    });
  }

  /// Trades this thread's rows of the tile for those in its registers. The fences keep the
  /// compiler from loading them all first, which would take twice the registers.
  __device__ void trade(T* tile, T (&held)[Rows]) const {
    constexpr int batch = Rows < 4 * per_vector ? Rows : 4 * per_vector;
    T* own = tile + first_slot(thread_now());
#pragma unroll
    for (int n = 0; n < Rows; n += batch) {
      T taken[batch];
      if (across) {
        int step = row_step();
        asm volatile("" : "+r"(step));  // as in thread_now()
#pragma unroll
        for (int v = 0; v < batch; ++v) taken[v] = own[(n + v) * step];
#pragma unroll
        for (int v = 0; v < batch; ++v) own[(n + v) * step] = held[n + v];
      } else {
        auto* vectors = reinterpret_cast<Vector*>(own + n);
#pragma unroll
        for (int v = 0; v < batch; v += per_vector) {
          const Vector vector = vectors[v / per_vector];
          Vector given;
#pragma unroll
          for (int w = 0; w < per_vector; ++w) {
            taken[v + w] = vector.values[w];
            given.values[w] = held[n + v + w];
          }
          vectors[v / per_vector] = given;
        }
      }
#pragma unroll
      for (int v = 0; v < batch; ++v) held[n + v] = taken[v];
      __syncwarp();
    }
  }
};

}  // namespace septa::cuda
