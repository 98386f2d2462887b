#pragma once
// Moves a tile of lines between global and shared memory, in whatever order coalesces, so that
// the solver need not know how the lines lie.

#include <cuda_pipeline_primitives.h>

#include "kernels/cuda/launch.cuh"

namespace septa::cuda {

/// threadIdx.x, read anew. Whatever depends on it is not hoisted out of a loop and into registers.
__device__ inline int thread_now() {
  int thread;
  asm volatile("mov.u32 %0, %%tid.x;" : "=r"(thread));
  return thread;
}

/// The values in 16 bytes, the most that a thread moves at once.
template <class T>
inline constexpr int per_vector = 16 / sizeof(T);

/// Rows between two tests for the end of a segment. Their loads are issued together.
inline constexpr int row_batch = 8;

/// A tile is a range of rows of 2^log_width neighbouring lines. Thread (segment << log_width) +
/// line owns one segment: `run` consecutive rows of a line, or fewer at the tile's end.
struct TileShape {
  bool across;  ///< whether lanes copy neighbouring lines, rather than neighbouring rows
  int log_width;
  int tiles;  ///< along a line
  int rows;   ///< the last tile of a line may have fewer
  int run;
  int segments;
  int row_step;  ///< in shared memory
  int line_step;
  int size;  ///< of one array there, with room for one more row

  SEPTA_HD int width() const { return 1 << log_width; }
};

/// How the threads share the copy of an array's tile. Each starts at its own place and takes equal
/// steps: so few warps run that every instruction of a copy counts.
struct Walk {
  Index row_step;  ///< in the array
  Index line_step;
  bool wide;        ///< whether a thread copies vectors
  bool ragged;      ///< whether lines may start or end within a vector
  Divisor lanes;    ///< threads that copy neighbouring values
  int layers;       ///< sets of lanes
  bool along_rows;  ///< whether `step` counts rows, rather than lines
  int step;
  int slot_step;
  Index offset_step;
};

/// A block's view of its tiles in shared memory.
template <class T>
struct Stage {
  template <int Values>
  struct alignas(Values * sizeof(T)) Piece {
    T values[Values];
  };
  using Vector = Piece<per_vector<T>>;

  const TileShape& shape;
  int rows;  ///< that this block's tiles have

  __device__ int slot(int line, int row) const {
    return line * shape.line_step + row * shape.row_step;
  }
  /// Not positive for a segment beyond the tile.
  __device__ int rows_of(int segment) const { return min(rows - segment * shape.run, shape.run); }
  __device__ int own_line() const { return thread_now() & (shape.width() - 1); }
  __device__ int own_segment() const { return thread_now() >> shape.log_width; }
  __device__ int own_slot() const { return slot(own_line(), own_segment() * shape.run); }
  __device__ int own_rows() const { return rows_of(own_segment()); }

  /// A line lies as far into a vector here as in its array. These rows end that vector.
  __device__ int head_of(int line) const { return -slot(line, 0) & (per_vector<T> - 1); }

  template <int Values, int Unroll, class Visit>
  __device__ void step_through(const Walk& walk, int lines, Visit visit) const {
    const int thread = thread_now();
    const int layer = walk.lanes.quotient(thread);
    const int lane = (thread - layer * walk.lanes.value) * Values;
    const int line = shape.across ? lane : layer;
    const int row = shape.across ? layer : lane + (Values > 1 ? head_of(line) : 0);
    const int end = shape.across ? rows : rows - (Values - 1);
    if (layer >= walk.layers || line >= lines || row >= end) return;
    int left = walk.along_rows ? end - row : lines - line;
    int at = slot(line, row);
    Index offset = line * walk.line_step + row * walk.row_step;
    const auto take_step = [&] {
      visit(Piece<Values>{}, at, offset);
      left -= walk.step;
      at += walk.slot_step;
      offset += walk.offset_step;
    };
#pragma unroll 1
    while (left > (Unroll - 1) * walk.step) {
#pragma unroll
      for (int n = 0; n < Unroll; ++n) take_step();
    }
#pragma unroll 1
    while (left > 0) take_step();
  }

  /// Calls visit(Piece, slot, offset in the array) for this thread's share of a tile.
  template <int Unroll = 4, class Visit>
  __device__ void for_each_piece(const Walk& walk, int lines, Visit visit) const {
    if (per_vector<T> == 1 || !walk.wide) return step_through<1, Unroll>(walk, lines, visit);
    step_through<per_vector<T>, Unroll>(walk, lines, visit);
    if (!walk.ragged) return;
    const int line = thread_now();
    if (line >= lines) return;
    const int head = min(head_of(line), rows);
    const int in_vectors = (rows - head) & -per_vector<T>;
#pragma unroll 1
    for (int n = 0; n < rows - in_vectors; ++n) {
      const int row = n < head ? n : n + in_vectors;
      visit(Piece<1>{}, slot(line, row), line * walk.line_step + row);
    }
  }

  /// Starts to copy arrays to consecutive tiles, and does not wait. Of several, some may be null.
  template <int Count>
  __device__ void fetch(T* tiles, const T* const (&arrays)[Count], Index start, const Walk& walk,
                        int lines) const {
    for_each_piece<Count == 1 ? 4 : 2>(walk, lines, [&](auto piece, int slot, Index offset) {
#pragma unroll
      for (int n = 0; n < Count; ++n)
        if (Count == 1 || arrays[n] != nullptr)
          __pipeline_memcpy_async(tiles + n * shape.size + slot, arrays[n] + start + offset,
                                  sizeof piece);
    });
  }
  /// A thread stores the slots that it fetches, so a fetch may follow with no barrier.
  __device__ void store(const T* tile, T* to, const Walk& walk, int lines) const {
    for_each_piece(walk, lines, [&](auto piece, int slot, Index offset) {
      using Bits = std::conditional_t<sizeof piece == 16, int4, T>;
      *reinterpret_cast<Bits*>(to + offset) = *reinterpret_cast<const Bits*>(tile + slot);
    });
  }
  /// The same, adding `base` on the way.
  __device__ void store_sum(const double* tile, const double* base, double* to, const Walk& walk,
                            int lines) const {
    for_each_piece(walk, lines, [&](auto piece, int slot, Index offset) {
      if constexpr (sizeof piece == 16) {
        const double2 start = __ldg(reinterpret_cast<const double2*>(base + offset));
        const double2 step = *reinterpret_cast<const double2*>(tile + slot);
        *reinterpret_cast<double2*>(to + offset) = {start.x + step.x, start.y + step.y};
      } else {
        to[offset] = __ldg(base + offset) + tile[slot];
      }
    });
  }

  /// Trades this thread's rows of the tile for those in its registers, and fills the last batch
  /// with zeros. To load all the rows first would take twice the registers.
  template <int Rows>
  __device__ void trade(T* tile, T (&held)[Rows]) const {
    T* own = tile + own_slot();
    const int count = own_rows();
    const bool in_vectors = !shape.across && head_of(1) == 0;
#pragma unroll
    for (int first = 0; first < Rows; first += row_batch) {
      if (first >= count) break;
      in_vectors ? trade_vectors(own, held, first, count) : trade_values(own, held, first, count);
    }
  }

  template <int Rows>
  __device__ void trade_values(T* own, T (&held)[Rows], int first, int count) const {
    int step = shape.row_step;
    asm volatile("" : "+r"(step));  // as in thread_now()
    T given[row_batch];
#pragma unroll
    for (int n = first; n < first + row_batch; ++n) {
      if (n >= Rows) continue;
      given[n - first] = held[n];
      held[n] = n < count ? own[n * step] : T(0);
    }
#pragma unroll
    for (int n = first; n < first + row_batch; ++n)
      if (n < Rows && n < count) own[n * step] = given[n - first];
  }
  template <int Rows>
  __device__ void trade_vectors(T* own, T (&held)[Rows], int first, int count) const {
#pragma unroll
    for (int n = first; n < first + row_batch; n += per_vector<T>) {
      if (n >= Rows) continue;
      Vector& place = *reinterpret_cast<Vector*>(own + n);
      Vector taken{};
      if (n < count) taken = place;
      Vector given;
#pragma unroll
      for (int v = 0; v < per_vector<T>; ++v) {
        given.values[v] = held[n + v];
        held[n + v] = v == 0 || n + v < count ? taken.values[v] : T(0);
      }
      if (n < count) place = given;
    }
  }
};

}  // namespace septa::cuda
