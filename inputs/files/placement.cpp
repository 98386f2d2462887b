// Puts a stored array on the grid of a case.

#include <fmt/ranges.h>

#include <algorithm>

#include "inputs/files/regridding.hpp"
#include "inputs/files/stored_array.hpp"

namespace septa::inputs {
namespace {

/// The indices of one dimension that the cells along an axis take.
struct Walk {
  int dimension = -1;  ///< none: the values repeat
  int cells = 1;
  Index first = 0;
  int step = 1;
};
using Walks = std::array<Walk, 3>;

Walk walk_along(const StoredArray& array, int n) {
  const Dimension& dimension = array.dimensions[n];
  const auto& at = dimension.positions;
  const bool falls = !at.empty() && at.back() < at.front();
  return {n, static_cast<int>(dimension.length), falls ? dimension.length - 1 : 0, falls ? -1 : 1};
}

Cells walked_cells(const StoredArray& array, const Walks& walks, const std::string& path) {
  const auto hyperslab = [walks, rank = array.dimensions.size()](const Box& box) {
    Extents start(rank, 0);
    Extents count(rank, 1);
    for (int axis = 0; axis < 3; ++axis)
      if (const auto [n, cells, first, step] = walks[axis]; n >= 0) {
        start[n] = step > 0 ? first + box.begin[axis] : first + 1 - box.end[axis];
        count[n] = box.extent(axis);
      }
    return std::pair(start, count);
  };
  const auto read = [=](const Box& box) {
    const auto [start, count] = hyperslab(box);
    const Values stored = array.read(array.with_time(start, array.time), array.with_time(count, 1));
    std::array<Index, 3> stride{};
    Index origin = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const Walk& walk = walks[axis];
      if (walk.dimension < 0) continue;
      Index distance = 1;
      for (int n = 0; n < std::ssize(count); ++n)
        if (array.fortran_order ? n < walk.dimension : n > walk.dimension) distance *= count[n];
      stride[axis] = distance * walk.step;
      origin += distance * (walk.first - start[walk.dimension]);
    }
    return tabulate(box, [&](Int3 at) {
      return stored[origin + at[0] * stride[0] + at[1] * stride[1] + at[2] * stride[2]];
    });
  };
  return make_cells({walks[0].cells, walks[1].cells, walks[2].cells}, read, [=](Int3 cell) {
    const Extents index = hyperslab(box_of(cell)).first;
    Index flat = 0;
    for (std::size_t n = 0; n < index.size(); ++n) flat = flat * array.extents()[n] + index[n];
    return fmt::format(
        "{}, {}{}{}", path, array.name.empty() ? "entry " : array.name,
        in_brackets(array.with_time(array.is_flat ? Extents{flat} : index, array.time)),
        std::isnan(read(box_of(cell))[0]) ? ", has no value" : "");
  });
}

/// The dimensions longer than 1, from x to z. Those of no known axis take the free ones in order.
std::vector<int> order_by_axis(StoredArray& array) {
  std::vector<int> order;
  const auto axis_of_dimension = [&](int n) { return array.dimensions[n].axis; };
  for (int n = static_cast<int>(array.dimensions.size()) - 1; n >= 0; --n)
    if (array.dimensions[n].length != 1) order.push_back(n);
  int free = 0;
  for (const int n : order) {
    while (std::ranges::count(order, free, axis_of_dimension) > 0) ++free;
    if (axis_of_dimension(n) == unknown_axis) array.dimensions[n].axis = free;
  }
  std::ranges::stable_sort(order, {}, axis_of_dimension);
  return order;
}

Int3 fitting_shape(StoredArray array, const ArrayRequest& request) {
  Extents extents;
  for (const int n : order_by_axis(array)) extents.insert(extents.begin(), array.extents()[n]);
  const int dimensions = request.grid->dimensions;
  const char* remedy = "Check grid.cells, or reshape the array.";
  if (!array.dimensions.empty() && !array.dimensions[0].positions.empty())
    remedy = "Check grid.cells, or go by the file's coordinates with place: position.";
  Words needed;
  for (const Int3 shape : request.shapes()) {
    if (fits(extents, shape)) return shape;
    Int3 corners = shape;
    for (int axis = 0; axis < dimensions; ++axis) ++corners[axis];
    if (fits(extents, corners)) remedy = "It has a value for each corner: turn it into cell data.";
    if (request.times == 0 && extents.size() > 1 &&
        fits({extents.begin() + 1, extents.end()}, shape))
      remedy = "If its first axis is time, add times: [...].";
    if (request.times > 0 && fits(array.with_time(extents, request.times), shape))
      remedy = "It has no time axis: remove times, or list one file for each time.";
    if (fits({extents.rbegin(), extents.rend()}, shape))
      remedy = "It is transposed: save array.T instead.";
    needed.push_back(in_brackets(extents_of(shape, dimensions)));
  }
  constexpr std::array orders{"[nx]", "[ny, nx]", "[nz, ny, nx]"};
  request.file.refuse("{} has the shape {}, but the grid needs {} = {}. {}", subject_of(array),
                      in_brackets(array.extents()), orders[dimensions - 1],
                      fmt::join(needed, ", or for this side alone "), remedy);
}

/// Where the centres or faces of `to` start among the rising `positions`, if all of them are there.
/// Coordinates are often kept as floats or with few digits, which must not smear the values.
std::optional<Index> find_run(const Values& positions, bool faces, const GridAxis& to) {
  const auto wanted = [&](int n) { return faces ? to.faces[n] : to.centre(n); };
  const auto slack = [&](int n) {
    const double width = to.width(std::min(n, to.cells() - 1));
    return std::clamp(0x1p-24 * std::abs(wanted(n)), 0.01 * width, 0.1 * width);
  };
  const Index first = std::ranges::lower_bound(positions, wanted(0) - slack(0)) - positions.begin();
  for (int n = 0; n < to.cells() + (faces ? 1 : 0); ++n)
    if (first + n == std::ssize(positions) || std::abs(positions[first + n] - wanted(n)) > slack(n))
      return std::nullopt;
  return first;
}

GridAxis cells_around(const Values& centres) {
  GridAxis axis{{1.5 * centres[0] - 0.5 * centres[1]}};
  for (std::size_t n = 1; n < centres.size(); ++n)
    axis.faces.push_back(0.5 * (centres[n - 1] + centres[n]));
  axis.faces.push_back(2 * centres.back() - axis.faces.back());
  return axis;
}

Cells by_position(StoredArray array, ArrayRequest request) {
  const auto fail = [&](const std::string& fault) {
    request.file.refuse("{} {}. Correct the file, or add place: cell to take it cell by cell.",
                        subject_of(array), fault);
  };
  if (std::ranges::count(request.flip, true) > 0)
    request.file.refuse("which says where its values lie. Remove flip, or add place: cell.");
  if (!array.misplaced.empty()) fail(array.misplaced);
  for (const Dimension& dimension : array.dimensions)
    if (dimension.length > 1 && !dimension.positions.empty() && dimension.axis == unknown_axis)
      fail(fmt::format("runs along '{}', which is not x, y or z by its name or its axis attribute",
                       dimension.name));
  Grid to = *request.grid;
  const std::vector<int> order = order_by_axis(array);
  if (std::ssize(order) > to.dimensions)
    request.file.refuse("{} is {}-D, but the grid is {}-D. Save one layer of it.",
                        subject_of(array), order.size(), to.dimensions);
  Walks walks;
  // A vertical section serves a plane grid, whose last axis is up.
  int highest = to.dimensions;
  for (const int n : std::vector<int>(order.rbegin(), order.rend())) {
    highest = std::min(array.dimensions[n].axis, highest - 1);
    if (highest < 0) fail("has two dimensions along one axis");
    walks[highest] = walk_along(array, n);
  }
  if (request.side && walks[axis_of(*request.side)].dimension < 0)
    to.axes[axis_of(*request.side)] = {};
  // A single row has its place too, if its faces are given.
  for (int n = 0; n < std::ssize(array.dimensions); ++n)
    if (const Dimension& single = array.dimensions[n];
        single.length == 1 && single.positions.size() == 2 && single.axis >= 0 &&
        single.axis < to.dimensions && walks[single.axis].dimension < 0 &&
        !(request.side && axis_of(*request.side) == single.axis))
      walks[single.axis] = walk_along(array, n);

  Grid from = to;
  Centres points;
  bool is_other_grid = false;
  bool is_wider = false;
  for (int axis = 0; axis < 3; ++axis) {
    Walk& walk = walks[axis];
    const int cells = to.axes[axis].cells();
    if (walk.dimension < 0) {
      walk.cells = cells;
      continue;
    }
    auto [length, name, own_axis, positions] = array.dimensions[walk.dimension];
    if (positions.empty() && length == cells) continue;
    if (positions.empty())
      fail(fmt::format("has {} values along {}, without positions, for {} cells", length,
                       axis_names[axis], cells));
    if (walk.step < 0) std::ranges::reverse(positions);
    if (!rises(positions))
      fail(fmt::format("has positions along {} that neither rise nor fall throughout",
                       axis_names[axis]));
    const bool are_faces = std::ssize(positions) > length;
    if (const auto first = find_run(positions, are_faces, to.axes[axis])) {
      walk = {walk.dimension, cells, walk.first + walk.step * *first, walk.step};
      continue;
    }
    if (to.layers && axis == to.up())
      fail(
          "has elevations of its own, which are not read onto layers. Give one value for each "
          "cell, with place: cell");
    is_other_grid = true;
    is_wider |= positions.back() - positions[0] > to.axes[axis].length() * (1 + 2.0 / cells);
    from.axes[axis] = are_faces ? GridAxis{positions} : cells_around(positions);
    // Positions from one end of the grid to the other are nodes, around which no cells lie.
    const double misfit = std::abs(positions[0] - to.axes[axis].faces[0]) +
                          std::abs(positions.back() - to.axes[axis].faces.back());
    const bool are_nodes =
        request.sampling != Sampling::smooth && misfit < 0.01 * from.axes[axis].width(0);
    // Unevenly spaced centres do not lie in the middle of those cells.
    for (int n = 0; n < length && !are_faces && points[axis].empty(); ++n)
      if (array.is_at_points || are_nodes ||
          std::abs(from.axes[axis].centre(n) - positions[n]) > 0.01 * from.axes[axis].width(n))
        points[axis] = positions;
  }
  if (is_wider && from.cells() == to.cells() && request.placing == Placing::usual)  // other units?
    fail("has the grid's counts but is wider. For the part over the grid, add place: position");
  const Cells data = walked_cells(array, walks, request.file.name);
  request.grid = &to;
  return is_other_grid ? regrid(data, from, request, Holes::keep, points) : data;
}

}  // namespace

Cells as_cells(StoredArray array, Int3 shape, const std::string& path) {
  Walks walks;
  int axis = 0;
  for (const int n : order_by_axis(array)) {
    while (shape[axis] == 1) ++axis;
    walks[axis++] = walk_along(array, n);
  }
  return walked_cells(array, walks, path);
}

FileArray place(const StoredArray& array, const ArrayRequest& request) {
  const NamedFile& file = request.file;
  if (!array.fault.empty()) file.refuse("{} {}", subject_of(array), array.fault);
  bool has_positions = !array.misplaced.empty();
  for (const Dimension& dimension : array.dimensions) {
    if (dimension.length < 1 || (dimension.length > longest_axis && !array.is_flat))
      file.refuse("{} has the shape {}, but an axis has 1 to {} cells.", subject_of(array),
                  in_brackets(array.extents()), longest_axis);
    if (dimension.length > 1 && dimension.axis == time_axis)
      file.refuse("{} holds {} times along '{}'. Save the one that you want, or add times: [...].",
                  subject_of(array), dimension.length, dimension.name);
    has_positions |= dimension.positions.size() > 1 && dimension.axis != time_axis;
  }
  const auto at_time = [&](Index time) {
    StoredArray one = array;
    one.time = time;
    if (has_positions && request.placing != Placing::by_cell) return by_position(one, request);
    return as_cells(one, fitting_shape(one, request), file.name);
  };
  FileArray placed{at_time(0), array.name};
  for (Index time = 1; time < request.times; ++time) placed.later.push_back(at_time(time));
  return placed;
}

}  // namespace septa::inputs
