#pragma once
// Gaussian elimination with partial pivoting, one thread a line, as in LAPACK's gtsv.

#include <limits>

#include "kernels/tridiagonal_span.hpp"

namespace septa {

template <class T>
SEPTA_HD double magnitude(T value) {
  return std::fabs(static_cast<double>(value));
}

template <class T>
inline constexpr double epsilon_of = std::numeric_limits<T>::epsilon();
template <>
inline constexpr double epsilon_of<DoubleDouble> = 0x1p-104;

/// A periodic line is taken in the order 0, n-1, 1, n-2 and so on, which turns the ring into a
/// band with two diagonals on either side.
template <class T, bool Periodic>
struct PivotedLine {
  static constexpr int reach = Periodic ? 2 : 1;
  /// The entries in a row of U; exchanges double the upper band.
  static constexpr int band = 2 * reach + 1;

  LineBatch batch;
  LineMatrix<T> matrix;
  const T* rhs;
  T* x;
  Index start;
  T* factor;  ///< U, row by row, with its pivots inverted
  Index factor_step;

  /// An equation, from the column that is being eliminated on.
  struct Row {
    std::array<T, band> entry{};
    std::array<double, band> cancelled{};  ///< the largest term subtracted from each
    T rhs{};
  };
  using Window = std::array<Row, reach + 1>;

  SEPTA_HD Index row_at(Index place) const {
    if (!Periodic) return place;
    return place % 2 == 0 ? place / 2 : batch.length - 1 - place / 2;
  }
  SEPTA_HD Index place_of(Index row) const {
    if (!Periodic) return row;
    if (row < 0 || row == batch.length) row = row < 0 ? batch.length - 1 : 0;
    return 2 * row < batch.length ? 2 * row : 2 * (batch.length - 1 - row) + 1;
  }
  SEPTA_HD Index unknown(Index place) const { return start + row_at(place) * batch.stride; }

  SEPTA_HD Row read(Index place) const {
    Row result;
    if (place >= batch.length) return result;
    const Index row = row_at(place);
    const auto add = [&](const T* diagonal, Index column) {
      if (diagonal == nullptr || (!Periodic && (column < 0 || column == batch.length))) return;
      const T value = diagonal[matrix.shared ? row : unknown(place)];
      SEPTA_UNROLL
      for (int n = 0; n < band; ++n)
        if (place_of(column) == place - reach + n) result.entry[n] = result.entry[n] + value;
    };
    add(matrix.lower, row - 1);
    add(matrix.diagonal, row);
    add(matrix.upper, row + 1);
    result.rhs = rhs[unknown(place)];
    return result;
  }

  /// Clears the first column below the first row. False if the pivot is not finite, or is no more
  /// than the rounding error of the terms that it came from.
  SEPTA_HD bool eliminate(Window& rows, Index place, double noise) const {
    SEPTA_UNROLL
    for (int r = 1; r <= reach; ++r) {
      if (magnitude(rows[r].entry[0]) <= magnitude(rows[0].entry[0])) continue;
      const Row larger = rows[r];
      rows[r] = rows[0];
      rows[0] = larger;
    }
    const Row& pivot = rows[0];
    const T inverse = reciprocal(pivot.entry[0]);
    SEPTA_UNROLL
    for (int r = 1; r <= reach; ++r) {
      const T multiple = rows[r].entry[0] * inverse;
      SEPTA_UNROLL
      for (int n = 1; n < band; ++n) {
        const T term = multiple * pivot.entry[n];
        rows[r].entry[n] = rows[r].entry[n] - term;
        rows[r].cancelled[n] = std::fmax(rows[r].cancelled[n], magnitude(term));
      }
      rows[r].rhs = rows[r].rhs - multiple * pivot.rhs;
    }
    SEPTA_UNROLL
    for (int n = 0; n < band; ++n)
      factor[(place * band + n) * factor_step] = n == 0 ? inverse : pivot.entry[n];
    x[unknown(place)] = pivot.rhs;
    const double size = magnitude(pivot.entry[0]);
    return size > noise * pivot.cancelled[0] && std::isfinite(size + magnitude(inverse));
  }

  /// False if the matrix is singular to working precision.
  SEPTA_HD bool solve() const {
    const double noise = 4 * epsilon_of<T> * std::sqrt(static_cast<double>(batch.length));
    Window rows{};
    for (Index place = -reach; place < batch.length; ++place) {
      SEPTA_UNROLL
      for (int r = 0; r < reach; ++r) {
        rows[r] = {{}, {}, rows[r + 1].rhs};
        SEPTA_UNROLL
        for (int n = 1; n < band; ++n) {
          rows[r].entry[n - 1] = rows[r + 1].entry[n];
          rows[r].cancelled[n - 1] = rows[r + 1].cancelled[n];
        }
      }
      rows[reach] = read(place + reach);
      if (place >= 0 && !eliminate(rows, place, noise)) return false;
    }
    std::array<T, band> solved{};
    for (Index place = batch.length - 1; place >= 0; --place) {
      T rest = x[unknown(place)];
      SEPTA_UNROLL
      for (int n = band - 1; n > 0; --n) {
        solved[n] = solved[n - 1];
        rest = rest - factor[(place * band + n) * factor_step] * solved[n];
      }
      x[unknown(place)] = solved[0] = rest * factor[place * band * factor_step];
    }
    return true;
  }
};

}  // namespace septa
