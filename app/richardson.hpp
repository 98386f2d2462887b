#pragma once

#include <optional>
#include <span>

#include "outputs/summary.hpp"

namespace septa {

struct Sample {
  double width;  ///< of the cells, in any unit
  double value;
};

/// Richardson's extrapolation from three or four grids, the finest first. A grid `between` the
/// first two is consulted if the third seems too coarse. Differences of up to `noise` say nothing.
Estimate extrapolate(std::span<const Sample> samples, std::optional<Sample> between, double noise);

}  // namespace septa
