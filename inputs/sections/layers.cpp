#include "inputs/sections/layers.hpp"

#include <fmt/format.h>

#include "grid/layers.hpp"
#include "grid/program.hpp"
#include "solver/problem/field_list.hpp"

namespace septa::inputs {
namespace {

Grid plan_of(Grid grid) {
  grid.axes[grid.up()] = {};
  grid.layers = nullptr;
  --grid.dimensions;
  return grid;
}

void stack_layers(const Entry& entry, ValueReader& values, Grid& grid,
                  const std::optional<Grid>& written) {
  const int up = grid.up();
  const int count = grid.axes[up].cells();
  const Grid plan = plan_of(grid);
  values.set_grid(plan, written ? std::optional(plan_of(*written)) : std::nullopt);
  const Section section(entry, {"top", "bottoms"});
  const ValueRules rules{.in_time = false, .sampling = Sampling::smooth};
  std::vector<FieldValue> surfaces{values.field(section.require("top", "100"), rules)};
  const Entry bottoms = section.require("bottoms", "[50, 0]");
  for (const Entry& item : bottoms.items()) surfaces.push_back(values.field(item, rules));
  if (std::ssize(surfaces) != count + 1)
    bottoms.refuse(
        fmt::format("has {} entries, but grid.cells gives {} layers. Give one for each, "
                    "from the top layer down.",
                    surfaces.size() - 1, count));
  grid.layers = std::make_shared<Layers>(plan, surfaces);
  grid.axes[up] = grid.layers->nominal_axis();
}

}  // namespace

void define_given_field(const Entry& entry, const std::string& name, const FieldValue& value,
                        ValueReader& values) {
  if (values.expressions().is_defined(name))
    entry.refuse_key(fmt::format(
        "brings the field {0}, but the case has a parameter, field or scalar of that name. Rename "
        "that.",
        name));
  values.expressions().define_field(name, value);
}

void read_layers(const Entry& entry, ValueReader& values, Grid& grid, std::optional<Grid> written) {
  if (written) stack_layers(entry, values, *written, {});
  stack_layers(entry, values, grid, written);
  values.set_grid(grid, std::move(written));

  const int up = grid.up();
  const int count = grid.axes[up].cells();
  Int3 shape{1, 1, 1};
  shape[up] = count;
  define_given_field(entry, "layer",
                     value_by_cell(shape, [=](Int3 cell) { return count - cell[up]; }), values);
  define_given_field(entry, "elevation", elevation_of_cells(grid), values);
}

FieldValue within_layers(const Grid& grid, const FieldValue& active) {
  if (!grid.layers || grid.layers->has_all_columns()) return active;
  const auto has_column = [layers = grid.layers](Int3 cell) { return layers->has_column(cell); };
  FieldValue within =
      select(value_by_cell(grid.box().layer(grid.up(), 0).end, has_column), active, 0);
  within.origin = active.origin;
  return within;
}

}  // namespace septa::inputs
