#include "solver/physics/stokes/stokes_model.hpp"

#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
CarrierPointer<B> make_stokes_flow(const Mesh<B>& /*mesh*/, const Problem& problem,
                                   const ScalarSpan& /*scalars*/) {
  refuse(problem.flow.origin, "is Stokes flow, which is not available in this version.");
}

double stokes_fields(const Problem& problem) { return problem.grid.dimensions; }

#define SEPTA_STOKES_FLOW(B) \
  template CarrierPointer<B> make_stokes_flow(const Mesh<B>&, const Problem&, const ScalarSpan&);
SEPTA_FOR_EACH_BACKEND(SEPTA_STOKES_FLOW)

}  // namespace septa
