#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "grid/program.hpp"
#include "inputs/sections/layers.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"
#include "inputs/sections/solids.hpp"

namespace septa::inputs {
namespace {

constexpr Index most_cells_along_axis = 10'000'000;
constexpr double most_cells = 1e18;  // an Index must hold the count

/// What the case says about one axis.
struct AxisKeys {
  int cells = 1;
  double origin = 0;
  std::optional<Entry> size;
  std::optional<Entry> stretch;  ///< the tanh, sinh, ratio, widths or fine key
  double growth = 1;
  bool periodic = false;
};

GridAxis axis_from_widths(const AxisKeys& keys, const Entry& list, ValueReader& values) {
  std::vector<double> widths;
  for (const Entry& item : list.items()) widths.push_back(values.number(item, Range::positive));
  if (std::ssize(widths) != keys.cells)
    list.refuse(
        fmt::format("has {} entries, but grid.cells gives this axis {} cells. Give one "
                    "width for each.",
                    widths.size(), keys.cells));
  GridAxis axis = GridAxis::from_widths(keys.origin, widths);
  if (keys.size) {
    const double size = values.number(*keys.size, Range::positive);
    const double sum = GridAxis::from_widths(0, widths).length();
    if (std::abs(sum - size) > 1e-9 * size)
      keys.size->reject(
          fmt::format("the widths of this axis add up to {:.12g}. Make them agree.", sum));
  }
  return axis;
}

GridAxis axis_with_fine_span(const AxisKeys& keys, double length, ValueReader& values) {
  const Entry& span = keys.stretch.value();
  const std::vector<Entry> ends = span.items();
  if (ends.size() != 2) span.reject("must be a pair [from, to]: the span of the finest cells.");
  const double from = values.number(ends[0]);
  const double to = values.number(ends[1]);
  if (from > to) span.reject("the lower end must come first.");
  if (to < keys.origin || from > keys.origin + length)
    span.reject(fmt::format("that is outside the grid, which runs from {:.12g} to {:.12g}.",
                            keys.origin, keys.origin + length));
  return GridAxis::fine_between(keys.cells, keys.origin, length, from, to, keys.growth,
                                keys.periodic);
}

GridAxis build_axis(const AxisKeys& keys, const Section& grid, ValueReader& values) {
  if (keys.stretch && keys.stretch->key() == "widths")
    return axis_from_widths(keys, *keys.stretch, values);
  const Entry size = keys.size ? *keys.size : grid.require("size", "[1, 1]");
  const double length = values.number(size, Range::positive);
  if (!keys.stretch) return GridAxis::uniform(keys.cells, keys.origin, length);
  if (keys.stretch->key() == "fine") return axis_with_fine_span(keys, length, values);
  if (keys.stretch->key() == "tanh")
    return GridAxis::tanh(keys.cells, keys.origin, length,
                          values.number(*keys.stretch, Range::not_negative));
  if (keys.stretch->key() == "sinh")
    return GridAxis::sinh(keys.cells, keys.origin, length,
                          values.number(*keys.stretch, Range::not_negative));
  return GridAxis::geometric(keys.cells, keys.origin, length,
                             values.number(*keys.stretch, Range::positive));
}

bool every_cell_has_width(const GridAxis& axis) {
  for (int cell = 0; cell < axis.cells(); ++cell)
    if (!std::isnormal(axis.width(cell)) || axis.width(cell) < 0) return false;
  return true;
}

void read_stretch(const Entry& entry, ValueReader& values, AxisKeys& keys) {
  const Section section(entry, {"tanh", "sinh", "ratio", "widths", "fine", "growth"});
  if (!section.find("fine"))
    section.forbid("growth", "it belongs with fine. Add fine: [from, to].");
  keys.stretch = section.one_of({"tanh", "sinh", "ratio", "widths", "fine"});
  if (!section.find("fine")) return;
  const Entry growth = section.get("growth", "1.08");
  keys.growth = values.number(growth);
  if (keys.growth < 1)
    growth.reject("must be at least 1. For cells that grow by 8% each, write 1.08.");
}

std::vector<AxisKeys> read_axis_keys(const Section& grid, ValueReader& values) {
  const Entry cells = grid.require("cells", "[64, 64]");
  std::vector<AxisKeys> axes;
  double count = 1;
  for (const Entry& item : cells.items()) {
    axes.emplace_back().cells =
        static_cast<int>(values.whole_number(item, 1, most_cells_along_axis));
    count *= axes.back().cells;
  }
  if (axes.empty() || axes.size() > 3) cells.reject("needs 1, 2 or 3 entries, one for each axis.");
  if (count > most_cells) cells.reject("a grid has at most 1e18 cells. Choose fewer.");
  const int dimensions = static_cast<int>(axes.size());

  if (dimensions == 1) grid.forbid("layers", "a 1-D grid has none. Use stretch: {x: {widths: }}.");
  // Layers give the last axis all but its count.
  const int spanned = grid.find("layers") ? dimensions - 1 : dimensions;
  const auto entry_for = [&](const Entry& list, int axis) {
    if (spanned < dimensions && std::ssize(list.items()) != spanned)
      list.reject(fmt::format("needs {} entries: grid.layers gives the elevations.", spanned));
    return list.per_axis(spanned)[axis];
  };
  const Entry origin = grid.get("origin", "[" + join(Words(spanned, "0")) + "]");
  const Section stretch(grid.get("stretch", "{}"), words_of(axis_names, spanned));
  for (int axis = 0; axis < spanned; ++axis) {
    axes[axis].origin = values.number(entry_for(origin, axis));
    if (const auto size = grid.find("size")) axes[axis].size = entry_for(*size, axis);
    if (const auto entry = stretch.find(axis_names[axis])) read_stretch(*entry, values, axes[axis]);
  }
  for (const Entry& item : grid.get("periodic", "[]").items())
    axes[item.axis(spanned)].periodic = true;
  return axes;
}

Grid read_geometry(const Section& section, ValueReader& values) {
  const std::vector<AxisKeys> axes = read_axis_keys(section, values);
  Grid grid;
  grid.dimensions = static_cast<int>(axes.size());
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const AxisKeys& keys = axes[axis];
    if (section.find("layers") && axis == grid.up()) {
      grid.axes[axis] = GridAxis::uniform(keys.cells, 0, 1);
      continue;
    }
    grid.axes[axis] = build_axis(keys, section, values);
    grid.axes[axis].periodic = keys.periodic;
    if (!every_cell_has_width(grid.axes[axis]))
      (keys.stretch ? *keys.stretch : keys.size.value())
          .reject(
              "the width of some cells is then lost in rounding. Stretch less, or move "
              "grid.origin nearer to 0.");
  }
  return grid;
}

/// Returns the thickness that makes areas and volumes those of the full turn.
FieldValue read_coordinates(const Entry& entry, Grid& grid) {
  using enum Grid::Coordinates;
  grid.coordinates =
      static_cast<Grid::Coordinates>(entry.choice({"cartesian", "axisymmetric", "spherical"}));
  if (grid.coordinates == cartesian) return 1;
  if (grid.dimensions > (grid.coordinates == spherical ? 1 : 2))
    entry.reject(grid.coordinates == spherical
                     ? "that needs a 1-D grid, along the radius."
                     : "that needs a 1-D or 2-D grid, with x the radius.");
  if (grid.axes[0].periodic || grid.axes[0].faces.front() < 0)
    entry.reject("x is then the radius, which can be neither negative nor periodic.");
  const FieldValue radius = program_of(Op::x);
  FieldValue weight = combine(Op::multiply, {2 * std::numbers::pi, radius});
  if (grid.coordinates == spherical)
    weight = combine(Op::multiply, {weight, combine(Op::add, {radius, radius})});
  weight.origin = entry.origin();
  return weight;
}

void read_named_fields(const Entry& fields, ValueReader& values) {
  ValueRules rules{.of_scalars = true, .sampling = Sampling::sharp};
  if (values.dimensions() == 3) rules.side = side_of(2, true);  // so it may be a map
  for (const Entry& entry : fields.members()) {
    const std::string& name = read_parameter_name(entry);
    if (values.expressions().is_defined(name))
      entry.refuse_key(
          "has the name of a parameter, a scalar or the pressure. Choose another name.");
    const auto& replaced = values.alterations().fields;
    values.expressions().define_field(
        name, replaced.contains(name) ? replaced.at(name) : values.field(entry, rules));
  }
}

}  // namespace

void read_grid(const Entry& entry, const Entry& fields, ValueReader& values, Problem& problem) {
  const Section section(entry, {"cells", "size", "origin", "stretch", "periodic", "geometry",
                                "thickness", "active", "solids", "layers"});
  problem.grid = read_geometry(section, values);
  problem.thickness = read_coordinates(section.get("geometry", "cartesian"), problem.grid);
  const auto layers = section.find("layers");
  std::optional<Grid> written;
  if (const double factor = values.alterations().coarsening; factor != 1) {
    written = problem.grid;
    for (int axis = 0; axis < (layers ? problem.grid.up() : 3); ++axis)
      problem.grid.axes[axis] = written->axes[axis].coarsened(factor);
  }
  values.set_grid(problem.grid, written);
  if (layers) {
    if (problem.grid.coordinates != Grid::Coordinates::cartesian)
      layers->refuse_key("needs a Cartesian grid. On a radial one, use stretch: {y: {widths: }}.");
    if (const auto solids = section.find("solids"); solids && !solids->members().empty())
      solids->refuse_key("cannot be cut out of layers. Use `active`, or zones of permeability.");
    section.forbid("thickness", "a grid with layers has none. Use three dimensions.");
    read_layers(*layers, values, problem.grid, written);
  }
  read_named_fields(fields, values);

  if (problem.grid.coordinates != Grid::Coordinates::cartesian)
    section.forbid("thickness", "the geometry already sets areas and volumes. Remove it.");
  else if (problem.grid.dimensions == 2 && !problem.grid.layers)
    problem.thickness =
        values.field(section.get("thickness", "1"), {.range = Range::positive, .in_time = false});
  else
    section.forbid("thickness", "only a 2-D grid has a thickness. Remove it.");

  const Entry active = section.get("active", "1");
  problem.active = values.condition(active);
  if (problem.active.is_zero())
    active.reject("that leaves no cell to solve. Active cells are not 0.");
  problem.active = within_layers(problem.grid, problem.active);

  for (const Entry& solid : section.get("solids", "{}").members())
    problem.solids.push_back(read_solid(solid, values));
}

}  // namespace septa::inputs
