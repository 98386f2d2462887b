#include "outputs/vtk_frame.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <stdexcept>

#include "grid/layers.hpp"
#include "grid/vectors.hpp"
#include "outputs/inline_binary.hpp"
#include "outputs/markup.hpp"

namespace septa {
namespace {

bool is_flat(const Grid& grid, const FrameRegion& region, int axis) {
  return axis >= grid.dimensions || axis == region.flat_axis;
}

/// The faces of a box; a single coordinate where the region is flat, as it is along unused axes.
std::vector<double> coordinates(const Grid& grid, const FrameRegion& region, const Box& box,
                                int axis) {
  const GridAxis& cells = grid.axes[axis];
  if (is_flat(grid, region, axis)) return {cells.centre(box.begin[axis])};
  return {cells.faces.begin() + box.begin[axis], cells.faces.begin() + box.end[axis] + 1};
}

/// The first and last point along each axis, counted from the region's corner.
std::string extent_of(const Grid& grid, const FrameRegion& region, const Box& box) {
  std::array<int, 6> extent{};
  for (int axis = 0; axis < 3; ++axis) {
    if (is_flat(grid, region, axis)) continue;
    extent[side_of(axis, false)] = box.begin[axis] - region.box.begin[axis];
    extent[side_of(axis, true)] = box.end[axis] - region.box.begin[axis];
  }
  return fmt::format("{}", fmt::join(extent, " "));
}

/// An array may exceed 4 GB, so its size takes a UInt64.
std::string file_start(const std::string& type) {
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<VTKFile type="{}" version="1.0" byte_order="{}Endian" header_type="UInt64">)",
                     type, std::endian::native == std::endian::little ? "Little" : "Big");
}

/// ParaView takes the time from an array of this name when a frame is opened on its own.
std::string time_value(double time) {
  return fmt::format(R"(<FieldData>
      <DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{}</DataArray>
    </FieldData>)",
                     time);
}

/// ParaView colours by the active scalars when it opens a file.
template <class Field>
std::string active_arrays(const std::vector<Field>& fields) {
  std::string scalars;
  std::string vectors;
  for (const Field& field : fields) {
    if (field.components == 1 && scalars.empty())
      scalars = fmt::format(R"( Scalars="{}")", xml_escaped(field.name));
    if (field.name == "velocity") vectors = R"( Vectors="velocity")";
  }
  return scalars + vectors;
}

std::string array_attributes(const std::string& name, int components) {
  return fmt::format(R"(type="Float64" Name="{}" NumberOfComponents="{}")", xml_escaped(name),
                     components);
}

void append_array(OutputFile& file, const std::string& name, int components,
                  std::span<const double> values) {
  file.append(
      fmt::format(R"(        <DataArray {} format="binary">)", array_attributes(name, components)));
  append_inline_binary(file, values);
  file.append("</DataArray>\n");
}

std::string type_of(const Grid& grid) { return grid.layers ? "StructuredGrid" : "RectilinearGrid"; }

/// The mean over the columns that meet at a corner, or over those that a flat axis leaves.
double corner_elevation(const Grid& grid, const FrameRegion& region, Int3 corner) {
  Box around{corner, {corner[0] + 1, corner[1] + 1, corner[2] + 1}};
  for (int axis = 0; axis < grid.up(); ++axis)
    if (!is_flat(grid, region, axis))
      around = around.with(axis, std::max(corner[axis] - 1, 0),
                           std::min(corner[axis] + 1, grid.cells()[axis]));
  double sum = 0;
  double weights = 0;
  for_each_position(around, [&](Int3 cell) {
    const double weight = grid.layers->has_column(cell) ? 1 : 1e-9;
    sum += weight * grid.elevation(cell);
    weights += weight;
  });
  return sum / weights;
}

void append_corners(OutputFile& file, const Grid& grid, const FrameRegion& region, const Box& box) {
  std::array<std::vector<double>, 3> lines;
  Box corners = box;
  for (int axis = 0; axis < 3; ++axis) {
    lines[axis] = coordinates(grid, region, box, axis);
    corners.end[axis] = box.begin[axis] + static_cast<int>(lines[axis].size());
  }
  std::vector<double> points;
  for_each_position(corners, [&](Int3 corner) {
    for (int axis = 0; axis < 3; ++axis)
      points.push_back(axis == grid.up() ? corner_elevation(grid, region, corner)
                                         : lines[axis][corner[axis] - box.begin[axis]]);
  });
  file.append("      <Points>\n");
  append_array(file, "points", 3, points);
  file.append("      </Points>\n");
}

}  // namespace

/// The data is inline, since VTK 9.1 and ParaView 5.11 read no appended data with a recent Expat
/// (Debian bug 1114938). VTK's own writer takes ten times too long over inline data.
void write_vtk_frame(const std::filesystem::path& file, const Grid& grid, const FrameRegion& region,
                     double time, const std::vector<HostField>& fields) {
  const Box box = fields.empty() ? region.box : fields.front().box;
  OutputFile output(file);
  if (output.size() > 0) output.cut_to(0);
  output.append(fmt::format(R"({0}
  <{4} WholeExtent="{1}">
    {2}
    <Piece Extent="{1}">
      <CellData{3}>
)",
                            file_start(type_of(grid)), extent_of(grid, region, box),
                            time_value(time), active_arrays(fields), type_of(grid)));
  for (const HostField& field : fields) {
    if (field.box != box) throw std::logic_error(field.name + " does not fit its frame");
    append_array(output, field.name, field.components,
                 {field.values.get(), static_cast<std::size_t>(field.size())});
  }
  output.append("      </CellData>\n");
  if (grid.layers) {
    append_corners(output, grid, region, box);
  } else {
    output.append("      <Coordinates>\n");
    for (int axis = 0; axis < 3; ++axis)
      append_array(output, axis_names[axis], 1, coordinates(grid, region, box, axis));
    output.append("      </Coordinates>\n");
  }
  output.append("    </Piece>\n  </" + type_of(grid) + ">\n</VTKFile>\n");
  output.close();
}

void write_vtk_paths(const std::filesystem::path& file, const Table& paths) {
  const std::vector<double>& particles = paths[0].second;
  std::vector<double> points;
  std::vector<std::size_t> order;
  std::vector<std::size_t> ends;
  for (std::size_t row = 0; row < particles.size(); ++row) {
    for (int axis = 0; axis < 3; ++axis) points.push_back(paths[2 + axis].second[row]);
    order.push_back(row);
    if (row + 1 == particles.size() || particles[row + 1] != particles[row])
      ends.push_back(row + 1);
  }
  OutputFile output(file);
  if (output.size() > 0) output.cut_to(0);
  output.append(fmt::format(R"({}
  <PolyData>
    <Piece NumberOfPoints="{}" NumberOfLines="{}">
      <PointData Scalars="time">
)",
                            file_start("PolyData"), order.size(), ends.size()));
  for (int column = 0; column < 2; ++column)
    append_array(output, paths[column].first, 1, paths[column].second);
  output.append("      </PointData>\n      <Points>\n");
  append_array(output, "points", 3, points);
  output.append(fmt::format(R"(      </Points>
      <Lines>
        <DataArray type="Int64" Name="connectivity" format="ascii">{}</DataArray>
        <DataArray type="Int64" Name="offsets" format="ascii">{}</DataArray>
      </Lines>
    </Piece>
  </PolyData>
</VTKFile>
)",
                            fmt::join(order, " "), fmt::join(ends, " ")));
  output.close();
}

std::string index_of_pieces(const Grid& grid, const FrameRegion& region, double time,
                            const std::vector<FieldInfo>& fields,
                            const std::vector<FramePiece>& pieces,
                            const std::function<std::string(int rank)>& file_of) {
  std::string arrays;
  for (const FieldInfo& field : fields)
    arrays +=
        fmt::format("      <PDataArray {}/>\n", array_attributes(field.name, field.components));
  std::string sources;
  for (const FramePiece& piece : pieces)
    sources += fmt::format("    <Piece Extent=\"{}\" Source=\"{}\"/>\n",
                           extent_of(grid, region, piece.box), xml_escaped(file_of(piece.rank)));
  const char* places = grid.layers ? R"(<PPoints>
      <PDataArray type="Float64" Name="points" NumberOfComponents="3"/>
    </PPoints>)"
                                   : R"(<PCoordinates>
      <PDataArray type="Float64" Name="x"/>
      <PDataArray type="Float64" Name="y"/>
      <PDataArray type="Float64" Name="z"/>
    </PCoordinates>)";
  const std::string type = "P" + type_of(grid);
  return fmt::format(R"({}
  <{} WholeExtent="{}" GhostLevel="0">
    {}
    <PCellData{}>
{}    </PCellData>
    {}
{}  </{}>
</VTKFile>
)",
                     file_start(type), type, extent_of(grid, region, region.box), time_value(time),
                     active_arrays(fields), arrays, places, sources, type);
}

}  // namespace septa
