#pragma once

#include "solver/linear/multigrid/plan.hpp"

namespace septa::multigrid {

/// On a stretched grid, a cell's coupling along each axis is a common factor over the square of its
/// width there. This fits such widths to a sample of the rows of a 3-D matrix, and returns none if
/// they leave much unexplained, or are too even to defeat lines. All ranks get the same.
template <class B>
Widths fit_widths(const StencilMatrix<B>& matrix, Buffer<B>& scratch);

}  // namespace septa::multigrid
