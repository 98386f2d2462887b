#pragma once
// The keys of turbulent and rotating flow, and the precision.

#include "inputs/values/value_reader.hpp"

namespace septa::inputs {

/// The viscosity, the force, `coriolis`, `subgrid` and `advection`.
void read_fluid(const Section& section, ValueReader& values, Problem& problem);
/// After the flow and the scalars.
void refuse_unfit_walls(const Problem& problem);
void read_precision(const Entry& entry, Problem& problem);

}  // namespace septa::inputs
