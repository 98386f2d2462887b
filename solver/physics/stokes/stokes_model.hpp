#pragma once

#include "solver/physics/carrier.hpp"
#include "solver/physics/problem.hpp"

namespace septa {

/// Creeping flow, whose viscosity and force may follow `scalars`. Keeps all three references.
template <class B>
CarrierPointer<B> make_stokes_flow(const Mesh<B>& mesh, const Problem& problem,
                                   const ScalarSpan& scalars);

/// Roughly what it allocates, in fields of doubles.
double stokes_fields(const Problem& problem);

}  // namespace septa
