#pragma once
// Which smoother to use, and in which order to halve the axes.

#include <vector>

#include "kernels/stencil_matrix.hpp"

namespace septa::multigrid {

/// For each axis, the widths of its cells, in any common unit.
using Widths = std::array<std::vector<double>, 3>;

/// What one pass over a matrix tells about its couplings.
struct Survey {
  /// The mean share of each axis in a row's diagonal, in any common unit.
  Point strength{};
  /// For each axis, how much the ratio of the other two axes' couplings varies over the grid: the
  /// standard deviation of its logarithm to base 2.
  Point spread_across{};
  /// The largest Σ|off-diagonal| / diagonal of any row; well below 1 if a mass term dominates.
  double dominance = 0;
  /// The largest diagonal of a row that has neighbours.
  double largest = 0;
  /// Inner walls and sudden changes of material, for each cell.
  double jumps = 0;
  /// Of a stretched grid with the same ratios of couplings, if one fits; see grading.hpp.
  Widths widths{};

  /// True if no axis leaves a regular pair for lines to work on.
  bool defeats_lines() const;
};

template <class B>
Survey survey(const StencilMatrix<B>& matrix);

/// What it would find of a uniform material in cells of these widths. An axis without any has cubic
/// cells.
Survey survey_of(const Widths& widths, Int3 cells);

enum class Smoother { points, lines };

/// One level of the cycle.
struct Stage {
  static constexpr int none = -1;
  int halved = none;  ///< the axis that the next level halves
  bool smooths = true;
  double damping = 1;  ///< of Jacobi's step
  /// The positions that the next level keeps, or none for the even ones. The first is among them,
  /// and one of any two neighbours.
  std::vector<int> kept{};

  /// How many positions before this one are kept.
  int kept_before(int position) const;
  bool keeps(int position) const { return kept_before(position + 1) > kept_before(position); }

  friend bool operator==(const Stage&, const Stage&) = default;
};

struct Plan {
  Smoother smoother = Smoother::points;
  /// The grid's axis behind each axis of the levels. Lines run along the first.
  Int3 axes{0, 1, 2};
  std::vector<Stage> stages;

  friend bool operator==(const Plan&, const Plan&) = default;
};

Plan choose_plan(const Survey& survey, Int3 cells);

/// `first`, then the others in order.
constexpr Int3 axes_from(int first) { return {first, first == 0 ? 1 : 0, first == 2 ? 1 : 2}; }

/// Values for each axis of the grid, in the order of `axes`.
template <class T>
constexpr std::array<T, 3> reordered(const std::array<T, 3>& values, Int3 axes) {
  return {values[axes[0]], values[axes[1]], values[axes[2]]};
}

}  // namespace septa::multigrid
