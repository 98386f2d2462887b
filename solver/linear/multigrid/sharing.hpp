#pragma once
// How ranks share the levels. The cycle is the same operator on any number of them, provided that
// each rank's cells begin at a kept position along the axes that a level halves or colours, and
// that no line crosses ranks. A level that breaks this moves to another split, and a small one is
// gathered on every rank. All ranks call these together; they return nothing if the level can stay.

#include <optional>

#include "solver/linear/multigrid/plan.hpp"

namespace septa::multigrid {

/// In the grid's own axes.
std::optional<Subdomain> finest_split(const Subdomain& grid, const Plan& plan);

/// In the levels' axes.
std::optional<Subdomain> coarse_split(const Subdomain& level, const Subdomain& finest,
                                      Smoother smoother, const Stage& stage);

}  // namespace septa::multigrid
