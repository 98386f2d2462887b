#pragma once

#include "kernels/split.hpp"

namespace septa::testing {

/// All the ranks that the test was started on.
const Communicator& world();
bool on_gpu();

/// The ways to cut a grid among them: along one axis if their number is prime, else along as many
/// as it has factors.
std::vector<Int3> splits_to_try(Int3 cells);

}  // namespace septa::testing
