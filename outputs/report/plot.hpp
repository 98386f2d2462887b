#pragma once

#include <string>
#include <vector>

#include "outputs/report/page.hpp"
#include "outputs/report/scale.hpp"
#include "outputs/report/trace.hpp"

namespace septa::report {

struct Series {
  enum class Style { line, points };
  std::string name;  ///< for the key; may be empty
  Trace trace;
  Style style = Style::line;
};

struct Plot {
  std::string title;
  std::string x_name;
  std::vector<Series> series{};
  Scale::Kind y_scale = Scale::Kind::automatic;
  Scale::Kind x_scale = Scale::Kind::linear;
  bool may_cut_start = false;  ///< if a spike there would flatten the rest
};

/// As SVG. A plot with more series than there are colours becomes several figures, and one without
/// a finite value becomes none. A value that cannot be shown leaves a gap.
std::vector<Figure> draw(const std::vector<Plot>& plots);

}  // namespace septa::report
