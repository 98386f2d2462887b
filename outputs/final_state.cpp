#include "outputs/final_state.hpp"

#include <algorithm>

#include "outputs/hdf5_writer.hpp"

namespace septa {
namespace {

constexpr Index final_state_version = 1;

void write_axis(hdf5::Writer& output, const std::string& name, const GridAxis& axis) {
  std::vector<double> centres(axis.cells());
  for (int cell = 0; cell < axis.cells(); ++cell) centres[cell] = axis.centre(cell);
  output.numbers(name, centres);
  output.numbers(name + "_faces", axis.faces);
}

void write_face_velocities(hdf5::Writer& output, const Grid& grid, Simulation& simulation) {
  const std::vector<FieldInfo> fields = simulation.fields();
  const auto has = [&](const char* name) {
    return std::ranges::count(fields, name, &FieldInfo::name) > 0;
  };
  if (!has("velocity") || has("faces")) return;  // a scalar may have taken the group's name
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    Int3 shape = grid.cells();
    ++shape[axis];
    for (const auto& own :
         {std::optional(simulation.fetch_faces(axis)), simulation.fetch_openings(axis)})
      if (own)
        output.array("faces/" + own->name, {grid.dimensions, shape, own->box}, own->values.get());
  }
}

}  // namespace

bool is_in_final_state(const FieldInfo& field, const Grid& grid,
                       const std::vector<std::string>& named) {
  return field.role == FieldInfo::Role::solution || field.role == FieldInfo::Role::statistic ||
         std::ranges::count(named, field.name) > 0 || (grid.layers && field.name == "elevation");
}

void write_final_state(const std::filesystem::path& file, const Communicator& ranks,
                       const Grid& grid, Simulation& simulation,
                       const std::vector<std::string>& named) {
  hdf5::Writer::write(file, ranks, [&](hdf5::Writer& output) {
    output.attribute("format_version", final_state_version);
    output.attribute("time", simulation.time());
    output.attribute("steps", simulation.steps());
    for (int axis = 0; axis < grid.dimensions; ++axis)
      write_axis(output, axis_names[axis], grid.axes[axis]);
    for (const FieldInfo& field : simulation.fields()) {
      if (!is_in_final_state(field, grid, named)) continue;
      const HostField own = simulation.fetch(field.name, grid.box());
      output.array(field.name, {grid.dimensions, grid.cells(), own.box, own.components},
                   own.values.get());
    }
    write_face_velocities(output, grid, simulation);
  });
}

}  // namespace septa
