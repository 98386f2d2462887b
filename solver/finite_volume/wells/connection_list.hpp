#pragma once

#include "grid/geometry.hpp"

namespace septa {

/// The places where wells and exchanges meet cells, owner after owner: first the wells, each from
/// its start to its end, then the exchanges. The arrays are in device memory.
///
/// Every rank lists all the connections of wells, and computes the same flows for them. Of an
/// exchange it lists only its own.
struct ConnectionList {
  int count = 0;
  int well_count = 0;
  int cell_count = 0;           ///< a cell may have several connections
  const Index* cell = nullptr;  ///< -1 on another rank
  const Location* location = nullptr;
  const int* owner = nullptr;
  const int* first = nullptr;       ///< by owner, and one more
  const int* host_first = nullptr;  ///< the same on the host
  const int* host_row = nullptr;    ///< on the host: each one's place in its bore or CellList
  const int* cell_start = nullptr;  ///< where each cell's connections start in `by_cell`
  const int* by_cell = nullptr;
  /// An exchange that reaches down has a run of connections for each column, from the top. This is
  /// each one's place in its run, and one more 0. Null if none reaches down.
  const int* depth = nullptr;

  SEPTA_HD bool is_here(Index n) const { return cell[n] >= 0; }
  /// The connections of the owners from `begin` up to `end`.
  Range of_owners(int begin, int end) const {
    return Range::flat(0).over({{host_first[begin], 0, 0}, {host_first[end], 1, 1}});
  }
  /// Adds term(connection) over all those of the n-th connected cell.
  template <class Term>
  SEPTA_HD void add_to_cell(Index n, CellView<double> field, Term term) const {
    double sum = 0;
    for (int at = cell_start[n]; at < cell_start[n + 1]; ++at) sum += term(by_cell[at]);
    field[cell[by_cell[cell_start[n]]]] += sum;
  }
};

}  // namespace septa
