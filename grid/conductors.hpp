#pragma once
// Solids in which a field lives too. Each cell is of the material at its centre, and hands what it
// holds of another to the neighbours that are of that one, so every volume is exact. Half cells
// reach to the true wall, which is exact for a flux across it (Tikhonov and Samarskii). Along a
// wall that follows the grid, faces reach to it too.

#include "grid/cut_cells.hpp"
#include "grid/walls.hpp"

namespace septa {

/// Changes the `weights` of the field's cells and their sides, and returns the faces between
/// materials. `whole` and its `window` have all the solids, and `own` those that do not conduct.
/// Everything is on the host. All ranks call it together.
std::vector<Contact> share_with_conductors(const CutView& whole, const Box& window,
                                           const Geometry& geometry, const CutView& own,
                                           const std::vector<Solid>& solids,
                                           const std::vector<int>& conductors,
                                           std::vector<double>& weights);

}  // namespace septa
