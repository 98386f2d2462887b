#include "inputs/files/field_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string_view>

#include "inputs/files/hdf5_field.hpp"
#include "inputs/files/text_field.hpp"
#include "inputs/files/text_file.hpp"

namespace septa::inputs {
namespace {

/// Another array, scaled and mirrored.
class AdjustedData final : public CellData {
 public:
  AdjustedData(std::shared_ptr<const CellData> source, const FileRequest& request)
      : source_(std::move(source)), scale_(request.scale), flip_(request.flip) {}

  Int3 shape() const override { return source_->shape(); }
  std::string describe(Int3 cell) const override { return source_->describe(mirrored(cell)); }

  std::vector<double> read(const Box& box) const override {
    const Int3 cells = shape();
    Box stored = box;
    for (int axis = 0; axis < 3; ++axis)
      if (flip_[axis])
        stored = stored.with(axis, cells[axis] - box.end[axis], cells[axis] - box.begin[axis]);
    const std::vector<double> raw = source_->read(stored);
    std::vector<double> values;
    values.reserve(raw.size());
    const int stride = flip_[0] ? -1 : 1;
    for (int k = box.begin[2]; k < box.end[2]; ++k)
      for (int j = box.begin[1]; j < box.end[1]; ++j) {
        const Index first = stored.packed_index(mirrored({box.begin[0], j, k}));
        for (Index i = 0; i < box.extent(0); ++i)
          values.push_back(scale_ * raw[first + stride * i]);
      }
    return values;
  }

 private:
  Int3 mirrored(Int3 cell) const {
    for (int axis = 0; axis < 3; ++axis)
      if (flip_[axis]) cell[axis] = shape()[axis] - 1 - cell[axis];
    return cell;
  }

  std::shared_ptr<const CellData> source_;
  double scale_;
  std::array<bool, 3> flip_;
};

/// Names a format that is known by its first bytes and cannot be read; null for any other.
const char* unavailable_format(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 512);
  if (start.starts_with("\x93NUMPY")) return "NumPy files";
  if (start.starts_with("PK\x03\x04")) return "zip archives (.npz, .xlsx)";
  if (start.starts_with("# vtk") || start.find("<VTKFile") != std::string_view::npos)
    return "VTK files";
  return nullptr;
}

std::shared_ptr<const FieldFile> open_file(const std::string& path, const Coverage& coverage,
                                           const Origin& origin) {
  if (is_hdf5_file(path)) return open_hdf5_field(path, {});
  // Room for three arrays of very long numbers, yet a stop for a file that never ends.
  const double room = 256.0 * static_cast<double>(Box{{}, coverage.cells}.size());
  const auto limit = static_cast<std::size_t>(std::clamp(room, 0x1p28, 0x1p40));
  std::string bytes = read_bytes(path, limit, origin);
  if (bytes.starts_with("\x89HDF")) return open_hdf5_field(path, std::move(bytes));
  if (const char* format = unavailable_format(bytes))
    refuse(origin, fmt::format("is {}, but {} are not available in this version. Save the values "
                               "as HDF5 or as plain numbers.",
                               path, format));
  const std::string text = decode_text(std::move(bytes));
  if (text.find('\0') != std::string::npos)
    refuse(origin, fmt::format("is {}, which is neither text nor HDF5. Save the values as HDF5 or "
                               "as plain numbers.",
                               path));
  return open_text_field(parse_table(text, path, RowLength::any, origin));
}

}  // namespace

std::vector<Int3> Coverage::shapes() const {
  std::vector<Int3> result{cells};
  if (side) {
    result.push_back(cells);
    result.back()[axis_of(*side)] = 1;
  }
  return result;
}

FileArray FieldFiles::load(const FileRequest& request, const Coverage& coverage,
                           const Origin& origin) {
  auto& file = files_[request.path];
  if (!file) file = open_file(request.path, coverage, origin);
  FileArray array = file->array(request.dataset, coverage, origin);

  const Int3 shape = array.data->shape();
  auto& shared = arrays_[fmt::format("{}\n{}\n{} {} {} {} {} {} {} {}", request.path, array.dataset,
                                     array.component, shape[0], shape[1], shape[2], request.scale,
                                     request.flip[0], request.flip[1], request.flip[2])];
  if (!shared) shared = std::make_shared<AdjustedData>(array.data, request);
  array.data = shared;
  return array;
}

}  // namespace septa::inputs
