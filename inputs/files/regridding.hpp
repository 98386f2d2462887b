#pragma once

#include "inputs/files/field_format.hpp"

namespace septa::inputs {

/// What becomes of a new cell that lies where the old values are NaN.
enum class Holes { fill_from_nearest, keep };

/// Along each axis, where the old values lie if not in the middle of their cells. Such values are
/// interpolated, never averaged.
using Centres = std::array<Values, 3>;

/// `data`, which lies on `own_grid`, on the request's grid, by means or by interpolation.
/// The same grid gets the same bits, and no result depends on the box that is read. Data with one
/// more value than cells along an axis lies on the faces, and stays there.
Cells regrid(Cells data, const Grid& own_grid, const ArrayRequest& request,
             Holes holes = Holes::fill_from_nearest, const Centres& centres = {});

/// The velocity on the faces normal to `axis`, whose mean over each cell's two faces is `centres`.
/// It is `stored`, to the bit, unless that is null or `centres` has been edited since.
Cells face_velocity(const Cells& centres, const Cells& stored, const Grid& grid, int axis);
/// NaN in the cells with a partly open face, whose velocity is not the mean of their faces'.
/// `openings` has the shares for each axis.
Cells without_cut_cells(const Cells& centres, const std::vector<Cells>& openings);

}  // namespace septa::inputs
