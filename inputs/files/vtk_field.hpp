#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inputs/files/field_format.hpp"
#include "inputs/files/seekable_file.hpp"

namespace septa::inputs {

bool is_vtk_xml(std::string_view start);

/// The arrays of a .vti or .vtr file, read a box at a time by VTK.
std::shared_ptr<const FieldFile> open_vtk_field(const SeekableFile& file, const Origin& origin);

}  // namespace septa::inputs
