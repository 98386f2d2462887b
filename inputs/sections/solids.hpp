#pragma once

#include "inputs/values/value_reader.hpp"
#include "solver/problem/problem.hpp"

namespace septa::inputs {

/// One entry of grid.solids: its shape, and where it stands or how it moves.
Solid read_solid(const Entry& entry, ValueReader& values);

/// Refuses motion that jumps, or that the case's flow and scalars cannot follow; and a part from
/// an STL file that misses the grid.
void refuse_unfit_solids(const Problem& problem);

}  // namespace septa::inputs
