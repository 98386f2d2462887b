#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inputs/files/field_format.hpp"

namespace septa::inputs {

bool is_vtk_xml(std::string_view start);

/// The arrays of a .vti or .vtr file, read a box at a time by VTK. `image` holds the bytes of a
/// file that had to be unpacked first, and is empty otherwise.
std::shared_ptr<const FieldFile> open_vtk_field(const std::string& path, std::string image,
                                                const Origin& origin);

}  // namespace septa::inputs
