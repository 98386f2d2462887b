#pragma once
// The constrained pressure residual (Wallis, 1983), for cells with a pressure and a saturation. A
// weighted sum of each cell's two equations is nearly one of diffusion in the pressure alone. One
// multigrid cycle on that comes first, and block ILU(0) of the whole matrix takes what it leaves.

#include "kernels/block_matrix.hpp"
#include "solver/linear/preconditioners.hpp"

namespace septa {

struct PressureStage {
  Subdomain cells;
  const double* weights = nullptr;  ///< a field of the matrix's rows
  bool is_kept = false;             ///< while it is, refresh() renews only the factors
};

/// Keeps references to all three. The border may be null.
template <class B>
PreconditionerPointer<B> make_cpr(const BlockMatrix<B>& matrix, const Border<B>* border,
                                  const PressureStage& stage);

}  // namespace septa
