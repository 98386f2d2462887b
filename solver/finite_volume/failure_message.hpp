#pragma once

#include "solver/finite_volume/equation_system.hpp"

namespace septa {

/// Why Newton's method has failed on the present stage: which coefficient is not defined, or where
/// the residual is worst. The stage's values are lost.
template <class B>
std::string describe_failure(EquationSystem<B>& system);

}  // namespace septa
