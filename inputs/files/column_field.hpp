#pragma once
// A table with a row for each cell and a name above each column, as CSV files have them.

#include <memory>

#include "inputs/files/field_format.hpp"
#include "inputs/files/number_table.hpp"

namespace septa::inputs {

/// False for a matrix of values, even if its columns have headings.
bool has_named_columns(const NumberTable& table, const ArrayRequest& request);

/// Columns x, y, z or i, j, k put each row in its cell. Without them, x runs fastest.
FileArray read_column(const std::shared_ptr<const NumberTable>& table, const ArrayRequest& request);

}  // namespace septa::inputs
