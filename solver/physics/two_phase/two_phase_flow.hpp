#pragma once

#include "solver/physics/model.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// Immiscible flow of water and oil, in backward Euler steps. Keeps both references.
template <class B>
std::unique_ptr<Model> make_two_phase_flow(const Mesh<B>& mesh, const Problem& problem);

}  // namespace septa
