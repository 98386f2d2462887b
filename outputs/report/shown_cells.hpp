#pragma once

#include <vector>

#include "outputs/report/focus.hpp"

namespace septa::report {

/// The cells of a cut that a picture shows, and their places in it.
class ShownCells {
 public:
  /// Where the window has more than `most` cells along an axis, it shows those at so many even
  /// distances. Keeps references to the grid and the ranks.
  ShownCells(const Grid& grid, const Communicator& ranks, const Box& window, Cut cut,
             std::array<int, 2> most);

  Cut cut() const { return cut_; }
  /// The cells to the right and up. An upright cut through layers has rows of equal height instead.
  const std::array<GridAxis, 2>& axes() const { return axes_; }
  bool is_cropped() const { return is_cropped_; }
  Index size() const { return Index{std::ssize(picks_[0])} * std::ssize(picks_[1]); }

  /// As a `component`, a vector's length.
  static constexpr int length = -1;
  /// Collective. Returns the cells' values on the first rank, and none on the others.
  std::vector<double> fetch(Simulation& simulation, const std::string& field, int component) const;
  /// The same, with NaN in masked cells and 1 in the others; empty without solids.
  std::vector<double> fetch_mask(Simulation& simulation) const;
  /// Those values on axes(), the first axis fastest; NaN in masked cells.
  std::vector<double> lay_out(std::vector<double> values) const;

 private:
  void find_true_elevations();

  const Grid& grid_;
  const Communicator& ranks_;
  Cut cut_;
  std::array<std::vector<int>, 2> picks_;  ///< each stands for the cells up to the next
  std::array<GridAxis, 2> axes_;
  std::vector<int> sources_;  ///< with true elevations: the value that each place shows, or -1
  bool is_cropped_ = false;
};

}  // namespace septa::report
