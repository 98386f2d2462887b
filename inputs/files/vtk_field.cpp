// VTK's XML readers, with the checks that they leave out.

#include <vtkDataArray.h>
#include <vtkDataArraySelection.h>
#include <vtkDataSetAttributes.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputWindow.h>
#include <vtkSmartPointer.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkUnsignedCharArray.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLFileReadTester.h>
#include <vtkXMLImageDataReader.h>
#include <vtkXMLRectilinearGridReader.h>

#include <algorithm>
#include <filesystem>

#include "inputs/files/formats.hpp"
#include "inputs/files/vtk_silence.hpp"

namespace septa::inputs {
namespace {

constexpr const char* valid_points = "vtkValidPointMask";
constexpr const char* ghost_types = "vtkGhostType";

/// Complains where VTK would leave values unset, or pass over some.
template <class Reader>
class Watchful final : public Reader {
 public:
  static Watchful* New() { VTK_STANDARD_NEW_BODY(Watchful); }

 protected:
  int ReadArrayValues(vtkXMLDataElement* element, vtkIdType to, vtkAbstractArray* array,
                      vtkIdType from, vtkIdType count, vtkXMLReader::FieldType type) override {
    bool succeeded = Reader::ReadArrayValues(element, to, array, from, count, type) != 0;
    const char* format = element->GetAttribute("format");
    if (succeeded && type != vtkXMLReader::OTHER && array->IsNumeric() != 0 &&
        array->GetDataType() != VTK_BIT && format && std::string_view(format) == "ascii") {
      const int* size =
          3 * this->Piece + (type == vtkXMLReader::POINT_DATA ? this->PiecePointDimensions
                                                              : this->PieceCellDimensions);
      const Index last = Index{size[0]} * size[1] * size[2] * array->GetNumberOfComponents() - 1;
      std::array<double, 2> room{};
      succeeded = this->XMLParser->ReadInlineData(element, 1, room.data(), last, room.size(),
                                                  array->GetDataType()) == 1;
    }
    if (!succeeded)
      vtkOutputWindow::GetInstance()->DisplayText(
          "an array is garbled, or too short or long for its extent");
    return succeeded ? 1 : 0;
  }
};

/// One pass over a file. Every fault is refused, and VTK prints nothing.
class VtkReading {
 public:
  explicit VtkReading(const ByteSource& file) : file_(file) {}

  void open() {
    vtkNew<vtkXMLFileReadTester> tester;
    tester->SetFileName(file_.path.c_str());
    check(tester->TestReadFile() != 0 && tester->GetFileDataType() != nullptr);
    if (const std::string type = tester->GetFileDataType(); type == "ImageData")
      reader_ = vtkSmartPointer<Watchful<vtkXMLImageDataReader>>::New();
    else if (type == "RectilinearGrid")
      reader_ = vtkSmartPointer<Watchful<vtkXMLRectilinearGridReader>>::New();
    else
      file_.refuse("which holds VTK's '{}'. Save it as one .vti or .vtr file.", abridge(type));
    // VTK stops parsing where appended data starts, and does not notice if the rest is missing.
    const auto bytes = file_.open();
    bytes->skip(std::max<std::size_t>(std::filesystem::file_size(file_.path), 4096) - 4096);
    check(bytes->take().find("</VTKFile") != std::string::npos);
    reader_->SetFileName(file_.path.c_str());
    reader_->UpdateInformation();
    vtkInformation* information = reader_->GetOutputInformation(0);
    check(information->Has(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT()) != 0);
    information->Get(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(), whole_.data());
    for (int axis = 0; axis < 3; ++axis) {
      const Index cells = Index{whole_[2 * axis + 1]} - whole_[2 * axis];
      check(cells >= 0 && cells < longest_axis);
    }
    for (const bool at_points : {false, true}) arrays(at_points)->DisableAllArrays();
    read(true, {{}, counts(true)});
  }

  vtkDataArraySelection* arrays(bool at_points) const {
    return at_points ? reader_->GetPointDataArraySelection() : reader_->GetCellDataArraySelection();
  }

  Int3 counts(bool at_points) const {
    Int3 result{};
    for (int axis = 0; axis < 3; ++axis)
      result[axis] = std::max(whole_[2 * axis + 1] - whole_[2 * axis] + (at_points ? 1 : 0), 1);
    return result;
  }

  /// An array with the dimensions of the points or cells, and the positions of the points.
  StoredArray geometry(bool at_points) const {
    StoredArray array{.dimensions = std::vector<Dimension>(3), .is_at_points = at_points};
    if (vtkImageData* image = vtkImageData::SafeDownCast(data_))
      for (int n = 0; n < 9; ++n)
        if (n % 4 != 0 && image->GetDirectionMatrix()->GetData()[n] != 0)
          array.misplaced = "is rotated, and must be resampled along x, y and z";
    for (Index axis = 0, stride = 1; axis < 3; stride *= counts(true)[axis++]) {
      Dimension& dimension = array.dimensions[2 - axis];
      dimension = {counts(at_points)[axis], "", static_cast<int>(axis)};
      for (Index n = 0; n < counts(true)[axis]; ++n)
        dimension.positions.push_back(data_->GetPoint(n * stride)[axis]);
      // Resample To Image stacks copies of a plane in one place.
      if (std::ranges::count(dimension.positions, dimension.positions[0]) == counts(true)[axis])
        dimension = {1, "", dimension.axis, {dimension.positions[0]}};
    }
    return array;
  }

  /// True for VTK's default coordinates, which put the points at their indices. A frame of unit
  /// cells has them too, so they do count if they span a grid that has other counts.
  bool says_nothing(const StoredArray& array, const Grid& grid) const {
    bool spans = !fits(array.extents(), grid.cells());
    for (const auto& [length, name, axis, positions] : array.dimensions) {
      const double first = positions[0] == 0 ? 0 : whole_[2 * axis];
      for (int n = 0; n < std::ssize(positions); ++n)
        if (positions[n] != first + n) return false;
      const GridAxis& line = grid.axes[axis];
      const double misfit =
          std::abs(first - line.faces[0]) + std::abs(positions.back() - line.faces.back());
      spans = spans && (length == 1 || misfit <= 1e-5 * line.length());
    }
    return !spans && array.misplaced.empty();
  }

  /// An array over a box of its points or cells.
  vtkDataArray* array_in(const std::string& name, bool at_points, const Box& box) {
    check_pieces(name, at_points, box);
    for (const bool of_points : {false, true})
      for (const char* mask : {valid_points, ghost_types})
        if (arrays(of_points)->ArrayExists(mask) != 0) arrays(of_points)->EnableArray(mask);
    arrays(at_points)->EnableArray(name.c_str());
    read(at_points, box);
    vtkDataArray* array = find(name.c_str(), at_points);
    check(array != nullptr && array->GetNumberOfTuples() == box.size());
    return array;
  }

  /// NaN at the points and cells that are marked as invalid or hidden.
  Values values(const std::string& name, bool at_points, int component, const Box& box) {
    vtkDataArray* array = array_in(name, at_points, box);
    vtkDataArray* valid = find(valid_points, at_points);
    auto* point_types = vtkUnsignedCharArray::SafeDownCast(find(ghost_types, true));
    auto* cell_types = vtkUnsignedCharArray::SafeDownCast(find(ghost_types, false));
    Int3 points = counts(true);
    for (int n = 0; n < 3; ++n) points[n] = std::min(points[n], box.extent(n) + 1);
    const int layout = vtkStructuredData::GetDataDescription(points.data());
    Values result(box.size(), NAN);
    for (Index n = 0; n < box.size(); ++n)
      if ((valid == nullptr || valid->GetComponent(n, 0) >= 1) &&
          (at_points ? vtkStructuredData::IsPointVisible(n, point_types)
                     : vtkStructuredData::IsCellVisible(n, points.data(), layout, cell_types,
                                                        point_types)))
        result[n] = array->GetComponent(n, component);
    return result;
  }

  void check(bool succeeded) const {
    if (succeeded && !silence_.complaint()) return;
    file_.refuse(
        "which VTK cannot read{}. It is damaged, cut short or only a piece: save it again, whole.",
        silence_.complaint() ? " (" + *silence_.complaint() + ")" : "");
  }

 private:
  vtkDataArray* find(const char* name, bool at_points) const {
    return data_->GetAttributes(at_points ? vtkDataObject::POINT : vtkDataObject::CELL)
        ->GetArray(name);
  }

  /// Where no piece holds the array, VTK leaves whatever was in memory.
  void check_pieces(const std::string& name, bool at_points, const Box& box) const {
    vtkXMLDataElement* root = reader_->GetXMLParser()->GetRootElement();
    vtkXMLDataElement* pieces = root->FindNestedElementWithName(root->GetAttribute("type"));
    std::vector<bool> covered(box.size());
    for (int n = 0; n < pieces->GetNumberOfNestedElements(); ++n) {
      vtkXMLDataElement* piece = pieces->GetNestedElement(n);
      vtkXMLDataElement* data =
          piece->FindNestedElementWithName(at_points ? "PointData" : "CellData");
      std::array<int, 6> extent{};
      if (data == nullptr || piece->GetVectorAttribute("Extent", 6, extent.data()) != 6 ||
          !data->FindNestedElementWithNameAndAttribute("DataArray", "Name", name.c_str()))
        continue;
      Box held;
      for (int axis = 0; axis < 3; ++axis) {
        const int first = whole_[2 * axis];
        const int extra = at_points || whole_[2 * axis + 1] == first ? 1 : 0;
        held = held.with(axis, extent[2 * axis] - first, extent[2 * axis + 1] - first + extra);
      }
      for_each_position(overlap(held, box),
                        [&](Int3 cell) { covered[box.packed_index(cell)] = true; });
    }
    check(std::count(covered.begin(), covered.end(), false) == 0);
  }

  /// The geometry and the enabled arrays, over a box of points or cells.
  void read(bool at_points, const Box& box) {
    std::array<int, 6> extent{};
    for (int axis = 0; axis < 3; ++axis) {
      extent[2 * axis] = whole_[2 * axis] + box.begin[axis];
      extent[2 * axis + 1] =
          std::min(whole_[2 * axis] + box.end[axis] - (at_points ? 1 : 0), whole_[2 * axis + 1]);
    }
    // VTK would rather read whole layers than rows, but one layer may be all of a 2-D field.
    constexpr Index largest_layer = 1U << 16U;
    reader_->SetWholeSlices(Box{{}, counts(true)}.layer(2, 0).size() <= largest_layer ? 1 : 0);
    check(reader_->vtkAlgorithm::UpdateExtent(extent.data()) != 0);
    data_ = reader_->GetOutputAsDataSet();
  }

  const ByteSource& file_;
  VtkSilence silence_;
  vtkSmartPointer<vtkXMLStructuredDataReader> reader_;
  vtkDataSet* data_ = nullptr;  ///< what was read last
  std::array<int, 6> whole_{};  ///< the first and last point along x, then y, then z
};

}  // namespace

FileArray read_vtk(const ByteSource& source, const ArrayRequest& request) {
  VtkReading reading(source);
  reading.open();
  // Of cell data and point data with one name, the latter is taken only if it fits.
  const bool points_first = fits(extents_of(reading.counts(true)), request.grid->cells());
  std::vector<StoredArray> arrays;
  for (const bool at_points : {points_first, !points_first}) {
    StoredArray array = reading.geometry(at_points);
    for (int n = 0; n < reading.arrays(at_points)->GetNumberOfArrays(); ++n) {
      const std::string& name = array.name = reading.arrays(at_points)->GetArrayName(n);
      const bool is_mask = name != request.dataset && (name == valid_points || name == ghost_types);
      if (!is_mask && std::ranges::count(arrays, name, &StoredArray::name) == 0)
        arrays.push_back(array);
    }
  }
  StoredArray array = choose_stored(arrays, request, "array");
  const bool at_points = array.is_at_points;
  ArrayRequest placed = request;
  placed.flip = {};  // allowed: as for a result, it mirrors the placed field
  if (request.placing == Placing::usual && reading.says_nothing(array, *request.grid))
    placed.placing = Placing::by_cell;

  const int components =
      reading.array_in(array.name, at_points, box_of({}))->GetNumberOfComponents();
  const int component = components > 1 ? request.component.value_or(0) : 0;
  // A slice across x or y has its own axes, whose components would be taken for the grid's.
  const bool has_own_axes = std::ranges::any_of(array.dimensions, [&](const Dimension& own) {
    return own.length > 1 && request.grid->cells()[own.axis] == 1;
  });
  if (components > 1 && (!request.component || components > 3 ||
                         components < request.grid->dimensions || has_own_axes))
    array.fault = fmt::format(
        "has {} components, which do not match this key or the grid's axes. Save the component "
        "that you want as an array of its own.",
        components);
  array.is_flat = true;
  array.read = [=, name = array.name](const Extents& first, const Extents& count) {
    VtkReading again(source);
    again.open();
    Box box;
    for (int n = 0; n < 3; ++n)
      box = box.with(2 - n, static_cast<int>(first[n]), static_cast<int>(first[n] + count[n]));
    return again.values(name, at_points, component, box);
  };
  FileArray result = place(array, placed);
  result.component = component;
  return result;
}

}  // namespace septa::inputs
