#pragma once

#include <memory>
#include <string>

#include "inputs/files/field_file.hpp"

namespace septa::inputs {

bool is_hdf5_file(const std::string& path);

/// Datasets shaped [nz, ny, nx], read a box at a time. `image` holds the bytes of a file that had
/// to be unpacked first, and is empty otherwise.
std::shared_ptr<const FieldFile> open_hdf5_field(const std::string& path, std::string image);

}  // namespace septa::inputs
