#pragma once

#include "solver/simulation/simulation.hpp"

namespace septa::report {

/// One layer of cells. In 1-D and 2-D, it is normal to z and holds the whole grid.
struct Cut {
  int normal = 2;
  int cell = 0;

  /// To the right, and up.
  std::array<int, 2> axes() const { return {normal == 0 ? 1 : 0, normal == 2 ? 1 : 2}; }
};

/// Where the pictures look.
struct Focus {
  /// All cells, but for those of a stretched grid that are coarse and far from its solids.
  Box window;
  /// In 3-D, normal to z, y and x, and then some more normal to y for what those have missed.
  std::vector<Cut> cuts;
};

/// Through the wells and point sources, the solids as they now lie, and the sources in volumes, in
/// that order; or else through the middle. Collective.
Focus find_focus(Simulation& simulation, const Communicator& ranks);

/// A well or a point source.
struct Landmark {
  std::string name;  ///< empty for a source
  std::vector<Point> path;
};

std::vector<Landmark> landmarks_of(const Problem& problem);

}  // namespace septa::report
