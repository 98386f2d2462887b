#pragma once

#include <optional>

#include "solver/finite_volume/equation_system.hpp"

namespace septa {

/// Pseudo-transient continuation, for a steady stage of ground that Newton's method has failed to
/// solve. Lets the ground drain from `level` in ever longer backward Euler steps, and leaves the
/// result in the stage's values. If that has come to rest, returns its relative residual. This can
/// be above the tolerance, by what the ponds in hollows leak through the trace of dry cells.
template <class B>
std::optional<double> drain_in_pseudo_time(EquationSystem<B>& system, double level,
                                           double tolerance);

}  // namespace septa
