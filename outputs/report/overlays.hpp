#pragma once
// What is drawn over a picture, as SVG in its frame.

#include "outputs/report/canvas.hpp"

namespace septa::report {

struct Overlay {
  std::string svg;
  std::string remark;  ///< empty, or it starts with a blank

  Overlay operator+(const Overlay& other) const { return {svg + other.svg, remark + other.remark}; }
};

/// Those of Simulation::paths(), seen along the cut's normal.
Overlay draw_particle_paths(const Canvas& canvas, const Table& paths);
/// The wells and point sources in the cut, and seen from above all upright wells.
Overlay draw_landmarks(const Canvas& canvas, const Problem& problem);
/// Evenly spaced, of the velocity to the right and up.
Overlay draw_streamlines(const Canvas& canvas, const std::array<std::vector<double>, 2>& velocity);

}  // namespace septa::report
