#pragma once

#include <string>
#include <vector>

#include "outputs/report/page.hpp"
#include "outputs/shared_folder.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa::report {

/// The files that draw_fields() writes.
std::vector<std::string> picture_files(const Problem& problem);

/// Shows the present state: curves in 1-D, pictures in 2-D, and in 3-D the three mid-planes, which
/// are all that it fetches. Returns rows of figures, and writes each picture into `folder` too.
/// Collective; only the first rank draws.
std::vector<std::vector<Figure>> draw_fields(const Grid& grid, Simulation& simulation,
                                             SharedFolder& folder);

/// A figure for each swarm of Simulation::paths(), seen from above in 3-D. Collective likewise.
std::vector<Figure> draw_paths(const Grid& grid, Simulation& simulation, SharedFolder& folder,
                               const Named<Table>& paths);

}  // namespace septa::report
