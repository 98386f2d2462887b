#pragma once
// Open lines along x by Thomas's algorithm, a few at a time. Their recurrences stay in registers
// and overlap, which suits rows that are plain reads of fields.

#include "kernels/cpu/tridiagonal.hpp"

namespace septa::cpu {

inline constexpr int interleaved = 4;

/// Lines from number `first` on. Past the range's end, the last line is solved again.
template <class Rows>
[[gnu::flatten, gnu::noinline]] void solve_together(const Range lines, Index first, const Rows rows,
                                                    double* x) {
  const Box box = lines.box;
  const int length = box.extent(0);
  std::array<Cell, interleaved> start;
  for (int lane = 0; lane < interleaved; ++lane) {
    const Index line = std::min(first + lane, box.size() / length - 1);
    start[lane] = lines.cell(box.begin[0], box.begin[1] + static_cast<int>(line % box.extent(1)),
                             box.begin[2] + static_cast<int>(line / box.extent(1)));
  }
  double* uppers = thread_scratch(Index{2} * interleaved * length);
  double* sweeps = uppers + Index{interleaved} * length;
  std::array<UnitRow, interleaved> above{};
  for (Index i = 0; i < length; ++i) {
    SEPTA_UNROLL
    for (int lane = 0; lane < interleaved; ++lane) {
      above[lane] =
          sweep_down(above[lane], rows(lines.shifted(start[lane], 0, static_cast<int>(i))));
      uppers[i * interleaved + lane] = above[lane].after;
      sweeps[i * interleaved + lane] = above[lane].rhs;
    }
  }
  std::array<double, interleaved> below{};
  for (Index i = length - 1; i >= 0; --i) {
    SEPTA_UNROLL
    for (int lane = 0; lane < interleaved; ++lane)
      x[start[lane] + i] = below[lane] =
          sweeps[i * interleaved + lane] - uppers[i * interleaved + lane] * below[lane];
  }
}

template <class Rows>
void solve_interleaved_lines(const Range& lines, Rows rows, double* x) {
  const Index sets = (lines.box.size() / lines.box.extent(0) + interleaved - 1) / interleaved;
  const int groups = static_cast<int>(std::min<Index>(sets, group_count({lines})));
  share(groups, [&](int group) {
    for (Index set = sets * group / groups; set < sets * (group + 1) / groups; ++set)
      solve_together(lines, set * interleaved, rows, x);
  });
}

}  // namespace septa::cpu
