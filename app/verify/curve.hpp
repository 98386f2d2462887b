#pragma once

#include <functional>
#include <string>
#include <vector>

namespace septa::verification {

/// Values at increasing times or positions, joined by straight lines.
struct Curve {
  std::vector<double> places;
  std::vector<double> values;

  void add(double place, double value);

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
  /// Of the rises through the mean; NaN with fewer than two.
  double frequency() const;
};

/// `value` at `count` evenly spaced places, both ends included.
Curve tabulate(const std::function<double(double)>& value, double from, double to, int count);

/// A computed curve, and the published or exact points that it should pass through.
struct Comparison {
  std::string quantity;
  std::string place;  ///< what it is a function of
  Curve computed;
  std::string source;
  Curve reference;
  bool is_logarithmic = false;  ///< on both axes
};

/// Takes the reference from a formula, over the span of `computed`.
Comparison beside_formula(std::string quantity, std::string place, const Curve& computed,
                          const std::function<double(double)>& exact);

}  // namespace septa::verification
