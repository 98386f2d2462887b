#pragma once
// The equation for a cell's weights, which the two cycles share.

#include <algorithm>
#include <climits>

#include "solver/linear/multigrid/rows.hpp"

namespace septa::multigrid {

/// A fine row summed over each layer across the halved axis. None of the three is negative, so
/// weights lie between 0 and 1.
struct Collapsed {
  double low;
  double high;
  double surplus;  ///< the whole row's sum: mass, or a fixed value nearby

  template <class Rows>
  SEPTA_HD static Collapsed from(const Rows& rows, Index cell, double has_high) {
    constexpr int side = Rows::side;
    const double centre = rows.diagonal(cell);
    const double below = rows.template sum<0, side>(cell);
    const double above = rows.template sum<side, 2 * side>(cell);
    const double low = positive_part(-below);
    const double high = positive_part(-above);
    // A cell between two walls would get no weights, and act as a fixed value on coarser levels.
    // It leans on the cells in the walls instead, which become unknowns there.
    const double lean = low + high > 1e-14 * centre ? 0 : 1e-3 * centre;
    return {low + lean, has_high * (high + lean), positive_part(rows.row_sum(cell))};
  }
  SEPTA_HD static double positive_part(double x) { return x > 0 ? x : 0; }
  SEPTA_HD double total() const { return low + high + surplus; }
};

/// The cells of a fine level that lie between coarse ones, each named by the coarse cell below it.
template <int Axis>
struct Between {
  Halving<Axis> halving;
  int with_high;  ///< those before this one have a coarse cell above them
  double closes;  ///< 1 around a ring of two, where both sides are the same coarse cell

  Between(const Level& fine, const Level& coarse)
      : halving(fine, coarse),
        with_high(fine.domain.periodic[Axis]
                      ? INT_MAX
                      : coarse.domain.global_cells[Axis] - coarse.domain.first[Axis] - 1),
        closes(fine.domain.global_cells[Axis] == 2 ? 1 : 0) {}

  SEPTA_HD Index place(Cell below) const { return halving.above(below); }
  template <class Rows>
  SEPTA_HD Collapsed collapse(const Rows& rows, Cell below) const {
    // Factors, not branches: the CPU's loop would be compiled once for each combination.
    const double has_high = std::min(with_high - below.along(Axis), 1);
    const Collapsed row = Collapsed::from(rows, place(below), has_high);
    return {row.low + closes * row.high, (1 - closes) * row.high, row.surplus};
  }
};

}  // namespace septa::multigrid
