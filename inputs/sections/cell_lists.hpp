#pragma once

#include "inputs/values/value_reader.hpp"
#include "solver/problem/problem.hpp"

namespace septa::inputs {

/// A list of points, or the name of a table. `quantities` are the names of the columns that it may
/// have, as of Exchange::quantities(), and empty for those that it may not.
std::shared_ptr<const CellList> read_cell_list(const Entry& entry, const Words& quantities,
                                               ValueReader& values, const Problem& problem);

}  // namespace septa::inputs
