#include "outputs/vtk_frame.hpp"

#include <fmt/core.h>
#include <vtkCellData.h>
#include <vtkDoubleArray.h>
#include <vtkErrorCode.h>
#include <vtkNew.h>
#include <vtkRectilinearGrid.h>
#include <vtkSmartPointer.h>
#include <vtkXMLRectilinearGridWriter.h>

#include <cerrno>
#include <stdexcept>

#include "outputs/markup.hpp"
#include "outputs/output_file.hpp"

namespace septa {
namespace {

/// VTK's default of 32 kB would make a large frame a hundred thousand system calls.
constexpr std::size_t block_bytes = std::size_t{4} << 20U;

/// An array over memory that VTK neither copies nor frees.
vtkSmartPointer<vtkDoubleArray> borrowed(const char* name, double* values, Index size,
                                         int components = 1) {
  auto array = vtkSmartPointer<vtkDoubleArray>::New();
  array->SetName(name);
  array->SetNumberOfComponents(components);
  array->SetArray(values, size, /*save=*/1);
  return array;
}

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
std::array<int, 6> extent_of(const Grid& grid, const FrameRegion& region, const Box& box) {
  std::array<int, 6> extent{};
  for (int axis = 0; axis < 3; ++axis) {
    if (is_flat(grid, region, axis)) continue;
    extent[side_of(axis, false)] = box.begin[axis] - region.box.begin[axis];
    extent[side_of(axis, true)] = box.end[axis] - region.box.begin[axis];
  }
  return extent;
}

void write_data_set(const std::filesystem::path& file, vtkRectilinearGrid* data) {
  vtkObject::GlobalWarningDisplayOff();  // failures are reported below, once
  vtkNew<vtkXMLRectilinearGridWriter> writer;
  writer->SetFileName(file.c_str());
  writer->SetInputData(data);
  writer->SetDataModeToAppended();
  writer->EncodeAppendedDataOff();
  writer->SetCompressorTypeToNone();
  writer->SetHeaderTypeToUInt64();  // an array may exceed 4 GB
  writer->SetBlockSize(block_bytes);
  errno = 0;
  if (writer->Write() == 0 || writer->GetErrorCode() != vtkErrorCode::NoError)
    fail_to_write(file, errno);
}

}  // namespace

void write_vtk_frame(const std::filesystem::path& file, const Grid& grid, const FrameRegion& region,
                     double time, const std::vector<HostField>& fields) {
  const Box box = fields.empty() ? region.box : fields.front().box;
  std::array<std::vector<double>, 3> points;
  Int3 counts{};
  for (int axis = 0; axis < 3; ++axis) {
    points[axis] = coordinates(grid, region, box, axis);
    counts[axis] = static_cast<int>(points[axis].size());
  }
  vtkNew<vtkRectilinearGrid> data;
  data->SetExtent(extent_of(grid, region, box).data());
  data->SetXCoordinates(borrowed("x", points[0].data(), counts[0]));
  data->SetYCoordinates(borrowed("y", points[1].data(), counts[1]));
  data->SetZCoordinates(borrowed("z", points[2].data(), counts[2]));
  // ParaView takes the time from an array of this name when a frame is opened on its own.
  data->GetFieldData()->AddArray(borrowed("TimeValue", &time, 1));

  vtkCellData* cells = data->GetCellData();
  for (const HostField& field : fields) {
    if (field.box != box) throw std::logic_error(field.name + " does not fit its frame");
    const std::string escaped = xml_escaped(field.name);  // VTK writes names as they are
    const char* name = escaped.c_str();
    cells->AddArray(borrowed(name, field.values.get(), field.size(), field.components));
    // ParaView colours by the active scalars when it opens a file.
    if (field.components == 1 && !cells->GetScalars()) cells->SetActiveScalars(name);
    if (field.name == "velocity") cells->SetActiveVectors(name);
  }
  write_data_set(file, data);
}

/// VTK's own writer of these files would need its MPI controller, on the thread that writes.
std::string index_of_pieces(const Grid& grid, const FrameRegion& region, double time,
                            const std::vector<FieldInfo>& fields,
                            const std::vector<FramePiece>& pieces,
                            const std::function<std::string(int rank)>& file_of) {
  const auto extent = [&](const Box& box) {
    const std::array<int, 6> ends = extent_of(grid, region, box);
    return fmt::format("{} {} {} {} {} {}", ends[0], ends[1], ends[2], ends[3], ends[4], ends[5]);
  };
  std::string scalars;
  std::string vectors;
  std::string arrays;
  for (const FieldInfo& field : fields) {
    const std::string name = xml_escaped(field.name);
    if (field.components == 1 && scalars.empty()) scalars = fmt::format(R"( Scalars="{}")", name);
    if (field.name == "velocity") vectors = R"( Vectors="velocity")";
    arrays +=
        fmt::format("      <PDataArray type=\"Float64\" Name=\"{}\" NumberOfComponents=\"{}\"/>\n",
                    name, field.components);
  }
  std::string sources;
  for (const FramePiece& piece : pieces)
    sources += fmt::format("    <Piece Extent=\"{}\" Source=\"{}\"/>\n", extent(piece.box),
                           xml_escaped(file_of(piece.rank)));
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<VTKFile type="PRectilinearGrid" version="1.0" header_type="UInt64">
  <PRectilinearGrid WholeExtent="{}" GhostLevel="0">
    <FieldData>
      <DataArray type="Float64" Name="TimeValue" NumberOfTuples="1" format="ascii">{}</DataArray>
    </FieldData>
    <PCellData{}{}>
{}    </PCellData>
    <PCoordinates>
      <PDataArray type="Float64" Name="x"/>
      <PDataArray type="Float64" Name="y"/>
      <PDataArray type="Float64" Name="z"/>
    </PCoordinates>
{}  </PRectilinearGrid>
</VTKFile>
)",
                     extent(region.box), time, scalars, vectors, arrays, sources);
}

}  // namespace septa
