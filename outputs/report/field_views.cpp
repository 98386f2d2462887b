#include "outputs/report/field_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "grid/layers.hpp"
#include "outputs/report/picture.hpp"
#include "outputs/report/plot.hpp"
#include "outputs/report/shown_cells.hpp"

namespace septa::report {
namespace {

using Role = FieldInfo::Role;

/// The mask shows in every picture, Q needs isosurfaces, and in 1-D the speed only repeats u.
std::vector<FieldInfo> shown(std::vector<FieldInfo> fields, const Grid& grid) {
  std::erase_if(fields, [&](const FieldInfo& field) {
    return field.name == "mask" || field.name == "Q" ||
           (field.role == Role::velocity && grid.dimensions == 1);
  });
  // Pressure and speed say more than the velocity's components, so they come before them.
  std::stable_partition(fields.begin(), fields.end(), [](const FieldInfo& field) {
    return field.role != Role::material && std::ranges::count(velocity_names, field.name) == 0;
  });
  return fields;
}

/// The axes that the planes are normal to.
std::vector<int> normals(const Grid& grid) {
  if (grid.dimensions == 1) return {};
  return grid.dimensions == 2 ? std::vector{2} : std::vector{2, 1, 0};
}

std::string picture_file(const Grid& grid, const FieldInfo& field, int normal) {
  return fmt::format("pictures/{}{}.png", plain_file_name(field.name),
                     grid.dimensions == 3 ? std::string("-") + axis_names.at(normal) : "");
}

std::string title_of(const FieldInfo& field) {
  if (field.components == 1) return field.name;
  if (field.role == Role::velocity) return "speed";
  return field.name + (field.role == Role::material ? " (xx)" : " (magnitude)");
}

/// One number for each cell: a vector's length, or a tensor's first component.
std::vector<double> numbers_of(const FieldInfo& field, const HostField& copy) {
  const bool is_vector = field.components == 3 && field.role != Role::material;
  std::vector<double> numbers(copy.box.size());
  for (Index cell = 0; cell < copy.box.size(); ++cell) {
    const double* value = copy.values.get() + cell * field.components;
    numbers[cell] = is_vector ? std::hypot(std::hypot(value[0], value[1]), value[2]) : value[0];
  }
  return numbers;
}

/// All planes of a field share their colours.
Colouring colouring_of(const FieldInfo& field, const std::vector<Plane>& planes) {
  std::vector<double> values;
  for (const Plane& plane : planes)
    for (const double value : plane.values)
      if (std::isfinite(value)) values.push_back(value);
  const bool is_vorticity = field.role == Role::derived && field.components == 1;
  const bool has_direction = is_vorticity || std::ranges::count(velocity_names, field.name) > 0;
  if (!has_direction || values.empty() || std::ranges::min(values) >= 0 ||
      std::ranges::max(values) <= 0)
    return {{std::move(values), Scale::Kind::automatic}};

  for (double& value : values) value = std::abs(value);
  // Vorticity peaks in a few cells at walls and corners, which would leave the rest one colour.
  const auto peak = values.end() - 1 - (is_vorticity ? std::ssize(values) / 50 : 0);
  std::ranges::nth_element(values, peak);
  const double limit = *peak > 0 ? *peak : std::ranges::max(values);
  return {{{-limit, limit}, Scale::Kind::linear}, ColourMap::diverging};
}

int middle_cell(const GridAxis& axis) {
  return axis.locate(axis.faces.front() + axis.length() / 2);
}

/// In 1-D, the one plane is the whole line.
std::vector<Plane> fetch_planes(const Grid& grid, const ShownCells& cells, Simulation& simulation,
                                const FieldInfo& field) {
  std::vector<Plane> planes;
  for (const int normal : grid.dimensions == 1 ? std::vector{2} : normals(grid)) {
    const Box layer = grid.box().layer(normal, middle_cell(grid.axes[normal]));
    const HostField own = simulation.fetch(field.name, layer);
    planes.push_back({{normal == 0 ? 1 : 0, normal == 2 ? 1 : 2},
                      cells.gather(normal, own.box, numbers_of(field, own))});
  }
  return planes;
}

/// Redraws an upright plane of a grid with layers on rows of equal height, and returns their grid.
Grid with_true_elevations(const Grid& grid, Grid shown, Plane& plane) {
  constexpr int rows = 600;
  const int up = grid.up();
  const GridAxis& across = shown.axes[plane.axes[0]];
  const auto column_at = [&](int n, int position) {
    Int3 cell{middle_cell(grid.axes[0]), middle_cell(grid.axes[1]), 0};
    cell[plane.axes[0]] = grid.axes[plane.axes[0]].locate(across.centre(n));
    cell[up] = position;
    return cell;
  };
  const int count = grid.cells()[up];
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (int n = 0; n < across.cells(); ++n) {
    low = std::min(low, grid.elevation(column_at(n, 0)));
    high = std::max(high, grid.elevation(column_at(n, count)));
  }
  const GridAxis levels = GridAxis::uniform(rows, low, high - low);
  std::vector<double> values(Index{rows} * across.cells(), NAN);
  for (int n = 0; n < across.cells(); ++n)
    for (int position = 0, row = 0; position < count; ++position) {
      const double bottom = grid.elevation(column_at(n, position));
      const double top = grid.elevation(column_at(n, position + 1));
      const Index layer = shown.axes[up].locate(grid.axes[up].centre(position));
      for (; row < rows && levels.centre(row) <= top; ++row)
        if (levels.centre(row) >= bottom)
          values[Index{row} * across.cells() + n] = plane.values[layer * across.cells() + n];
    }
  plane.values = std::move(values);
  shown.axes[up] = levels;
  return shown;
}

int normal_of(const Plane& plane) { return 3 - plane.axes[0] - plane.axes[1]; }

std::string title_of(const Grid& grid, const FieldInfo& field, int normal) {
  const GridAxis& axis = grid.axes[normal];
  if (grid.layers && normal == grid.up())
    return fmt::format("{} in layer {}", title_of(field), axis.cells() - middle_cell(axis));
  if (grid.dimensions < 3) return title_of(field);
  return fmt::format("{} at {} = {}", title_of(field), axis_names.at(normal),
                     short_number(axis.centre(middle_cell(axis))));
}

/// The grid on which a plane is drawn, to which this fits its values.
Grid lay_out(const Grid& grid, const ShownCells& cells, Plane& plane) {
  const bool is_section = grid.layers && normal_of(plane) != grid.up();
  return is_section ? with_true_elevations(grid, cells.grid(), plane) : cells.grid();
}

std::vector<Figure> draw_planes(const Grid& grid, const ShownCells& cells, const FieldInfo& field,
                                const std::vector<Plane>& planes, ResultFolder& folder) {
  const Colouring colouring = colouring_of(field, planes);
  std::vector<Figure> figures;
  for (Plane plane : planes) {
    const int normal = normal_of(plane);
    const Grid drawn = lay_out(grid, cells, plane);
    Picture picture = draw(drawn, plane, colouring, title_of(grid, field, normal));
    folder.publish_text(picture_file(grid, field, normal), picture.png);
    figures.push_back(std::move(picture.figure));
  }
  return figures;
}

std::vector<Figure> draw_curve(const Grid& grid, const FieldInfo& field,
                               const std::vector<double>& values) {
  Trace trace;
  for (int cell = 0; cell < grid.axes[0].cells(); ++cell)
    trace.add(grid.axes[0].centre(cell), values[cell]);
  return draw({Plot{title_of(field), "x", {{"", std::move(trace)}}}});
}

}  // namespace

std::vector<std::string> picture_files(const Problem& problem) {
  std::vector<std::string> files;
  for (const FieldInfo& field : shown(list_fields(problem), problem.grid))
    for (const int normal : normals(problem.grid))
      files.push_back(picture_file(problem.grid, field, normal));
  return files;
}

std::vector<std::vector<Figure>> draw_fields(const Grid& grid, Simulation& simulation,
                                             SharedFolder& folder) {
  const ShownCells cells(grid, folder.ranks());
  std::vector<std::vector<Figure>> rows;
  for (const FieldInfo& field : shown(simulation.fields(), grid)) {
    const std::vector<Plane> planes = fetch_planes(grid, cells, simulation, field);
    folder.on_first([&](ResultFolder& held) {
      if (rows.empty() || grid.dimensions == 3) rows.emplace_back();
      for (Figure& figure : grid.dimensions == 1 ? draw_curve(grid, field, planes.front().values)
                                                 : draw_planes(grid, cells, field, planes, held))
        rows.back().push_back(std::move(figure));
    });
  }
  return rows;
}

std::vector<Figure> draw_paths(const Grid& grid, Simulation& simulation, SharedFolder& folder,
                               const Named<Table>& paths) {
  const std::vector<FieldInfo> fields = shown(simulation.fields(), grid);
  if (paths.empty() || grid.dimensions == 1) return {};
  const auto pressure = std::ranges::find(fields, "p", &FieldInfo::name);
  const FieldInfo& field = pressure != fields.end() ? *pressure : fields.at(0);
  const ShownCells cells(grid, folder.ranks());
  std::vector<Plane> planes = fetch_planes(grid, cells, simulation, field);
  // A grid of one row or column is a section.
  const int thin_axis = grid.cells()[1] == 1 ? 1 : (grid.cells()[0] == 1 ? 0 : 2);
  Plane& plane = planes[grid.dimensions == 3 && grid.cells()[2] > 1 ? 2 - thin_axis : 0];
  std::vector<Figure> figures;
  folder.on_first([&](ResultFolder& /*held*/) {
    const Colouring colouring = colouring_of(field, {plane});
    const Grid drawn = lay_out(grid, cells, plane);
    for (const auto& [name, table] : paths)
      figures.push_back(draw_with_paths(
          drawn, plane, colouring,
          fmt::format("{}, over {}", name, title_of(grid, field, normal_of(plane))), table));
  });
  return figures;
}

}  // namespace septa::report
