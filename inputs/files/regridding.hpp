#pragma once

#include <memory>
#include <string>

#include "inputs/files/field_format.hpp"

namespace septa::inputs {

/// `data`, which lies on `own_grid` and is NaN in masked cells, on the request's grid.
///
/// Values are linear between the centres of unmasked cells, so there are no new extremes, and the
/// same grid gets the same bits. A cell with only masked ones around it takes the nearest values.
/// No result depends on the box that is read.
std::shared_ptr<const CellData> regrid(std::shared_ptr<const CellData> data, const Grid& own_grid,
                                       const ArrayRequest& request, const std::string& path);

}  // namespace septa::inputs
