#pragma once

#include "inputs/values/value_reader.hpp"
#include "solver/problem/problem.hpp"

namespace septa::inputs {

/// Reads the key `solids` of a scalar whose other keys have been read, and lays each solid's
/// coefficients over the scalar's own. `gives_capacity` is false if its capacity is the default.
void read_conductors(const Section& section, bool gives_capacity, ValueReader& values,
                     const Problem& problem, Scalar& scalar);

}  // namespace septa::inputs
