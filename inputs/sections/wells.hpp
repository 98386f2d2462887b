#pragma once

#include <set>

#include "inputs/values/value_reader.hpp"
#include "solver/problem/problem.hpp"

namespace septa::inputs {

/// A well with a name that is not yet among `names`, on a grid that can have one.
Well start_well(const Section& section, ValueReader& values, const Problem& problem,
                std::set<std::string>& names);
/// The keys at, z, path, radius and skin.
void read_bore(const Section& section, ValueReader& values, Well& well);

/// Darcy's `wells`, `exchanges` and `inflow`. Needs the names of Problem::scalars.
void read_wells_and_exchanges(const Section& flow, ValueReader& values, Problem& problem);

}  // namespace septa::inputs
