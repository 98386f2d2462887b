// Interpolating the means back to the faces would smooth the velocity a second time. Van Cittert's
// deconvolution undoes both: it interpolates what the means still lack, and adds that. After m
// rounds on equal cells, a wave of θ radians a cell lacks sin²ᵐ(θ/2) of its amplitude.

#include <algorithm>
#include <cmath>

#include "inputs/files/regridding.hpp"

namespace septa::inputs {
namespace {

constexpr int deconvolution_rounds = 16;

/// For a line of cells that starts at `first`. A face of a masked cell stays as it is.
void deconvolve(const GridAxis& axis, int first, const Values& means, Values& faces) {
  const int cells = static_cast<int>(means.size());
  Values lack(cells);
  for (int round = 0; round < deconvolution_rounds; ++round) {
    for (int n = 0; n < cells; ++n) lack[n] = means[n] - 0.5 * (faces[n] + faces[n + 1]);
    if (std::ranges::none_of(lack, [](double value) { return std::abs(value) > 0; })) return;
    for (int face = 0; face <= cells; ++face) {
      const int above = std::min(std::max(face, 1), cells - 1);
      const int below = std::max(above - 1, 0);
      const double fraction = 2 * (axis.faces[first + face] - axis.centre(first + below)) /
                              (axis.width(first + below) + axis.width(first + above));
      const double change = lack[below] + fraction * (lack[above] - lack[below]);
      if (!std::isnan(change)) faces[face] += change;
    }
  }
}

}  // namespace

Cells face_velocity(const Cells& centres, const Cells& stored, const Grid& grid, int axis) {
  const auto read = [=, line = grid.axes[axis]](const Box& box) {
    // Each round reaches one cell further, so with this margin no value depends on the box.
    constexpr int margin = deconvolution_rounds + 1;
    const int first = std::max(box.begin[axis] - margin, 0);
    const int last = std::min(box.end[axis] + margin, line.cells());
    const Box cells = box.with(axis, first, last);
    const Box faces = box.with(axis, first, last + 1);
    const Values means = centres->read(cells);
    const Values start = stored ? stored->read(faces) : Values(faces.size());

    Values values(box.size());
    Values line_means(last - first);
    Values line_faces(last - first + 1);
    for_each_position(box.layer(axis, 0), [&](Int3 at) {
      int& n = at[axis];
      for (n = first; n < last; ++n) line_means[n - first] = means[cells.packed_index(at)];
      for (n = first; n <= last; ++n) line_faces[n - first] = start[faces.packed_index(at)];
      deconvolve(line, first, line_means, line_faces);
      for (n = box.begin[axis]; n < box.end[axis]; ++n)
        values[box.packed_index(at)] = line_faces[n - first];
    });
    return values;
  };
  Int3 shape = centres->shape();
  ++shape[axis];
  return make_cells(shape, read, [=](Int3 face) {
    face[axis] = std::min(face[axis], centres->shape()[axis] - 1);
    return centres->describe(face);
  });
}

Cells without_cut_cells(const Cells& centres, const std::vector<Cells>& openings) {
  const auto read = [=](const Box& box) {
    Values values = centres->read(box);
    for (int axis = 0; axis < std::ssize(openings); ++axis) {
      const Box faces = box.with(axis, box.begin[axis], box.end[axis] + 1);
      const Values open = openings[axis]->read(faces);
      for_each_position(box, [&](Int3 cell) {
        for (Int3 face = cell; face[axis] <= cell[axis] + 1; ++face[axis])
          if (const double share = open[faces.packed_index(face)]; share > 0 && share < 1)
            values[box.packed_index(cell)] = NAN;
      });
    }
    return values;
  };
  return make_cells(centres->shape(), read, [=](Int3 cell) { return centres->describe(cell); });
}

}  // namespace septa::inputs
