#pragma once

#include <memory>

#include "inputs/files/field_format.hpp"
#include "inputs/files/numpy_header.hpp"

namespace septa::inputs {

/// A .npy array indexed [k, j, i], in either memory order, or a flat one with x fastest.
std::shared_ptr<const FieldFile> open_numpy_field(ByteSource source);

}  // namespace septa::inputs
