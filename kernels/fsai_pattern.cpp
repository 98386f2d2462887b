#include "kernels/fsai_pattern.hpp"

#include "kernels/launch.hpp"

namespace septa {
namespace {

using Columns = std::array<int, longest_fsai_row>;

struct PatternRow {
  CsrView matrix;
  const double* scale;  ///< 1/√a_ii, or 0 for a row that is left out
  FilteredPower pattern;

  /// Writes the row's columns, ascending, and returns how many there are.
  SEPTA_HD int operator()(int row, Columns& columns) const {
    constexpr double least_raised_threshold = 1.0 / 1024;
    int count = 0;
    for (double threshold = pattern.threshold; (count = search(row, threshold, columns)) < 0;)
      threshold = std::fmax(2 * threshold, least_raised_threshold);
    columns[count] = row;
    return count + 1;
  }

  /// Breadth first, for the columns before the diagonal. Returns -1 if there are too many.
  SEPTA_HD int search(int row, double threshold, Columns& columns) const {
    int count = add_neighbours(row, row, threshold, columns, 0);
    for (int step = 1, visited = 0; step < pattern.power; ++step)
      for (const int reached = count; count >= 0 && visited < reached; ++visited)
        count = add_neighbours(columns[visited], row, threshold, columns, count);
    for (int n = 1; n < count; ++n) {
      const int column = columns[n];
      int to = n;
      for (; to > 0 && columns[to - 1] > column; --to) columns[to] = columns[to - 1];
      columns[to] = column;
    }
    return count;
  }

  SEPTA_HD int add_neighbours(int from, int row, double threshold, Columns& columns,
                              int count) const {
    const int known = count;
    for (int at = matrix.start[from]; at < matrix.start[from + 1]; ++at) {
      const int column = matrix.column[at];
      if (column >= row) break;
      if (!(std::fabs(matrix.value[at]) * scale[from] * scale[column] > threshold)) continue;
      int n = 0;
      while (n < known && columns[n] != column) ++n;
      if (n < known) continue;
      if (count == longest_fsai_row - 1) return -1;
      columns[count++] = column;
    }
    return count;
  }
};

}  // namespace

template <class B>
SparseRows<B> filtered_power(B backend, const Subdomain& domain, const CsrView& matrix,
                             FilteredPower pattern) {
  Buffer<B> scales(matrix.rows);
  double* scale = scales.data();
  for_each_cell(backend, "diagonal_scales", domain, [=] SEPTA_HD(Cell cell) {
    const int row = static_cast<int>(cell);
    scale[row] = 1 / std::sqrt(matrix.value[matrix.find(row, row)]);
  });
  const PatternRow find_row{matrix, scale, pattern};
  // The first pass has nowhere to put the columns, and only counts them.
  const auto pass = [&](int* length, const int* start, int* column) {
    for_each_cell(backend, "filtered_power", Range::flat(matrix.rows), [=] SEPTA_HD(Cell row) {
      Columns columns;  // NOLINT(*-member-init)
      const int count = find_row(row.i, columns);
      if (length != nullptr) length[row] = count;
      for (int n = 0; n < count && column != nullptr; ++n) column[start[row] + n] = columns[n];
    });
  };
  Buffer<B, int> lengths(Index{matrix.rows} + 1);
  pass(lengths.data(), nullptr, nullptr);
  SparseRows<B> rows = allocate_rows(std::move(lengths));
  pass(nullptr, rows.start.data(), rows.column.data());
  return rows;
}

template SparseRows<CompiledBackend> filtered_power(CompiledBackend, const Subdomain&,
                                                    const CsrView&, FilteredPower);

}  // namespace septa
