#pragma once

#include "kernels/ordered_cells.hpp"

namespace septa {

/// One triangular solve with a star stencil, as each back end's wavefront takes it:
/// x = (scales_b ? inverse : 1) b − inverse Σ band[a] × (x of the cell before along a).
struct StarSweep {
  Sweep order;
  std::array<const double*, 3> band;  ///< that of an unused axis is any finite field
  const double* inverse;
  bool scales_b;
  const double* b;
  double* x;
};

/// The pivots of ILU(0), inverted. On a star, elimination changes only the diagonal:
/// x = 1 / (scale × centre − Σ lower[a] × (upper[a] x of the cell before along a)), or 0 for an
/// empty row.
struct StarPivots {
  Sweep order;
  std::array<const double*, 3> lower;  ///< as in StarSweep
  std::array<const double*, 3> upper;
  const double* centre;
  double scale;
  double* x;
};

}  // namespace septa
