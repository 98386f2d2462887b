#include "inputs/files/vtk_reading.hpp"

#include <fmt/core.h>
#include <vtkCellData.h>
#include <vtkDataArray.h>
#include <vtkDataArraySelection.h>
#include <vtkImageData.h>
#include <vtkInformation.h>
#include <vtkLogger.h>
#include <vtkMatrix3x3.h>
#include <vtkNew.h>
#include <vtkObjectFactory.h>
#include <vtkOutputWindow.h>
#include <vtkPointData.h>
#include <vtkSmartPointer.h>
#include <vtkStreamingDemandDrivenPipeline.h>
#include <vtkXMLDataElement.h>
#include <vtkXMLDataParser.h>
#include <vtkXMLImageDataReader.h>
#include <vtkXMLRectilinearGridReader.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>

#include "inputs/files/field_format.hpp"
#include "inputs/files/text_file.hpp"

namespace septa::inputs {
namespace {

/// The first and last point along x, then y, then z.
using VtkExtent = std::array<int, 6>;

/// Keeps the first thing that VTK would print. Its readers report most faults in no other way.
class FirstComplaint final : public vtkOutputWindow {
 public:
  static FirstComplaint* New() { VTK_STANDARD_NEW_BODY(FirstComplaint); }

  void DisplayText(const char* message) override {
    // VTK 9.1 crashes while wording its second complaint about a short cell array.
    vtkObject::GlobalWarningDisplayOff();
    std::string_view words = message;
    const std::size_t object_end = words.find("): ");
    if (object_end != std::string_view::npos) words.remove_prefix(object_end + 2);
    if (!text) text = abridge(trim(words));
  }

  std::optional<std::string> text;
};

std::string_view attribute(vtkXMLDataElement* element, const char* name) {
  const char* value = element->GetAttribute(name);
  return value == nullptr ? "" : value;
}

/// The words between an element's tag and the next tag. VTK's tree keeps only their position.
class ElementText {
 public:
  ElementText(vtkXMLDataElement* element, const std::string& path)
      : element_(element), file_(path, std::ios::binary) {
    file_.seekg(element->GetXMLByteIndex());
    file_.ignore(std::numeric_limits<std::streamsize>::max(), '>');
  }

  /// Empty after the last.
  std::string next() {
    std::string word;
    file_ >> word;
    const std::size_t tag = word.find('<');
    if (tag != std::string::npos) file_.setstate(std::ios::failbit);
    ++taken_;
    return word.substr(0, tag);
  }

  /// Goes on to word number `first` of an element. False if that is not ahead.
  bool skip_to(const vtkXMLDataElement* element, Index first) {
    if (element != element_ || first < taken_) return false;
    while (taken_ < first) next();
    return true;
  }

 private:
  const vtkXMLDataElement* element_;
  std::ifstream file_;
  Index taken_ = 0;
};

/// Complains of unreadable coordinates too, which VTK would leave unset. Reads a field's text a
/// stretch at a time, where VTK would hold all of it.
template <class Reader>
class Watchful final : public Reader {
 public:
  static Watchful* New() { VTK_STANDARD_NEW_BODY(Watchful); }

 protected:
  int ReadArrayValues(vtkXMLDataElement* element, vtkIdType to, vtkAbstractArray* array,
                      vtkIdType from, vtkIdType count, vtkXMLReader::FieldType type) override {
    vtkDataArray* numbers = vtkDataArray::SafeDownCast(array);
    const bool is_text = type != vtkXMLReader::OTHER && attribute(element, "format") == "ascii";
    const bool succeeded =
        is_text && numbers != nullptr
            ? read_text(element, to, *numbers, from, count)
            : Reader::ReadArrayValues(element, to, array, from, count, type) != 0;
    if (!succeeded) vtkOutputWindow::GetInstance()->DisplayText("an array is too short or garbled");
    return succeeded ? 1 : 0;
  }

 private:
  bool read_text(vtkXMLDataElement* element, Index to, vtkDataArray& array, Index from,
                 Index count) {
    if (from < 0 || to < 0 || to + count > array.GetNumberOfValues()) return false;
    while (!text_ || !text_->skip_to(element, from)) text_.emplace(element, this->GetFileName());
    const bool is_real = attribute(element, "type").starts_with("Float");
    const int components = array.GetNumberOfComponents();
    for (Index n = to; n < to + count; ++n) {
      std::optional<double> value = parse_number(text_->next());
      if (!value) return false;
      if (!is_real && !(*value >= array.GetDataTypeMin() && *value <= array.GetDataTypeMax()))
        return false;
      // As doubles, the largest 64-bit integers round up and out of their type.
      if (!is_real && array.GetDataTypeSize() == 8 && *value == array.GetDataTypeMax())
        value = std::nextafter(*value, 0);
      array.SetComponent(n / components, static_cast<int>(n % components), *value);
    }
    return true;
  }

  std::optional<ElementText> text_;
};

/// VTK stops parsing where appended data starts, and does not notice if the rest is missing.
bool has_closing_tag(const VtkSource& source) {
  return last_bytes(source.file.path(), sniffed_bytes).find("</VTKFile") != std::string::npos;
}

/// The points or cells of `extent`, counted from the first of `whole`.
Box box_of(const VtkExtent& extent, const VtkExtent& whole, bool at_points) {
  Box box;
  for (int axis = 0; axis < 3; ++axis) {
    const Index first = whole[2 * axis];
    const bool is_flat = whole[2 * axis + 1] == first;
    const auto place = [&](Index point) {
      return static_cast<int>(std::clamp<Index>(point - first, 0, VTK_INT_MAX));
    };
    box = box.with(axis, place(extent[2 * axis]),
                   place(Index{extent[2 * axis + 1]} + (at_points || is_flat ? 1 : 0)));
  }
  return box;
}

/// Checks all of an array's text, whichever part of it is read.
std::string fault_in_text(vtkXMLDataElement* array, Index tuples, const VtkSource& source) {
  const std::string_view type = attribute(array, "type");
  if (attribute(array, "format") != "ascii" || type == "String") return "";
  const char* unfit = type.starts_with("Float") ? "dD" : "dDeE.nN";
  Index count = 0;
  ElementText text(array, source.file.path());
  for (std::string word; !(word = text.next()).empty(); ++count)
    if (!parse_number(word) || word.find_first_of(unfit) != std::string::npos)
      return fmt::format("holds '{}', which is not a {}. Write plain numbers, such as 12 or 1.5e-3",
                         abridge(word), type);
  int components = 1;
  if (!attribute(array, "NumberOfComponents").empty())
    array->GetScalarAttribute("NumberOfComponents", components);
  if (count == tuples * components) return "";
  return fmt::format(
      "holds {} numbers, but its extent needs {}. Check the extent, which counts points", count,
      tuples * components);
}

}  // namespace

struct VtkReading::Library {
  Library() {
    vtkLogger::SetStderrVerbosity(vtkLogger::VERBOSITY_OFF);
    vtkOutputWindow::SetInstance(complaint);
    vtkObject::GlobalWarningDisplayOn();
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() {
    vtkObject::SetGlobalWarningDisplay(warnings_were_on);
    vtkOutputWindow::SetInstance(usual_window);
  }

  vtkDataArraySelection* selection(bool at_points) const {
    return at_points ? reader->GetPointDataArraySelection() : reader->GetCellDataArraySelection();
  }

  vtkNew<FirstComplaint> complaint;
  vtkSmartPointer<vtkOutputWindow> usual_window = vtkOutputWindow::GetInstance();
  int warnings_were_on = vtkObject::GetGlobalWarningDisplay();
  vtkSmartPointer<vtkXMLStructuredDataReader> reader;
  VtkExtent whole{};
  vtkDataArray* last_read = nullptr;
};

VtkReading::VtkReading(const VtkSource& source, const Origin& origin)
    : source_(source), origin_(origin), vtk_(std::make_unique<Library>()) {
  check(has_closing_tag(source));
  auto& reader = vtk_->reader;
  if (source.is_image_data)
    reader = vtkSmartPointer<Watchful<vtkXMLImageDataReader>>::New();
  else
    reader = vtkSmartPointer<Watchful<vtkXMLRectilinearGridReader>>::New();
  reader->SetFileName(source.file.path().c_str());
  reader->UpdateInformation();
  vtkInformation* information = reader->GetOutputInformation(0);
  check(information->Has(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT()) != 0);
  information->Get(vtkStreamingDemandDrivenPipeline::WHOLE_EXTENT(), vtk_->whole.data());
  check(!box_of(vtk_->whole, vtk_->whole, true).empty());
}

VtkReading::~VtkReading() = default;

Words VtkReading::names(bool at_points) const {
  vtkDataArraySelection* arrays = vtk_->selection(at_points);
  Words result;
  for (int n = 0; n < arrays->GetNumberOfArrays(); ++n)
    result.emplace_back(arrays->GetArrayName(n));
  return result;
}

Int3 VtkReading::counts(bool at_points) const {
  return box_of(vtk_->whole, vtk_->whole, at_points).end;
}

/// Where no piece holds the array, VTK leaves whatever was in memory.
void VtkReading::check_pieces(const std::string& name, bool at_points, const Box& box) const {
  const auto fail = [&](const std::string& fault) {
    refuse(origin_, fmt::format("is {}, whose array '{}' {}.", source_.file.name(), name, fault));
  };
  vtkXMLDataElement* data_set =
      vtk_->reader->GetXMLParser()->GetRootElement()->FindNestedElementWithName(
          source_.is_image_data ? "ImageData" : "RectilinearGrid");
  std::vector<bool> covered(box.size());
  for (int n = 0; n < data_set->GetNumberOfNestedElements(); ++n) {
    vtkXMLDataElement* piece = data_set->GetNestedElement(n);
    vtkXMLDataElement* arrays =
        piece->FindNestedElementWithName(at_points ? "PointData" : "CellData");
    vtkXMLDataElement* array = arrays == nullptr ? nullptr
                                                 : arrays->FindNestedElementWithNameAndAttribute(
                                                       "DataArray", "Name", name.c_str());
    VtkExtent extent{};
    if (array == nullptr || piece->GetVectorAttribute("Extent", 6, extent.data()) != 6) continue;
    const Box held = box_of(extent, vtk_->whole, at_points);
    if (const std::string fault = fault_in_text(array, held.size(), source_); !fault.empty())
      fail(fault);
    visit_cells(overlap(held, box), [&](Int3 cell) { covered[box.packed_index(cell)] = true; });
  }
  if (std::count(covered.begin(), covered.end(), false) > 0)
    fail(
        "does not give numbers for the whole extent. If this is a piece of a parallel data set, "
        "save the whole as one file");
}

int VtkReading::read(const std::string& name, bool at_points, const Box& box) {
  check_pieces(name, at_points, box);
  vtk_->selection(true)->DisableAllArrays();
  vtk_->selection(false)->DisableAllArrays();
  vtk_->selection(at_points)->EnableArray(name.c_str());
  VtkExtent extent{};
  for (int axis = 0; axis < 3; ++axis) {
    const int first = vtk_->whole[2 * axis];
    extent[2 * axis] = first + box.begin[axis];
    extent[2 * axis + 1] =
        std::min(first + box.end[axis] - (at_points ? 1 : 0), vtk_->whole[2 * axis + 1]);
  }
  // VTK would rather read whole layers than rows, but one layer may be all of a 2-D field.
  constexpr Index largest_layer = 1U << 16U;
  const Index layer = Box{{}, counts(at_points)}.layer(2, 0).size();
  vtk_->reader->SetWholeSlices(layer <= largest_layer ? 1 : 0);
  check(vtk_->reader->vtkAlgorithm::UpdateExtent(extent.data()) != 0);
  vtkDataSet* data = vtk_->reader->GetOutputAsDataSet();
  vtkDataArray* array = at_points ? data->GetPointData()->GetArray(name.c_str())
                                  : data->GetCellData()->GetArray(name.c_str());
  check(array != nullptr && array->GetNumberOfTuples() == box.size());
  vtk_->last_read = array;
  return array->GetNumberOfComponents();
}

std::vector<double> VtkReading::values(int component) const {
  vtkDataArray* array = vtk_->last_read;
  check(component < array->GetNumberOfComponents());
  std::vector<double> result(array->GetNumberOfTuples());
  for (Index n = 0; n < std::ssize(result); ++n) result[n] = array->GetComponent(n, component);
  return result;
}

std::array<bool, 3> VtkReading::falling_axes() const {
  vtkDataSet* data = vtk_->reader->GetOutputAsDataSet();
  if (vtkImageData* image = vtkImageData::SafeDownCast(data))
    for (int row = 0; row < 3; ++row)
      for (int column = 0; column < 3; ++column)
        if (row != column && image->GetDirectionMatrix()->GetElement(row, column) != 0)
          refuse(origin_, fmt::format("is {}, whose axes are rotated. Resample it along x, y and "
                                      "z, as ParaView's Resample To Image does.",
                                      source_.file.name()));
  Point first{};
  Point last{};
  data->GetPoint(0, first.data());
  data->GetPoint(data->GetNumberOfPoints() - 1, last.data());
  return {last[0] < first[0], last[1] < first[1], last[2] < first[2]};
}

void VtkReading::check(bool succeeded) const {
  const std::optional<std::string>& complaint = vtk_->complaint->text;
  if (succeeded && !complaint) return;
  refuse(origin_, fmt::format("is {}, which VTK cannot read{}. It is damaged, cut short or has "
                              "changed: save it again.",
                              source_.file.name(), complaint ? " (" + *complaint + ")" : ""));
}

}  // namespace septa::inputs
