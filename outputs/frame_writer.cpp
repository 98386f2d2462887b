#include "outputs/frame_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace septa {

std::string FrameSeries::frame_file(Index frame) const {
  return fmt::format("{}/{:06}.vtr", name, frame);
}

std::vector<std::string> default_frame_fields(const std::vector<FieldInfo>& fields) {
  using Role = FieldInfo::Role;
  const bool has_flow = std::ranges::count(fields, Role::velocity, &FieldInfo::role) > 0;
  std::vector<std::string> names;
  for (const FieldInfo& field : fields) {
    const bool is_component = has_flow && std::ranges::count(velocity_names, field.name) > 0;
    if (field.role != Role::derived && !is_component) names.push_back(field.name);
  }
  return names;
}

FrameWriter::FrameWriter(ResultFolder& folder, Grid grid, std::vector<FrameSeries> series)
    : folder_(folder), grid_(std::move(grid)), series_(std::move(series)) {
  for (const FrameSeries& each : series_)
    collections_.emplace_back(folder_.claim(each.collection_file()));
}

void FrameWriter::add(Simulation& simulation) {
  queue_.wait_for_room();
  for (std::size_t series = 0; series < series_.size(); ++series) {
    std::vector<HostField> fields;
    Index bytes = 0;
    for (const std::string& name : series_[series].fields) {
      fields.push_back(simulation.fetch(name, series_[series].region.box));
      bytes += fields.back().size() * Index{sizeof(double)};
    }
    queue_.push([this, series, frame = frames_, time = simulation.time(),
                 fields = std::move(fields)] { write(series, frame, time, fields); },
                bytes);
  }
  ++frames_;
}

void FrameWriter::write(std::size_t series, Index frame, double time,
                        const std::vector<HostField>& fields) {
  const std::filesystem::path name = series_[series].frame_file(frame);
  folder_.publish(name, [&](const std::filesystem::path& file) {
    write_vtk_frame(file, grid_, series_[series].region, time, fields);
  });
  collections_[series].add(time, name.parent_path().filename() / name.filename());
}

void FrameWriter::close() {
  wait();
  for (Collection& collection : collections_) collection.close();
}

}  // namespace septa
