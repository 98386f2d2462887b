#pragma once
// hypre's preconditioned CG on one CPU core, as the rival of multigrid.

#include <optional>

#include "bench/darcy_system.hpp"

namespace septa::bench::hypre {

/// BoomerAMG with its defaults, or PFMG with red-black smoothing.
enum class Solver { boomer_amg, pfmg };

struct Solution {
  std::vector<double> pressure;
  int iterations = 0;
  double seconds = 0;  ///< set-up and solve, without the assembly
};

/// From zero to a relative residual of `tolerance`. Empty if this build has no hypre.
std::optional<Solution> solve(const DarcySystem& system, Solver solver, double tolerance);

}  // namespace septa::bench::hypre
