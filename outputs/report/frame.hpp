#pragma once

#include <string>
#include <vector>

#include "outputs/report/scale.hpp"

namespace septa::report {

/// The room that the labels of `ticks` take beside an upright scale, in pixels.
int label_width(const std::vector<Tick>& ticks);

/// The box and the two labelled axes of an SVG drawing. Lengths are in pixels.
class Frame {
 public:
  static constexpr int top = 12;

  Frame(const Scale& x, const Scale& y, int width, int height);

  int left() const { return left_; }
  int right() const { return left_ + width_; }
  double x_at(double share) const { return left_ + share * width_; }
  double y_at(double share) const { return top + (1 - share) * height_; }

  std::string grid_lines() const;
  /// The whole <svg> element, with `content` under the axes and `extra_width` on their right.
  std::string around(const std::string& content, const std::string& x_name,
                     const std::string& y_name, int extra_width) const;

 private:
  int width_;
  int height_;
  std::vector<Tick> x_ticks_;
  std::vector<Tick> y_ticks_;
  int left_;
};

}  // namespace septa::report
