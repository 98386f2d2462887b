#include "outputs/vtk_frame.hpp"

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

/// The faces of the region; a single coordinate where it is flat, as it is along unused axes.
std::vector<double> coordinates(const Grid& grid, const FrameRegion& region, int axis) {
  const GridAxis& cells = grid.axes[axis];
  if (axis >= grid.dimensions || axis == region.flat_axis)
    return {cells.centre(region.box.begin[axis])};
  return {cells.faces.begin() + region.box.begin[axis],
          cells.faces.begin() + region.box.end[axis] + 1};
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
  std::array<std::vector<double>, 3> points;
  Int3 counts{};
  for (int axis = 0; axis < 3; ++axis) {
    points[axis] = coordinates(grid, region, axis);
    counts[axis] = static_cast<int>(points[axis].size());
  }
  vtkNew<vtkRectilinearGrid> data;
  data->SetDimensions(counts.data());
  data->SetXCoordinates(borrowed("x", points[0].data(), counts[0]));
  data->SetYCoordinates(borrowed("y", points[1].data(), counts[1]));
  data->SetZCoordinates(borrowed("z", points[2].data(), counts[2]));
  // ParaView takes the time from an array of this name when a frame is opened on its own.
  data->GetFieldData()->AddArray(borrowed("TimeValue", &time, 1));

  vtkCellData* cells = data->GetCellData();
  for (const HostField& field : fields) {
    if (field.box != region.box) throw std::logic_error(field.name + " does not fit its frame");
    const std::string escaped = xml_escaped(field.name);  // VTK writes names as they are
    const char* name = escaped.c_str();
    cells->AddArray(borrowed(name, field.values.get(), field.size(), field.components));
    // ParaView colours by the active scalars when it opens a file.
    if (field.components == 1 && !cells->GetScalars()) cells->SetActiveScalars(name);
    if (field.name == "velocity") cells->SetActiveVectors(name);
  }
  write_data_set(file, data);
}

}  // namespace septa
