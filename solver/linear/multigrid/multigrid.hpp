#pragma once

#include "solver/linear/preconditioners.hpp"

namespace septa {

/// One V-cycle, for a symmetric positive definite matrix or an unsymmetric one in which diffusion
/// dominates. Keeps a reference to the matrix. The first refresh() allocates, and a later one only
/// if the couplings have come to need a larger kind of hierarchy.
template <class B>
PreconditionerPointer<B> make_multigrid(const StencilMatrix<B>& matrix);

/// What is known of a matrix before it exists. By default, cubic cells of an isotropic medium.
struct MultigridOutlook {
  std::array<std::vector<double>, 3> widths{};  ///< of the cells along each axis
  bool is_layered = false;  ///< the medium's anisotropy varies from place to place
};

/// Roughly what it allocates, in fields of doubles. An unsymmetric matrix takes `bands` + 4 more.
double multigrid_fields(Int3 cells, int dimensions, int bands,
                        const MultigridOutlook& outlook = {});

}  // namespace septa
