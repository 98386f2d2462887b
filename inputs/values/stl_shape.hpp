#pragma once
// An STL file as the shape of a solid.

#include "inputs/values/pose.hpp"
#include "inputs/values/value_reader.hpp"

namespace septa::inputs {

/// True for {file: NAME.stl}, in any letter case.
bool names_stl_file(const Entry& entry);

/// From the keys `file` and `scale`: 1 inside the part and 0 outside. A grid of fewer than three
/// dimensions gets a section of it.
FieldValue read_stl_shape(const Section& section, const Pose& pose, ValueReader& values);

/// Refuses a solid from an STL file whose wall is nowhere in the grid, from time 0 to `end`.
void refuse_stl_off_grid(const Solid& solid, const Grid& grid, double end);

}  // namespace septa::inputs
