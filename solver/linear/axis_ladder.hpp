#pragma once

#include "kernels/box.hpp"
#include "solver/linear/axis_modes.hpp"

namespace septa {

/// An axis with far fewer cells outside a stretch of it, and the same response within.
struct ShortAxis {
  AxisOperator axis;
  int shift = 0;  ///< from a position of that stretch on the long axis to the short one
};

/// Keeps the cells of a box. Each part of an axis beyond it becomes a short ladder of growing
/// cells, an "optimal grid" (Druskin and Knizhnerman, 2000). Its impedance is that of the part, to
/// about `accuracy`, for every mode of the other axes. A periodic axis stays whole.
std::array<ShortAxis, 3> shorten_around(const std::array<AxisOperator, 3>& axes, const Box& box,
                                        double accuracy);

}  // namespace septa
