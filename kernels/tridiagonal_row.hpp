#pragma once
// The elimination steps that every tridiagonal solver here is made of.

#include "kernels/layout.hpp"

namespace septa {

/// 1/x to within an ulp. The GPU's exact division hides a branch for subnormals, which keeps the
/// compiler from issuing a segment's loads together.
SEPTA_HD inline double reciprocal(double x) {
#ifdef __CUDA_ARCH__
  double estimate;  // good to 20 bits; one third-order correction gives 60
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(x));
  const double error = fma(-x, estimate, 1.0);
  return fma(estimate, fma(error, error, error), estimate);
#else
  return 1 / x;
#endif
}

/// lower x[i-1] + diagonal x[i] + upper x[i+1] = rhs
struct TridiagonalRow {
  double lower;
  double diagonal;
  double upper;
  double rhs;
};

/// Whether a solve's coefficients stream from memory or come from short tables. It picks the
/// kernel.
enum class RowSource { fields, tables };

/// A `store` for one sweep of a factored solve for an increment.
struct StoreIncrement {
  const double* base;  ///< null, except in the last sweep
  double* output;
  SEPTA_HD void operator()(Cell cell, double increment) const {
    output[cell] = base == nullptr ? increment : base[cell] + increment;
  }
};

/// x + before X + after Y = rhs: an unknown in terms of two others, X before it and Y after it.
struct UnitRow {
  double before;
  double after;
  double rhs;

  SEPTA_HD static UnitRow equal_to_before() { return {-1, 0, 0}; }
  SEPTA_HD static UnitRow equal_to_after() { return {0, -1, 0}; }
  SEPTA_HD static UnitRow from(const TridiagonalRow& row) {
    const double scale = reciprocal(row.diagonal);
    return {row.lower * scale, row.upper * scale, row.rhs * scale};
  }

  SEPTA_HD double value(double x_before, double x_after) const {
    return rhs - before * x_before - after * x_after;
  }
  /// The solution when both neighbours are the unknown itself: a periodic line of one.
  SEPTA_HD double closed_on_itself() const { return rhs * reciprocal(1 + before + after); }
};

/// Replaces x[i-1] in a row, given it in terms of an unknown further up and of x[i].
SEPTA_HD inline TridiagonalRow eliminate_above(const UnitRow& above, const TridiagonalRow& row) {
  return {-row.lower * above.before, row.diagonal - row.lower * above.after, row.upper,
          row.rhs - row.lower * above.rhs};
}

/// Replaces x[i+1] in a row, given it in terms of x[i] and of an unknown further down.
SEPTA_HD inline TridiagonalRow eliminate_below(const TridiagonalRow& row, const UnitRow& below) {
  return {row.lower, row.diagonal - row.upper * below.before, -row.upper * below.after,
          row.rhs - row.upper * below.rhs};
}

/// One step of cyclic reduction, and also what joins segments at their first unknowns.
SEPTA_HD inline TridiagonalRow eliminate_neighbours(const UnitRow& above, const TridiagonalRow& row,
                                                    const UnitRow& below) {
  return eliminate_above(above, eliminate_below(row, below));
}

/// Thomas's forward step, keeping the segment's first unknown as a parameter. The result ties this
/// unknown to the first and to the next.
SEPTA_HD inline UnitRow sweep_down(const UnitRow& above, const TridiagonalRow& row) {
  return UnitRow::from(eliminate_above(above, row));
}

/// The backward step. `below` ties the next unknown to the first of this segment and the first of
/// the next segment; the result does the same for this unknown.
SEPTA_HD inline UnitRow sweep_up(const UnitRow& row, const UnitRow& below) {
  return {row.before - row.after * below.before, -row.after * below.after,
          row.rhs - row.after * below.rhs};
}

}  // namespace septa
