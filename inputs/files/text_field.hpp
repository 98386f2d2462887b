#pragma once

#include <memory>

#include "inputs/files/field_format.hpp"
#include "inputs/files/number_table.hpp"

namespace septa::inputs {

/// Plain numbers as cell values, x fastest; or a table with named columns.
std::shared_ptr<const FieldFile> open_text_field(NumberTable table);

}  // namespace septa::inputs
