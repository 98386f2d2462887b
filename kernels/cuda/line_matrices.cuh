#pragma once
// The two ways in which a tile gets its coefficients. Either joins a thread's rows into a span and,
// once the span's ends are known, gives the unknowns between them.

#include "kernels/cuda/line_stage.cuh"
#include "kernels/tridiagonal_span.hpp"

namespace septa::cuda {

/// What a block's tiles have in common.
template <class T>
struct TileRows {
  const LineBatch& batch;
  const LineMatrix<T>& matrix;
  Stage<T> stage;
  Index first;

  __device__ bool ends_line() const { return first + stage.rows == batch.length; }
  __device__ bool is_cut() const { return ends_line() && !batch.periodic; }
};

/// The lines of a tile.
struct Group {
  Index start;
  int lines;
};

/// Coefficients that differ among lines pass through shared memory as the right-hand side does.
template <class T, int Rows>
class OwnMatrix {
 public:
  using Value = T;
  static constexpr int longest_run = Rows;
  static constexpr bool is_staged = true;

  SEPTA_HD static int bytes(const TileShape& shape) { return 3 * shape.size * sizeof(T); }

  __device__ OwnMatrix(const TileRows<T>& rows, char* memory)
      : rows_(rows),
        lower_(reinterpret_cast<T*>(memory)),
        diagonal_(lower_ + rows.stage.shape.size),
        upper_(diagonal_ + rows.stage.shape.size) {
    for (int n = threadIdx.x; n < rows.stage.shape.size; n += blockDim.x) {
      if (rows.matrix.lower == nullptr) lower_[n] = 0;
      if (rows.matrix.upper == nullptr) upper_[n] = 0;
    }
  }
  __device__ void prepare() const {}

  __device__ void fetch(const Walk& walk, Group group) const {
    const LineMatrix<T>& matrix = rows_.matrix;
    const Stage<T>& stage = rows_.stage;
    const Index start = matrix.shared ? 0 : group.start;
    stage.fetch(lower_, {matrix.lower, matrix.diagonal, matrix.upper},
                start + rows_.first * walk.row_step, walk, group.lines);
    const int line = thread_now();
    if (line >= group.lines || matrix.lower == nullptr || rows_.is_cut()) return;
    const Index row = rows_.ends_line() ? 0 : rows_.first + stage.rows;
    __pipeline_memcpy_async(lower_ + stage.slot(line, stage.rows),
                            matrix.lower + start + line * walk.line_step + row * walk.row_step,
                            sizeof(T));
  }

  __device__ Span<T> sweep(T (&values)[Rows]) {
    const Stage<T>& stage = rows_.stage;
    const int count = stage.own_rows();
    const int step = stage.shape.row_step;
    int slot = stage.own_slot();
    if (rows_.is_cut() && stage.own_segment() * stage.shape.run + count == stage.rows)
      upper_[slot + (count - 1) * step] = lower_[slot + count * step] = 0;
    const auto read_row = [&] {
      const int at = slot;
      slot += step;
      return row_matrix(diagonal_[at], upper_[at], lower_[slot]);
    };
    Span<T> span{read_row(), row_load(values[0])};
    // Each row is read while the one before it is joined.
    SpanMatrix<T> coming = count > 1 ? read_row() : SpanMatrix<T>{};
#pragma unroll
    for (int n = 1; n < Rows; ++n) {
      if (n >= count) break;
      const SpanMatrix<T> row = row_matrix(coming.first, coming.upper, coming.lower);
      if (n + 1 < count) coming = read_row();
      const Inner<T> inner = span.join({row, row_load(values[n])});
      values[n] = inner.rest;
      before_[n] = inner.before;
      after_[n] = inner.after;
      // Left to itself, the compiler keeps the factors of these products, and spills them.
      if constexpr (std::is_same_v<T, double>)
        asm volatile("" : "+d"(values[n]), "+d"(before_[n]), "+d"(after_[n]));
    }
    return span;
  }
  /// Row n's unknown, from the segment's first and the row's next. Beyond `count`, that next one.
  __device__ T unknown(int n, int count, T value, T first, T next) const {
    const T found = Inner<T>{value, before_[n], after_[n]}.value(first, next);
    return n < count ? found : next;
  }

 private:
  const TileRows<T>& rows_;
  T* lower_;  ///< has the row after the tile too
  T* diagonal_;
  T* upper_;
  T before_[Rows];
  T after_[Rows];
};

/// A shared matrix is eliminated once by each block, which keeps the joints of its rows. The place
/// of a segment's first joint holds its span.
template <class T, int Rows>
class SharedMatrix {
 public:
  using Value = T;
  static constexpr int longest_run = Rows;
  static constexpr bool is_staged = false;

  SEPTA_HD static int bytes(const TileShape& shape) {
    return (shape.segments * pitch_of(shape) * sizeof(Joint<T>) + 31) / 32 * 32;
  }

  __device__ SharedMatrix(const TileRows<T>& rows, char* memory)
      : stage_(rows.stage),
        pitch_(pitch_of(stage_.shape)),
        table_(reinterpret_cast<Joint<T>*>(memory)),
        joints_(table_ + stage_.own_segment() * pitch_) {
    const auto read = [](T& to, const T* array, Index row, bool is_zero) {
      if (is_zero || array == nullptr) return void(to = 0);
      __pipeline_memcpy_async(&to, array + row, sizeof(T));
    };
    const int run = stage_.shape.run;
#pragma unroll 1
    for (int n = threadIdx.x; n < stage_.rows; n += blockDim.x) {
      const Index row = rows.first + n;
      const bool last = row + 1 == rows.batch.length;
      SpanMatrix<T>& span = span_at(n / run, n % run);
      read(span.first, rows.matrix.diagonal, row, false);
      read(span.upper, rows.matrix.upper, row, last && rows.is_cut());
      read(span.lower, rows.matrix.lower, last ? 0 : row + 1, last && rows.is_cut());
      span.next = 0;
    }
    __pipeline_commit();
  }
  /// Turns the rows into joints, while the first tile is on its way.
  __device__ void prepare() const {
    __pipeline_wait_prior(1);
    __syncthreads();
    const int segment = threadIdx.x;
    const int count = stage_.rows_of(segment);
    if (count <= 0) return;
    Joint<T>* joints = table_ + segment * pitch_;
    SpanMatrix<T> span = span_at(segment, 0);
    SpanMatrix<T> coming;
    memcpy(&coming, joints + 1, sizeof coming);
    for (int n = 1; n < count; ++n) {
      const SpanMatrix<T> row = row_matrix(coming.first, coming.upper, coming.lower);
      memcpy(&coming, joints + n + 1, sizeof coming);
      joints[n] = Joint<T>::join(span, row);
    }
    // These pass a load on and an unknown back, so that a batch of rows needs no tests.
    for (int n = count; n < pitch_; ++n) joints[n] = {T(0), T(-1), T(0), T(-1), T(0)};
    span_at(segment, 0) = span;
  }

  __device__ void fetch(const Walk&, Group) const {}

  __device__ Span<T> sweep(T (&values)[Rows]) const {
    const int count = stage_.own_rows();
    SpanLoad<T> load = row_load(values[0]);
#pragma unroll
    for (int n = 1; n < Rows; ++n) {
      if (n % row_batch == 0 && n >= count) break;
      values[n] = joints_[n].join(load, row_load(values[n]));
    }
    return {*reinterpret_cast<const SpanMatrix<T>*>(joints_), load};
  }
  __device__ T unknown(int n, int /*count*/, T value, T first, T next) const {
    return joints_[n].inner(value).value(first, next);
  }

 private:
  /// Whole batches, and one joint more to put neighbouring segments in different banks.
  SEPTA_HD static int pitch_of(const TileShape& shape) {
    return std::min((shape.run + row_batch - 1) / row_batch * row_batch, Rows) + 1;
  }
  __device__ SpanMatrix<T>& span_at(int segment, int n) const {
    return *reinterpret_cast<SpanMatrix<T>*>(table_ + segment * pitch_ + n);
  }

  const Stage<T>& stage_;
  int pitch_;
  Joint<T>* table_;
  const Joint<T>* joints_;  ///< of this thread's segment
};

}  // namespace septa::cuda
