#include "inputs/files/vtk_field.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "inputs/files/extents.hpp"
#include "inputs/files/text_file.hpp"
#include "inputs/files/vtk_reading.hpp"

namespace septa::inputs {
namespace {

struct VtkArray {
  std::string name;
  bool at_points = false;
  int component = 0;
  Int3 counts{};  ///< along the file's axes, which may leave out or add an axis of one cell
};

class VtkData final : public CellData {
 public:
  VtkData(std::shared_ptr<const VtkSource> source, VtkArray array, Int3 shape, Origin origin)
      : source_(std::move(source)),
        array_(std::move(array)),
        shape_(shape),
        origin_(std::move(origin)) {}

  Int3 shape() const override { return shape_; }

  std::string describe(Int3 cell) const override {
    return fmt::format("{}, {} of {} {}", source_->file.name(), array_.name,
                       array_.at_points ? "point" : "cell", Box{{}, shape_}.packed_index(cell));
  }

  std::vector<double> read(const Box& box) const override {
    if (box.empty()) return {};
    VtkReading reading(*source_, origin_);
    reading.check(reading.counts(array_.at_points) == array_.counts);
    reading.read(array_.name, array_.at_points,
                 {along_file_axes(box.begin, 0), along_file_axes(box.end, 1)});
    return reading.values(array_.component);
  }

  Int3 along_file_axes(Int3 by_axis, int filler) const {
    const Extents entries = in_file_order(by_axis, filler, extents_of(array_.counts, 3), shape_);
    return {static_cast<int>(entries[2]), static_cast<int>(entries[1]),
            static_cast<int>(entries[0])};
  }

 private:
  std::shared_ptr<const VtkSource> source_;
  VtkArray array_;
  Int3 shape_;
  Origin origin_;
};

class VtkField final : public FieldFile {
 public:
  explicit VtkField(VtkSource source) : source_(std::make_shared<VtkSource>(std::move(source))) {}

  FileArray array(const ArrayRequest& request) const override {
    VtkReading reading(*source_, request.origin);
    VtkArray array = choose(reading, request);
    const Int3 shape = shape_of(array, request);

    // A corner is enough to learn the components and the directions of the axes.
    Box corner;
    for (int axis = 0; axis < 3; ++axis) corner.end[axis] = std::min(array.counts[axis], 2);
    const int components = reading.read(array.name, array.at_points, corner);
    if (components > 1) array.component = component_of(array, components, request);
    const std::array<bool, 3> falling = reading.falling_axes();

    const auto data = std::make_shared<VtkData>(source_, array, shape, request.origin);
    FileArray result{data, array.name, array.component};
    const Int3 grid_axis = data->along_file_axes({0, 1, 2}, -1);
    for (int axis = 0; axis < 3; ++axis)
      if (grid_axis[axis] >= 0) result.reversed[grid_axis[axis]] = falling[axis];
    return result;
  }

 private:
  static std::optional<Int3> match(Int3 counts, const ArrayRequest& request) {
    for (const Int3 shape : request.shapes())
      if (fits(extents_of(counts, 3), shape)) return shape;
    return std::nullopt;
  }

  VtkArray choose(const VtkReading& reading, const ArrayRequest& request) const {
    Words names;
    Words fitting;
    for (const bool at_points : {false, true})
      for (const std::string& name : reading.names(at_points)) {
        if (std::count(names.begin(), names.end(), name) == 0) names.push_back(name);
        if (match(reading.counts(at_points), request)) fitting.push_back(name);
      }
    // If none fits, the shape is the thing to complain of.
    const bool any_will_do = fitting.empty() && !names.empty() && request.dataset.empty();
    const std::string name =
        any_will_do ? names.front()
                    : choose_array(names, fitting, request, source_->file.name(), "array");
    const auto has = [&](bool at_points) {
      const Words held = reading.names(at_points);
      return std::count(held.begin(), held.end(), name) > 0;
    };
    const bool at_points = !has(false) || (has(true) && !match(reading.counts(false), request));
    return {name, at_points, 0, reading.counts(at_points)};
  }

  Int3 shape_of(const VtkArray& array, const ArrayRequest& request) const {
    if (const auto shape = match(array.counts, request)) return *shape;
    const auto [nx, ny, nz] = array.counts;
    const Int3 cells = request.grid->cells();
    const char* remedy = "Check grid.cells.";
    if (match({nz, ny, nx}, request))
      remedy = "It is transposed: save it with x as the first axis.";
    if (array.at_points &&
        match({std::max(nx - 1, 1), std::max(ny - 1, 1), std::max(nz - 1, 1)}, request))
      remedy = "Turn it into cell data, as ParaView's Point Data to Cell Data does.";
    refuse(
        request.origin,
        fmt::format("is {}, whose array '{}' covers {} x {} x {} {}, but the grid has {} x {} x {} "
                    "cells. {}",
                    source_->file.name(), array.name, nx, ny, nz,
                    array.at_points ? "points" : "cells", cells[0], cells[1], cells[2], remedy));
  }

  int component_of(const VtkArray& array, int components, const ArrayRequest& request) const {
    if (request.component && components <= 3 && components >= request.grid->dimensions) {
      // A slice across x or y has its own axes, whose components would be taken for the grid's.
      if (array.counts == request.grid->cells() || request.side) return *request.component;
    }
    refuse(
        request.origin,
        fmt::format("is {}, whose array '{}' has {} components, which do not match this key or the "
                    "grid's axes. Save the component that you want as an array of its own.",
                    source_->file.name(), array.name, components));
  }

  std::shared_ptr<const VtkSource> source_;
};

/// The type attribute of the VTKFile element.
std::string data_set_type(std::string_view start) {
  std::string_view tag = start.substr(start.find("<VTKFile"));
  tag = tag.substr(0, tag.find('>'));
  for (std::size_t at = tag.find("type"); at != std::string_view::npos;
       at = tag.find("type", at + 1)) {
    if (tag[at - 1] == '_') continue;  // header_type
    const std::size_t quote = tag.find_first_of("\"'", at);
    if (quote == std::string_view::npos) break;
    return abridge(tag.substr(quote + 1, tag.find(tag[quote], quote + 1) - quote - 1));
  }
  return "";
}

}  // namespace

bool is_vtk_xml(std::string_view start) {
  // A gzipped file can hold text as it is.
  return !start.starts_with("\x1f\x8b") &&
         start.substr(0, sniffed_bytes).find("<VTKFile") != std::string_view::npos;
}

std::shared_ptr<const FieldFile> open_vtk_field(const SeekableFile& file, const Origin& origin) {
  const std::string type = data_set_type(first_bytes(file.path(), sniffed_bytes));
  if (type != "ImageData" && type != "RectilinearGrid")
    refuse(origin, fmt::format("is {}, a VTK file of the type '{}', but only ImageData and "
                               "RectilinearGrid are read. Save it as one .vti or .vtr file.",
                               file.name(), type));
  return std::make_shared<VtkField>(VtkSource{file, type == "ImageData"});
}

}  // namespace septa::inputs
