#pragma once

#include <memory>
#include <string>

#include "inputs/files/field_format.hpp"
#include "inputs/files/seekable_file.hpp"

namespace septa::inputs {

bool is_hdf5_file(const std::string& path);

/// Datasets shaped [nz, ny, nx], read a box at a time. A file that holds the faces of its own
/// grid, as final.h5 does, is interpolated.
std::shared_ptr<const FieldFile> open_hdf5_field(const SeekableFile& file);

}  // namespace septa::inputs
