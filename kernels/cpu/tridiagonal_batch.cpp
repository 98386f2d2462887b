// Joins row after row in a bundle of neighbouring lines, one in each vector lane. Long lines are
// cut into pieces, which threads reduce to spans and, once those are solved, sweep again.

#include <omp.h>

#include <memory>
#include <vector>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

#include "kernels/buffer.hpp"
#include "kernels/cpu/launch.hpp"
#include "kernels/tridiagonal_span.hpp"

namespace septa {
namespace {

constexpr Index piece_rows = 16384;
constexpr int min_lanes = 8;
constexpr int max_lanes = 64;

/// A span's ties to its first unknown decay through the subnormal numbers, which are very slow.
struct FlushToZero {
#ifdef __SSE__
  unsigned saved = _mm_getcsr();
  FlushToZero() { _mm_setcsr(saved | _MM_FLUSH_ZERO_ON); }
  FlushToZero(const FlushToZero&) = delete;
  FlushToZero& operator=(const FlushToZero&) = delete;
  ~FlushToZero() { _mm_setcsr(saved); }
#endif
};

template <class T>
struct System {
  LineBatch batch;
  LineMatrix<T> matrix;
  const T* rhs;
  T* x;
};

/// One thread's sweeps over pieces of up to `rows` rows of `width` lines.
template <class T>
class Sweeper {
 public:
  /// The gap keeps the three planes in different cache sets.
  static Index scratch_size(Index rows, int width) { return 3 * (rows * width + 168); }
  Sweeper(const System<T>& system, Index rows, int width, T* scratch)
      : system_(system), width_(width), plane_(scratch_size(rows, width) / 3), inners_(scratch) {}

  /// Reduces a piece of the lines that begin with number `line`.
  void reduce(Index line, Index piece) {
    const LineBatch& batch = system_.batch;
    start_ = batch.start(line);
    lanes_ = static_cast<int>(std::min<Index>(width_, batch.count[0] - line % batch.count[0]));
    first_ = piece * piece_rows;
    rows_ = std::min(piece_rows, batch.length - first_);
    const bool shared = system_.matrix.shared;
    for (int lane = 0; lane < lanes_; ++lane) {
      const Index start = start_ + lane * batch.spacing[0];
      put(lane,
          {row_matrix(batch, system_.matrix, shared ? 0 : start, shared ? 1 : batch.stride, first_),
           row_load(system_.rhs[start + first_ * batch.stride])});
    }
    shared ? join_shared_rows() : join_own_rows();
  }
  int lanes() const { return lanes_; }
  Span<T> span(int lane) const {
    return {{spans_[0][lane], spans_[1][lane], spans_[2][lane], spans_[3][lane]},
            {spans_[4][lane], spans_[5][lane]}};
  }
  void set_ends(int lane, T x, T y) {
    spans_[0][lane] = x;
    spans_[1][lane] = y;
  }

  [[gnu::flatten]] void substitute() {
    const LineBatch batch = system_.batch;
    const bool shared = system_.matrix.shared;
    const int lanes = lanes_;
    for (Index n = rows_ - 1; n >= 0; --n) {
      T* x = system_.x + start_ + (first_ + n) * batch.stride;
      const T* rest = inners_ + n * width_;
      const auto store = [&](auto inner) {
        SEPTA_INDEPENDENT
        for (int lane = 0; lane < lanes; ++lane)
          x[lane * batch.spacing[0]] = spans_[1][lane] =
              inner(lane).value(spans_[0][lane], spans_[1][lane]);
      };
      if (n == 0) {
        for (int lane = 0; lane < lanes; ++lane) x[lane * batch.spacing[0]] = spans_[0][lane];
      } else if (shared) {
        const T before = inners_[plane_ + n];
        const T after = inners_[2 * plane_ + n];
        store([&](int lane) { return Inner<T>{rest[lane], before, after}; });
      } else {
        store([&](int lane) {
          return Inner<T>{rest[lane], rest[plane_ + lane], rest[2 * plane_ + lane]};
        });
      }
    }
  }

 private:
  void put(int lane, const Span<T>& span) {
    spans_[0][lane] = span.matrix.first;
    spans_[1][lane] = span.matrix.upper;
    spans_[2][lane] = span.matrix.lower;
    spans_[3][lane] = span.matrix.next;
    spans_[4][lane] = span.load.first;
    spans_[5][lane] = span.load.next;
  }

  [[gnu::flatten]] void join_own_rows() {
    const auto [batch, matrix, rhs, x] = system_;
    const Index step = batch.spacing[0];
    const int lanes = lanes_;
    const std::array<T, max_lanes> zeros{};
    for (Index n = 1; n < rows_; ++n) {
      const Index at = start_ + (first_ + n) * batch.stride;
      const bool last = first_ + n + 1 == batch.length;
      const bool has_upper = matrix.upper != nullptr && (!last || batch.periodic);
      const bool has_lower = matrix.lower != nullptr && (!last || batch.periodic);
      const T* upper = has_upper ? matrix.upper + at : zeros.data();
      const T* lower =
          has_lower ? matrix.lower + (last ? start_ : at + batch.stride) : zeros.data();
      const Index upper_step = has_upper ? step : 1;
      const Index lower_step = has_lower ? step : 1;
      T* rest = inners_ + n * width_;
      SEPTA_INDEPENDENT
      for (int lane = 0; lane < lanes; ++lane) {
        Span<T> joined = span(lane);
        const Inner<T> inner =
            joined.join({row_matrix(matrix.diagonal[at + lane * step], upper[lane * upper_step],
                                    lower[lane * lower_step]),
                         row_load(rhs[at + lane * step])});
        put(lane, joined);
        rest[lane] = inner.rest;
        rest[plane_ + lane] = inner.before;
        rest[2 * plane_ + lane] = inner.after;
      }
    }
  }

  /// The joints are kept for as long as this thread stays with the piece.
  [[gnu::flatten]] void join_shared_rows() {
    const LineBatch batch = system_.batch;
    if (joints_.empty() || joints_first_ != first_) {
      joints_.resize(rows_);
      joints_first_ = first_;
      joined_ = span(0).matrix;
      for (Index n = 1; n < rows_; ++n) {
        joints_[n] = Joint<T>::join(joined_, row_matrix(batch, system_.matrix, 0, 1, first_ + n));
        inners_[plane_ + n] = joints_[n].before;
        inners_[2 * plane_ + n] = joints_[n].after;
      }
    }
    const int lanes = lanes_;
    for (Index n = 1; n < rows_; ++n) {
      const Joint<T> joint = joints_[n];
      const T* rhs = system_.rhs + start_ + (first_ + n) * batch.stride;
      T* rest = inners_ + n * width_;
      SEPTA_INDEPENDENT
      for (int lane = 0; lane < lanes; ++lane) {
        SpanLoad<T> load{spans_[4][lane], spans_[5][lane]};
        rest[lane] = joint.inner(joint.join(load, row_load(rhs[lane * batch.spacing[0]]))).rest;
        spans_[4][lane] = load.first;
        spans_[5][lane] = load.next;
      }
    }
    for (int lane = 0; lane < lanes; ++lane) put(lane, {joined_, span(lane).load});
  }

  System<T> system_;
  int width_;
  Index plane_;
  T* inners_;
  std::array<std::array<T, max_lanes>, 6> spans_{};
  Index start_ = 0;
  int lanes_ = 0;
  Index first_ = 0;
  Index rows_ = 0;
  std::vector<Joint<T>> joints_;
  Index joints_first_ = 0;
  SpanMatrix<T> joined_{};
};

/// Replaces each span's first load by its first unknown.
template <class T>
void solve_spans(Span<T>* spans, Index count) {
  Span<T> whole = spans[0];
  for (Index n = 1; n < count; ++n) {
    const Inner<T> inner = whole.join(spans[n]);
    spans[n] = {{inner.before, inner.after, 0, 0}, {inner.rest, 0}};
  }
  const T first = spans[0].load.first = whole.close();
  T next = first;
  for (Index n = count - 1; n > 0; --n) {
    const Inner<T> inner{spans[n].load.first, spans[n].matrix.first, spans[n].matrix.upper};
    next = spans[n].load.first = inner.value(first, next);
  }
}

}  // namespace

template <class T>
void eliminate_lines(Cpu /*backend*/, const LineBatch& batch, const LineMatrix<T>& matrix,
                     const T* rhs, T* x) {
  const Index rows = std::min(batch.length, piece_rows);
  const Index pieces = (batch.length + piece_rows - 1) / piece_rows;
  // Lines that do not lie side by side are few, as each is a stream for the prefetcher.
  const Index fitting = batch.spacing[0] == 1 ? 2 * piece_rows / rows / min_lanes * min_lanes : 0;
  const int width =
      static_cast<int>(std::min(std::clamp<Index>(fitting, min_lanes, max_lanes), batch.count[0]));
  const Index per_plane = (batch.count[0] + width - 1) / width;
  const Index bundles = per_plane * batch.count[1];
  const Index tasks = bundles * pieces;
  const int threads = batch.length * batch.lines() < cpu::min_parallel_cells
                          ? 1
                          : static_cast<int>(std::min<Index>(tasks, omp_get_max_threads()));

  const Index scratch_each = Sweeper<T>::scratch_size(rows, width);
  const auto scratch = std::make_unique_for_overwrite<T[]>(threads * scratch_each);
  // Calls use(sweeper, first line, piece) on every piece of every bundle, once it is reduced.
  const auto sweep = [&](auto use) {
    cpu::share(threads, [&](int thread) {
      [[maybe_unused]] const FlushToZero flush;
      Sweeper<T> sweeper({batch, matrix, rhs, x}, rows, width,
                         scratch.get() + thread * scratch_each);
      for (Index task = tasks * thread / threads; task < tasks * (thread + 1) / threads; ++task) {
        const Index bundle = task % bundles;
        const Index line = bundle / per_plane * batch.count[0] + bundle % per_plane * width;
        sweeper.reduce(line, task / bundles);
        use(sweeper, line, task / bundles);
      }
    });
  };
  Buffer<Cpu, Span<T>> memory(pieces > 1 ? batch.lines() * pieces : 0);
  Span<T>* spans = memory.data();
  if (pieces > 1) {
    sweep([&](const Sweeper<T>& sweeper, Index line, Index piece) {
      for (int lane = 0; lane < sweeper.lanes(); ++lane)
        spans[(line + lane) * pieces + piece] = sweeper.span(lane);
    });
    for (Index line = 0; line < batch.lines(); ++line) solve_spans(spans + line * pieces, pieces);
  }
  sweep([&](Sweeper<T>& sweeper, Index line, Index piece) {
    for (int lane = 0; lane < sweeper.lanes(); ++lane) {
      const auto first_of = [&](Index n) {
        return pieces > 1 ? spans[(line + lane) * pieces + n % pieces].load.first
                          : sweeper.span(lane).close();
      };
      sweeper.set_ends(lane, first_of(piece), first_of(piece + 1));
    }
    sweeper.substitute();
  });
}

SEPTA_INSTANTIATE_ELIMINATION(Cpu, float)
SEPTA_INSTANTIATE_ELIMINATION(Cpu, double)
SEPTA_INSTANTIATE_ELIMINATION(Cpu, DoubleDouble)

}  // namespace septa
