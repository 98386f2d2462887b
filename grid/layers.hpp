#pragma once
// Layers that follow the geology. Each cell is a box with a top and a bottom of its own, as in
// MODFLOW: it meets its four neighbours in the layer, and the cells above and below it.

#include <functional>
#include <vector>

#include "grid/field_value.hpp"
#include "grid/grid.hpp"

namespace septa {

class Layers {
 public:
  /// `surfaces` are field values on `plan`, the grid without its last axis: the top, then each
  /// layer's bottom. Refuses those that cross.
  Layers(const Grid& plan, const std::vector<FieldValue>& surfaces);

  /// Each layer's mean thickness, from the mean base up.
  GridAxis nominal_axis() const;
  /// False where a surface has no value, or no layer has any thickness.
  bool has_column(Int3 cell) const { return has_column_[column_of(cell)] != 0; }
  bool has_all_columns() const;
  double bottom(Int3 cell) const { return surface(column_of(cell), cell[up_]); }
  /// Always positive: see lender().
  double height(Int3 cell) const { return surface(column_of(cell), cell[up_] + 1) - bottom(cell); }
  /// A layer that pinches out goes on as a sliver of a cell above or below, whose data it shares,
  /// so that water passes through. This is the number of cells up to that one, or else 0.
  int lender(Int3 cell) const { return lenders_[column_of(cell) + columns_ * cell[up_]]; }
  /// The position along the last axis of the cell that holds an elevation, or else is nearest.
  int locate(Int3 column, double elevation) const;

 private:
  Index column_of(Int3 cell) const { return cell[0] + (up_ == 2 ? Index{row_} * cell[1] : 0); }
  double surface(Index column, int number) const { return surfaces_[column + columns_ * number]; }
  double& surface(Index column, int number) { return surfaces_[column + columns_ * number]; }
  /// Pinches out what is thinner than rounding. Returns the surface that crosses, or else −1.
  int settle(Index column);
  void lend_slivers(Index column);
  void fill_missing_columns();

  int up_;
  int row_;
  int count_;
  Index columns_;
  std::vector<double> surfaces_;  ///< from the base up
  std::vector<int> lenders_;
  std::vector<char> has_column_;
};

/// A field value with one number for each cell of `shape`, which is 1 along axes that don't matter.
/// Several threads may call `value` at once.
FieldValue value_by_cell(Int3 shape, std::function<double(Int3)> value);

}  // namespace septa
