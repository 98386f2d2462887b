#include "kernels/triangular.hpp"

#include "kernels/ordered_rows.hpp"

namespace septa {
namespace {

/// Takes a row's entries from the far end towards the diagonal: the farthest are ready first.
template <bool Lower>
struct SubstituteRow {
  CsrView matrix;
  Diagonal diagonal;
  const double* b;
  double* x;

  SEPTA_HD bool operator()(int position, RowProgress& progress) const {
    const int row = Lower ? position : matrix.rows - 1 - position;
    int at = Lower ? matrix.start[row] + progress.entries_done
                   : matrix.start[row + 1] - 1 - progress.entries_done;
    if (progress.entries_done == 0) progress.sum = b[row];
    for (; matrix.column[at] != row; at += Lower ? 1 : -1, ++progress.entries_done) {
      const double known = peek<Covers::itself>(x + matrix.column[at]);
      if (is_pending(known)) return false;
      progress.sum -= matrix.value[at] * known;
    }
    // The reciprocal does not depend on other rows, so it is off the critical path.
    const double scale = diagonal == Diagonal::unit ? 1 : 1 / matrix.value[at];
    publish<Covers::itself>(x + row, progress.sum * scale);
    return true;
  }
};

/// Gaussian elimination of one row by those above it, dropping what falls outside the pattern.
struct EliminateRow {
  CsrView factors;
  double* pivots;

  SEPTA_HD bool operator()(int row, RowProgress& progress) const {
    for (int at = factors.start[row] + progress.entries_done; at < factors.diagonal[row];
         ++at, ++progress.entries_done) {
      const int above = factors.column[at];
      const double pivot = peek<Covers::earlier_writes>(pivots + above);
      if (is_pending(pivot)) return false;
      const double multiplier = factors.value[at] /= pivot;
      for (int from = factors.diagonal[above] + 1; from < factors.start[above + 1]; ++from)
        if (const int to = factors.find(row, factors.column[from]); to >= 0)
          factors.value[to] -= multiplier * factors.value[from];
    }
    publish<Covers::earlier_writes>(pivots + row, factors.value[factors.diagonal[row]]);
    return true;
  }
};

}  // namespace

template <class B>
void solve_triangular(B backend, const CsrView& matrix, Part triangle, Diagonal diagonal,
                      const double* b, double* x) {
  B::fill_bytes(x, pending_byte, matrix.rows * sizeof(double));
  if (triangle == Part::lower) {
    for_each_row_in_order(backend, "solve_lower", matrix.rows, matrix.sweep_chunk,
                          SubstituteRow<true>{matrix, diagonal, b, x});
  } else {
    for_each_row_in_order(backend, "solve_upper", matrix.rows, matrix.sweep_chunk,
                          SubstituteRow<false>{matrix, diagonal, b, x});
  }
}

template <class B>
PivotRatios factor_incompletely(B backend, const CsrView& matrix, double shift, double* factors,
                                double* pivots) {
  const Range rows = Range::flat(matrix.rows);
  for_each_cell(backend, "copy_shifted", rows, [=] SEPTA_HD(Cell row) {
    for (int at = matrix.start[row]; at < matrix.start[row + 1]; ++at)
      factors[at] = matrix.value[at] * (at == matrix.diagonal[row] ? 1 + shift : 1);
  });
  B::fill_bytes(pivots, pending_byte, matrix.rows * sizeof(double));
  for_each_row_in_order(backend, "eliminate_rows", matrix.rows, matrix.sweep_chunk,
                        EliminateRow{matrix.with_values(factors), pivots});
  const auto found = total(backend, "pivot_ratios", rows, [=] SEPTA_HD(Cell row) {
    const double ratio = pivots[row] / matrix.value[matrix.diagonal[row]];
    return Totals<1, 2>{{ratio, -ratio, -std::fabs(ratio)}};
  });
  if (!std::isfinite(found.sum())) return {NAN, NAN};
  return {-found.max(0), -found.max(1)};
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
