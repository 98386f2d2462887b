#pragma once

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

namespace septa {

/// The head from which a steady solve starts: the top of the ground or `least`, whichever is
/// higher, but no more than can be fed. Ground drains in a few iterations, and wets by one cell in
/// each. Hollows that nothing feeds would hold ponds at any level, where the matrix is singular.
template <class B>
double level_of_full_ground(DiffusionOperator<B>& ground, double least = -HUGE_VAL);

}  // namespace septa
