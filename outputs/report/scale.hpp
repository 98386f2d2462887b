#pragma once

#include <string>
#include <vector>

namespace septa::report {

/// `digits` significant digits, with a short exponent: 0.25, 1500, 2.5e-7.
std::string short_number(double value, int digits = 6);

struct Tick {
  double share = 0;  ///< of the way along the scale
  std::string label;
};

/// Maps values to places along an axis or a colour bar.
class Scale {
 public:
  enum class Kind {
    linear,
    logarithmic,  ///< leaves out values that are not positive; linear if none is left
    automatic,    ///< logarithmic if a linear scale would crowd most values at its low end
  };

  /// Covers the finite `values`. A range that is empty, or mere round-off, is widened.
  Scale(std::vector<double> values, Kind kind);

  bool is_logarithmic() const { return is_logarithmic_; }
  bool can_show(double value) const;
  /// From 0 at the low end to 1 at the high end; values beyond an end are put on it.
  double share(double value) const;
  bool cuts_off(double value) const { return place(value) < low_ || place(value) > high_; }
  /// Leaves room at both ends.
  void add_margin(double share);
  /// At round values, in no more than `intervals` steps; at the ends if that gives fewer than two.
  std::vector<Tick> ticks(int intervals) const;
  /// For a scale too short for more.
  std::vector<Tick> end_ticks() const;

 private:
  double place(double value) const;
  Tick tick_at(double place, double step) const;

  bool is_logarithmic_ = false;
  double low_ = 0;  ///< like `high_`, the decimal logarithm on a logarithmic scale
  double high_ = 0;
};

}  // namespace septa::report
