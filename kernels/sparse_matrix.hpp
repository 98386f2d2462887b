#pragma once

#include <vector>

namespace septa {

/// Compressed rows on the host, counted from 0, with ascending columns. Both triangles are there,
/// and so are stored zeros. A row need not have a diagonal entry.
struct SparseMatrix {
  int rows = 0;
  int columns = 0;
  std::vector<int> start{0};  ///< one more than there are rows
  std::vector<int> column;
  std::vector<double> value;

  /// One entry for each row: a right-hand side, for instance.
  std::vector<double> dense_column(int wanted) const {
    std::vector<double> entries(rows);
    for_each_entry([&](int row, int at, double entry) {
      if (at == wanted) entries[row] = entry;
    });
    return entries;
  }
  /// Calls visit(row, column, value).
  template <class Visit>
  void for_each_entry(Visit visit) const {
    for (int row = 0; row < rows; ++row)
      for (int at = start[row]; at < start[row + 1]; ++at) visit(row, column[at], value[at]);
  }

  bool operator==(const SparseMatrix&) const = default;
};

}  // namespace septa
