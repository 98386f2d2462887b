#pragma once

#include "inputs/values/value_reader.hpp"
#include "solver/problem/problem.hpp"

namespace septa::inputs {

/// The water table or soil of a Darcy flow, if it has one. Expressions may then name their fields.
std::optional<Saturation> read_saturation(const Section& flow, ValueReader& values,
                                          const Problem& problem);
void read_barriers(const Section& flow, ValueReader& values, Problem& problem);
/// Once the rest of the flow is read.
void refuse_unfit_ground(const Problem& problem);
/// Refuses a run in time whose default head would lie below all its ground.
void refuse_start_below_ground(const Problem& problem);
/// Below a water table, the coefficients of a solute are those of the wet part of each cell.
void confine_to_wet_part(const Problem& problem, Scalar& scalar);

}  // namespace septa::inputs
