#pragma once

#include "solver/linear/settings.hpp"

namespace septa {

/// Adds one run of a method to the history of a solve that restarts it. `run` holds the norms that
/// the method saw, and `end` is the solve's count and recomputed relative residual after the run.
void extend_history(std::vector<ResidualSample>& history, const std::vector<ResidualSample>& run,
                    double rhs_norm, ResidualSample end);

}  // namespace septa
