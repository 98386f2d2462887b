#include "inputs/values/stl_shape.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"
#include "grid/surface.hpp"
#include "inputs/files/stl_file.hpp"

namespace septa::inputs {
namespace {

std::string point_text(const Point& point, int dimensions = 3) {
  return fmt::format("({:.7g})", fmt::join(point.begin(), point.begin() + dimensions, ", "));
}

std::string bounds_text(const Bounds& box, int dimensions) {
  return point_text(box.low, dimensions) + " to " + point_text(box.high, dimensions);
}

/// Where to cut the part along an axis that the grid lacks.
double section_level(const TriangleMesh& mesh, int axis, const NamedFile& file) {
  const Bounds box = mesh.bounds();
  const double rounding = 1e-6 * (box.high[axis] - box.low[axis]);
  if (mesh.is_cut_at(axis, -rounding) && mesh.is_cut_at(axis, rounding)) return 0;
  const double middle = (box.low[axis] + box.high[axis]) / 2;
  if (!mesh.is_cut_at(axis, middle))
    file.refuse(
        "which has no section at {0} = 0, nor halfway along {0}, at {1:.7g}. Move it in the file "
        "so "
        "that {0} = 0 cuts it, or use a 3-D grid.",
        axis_names[axis], middle);
  return middle;
}

/// What the corners of a box sweep, as sampled over the run.
Bounds swept_bounds(const Bounds& box, const Motion& motion, Point centre, double end) {
  constexpr int samples = 251;
  Bounds swept;
  for (int n = 0; n <= samples; ++n) {
    const Pose pose(motion, centre, end * n / samples);
    for (const Point& x : {box.low, box.high})
      for (const Point& y : {box.low, box.high})
        for (const Point& z : {box.low, box.high})
          swept.include(pose.applied_to(Point{x[0], y[1], z[2]}));
  }
  return swept;
}

}  // namespace

bool names_stl_file(const Entry& entry) {
  if (!entry.is_map()) return false;
  for (const Entry& member : entry.members()) {
    if (!find_word(member.key(), {"file"}) || !member.is_scalar()) continue;
    const std::string name = lower_case(member.text("the name of a file"));
    return name.ends_with(".stl") || name.ends_with(".stl.gz");
  }
  return false;
}

FieldValue read_stl_shape(const Section& section, const Pose& pose, ValueReader& values) {
  const Entry name = section.require("file", "part.stl");
  const double scale = values.number(section.get("scale", "1"), Range::positive);
  const NamedFile file{values.resolve_path(name), name.origin()};
  TriangleMesh mesh = read_stl(file);
  Shells shells = close_shells(mesh);
  if (const auto& edge = shells.open_edge)
    file.refuse(
        "which has a hole, so it has no inside: the edge from {} to {}, in the file's coordinates, "
        "is open. Repair the mesh, or export it as a closed solid.",
        point_text(edge->front()), point_text(edge->back()));
  if (std::ranges::none_of(shells.list, [](const Shell& shell) { return shell.volume > 0; }))
    file.refuse("which encloses no volume. Export it as a closed solid.");

  Point level{};
  for (int axis = values.dimensions(); axis < 3; ++axis)
    level[axis] = section_level(mesh, axis, file);
  mesh.transform(level, {{{scale, 0, 0}, {0, scale, 0}, {0, 0, scale}}}, {});
  pose.apply_to(mesh);
  const Bounds box = mesh.bounds();
  const double size = std::ranges::max(triangle::difference(box.high, box.low));
  if (!(size > 1e-30 && size < 1e30))
    file.refuse("which then measures {:g}: too small or large to hold. Check scale and offset.",
                size);

  FieldValue shape = program_of(Op::surface);
  shape.surfaces = {std::make_shared<const Surface>(std::move(mesh), std::move(shells))};
  shape.origin = file.origin;
  return shape;
}

void refuse_stl_off_grid(const Solid& solid, const Grid& grid, double end) {
  if (solid.inside.surfaces.empty()) return;
  const Surface& surface = *solid.inside.surfaces.front();
  const Bounds part = solid.motion
                          ? swept_bounds(surface.bounds(), *solid.motion, solid.centre, end)
                          : surface.bounds();
  Bounds domain{{}, {}};
  std::array interior{Interval(0), Interval(0), Interval(0)};
  bool boxes_meet = true;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const double low = domain.low[axis] = grid.axes[axis].faces.front();
    const double high = domain.high[axis] = grid.axes[axis].faces.back();
    interior[axis] = {low + 1e-9 * (high - low), high - 1e-9 * (high - low), 1};
    boxes_meet = boxes_meet && part.low[axis] < high && part.high[axis] > low;
  }
  const Interval inside = surface.over(interior);
  if (solid.motion ? boxes_meet : !inside.is_constant()) return;
  refuse(solid.inside.origin,
         fmt::format("is {}, which {}: the part spans {}, and the grid {}. If the file has other "
                     "units, set scale, such as 0.001 from millimetres to metres; offset moves it.",
                     solid.inside.origin.text,
                     !solid.motion && inside.lowest != 0 ? "fills the whole grid"
                                                         : "lies wholly outside the grid",
                     bounds_text(part, grid.dimensions), bounds_text(domain, grid.dimensions)));
}

}  // namespace septa::inputs
