#pragma once
// A faster way for solve_lines() where all lines along y or z have the same matrix.

#include "kernels/launch.hpp"
#include "kernels/subdomain.hpp"
#include "kernels/tridiagonal_row.hpp"

namespace septa {
namespace cuda {

inline constexpr int longest_shared_line = 16384;

/// Room for the lower, main and upper diagonals of the longest line, one after another.
double* shared_line_table();
/// Solves with the table's matrix, unless this GPU cannot do so in one pass.
bool solve_from_table(const Range& range, int axis, bool periodic, const double* rhs,
                      StoreIncrement store);

}  // namespace cuda

template <class B, class Rows>
void tabulate_line(B backend, const Range& line, int axis, Rows rows, double* table) {
  const int first = line.box.begin[axis];
  for_each_cell(backend, "tabulate_line", line, [=] SEPTA_HD(Cell cell) {
    const TridiagonalRow row = rows(cell);
    double* entry = table + (cell.along(axis) - first);
    entry[0] = row.lower;
    entry[cuda::longest_shared_line] = row.diagonal;
    entry[Index{2} * cuda::longest_shared_line] = row.upper;
  });
}

/// Returns false, having stored nothing, for lines that ranks share, and where solve_lines() is at
/// least as fast: on a CPU, and for short or few lines. `rows(cell).rhs` must be `rhs[cell]`.
template <class B, class Rows>
bool try_shared_lines(B backend, const Subdomain& domain, const Range& range, int axis, Rows rows,
                      const double* rhs, StoreIncrement store) {
  const Box& box = range.box;
  const int length = box.extent(axis);
  if (axis == 0 || domain.is_split(axis) || length < 255 || length > cuda::longest_shared_line ||
      box.size() < 16'000'000)
    return false;
  if constexpr (B::is_gpu) {
    tabulate_line(backend,
                  range.over(box.layer(0, box.begin[0]).layer(3 - axis, box.begin[3 - axis])), axis,
                  rows, cuda::shared_line_table());
    return cuda::solve_from_table(range, axis, domain.periodic[axis], rhs, store);
  }
  return false;
}

}  // namespace septa
