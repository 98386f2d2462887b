#pragma once

#include "solver/physics/staged_flow.hpp"

namespace septa {

/// Keeps both references.
template <class B>
std::unique_ptr<StagedFlow> make_navier_stokes(Mesh<B>& mesh, const Problem& problem);

}  // namespace septa
