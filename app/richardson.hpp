#pragma once

#include <span>

#include "outputs/summary.hpp"

namespace septa {

struct Sample {
  double width;  ///< of the cells, in any unit
  double value;
};

/// Richardson's extrapolation from three or four grids, the finest first. Differences of up to
/// `noise` say nothing.
Estimate extrapolate(std::span<const Sample> samples, double noise);

}  // namespace septa
