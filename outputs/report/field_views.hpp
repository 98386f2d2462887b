#pragma once

#include <string>
#include <vector>

#include "outputs/report/page.hpp"
#include "outputs/shared_folder.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa::report {

/// The files that draw_fields() writes.
std::vector<std::string> picture_files(const Problem& problem);

struct FieldViews {
  using Rows = std::vector<std::vector<Figure>>;
  Rows present;
  Rows means;                 ///< and variances
  std::vector<Figure> paths;  ///< a figure for each swarm, seen from above in 3-D
};

/// Shows the present state: curves in 1-D, pictures in 2-D, and in 3-D the cuts of find_focus().
/// Writes the pictures into `folder` too. `paths` are those of Simulation::paths(), or none.
/// Collective; only the first rank draws.
FieldViews draw_fields(Simulation& simulation, SharedFolder& folder, const Named<Table>& paths);

}  // namespace septa::report
