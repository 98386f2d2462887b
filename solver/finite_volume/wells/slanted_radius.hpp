#pragma once

#include "kernels/box.hpp"

namespace septa {

/// Peaceman's r₀ for a straight bore at any angle to the axes:
/// where an infinite line source has the pressure that a lattice of such cells gives
/// this one. The bore passes `offset` from the centre. All widths and permeabilities are positive.
/// The cross terms are xy, xz and yz; the result is 0 if they leave the tensor singular.
double slanted_radius(Point widths, Point permeability, Point cross_terms, Point offset,
                      Point direction);

}  // namespace septa
