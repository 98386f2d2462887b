#pragma once

#include <filesystem>

#include "kernels/communicator.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa {

/// Writes final.h5: the solution, the fields that are `named` and the coordinates, as
/// docs/results.md lays out. Collective.
void write_final_state(const std::filesystem::path& file, const Communicator& ranks,
                       const Grid& grid, Simulation& simulation,
                       const std::vector<std::string>& named);

bool is_in_final_state(const FieldInfo& field, const Grid& grid,
                       const std::vector<std::string>& named);

}  // namespace septa
