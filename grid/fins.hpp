#pragma once
// Heat that runs along a slender solid is held back by the steps of an oblique wall. Faces that end
// on those steps are therefore taken on to the true wall. In a plane, that is exact for a flux
// along a straight wall.

#include "grid/cut_cells.hpp"
#include "grid/solid.hpp"
#include "grid/walls.hpp"

namespace septa {

/// `geometry` is that of a field which lives in solids, and the rest is as for
/// share_with_conductors(). Refuses a solid whose cells hang together only by their corners.
std::vector<Widening> widen_fins(const CutView& whole, const Box& window, const Geometry& geometry,
                                 const std::vector<Solid>& solids);

}  // namespace septa
