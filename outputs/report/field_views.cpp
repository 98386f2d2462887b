#include "outputs/report/field_views.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <list>

#include "outputs/report/field_style.hpp"
#include "outputs/report/picture.hpp"
#include "outputs/report/plot.hpp"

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

std::string picture_file(const Grid& grid, const FieldInfo& field, int normal) {
  return fmt::format("pictures/{}{}.png", plain_file_name(field.name),
                     grid.dimensions == 3 ? std::string("-") + axis_names.at(normal) : "");
}

std::string title_of(const FieldInfo& field) {
  if (field.components == 1) return field.name;
  if (field.role == Role::velocity) return "speed";
  return field.name + (field.role == Role::material ? " (xx)" : " (magnitude)");
}

/// A vector shows as its length, and a tensor as its first component.
int component_of(const FieldInfo& field) {
  return field.components == 3 && field.role != Role::material ? ShownCells::length : 0;
}

/// Several ranks thin a long axis, so that the first need not hold a whole field of a 2-D grid.
std::array<int, 2> most_cells(const Grid& grid, const Communicator& ranks) {
  const int most = ranks.size() > 1 && grid.dimensions > 1 ? 2048 : std::numeric_limits<int>::max();
  return {most, most};
}

/// One cut, ready for any field. Making it and fetching are collective.
struct Scene {
  Scene(Simulation& simulation, SharedFolder& folder, const Box& window, Cut cut, Canvas::Size size)
      : cells(simulation.problem().grid, folder.ranks(), window, cut,
              most_cells(simulation.problem().grid, folder.ranks())),
        canvas(simulation.problem(), cells, size),
        landmarks(draw_landmarks(canvas, simulation.problem())) {
    const std::vector<double> mask = cells.fetch_mask(simulation);
    folder.on_first([&](ResultFolder& /*held*/) { canvas.place_solids(simulation.time(), mask); });
  }

  /// None but on the first rank.
  std::vector<double> fetch(Simulation& simulation, const std::string& field, int component) const {
    std::vector<double> values = cells.fetch(simulation, field, component);
    return values.empty() ? values : cells.lay_out(std::move(values));
  }

  ShownCells cells;
  Canvas canvas;
  Overlay landmarks;
};

/// Where the flow goes straight through a cut, what lies in it is only rounding.
Overlay streamlines_in(const Scene& scene, Simulation& simulation,
                       const std::vector<double>& speeds) {
  const std::array<int, 2> axes = scene.cells.cut().axes();
  const std::array velocity{scene.fetch(simulation, "velocity", axes[0]),
                            scene.fetch(simulation, "velocity", axes[1])};
  double fastest = 0;
  double fastest_within = 0;
  for (std::size_t n = 0; n < speeds.size(); ++n) {
    fastest = std::fmax(fastest, speeds[n]);
    fastest_within = std::fmax(fastest_within, std::abs(velocity[0][n]) + std::abs(velocity[1][n]));
  }
  return fastest_within > 1e-6 * fastest ? draw_streamlines(scene.canvas, velocity) : Overlay{};
}

/// All cuts of a field share their colours. The first three have files.
std::vector<Figure> draw_cuts(Simulation& simulation, SharedFolder& folder,
                              const std::list<Scene>& scenes, const FieldInfo& field) {
  const Grid& grid = simulation.problem().grid;
  std::vector<std::vector<double>> planes;
  std::vector<Overlay> overlays;
  std::vector<double> all;
  for (const Scene& scene : scenes) {
    const std::vector<double>& plane =
        planes.emplace_back(scene.fetch(simulation, field.name, component_of(field)));
    all.insert(all.end(), plane.begin(), plane.end());
    overlays.push_back(field.role == Role::velocity ? streamlines_in(scene, simulation, plane)
                                                    : Overlay{});
  }
  std::vector<Figure> figures;
  folder.on_first([&](ResultFolder& held) {
    const Colouring colouring = colouring_of(field, std::move(all));
    for (const Scene& scene : scenes) {
      const std::size_t n = figures.size();
      const Cut cut = scene.cells.cut();
      Picture picture = draw(scene.canvas, planes[n], colouring,
                             title_in(grid, cut, title_of(field)), overlays[n] + scene.landmarks);
      if (n < 3) held.publish_text(picture_file(grid, field, cut.normal), picture.png);
      figures.push_back(std::move(picture.figure));
    }
  });
  return figures;
}

std::vector<Figure> draw_curve(Simulation& simulation, SharedFolder& folder,
                               const FieldInfo& field) {
  const Grid& grid = simulation.problem().grid;
  const ShownCells cells(grid, folder.ranks(), grid.box(), {}, most_cells(grid, folder.ranks()));
  Trace trace;
  for (int cell = 0; const double value : cells.fetch(simulation, field.name, 0))
    trace.add(grid.axes[0].centre(cell++), value);
  return draw({Plot{title_of(field), "x", {{"", std::move(trace)}}}});
}

std::vector<Figure> draw_swarms(Simulation& simulation, SharedFolder& folder, const Focus& focus,
                                const Named<Table>& paths) {
  const Grid& grid = simulation.problem().grid;
  const std::vector<FieldInfo> fields = shown(simulation.fields(), grid);
  const auto pressure = std::ranges::find(fields, "p", &FieldInfo::name);
  const FieldInfo& field = pressure != fields.end() ? *pressure : fields.at(0);
  // A grid of one row or column is a section.
  const int thin_axis = grid.cells()[1] == 1 ? 1 : (grid.cells()[0] == 1 ? 0 : 2);
  const Cut cut = focus.cuts[grid.dimensions == 3 && grid.cells()[2] > 1 ? 2 - thin_axis : 0];
  const Scene scene(simulation, folder, grid.box(), cut, Canvas::Size::large);
  const std::vector<double> plane = scene.fetch(simulation, field.name, 0);
  std::vector<Figure> figures;
  folder.on_first([&](ResultFolder& /*held*/) {
    const Colouring colouring = colouring_of(field, plane);
    for (const auto& [name, table] : paths)
      figures.push_back(draw(scene.canvas, plane, colouring,
                             fmt::format("{}, over {}", name, title_in(grid, cut, title_of(field))),
                             draw_particle_paths(scene.canvas, table) + scene.landmarks)
                            .figure);
  });
  return figures;
}

}  // namespace

std::vector<std::string> picture_files(const Problem& problem) {
  const Grid& grid = problem.grid;
  std::vector<std::string> files;
  for (const FieldInfo& field : shown(list_fields(problem), grid))
    for (int normal = grid.dimensions == 3 ? 0 : 2; normal < 3 && grid.dimensions > 1; ++normal)
      files.push_back(picture_file(grid, field, normal));
  return files;
}

FieldViews draw_fields(Simulation& simulation, SharedFolder& folder, const Named<Table>& paths) {
  const Grid& grid = simulation.problem().grid;
  const Focus focus = find_focus(simulation, folder.ranks());
  std::list<Scene> scenes;
  for (const Cut cut : focus.cuts)
    if (grid.dimensions > 1)
      scenes.emplace_back(simulation, folder, focus.window, cut, Canvas::Size::usual);
  FieldViews views;
  for (const FieldInfo& field : shown(simulation.fields(), grid)) {
    FieldViews::Rows& rows = field.role == Role::statistic ? views.means : views.present;
    if (rows.empty() || grid.dimensions == 3) rows.emplace_back();
    std::ranges::move(grid.dimensions == 1 ? draw_curve(simulation, folder, field)
                                           : draw_cuts(simulation, folder, scenes, field),
                      std::back_inserter(rows.back()));
  }
  if (!paths.empty() && grid.dimensions > 1)
    views.paths = draw_swarms(simulation, folder, focus, paths);
  return views;
}

}  // namespace septa::report
