#pragma once

#include <string>
#include <vector>

namespace septa::testing {

/// Holds a case of the folder `cases`, on each split, to its run on one rank: every field, reading,
/// sample and profile, within `tolerance` of the largest value of its kind. With `same_iterations`,
/// the solvers must also take as many iterations, give or take one in ten.
void compare_with_one_rank(const std::string& name, double tolerance, bool same_iterations,
                           const std::vector<std::string>& overrides = {});

}  // namespace septa::testing
