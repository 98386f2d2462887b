#pragma once

#include "inputs/values/value_reader.hpp"
#include "solver/problem/reservoir.hpp"

namespace septa::inputs {

/// Whose conditions these are: it decides which keys they may have.
enum class Unknown { resting_scalar, carried_scalar, pressure };

Boundaries<ScalarCondition> read_scalar_boundaries(const Entry& entry, Unknown unknown,
                                                   ValueReader& values, const Problem& problem);

Boundaries<PhaseCondition> read_phase_boundaries(const Entry& entry, ValueReader& values,
                                                 const Problem& problem);

Boundaries<VelocityCondition> read_velocity_boundaries(const Entry& entry, ValueReader& values,
                                                       const Problem& problem);

}  // namespace septa::inputs
