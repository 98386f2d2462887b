#include "outputs/final_state.hpp"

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

}  // namespace

void write_final_state(const std::filesystem::path& file, const Communicator& ranks,
                       const Grid& grid, Simulation& simulation) {
  hdf5::Writer::write(file, ranks, [&](hdf5::Writer& output) {
    output.attribute("format_version", final_state_version);
    output.attribute("time", simulation.time());
    output.attribute("steps", simulation.steps());
    for (int axis = 0; axis < grid.dimensions; ++axis)
      write_axis(output, axis_names[axis], grid.axes[axis]);
    for (const FieldInfo& field : simulation.fields()) {
      if (field.role != FieldInfo::Role::solution) continue;
      const HostField own = simulation.fetch(field.name, grid.box());
      output.array(field.name, {grid.dimensions, grid.cells(), own.box}, own.values.get());
    }
  });
}

}  // namespace septa
