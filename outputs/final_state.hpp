#pragma once

#include <filesystem>

#include "solver/physics/simulation.hpp"

namespace septa {

/// Writes final.h5: the solution fields and their coordinates, as docs/results.md lays out.
void write_final_state(const std::filesystem::path& file, const Grid& grid, Simulation& simulation);

}  // namespace septa
