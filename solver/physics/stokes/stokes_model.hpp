#pragma once

#include "grid/variables.hpp"
#include "solver/physics/model.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// Creeping flow, whose viscosity and force may follow `scalars`. Keeps all three references.
template <class B>
std::unique_ptr<QuasiStaticFlow> make_stokes_flow(Mesh<B>& mesh, const Problem& problem,
                                                  const Variables& scalars);

/// Roughly what it allocates, in fields of doubles.
double stokes_fields(const Problem& problem);

}  // namespace septa
