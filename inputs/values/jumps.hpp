#pragma once

#include <optional>

#include "grid/field_value.hpp"

namespace septa::inputs {

/// The first time from 0 up to `end` at which a function of time alone jumps. A kink is no jump.
/// The search gives up after some thousands of kinks.
std::optional<double> first_jump(const FieldValue& value, double end);

}  // namespace septa::inputs
