#include "kernels/tridiagonal_batch.hpp"

#include <omp.h>

#include <algorithm>
#include <string>

#include "kernels/buffer.hpp"
#include "kernels/error.hpp"
#include "kernels/launch.hpp"
#include "kernels/tridiagonal_pivoting.hpp"

namespace septa {
namespace {

void require_apart(const LineBatch& batch) {
  std::array<std::pair<Index, Index>, 3> axes{{{batch.stride, batch.length},
                                               {batch.spacing[0], batch.count[0]},
                                               {batch.spacing[1], batch.count[1]}}};
  std::sort(axes.begin(), axes.end());
  Index covered = 1;
  for (const auto& [step, count] : axes) {
    if (count == 1) continue;
    if (step < covered)
      throw InputError("a batch of lines has a stride or spacing of " + std::to_string(step) +
                       ", but needs at least " + std::to_string(covered) +
                       " there to keep its unknowns apart");
    covered += step * (count - 1);
  }
}

/// The same lines, with the nearer neighbours first, and in a single row if their spacing is even.
LineBatch simplified(LineBatch batch) {
  if (batch.count[1] > 1 && (batch.count[0] == 1 || batch.spacing[1] < batch.spacing[0])) {
    std::swap(batch.count[0], batch.count[1]);
    std::swap(batch.spacing[0], batch.spacing[1]);
  }
  if (batch.count[1] == 1 || batch.spacing[1] == batch.count[0] * batch.spacing[0]) {
    batch.count = {batch.lines(), 1};
    batch.spacing[1] = 0;
  }
  if (batch.count[0] == 1) batch.spacing[0] = 0;
  return batch;
}

/// Counts the rows that break each of two proofs that a line needs no pivoting and is regular.
/// Both need every row dominant. A row that is only just so must lean on the row before it, for
/// the first proof, or the one after, for the second: the chain then ends in a strict row.
template <class T>
struct BrokenChains {
  LineBatch batch;
  LineMatrix<T> matrix;
  bool rows_first;
  std::array<Index, 3> corner;

  SEPTA_HD Totals<2> operator()(Cell cell) const {
    const Index row = corner[rows_first ? 0 : 1] + (rows_first ? cell.i : cell.j);
    const Index line = corner[rows_first ? 1 : 0] + (rows_first ? cell.j : cell.i);
    const Index at =
        row * batch.stride + line * batch.spacing[0] + (corner[2] + cell.k) * batch.spacing[1];
    const bool first = row == 0;
    const bool last = row + 1 == batch.length;
    // Summed as the caller summed them, so that a Laplacian's rows balance exactly.
    using Real = std::conditional_t<std::is_same_v<T, float>, float, double>;
    const auto size = [&](const T* diagonal, bool is_cut) {
      const Real value = diagonal == nullptr ? 0 : std::fabs(static_cast<Real>(diagonal[at]));
      return is_cut && !batch.periodic ? 0 : value;
    };
    const Real lower = size(matrix.lower, first);
    const Real upper = size(matrix.upper, last);
    const Real diagonal = size(matrix.diagonal, false);
    const Real sum = lower + upper;
    const bool weak = diagonal >= sum && diagonal <= std::numeric_limits<Real>::max();
    const bool strict = weak && diagonal > sum;
    return {{strict || (weak && !first && lower > 0) ? 0.0 : 1.0,
             strict || (weak && !last && upper > 0) ? 0.0 : 1.0}};
  }
};

template <class B, class T>
bool is_dominant(B backend, LineBatch batch, const LineMatrix<T>& matrix) {
  if (matrix.shared) batch = {batch.length, 1, {1, 1}, {0, 0}, batch.periodic};
  const bool rows_first = batch.count[0] == 1 || batch.stride < batch.spacing[0];
  std::array<Index, 3> extents{batch.length, batch.count[0], batch.count[1]};
  if (!rows_first) std::swap(extents[0], extents[1]);
  constexpr Index slab = Index{1} << 30;  // a Range counts in int
  Totals<2> broken;
  for (Index k = 0; k < extents[2]; k += slab)
    for (Index j = 0; j < extents[1]; j += slab)
      for (Index i = 0; i < extents[0]; i += slab) {
        const auto left = [&](int axis, Index from) {
          return static_cast<int>(std::min(slab, extents[axis] - from));
        };
        broken.include(total(backend, "check_dominance",
                             Range{{{0, 0, 0}, {left(0, i), left(1, j), left(2, k)}}},
                             BrokenChains<T>{batch, matrix, rows_first, {i, j, k}}));
      }
  return broken.sum(0) == 0 || broken.sum(1) == 0;
}

/// Workers take turns at the lines, and each has room for one factor. A worker gives the number
/// of a singular line plus one, or 0.
template <class T, bool Periodic>
struct PivotingWorker {
  PivotedLine<T, Periodic> common;
  int workers;
  Index factor_spacing;

  SEPTA_HD Maximum operator()(Cell worker) const {
    PivotedLine<T, Periodic> line = common;
    line.factor += worker.i * factor_spacing;
    for (Index number = worker.i; number < line.batch.lines(); number += workers) {
      line.start = line.batch.start(number);
      if (!line.solve()) return {{static_cast<double>(number + 1)}};
    }
    return {{0.0}};
  }
};

/// Returns the number of a singular line, or -1.
template <bool Periodic, class B, class T>
Index pivot_lines(B backend, const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs,
                  T* x) {
  constexpr Index memory = (Index{1} << 30) / sizeof(T);
  const Index per_line = PivotedLine<T, Periodic>::band * batch.length;
  const Index most_workers = B::is_gpu ? 1 << 18 : omp_get_max_threads();
  const int workers = static_cast<int>(
      std::clamp<Index>(memory / per_line, 1, std::min(batch.lines(), most_workers)));
  Buffer<B, T> factors(workers * per_line);
  // A GPU's factors are interleaved, so that its threads' accesses coalesce.
  const PivotingWorker<T, Periodic> worker{
      {batch, matrix, rhs, x, 0, factors.data(), B::is_gpu ? workers : 1},
      workers,
      B::is_gpu ? 1 : per_line};
  if constexpr (B::is_gpu) {
    return static_cast<Index>(total(backend, "pivot_lines", Range::flat(workers), worker).max()) -
           1;
  } else {
    double singular = 0;
#ifndef __CUDACC__
#pragma omp parallel for reduction(max : singular)
#endif
    for (int n = 0; n < workers; ++n) singular = std::max(singular, worker(Cell{n}).max());
    return static_cast<Index>(singular) - 1;
  }
}

}  // namespace

template <class B, class T>
bool solve_batch(B backend, const LineBatch& batch, const LineMatrix<T>& matrix, const T* rhs, T* x,
                 Pivoting pivoting) {
  if (const Index least = std::min({batch.length, batch.count[0], batch.count[1]}); least <= 0) {
    if (least == 0) return false;
    throw InputError("a batch of lines has a length or count of " + std::to_string(least) +
                     ", which cannot be negative");
  }
  if (matrix.diagonal == nullptr || rhs == nullptr || x == nullptr)
    throw InputError("a batch of lines needs a diagonal, a right-hand side and x, but one is null");
  require_apart(batch);

  const LineBatch lines = simplified(batch);
  if (pivoting == Pivoting::never ||
      (pivoting == Pivoting::if_needed && is_dominant(backend, lines, matrix))) {
    eliminate_lines(backend, lines, matrix, rhs, x);
    return false;
  }
  const Index singular = batch.periodic ? pivot_lines<true>(backend, lines, matrix, rhs, x)
                                        : pivot_lines<false>(backend, lines, matrix, rhs, x);
  if (singular >= 0)
    throw NumericalError("the line that starts at entry " + std::to_string(lines.start(singular)) +
                         " has a matrix that is singular to working precision, or not finite");
  return true;
}

template bool solve_batch(CompiledBackend, const LineBatch&, const LineMatrix<float>&, const float*,
                          float*, Pivoting);
template bool solve_batch(CompiledBackend, const LineBatch&, const LineMatrix<double>&,
                          const double*, double*, Pivoting);
template bool solve_batch(CompiledBackend, const LineBatch&, const LineMatrix<DoubleDouble>&,
                          const DoubleDouble*, DoubleDouble*, Pivoting);

}  // namespace septa
