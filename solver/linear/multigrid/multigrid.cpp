#include "solver/linear/multigrid/multigrid.hpp"

#include <stdexcept>

#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
PreconditionerPointer<B> make_multigrid(const StencilMatrix<B>& /*matrix*/) {
  throw std::logic_error("multigrid is not built");
}

double multigrid_fields(Int3 /*cells*/, int /*dimensions*/, int arms) { return 2 + arms; }

#define SEPTA_MULTIGRID(B) \
  template PreconditionerPointer<B> make_multigrid(const StencilMatrix<B>&);
SEPTA_FOR_EACH_BACKEND(SEPTA_MULTIGRID)

}  // namespace septa
