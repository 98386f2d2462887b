#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inputs/files/field_format.hpp"

namespace septa::inputs {

bool is_zip(std::string_view start);

/// The arrays of a .npz file. Each may unpack to `limit` bytes.
std::shared_ptr<const FieldFile> open_numpy_archive(const std::string& path, std::size_t limit,
                                                    Keep keep, const Origin& origin);

}  // namespace septa::inputs
