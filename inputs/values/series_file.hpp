#pragma once

#include <string>

#include "grid/field_value.hpp"
#include "inputs/values/value_reader.hpp"

namespace septa::inputs {

/// Reads a text file whose rows are a time and a value.
Series read_series_file(const std::string& path, Range range, const Origin& origin);

}  // namespace septa::inputs
