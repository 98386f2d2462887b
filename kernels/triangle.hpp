#pragma once

#include <algorithm>

#include "kernels/csr_matrix.hpp"

namespace septa {

/// A triangle of a CSR matrix in the order of its solve. Rows are numbered by *position*, which in
/// an upper triangle counts from the last row, so that a row needs only smaller positions.
struct Triangle {
  CsrView matrix;
  bool is_lower;

  /// A row's entries, from the end that is far from the diagonal, as those are ready first.
  struct Entries {
    int first;
    int direction;
    int count;
    SEPTA_HD int operator[](int n) const { return first + n * direction; }
  };

  /// From a row to its position, and back.
  SEPTA_HD int mirror(int index) const { return is_lower ? index : matrix.rows - 1 - index; }
  SEPTA_HD Entries entries(int position) const {
    const int begin = matrix.start[mirror(position)];
    const int end = matrix.start[mirror(position) + 1];
    return {is_lower ? begin : end - 1, is_lower ? 1 : -1, end - begin};
  }
  /// The position that an entry refers to.
  SEPTA_HD int source(int at) const { return mirror(matrix.column[at]); }

  /// If the matrix comes from a grid, its rows fall into *slabs*, the planes of that grid. This
  /// guesses their size from one of `slab_samples` rows: a distance from the diagonal, among the
  /// largest, that about divides the number of rows. A wrong guess, or 0, costs only time.
  static constexpr int slab_samples = 32;
  SEPTA_HD int guess_slab(int sample) const {
    constexpr int most_entries = 256;
    constexpr int most_padding = 64;
    const int position = static_cast<int>((sample + 1) * 2654435761U % matrix.rows);
    const Entries row = entries(position);
    if (row.count > most_entries) return 0;
    int farthest = 0;
    for (int n = 0; n < row.count; ++n) farthest = std::max(farthest, position - source(row[n]));
    int slab = 0;
    for (int n = 0, least = most_padding + 1; n < row.count; ++n) {
      const int distance = position - source(row[n]);
      if (distance <= farthest / 2 || distance > matrix.rows / 3) continue;
      if (matrix.rows % distance >= least) continue;
      slab = distance;
      least = matrix.rows % distance;
    }
    return slab;
  }
};

}  // namespace septa
