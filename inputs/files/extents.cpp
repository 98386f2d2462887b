#include "inputs/files/extents.hpp"

#include <fmt/core.h>

namespace septa::inputs {
namespace {

/// The axes along which there is more than one cell, slowest first.
std::vector<int> long_axes(Int3 shape) {
  std::vector<int> axes;
  for (int axis = 2; axis >= 0; --axis)
    if (shape[axis] != 1) axes.push_back(axis);
  return axes;
}

std::string describe_shapes(const ArrayRequest& request) {
  constexpr std::array orders{"[nx]", "[ny, nx]", "[nz, ny, nx]"};
  const int dimensions = request.grid->dimensions;
  std::string text = orders[dimensions - 1];
  const char* link = " = ";
  for (const Int3 shape : request.shapes()) {
    text += link + in_brackets(extents_of(shape, dimensions));
    link = ", or for this side alone ";
  }
  return text;
}

}  // namespace

std::string in_brackets(const Extents& extents) {
  Words words;
  for (const Index extent : extents) words.push_back(std::to_string(extent));
  return "[" + join(words) + "]";
}

Extents extents_of(Int3 shape, int dimensions) { return {shape.rend() - dimensions, shape.rend()}; }

bool fits(Extents extents, Int3 shape) {
  std::erase(extents, 1);
  Extents wanted;
  for (const int axis : long_axes(shape)) wanted.push_back(shape[axis]);
  return extents == wanted;
}

Extents in_file_order(Int3 by_axis, Index filler, const Extents& extents, Int3 shape) {
  const std::vector<int> axes = long_axes(shape);
  auto axis = axes.begin();
  Extents result;
  for (const Index extent : extents) result.push_back(extent == 1 ? filler : by_axis[*axis++]);
  return result;
}

Int3 fitting_shape(const Extents& extents, const ArrayRequest& request,
                   const std::string& subject) {
  bool transposed = false;
  for (const Int3 shape : request.shapes()) {
    if (fits(extents, shape)) return shape;
    transposed = transposed || fits({extents.rbegin(), extents.rend()}, shape);
  }
  refuse(request.origin, fmt::format("{} has the shape {}, but the grid needs {}. {}", subject,
                                     in_brackets(extents), describe_shapes(request),
                                     transposed ? "It is transposed: save array.T instead."
                                                : "Check grid.cells, or reshape the array."));
}

}  // namespace septa::inputs
