#pragma once

#include <memory>
#include <string>

#include "inputs/files/field_format.hpp"
#include "inputs/files/numpy_header.hpp"

namespace septa::inputs {

/// A .npy array indexed [k, j, i], in either memory order, or a flat one with x fastest. `image`
/// holds the bytes of a file that had to be unpacked first, and is empty otherwise.
std::shared_ptr<const FieldFile> open_numpy_field(const std::string& path, std::string image);

}  // namespace septa::inputs
