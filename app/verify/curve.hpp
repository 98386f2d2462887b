#pragma once

#include <vector>

namespace septa::verification {

/// Values at increasing times or positions, joined by straight lines.
struct Curve {
  std::vector<double> places;
  std::vector<double> values;

  /// NaN beyond the ends.
  double at(double place) const;
  /// The points from `start` on.
  Curve from(double start) const;
  /// Weighted by the spacing.
  double mean() const;
  /// NaN if any value is, or if there is none.
  double largest() const;
  /// Where the values pass upward through `level`.
  std::vector<double> rises_through(double level) const;
};

}  // namespace septa::verification
