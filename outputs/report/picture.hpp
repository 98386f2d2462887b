#pragma once

#include <array>
#include <string>
#include <vector>

#include "grid/grid.hpp"
#include "outputs/report/colour_map.hpp"
#include "outputs/report/page.hpp"
#include "outputs/report/scale.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa::report {

/// A field on one layer of cells.
struct Plane {
  std::array<int, 2> axes{0, 1};  ///< to the right, and up
  std::vector<double> values;     ///< the first axis fastest; NaN in masked cells
};

struct Colouring {
  Scale scale;
  ColourMap map = ColourMap::sequential;
};

/// One image, in two forms. Each pixel has the colour of the cell that holds its centre.
struct Picture {
  std::string png;  ///< the plane at the top left, and a colour bar on its right
  Figure figure;    ///< with axes, for a page
};

Picture draw(const Grid& grid, const Plane& plane, const Colouring& colouring,
             const std::string& title);

/// The same with the paths of Simulation::paths() over it, seen along the plane's normal.
Figure draw_with_paths(const Grid& grid, const Plane& plane, const Colouring& colouring,
                       const std::string& title, const Table& paths);

}  // namespace septa::report
