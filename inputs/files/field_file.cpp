#include "inputs/files/field_file.hpp"

#include <algorithm>
#include <fstream>

#include "inputs/files/eclipse/deck.hpp"
#include "inputs/files/formats.hpp"
#include "inputs/files/text_file.hpp"

namespace septa::inputs {
namespace {

/// `source`, scaled and mirrored. A case asks for the same boxes many times, so they are remembered
/// where each might take a pass over a whole file.
Cells adjusted(const Cells& source, double scale, std::array<bool, 3> flip, Sampling sampling,
               bool remembers) {
  const auto mirrored = [shape = source->shape(), flip](Int3 cell) {
    for (int axis = 0; axis < 3; ++axis)
      if (flip[axis]) cell[axis] = shape[axis] - 1 - cell[axis];
    return cell;
  };
  const auto read = [=, parts = std::vector<std::pair<Box, Values>>()](const Box& box) mutable {
    Box stored = box;
    for (int axis = 0; axis < 3; ++axis)
      if (const int cells = source->shape()[axis]; flip[axis])
        stored = stored.with(axis, cells - box.end[axis], cells - box.begin[axis]);
    auto part = std::ranges::find_if(
        parts, [&](const auto& known) { return overlap(stored, known.first) == stored; });
    if (part == parts.end()) part = parts.insert(part, {stored, source->read(stored)});
    Values values = tabulate(box, [&](Int3 cell) {
      const double value = part->second[part->first.packed_index(mirrored(cell))];
      return sampling == Sampling::condition && std::isnan(value) ? 0 : scale * value;
    });
    if (!remembers) parts.clear();
    return values;
  };
  return make_cells(source->shape(), read, [=](Int3 at) { return source->describe(mirrored(at)); });
}

/// The first bytes of the formats that are not read, and what to say of them.
constexpr auto foreign_formats = std::to_array<std::pair<const char*, const char*>>(
    {{"# vtk DataFile", "a legacy VTK file. Save it from ParaView as .vti or .vtr"},
     {"\xd0\xcf\x11\xe0", "an Excel workbook. Save the sheet as CSV"},
     {"DSAA", "a Surfer grid. Export it as GeoTIFF"},
     {"MATLAB 5.0", "a MATLAB file. Save it with -v7.3, which is HDF5"},
     {"PK\x03\x04", "a gzipped zip archive. Unpack it with gunzip"},
     {"BZh9", "packed by bzip2. Unpack it, or use gzip"},
     {"\3757zXZ", "packed by xz. Unpack it, or use gzip"},
     {"\x28\xb5\x2f\xfd", "packed by zstd. Unpack it, or use gzip"}});

FieldFile gridded(decltype(&read_npy) read, const ByteSource& source, bool is_sequential = false) {
  const auto array = [=](ArrayRequest request) {
    if (request.dataset.starts_with('/')) request.dataset.erase(0, 1);  // the root group
    return read(source, request);
  };
  return {array, is_sequential, {}, read != read_geotiff && read != read_vtk};
}

FieldFile open_file(const ArrayRequest& request, Keep keep) {
  const NamedFile& file = request.file;
  const ByteSource whole = unpacked_bytes(file, all_bytes);
  if (is_hdf5_file(file.name)) return gridded(read_hdf5, whole);

  const bool is_gzipped = std::ifstream(file.name).get() == 0x1f;
  const ByteSource bytes = unpacked_bytes(file, request.most_bytes());
  const std::string start = bytes.open()->take(4096);
  const auto seekable = [&] { return is_gzipped ? unpacked_copy(bytes) : whole; };
  const auto starts = [&](auto... marks) { return (start.starts_with(marks) || ...); };
  using namespace std::string_view_literals;
  if (starts("\x89HDF")) return gridded(read_hdf5, seekable());
  if (starts("CDF\x01", "CDF\x02", "CDF\x05")) return gridded(read_netcdf, seekable());
  if (starts("II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv)) return gridded(read_geotiff, seekable());
  if (starts("PK\x03\x04") && !is_gzipped) return gridded(read_npz, whole, true);
  if (starts("\x93NUMPY") && !is_gzipped) return gridded(read_npy, whole);
  if (starts("\x93NUMPY"))
    return gridded(read_npy, keep == Keep::everything ? held_in_memory(bytes) : bytes);
  if (start.find("<VTKFile") != std::string::npos) return gridded(read_vtk, seekable());
  for (const auto& [mark, remedy] : foreign_formats)
    if (starts(mark)) file.refuse("which cannot be read, since it is {}.", remedy);

  const std::string first_lines = decode_text(start);
  if (first_lines.find('\0') != std::string::npos)
    file.refuse("which is not text, HDF5, NetCDF, GeoTIFF, NumPy or VTK. Save it as one of these.");
  if (first_lines.find("<VTKFile") != std::string::npos)
    file.refuse("a VTK file in UTF-16. Save it as UTF-8.");
  if (is_esri_grid(first_lines)) return open_esri_grid(bytes, keep);
  if (!eclipse::is_deck(bytes)) return open_text_field(bytes, keep);
  return eclipse::open_deck(eclipse::deck_on_disk(bytes, request), keep);
}

}  // namespace

void FieldFiles::hold(const ByteSource& npy) {
  held_.push_back(npy.name);
  const auto array = [npy](const ArrayRequest& request) {
    ByteSource source = npy;
    source.origin = request.file.origin;
    return read_npy(source, request);
  };
  files_[npy.name] = {array, false, {}, true};
}

Words FieldFiles::included_by(const std::string& path) const {
  return files_.contains(path) ? files_.at(path).includes : Words{};
}

FileArray FieldFiles::load(const ArrayRequest& request) {
  const std::string& path = request.file.name;
  FieldFile& file = files_[path];
  if (!file.array) file = open_file(request, keep_);
  if (request.times > 0 && !file.may_hold_times)
    request.file.refuse(
        "but only NumPy, HDF5 and NetCDF arrays have a time axis. List one file for each time, as "
        "in file: [first.csv, second.csv].");
  const FileArray array = file.array(request);
  auto flip = request.flip;
  for (int axis = 0; axis < 3; ++axis) flip[axis] = flip[axis] != array.reversed[axis];

  std::vector<Cells>& shared =
      arrays_[{path, array.dataset, array.component, array.data->shape(), request.scale, flip,
               request.placing, request.faces, request.sampling, request.times}];
  const bool remembers = keep_ == Keep::nothing || file.is_sequential;
  if (shared.empty()) {
    shared.push_back(array.data);
    shared.insert(shared.end(), array.later.begin(), array.later.end());
    for (Cells& data : shared)
      data = adjusted(data, request.scale, flip, request.sampling, remembers);
  }
  return {.data = shared[0], .dataset = array.dataset, .later = {shared.begin() + 1, shared.end()}};
}

}  // namespace septa::inputs
