#pragma once

#include <vector>

#include "outputs/report/bitmap.hpp"

namespace septa::report {

/// In both, equal steps in value look like equal steps in colour.
enum class ColourMap {
  sequential,  ///< viridis
  diverging,   ///< cool to warm, for values of either sign around zero
};

/// `count` evenly spaced colours, from the low end to the high one.
std::vector<Rgb> colours_of(ColourMap map, int count);

}  // namespace septa::report
