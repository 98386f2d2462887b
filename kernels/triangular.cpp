#include "kernels/triangular.hpp"

#include "kernels/ordered_rows.hpp"

#ifdef __CUDACC__
#include "kernels/cuda/triangular.cuh"
#else
#include "kernels/cpu/triangular.hpp"
#endif

namespace septa {
namespace {

/// Gaussian elimination of one row by those above it, dropping what falls outside the pattern.
struct EliminateRow {
  CsrView factors;
  double* pivots;

  template <int Lanes>
  SEPTA_HD bool operator()(Team<Lanes> team, int row, int& entries_done) const {
    for (int at = factors.start[row] + entries_done; at < factors.diagonal[row];
         ++at, ++entries_done) {
      const int above = factors.column[at];
      const double pivot = peek<Covers::earlier_writes>(pivots + above);
      if (team.any(is_pending(pivot))) return false;
      const double multiplier = factors.value[at] / pivot;
      subtract(team, multiplier, above, row, at);
      team.meet();
      if (team.lane == 0) factors.value[at] = multiplier;
    }
    if (team.lane == 0)
      publish<Covers::earlier_writes>(pivots + row, factors.value[factors.diagonal[row]]);
    return true;
  }

  /// Changes the entries of `row` after `at`. It walks the shorter row and searches the other, or a
  /// dense row would cost its whole length to every row below it.
  template <int Lanes>
  SEPTA_HD void subtract(Team<Lanes> team, double multiplier, int above, int row, int at) const {
    const int pivot_at = factors.diagonal[above];
    if (factors.start[above + 1] - pivot_at <= factors.start[row + 1] - at) {
      for (int from = pivot_at + 1 + team.lane; from < factors.start[above + 1]; from += Lanes)
        if (const int to = factors.find(row, factors.column[from]); to >= 0)
          factors.value[to] -= multiplier * factors.value[from];
    } else {
      for (int to = at + 1 + team.lane; to < factors.start[row + 1]; to += Lanes)
        if (const int from = factors.find(above, factors.column[to]); from >= 0)
          factors.value[to] -= multiplier * factors.value[from];
    }
  }
};

}  // namespace

template <class B>
void solve_triangular(B backend, const CsrView& matrix, Part triangle, Diagonal diagonal,
                      const double* b, double* x) {
  if (matrix.rows > 0) substitute(backend, {matrix, triangle == Part::lower}, diagonal, b, x);
}

template <class B>
PivotRatios factor_incompletely(B backend, const CsrView& matrix, double shift, double* factors,
                                double* pivots) {
  const Range rows = Range::flat(matrix.rows);
  const Sum entries = total(backend, "copy_shifted", rows, [=] SEPTA_HD(Cell row) {
    for (int at = matrix.start[row]; at < matrix.start[row + 1]; ++at)
      factors[at] = matrix.value[at] * (at == matrix.diagonal[row] ? 1 + shift : 1);
    return Sum{{static_cast<double>(matrix.start[row + 1] - matrix.start[row])}};
  });
  B::fill_bytes(pivots, pending_byte, matrix.rows * sizeof(double));
  const EliminateRow eliminate{matrix.with_values(factors), pivots};
  const int chunk = sweep_chunk(backend, {matrix, true});
  constexpr double long_on_average = 20;
  if (B::is_gpu && entries.sum() >= long_on_average * matrix.rows) {
    for_each_row_in_order<32>(backend, "eliminate_rows", matrix.rows, chunk, eliminate);
  } else {
    for_each_row_in_order<1>(backend, "eliminate_rows", matrix.rows, chunk, eliminate);
  }
  return least_ratios(total(backend, "pivot_ratios", rows, [=] SEPTA_HD(Cell row) {
    return pivot_totals(pivots[row] / matrix.value[matrix.diagonal[row]]);
  }));
}

template <class B>
void split_for_ssor(B backend, const CsrView& matrix, double* factors) {
  for_each_cell(backend, "split_for_ssor", Range::flat(matrix.rows), [=] SEPTA_HD(Cell row) {
    for (int at = matrix.start[row]; at < matrix.start[row + 1]; ++at) {
      const int column = matrix.column[at];
      factors[at] = matrix.value[at] / (column < row.i ? matrix.value[matrix.diagonal[column]] : 1);
    }
  });
}

template void solve_triangular(CompiledBackend, const CsrView&, Part, Diagonal, const double*,
                               double*);
template PivotRatios factor_incompletely(CompiledBackend, const CsrView&, double, double*, double*);
template void split_for_ssor(CompiledBackend, const CsrView&, double*);

}  // namespace septa
