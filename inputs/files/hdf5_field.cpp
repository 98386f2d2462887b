#include <hdf5.h>

#include <algorithm>

#include "inputs/files/formats.hpp"
#include "inputs/files/regridding.hpp"

namespace septa::inputs {
namespace {

/// Owns an identifier of any kind; a negative one stands for a call that failed.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }
  operator hid_t() const { return id_; }  // NOLINT(*-explicit-*)

 private:
  hid_t id_;
};

/// Why the last call could not open something.
std::string failure_to_open() {
  bool is_too_new = false;
  const H5E_walk2_t look = [](unsigned, const H5E_error2_t* error, void* found) -> herr_t {
    if (std::string_view(error->desc).find("version") != std::string::npos)
      *static_cast<bool*>(found) = true;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, look, &is_too_new);
  if (!is_too_new)
    return "cannot be opened. It is damaged, or another program is still writing it.";
  return fmt::format(
      "is in a format too new for Septa's HDF5 library, {}.{}. Save it in an older one: in h5py, "
      "without libver='latest'.",
      H5_VERS_MAJOR, H5_VERS_MINOR);
}

/// The file is opened anew for each read, so that a run may later replace the one it started from.
Handle open_hdf5(const ByteSource& source) {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // The default driver would look for the copy's name.
  if (source.path != source.name) H5Pset_fapl_stdio(access);
  const hid_t file = H5Fopen(source.path.c_str(), H5F_ACC_RDONLY, access);
  if (file < 0) source.refuse("which {}", failure_to_open());
  return Handle(file);
}

Extents stored_extents(const Handle& dataset) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(std::max(H5Sget_simple_extent_ndims(space), 0));
  H5Sget_simple_extent_dims(space, extents.data(), nullptr);
  return {extents.begin(), extents.end()};
}

Values read_dataset(const ByteSource& source, const std::string& name, const Extents& extents,
                    const Extents& first, const Extents& lengths) {
  const std::vector<hsize_t> start(first.begin(), first.end());
  const std::vector<hsize_t> count(lengths.begin(), lengths.end());
  const Handle file = open_hdf5(source);
  const Handle dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT));
  const Handle in_file(H5Dget_space(dataset));
  // The same shape on both sides lets HDF5 copy whole rows.
  const Handle in_memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
  Values values(H5Sget_simple_extent_npoints(in_memory));
  const bool selected = stored_extents(dataset) == extents &&
                        (count.empty() || H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(),
                                                              nullptr, count.data(), nullptr) >= 0);
  if (!selected ||
      H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, values.data()) < 0)
    source.refuse(
        "whose dataset '{}' cannot be read. It is damaged, has changed, or needs a filter that is "
        "missing: save it with gzip compression or none.",
        name);
  return values;
}

struct Hdf5Contents {
  std::vector<StoredArray> arrays;
  Words netcdf_variables;  ///< the arrays that have NetCDF's attributes
  bool has_format_version = false;

  Hdf5Contents(const ByteSource& source, const ArrayRequest& request) {
    const Handle file = open_hdf5(source);
    has_format_version = H5Aexists(file, "format_version") > 0;
    Words names;
    const H5L_iterate_t collect = [](hid_t, const char* name, const H5L_info_t* link, void* found) {
      if (link->type == H5L_TYPE_HARD) static_cast<Words*>(found)->emplace_back(name);
      return herr_t{};
    };
    if (H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, collect, &names) < 0)
      source.refuse("which {}", failure_to_open());
    // Other links are followed only where they are asked for.
    const std::string& wanted = request.dataset;
    if (!find_word(wanted, names) && Handle(H5Dopen2(file, wanted.c_str(), H5P_DEFAULT)) >= 0)
      names.push_back(wanted);
    for (const std::string& name : names) {
      const Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
      if (object < 0) arrays.push_back({.name = name, .fault = failure_to_open()});
      if (H5Iget_type(object) != H5I_DATASET) continue;
      StoredArray& array = arrays.emplace_back(StoredArray::named(name, stored_extents(object)));
      array.read = std::bind_front(read_dataset, source, name, array.extents());
      // h5py stores a boolean mask as an enumeration.
      const H5T_class_t type = H5Tget_class(Handle(H5Dget_type(object)));
      if (type != H5T_FLOAT && type != H5T_INTEGER && type != H5T_ENUM)
        array.fault = "does not hold real numbers. Save it as floats or integers.";
      // HDF5 reads zeros, and reports nothing, wherever it cannot find a virtual dataset's source.
      if (H5Pget_layout(Handle(H5Dget_create_plist(object))) == H5D_VIRTUAL)
        array.fault = "is virtual, so its values lie elsewhere. Save them in this file.";
      for (const char* mark : {"DIMENSION_LIST", "_FillValue", "missing_value", "valid_range",
                               "valid_min", "valid_max", "scale_factor", "add_offset"})
        if (H5Aexists(object, mark) > 0) netcdf_variables.push_back(name);
    }
  }

  const StoredArray* find(const std::string& name) const {
    const auto found = std::ranges::find(arrays, name, &StoredArray::name);
    return found != arrays.end() && found->fault.empty() ? &*found : nullptr;
  }
};

/// The grid of an earlier result, from x_faces and its like.
std::optional<Grid> result_grid(const Hdf5Contents& contents, const NamedFile& file) {
  std::optional<Grid> grid;
  for (int axis = 0; axis < 3; ++axis) {
    const StoredArray* list = contents.find(std::string(axis_names[axis]) + "_faces");
    if (list == nullptr) break;
    if (!grid) grid.emplace();
    grid->dimensions = axis + 1;
    Values& faces = grid->axes[axis].faces;
    faces = list->dimensions.size() == 1 ? list->line(0, {0}) : Values{};
    if (!rises(faces))
      file.refuse(
          "whose '{}' is not a list of increasing positions. Correct it, or add place: cell.",
          list->name);
  }
  return grid;
}

/// Null unless the dataset is the requested component of a result's staggered velocity.
Cells on_faces(const Hdf5Contents& contents, const std::string& name, const Grid& grid, int axis,
               const std::string& path) {
  const auto shaped = [&](const std::string& wanted, Int3 shape) {
    const StoredArray* array = contents.find(wanted);
    return array && fits(array->extents(), shape) ? as_cells(*array, shape, path) : nullptr;
  };
  const std::string face_name = std::string("faces/") + velocity_names[axis];
  Int3 shape = grid.cells();
  const auto centres = name == velocity_names[axis] ? shaped(name, shape) : nullptr;
  ++shape[axis];
  auto stored = shaped(face_name, shape);
  if (name == face_name) return stored;
  if (!centres || (!stored && !contents.has_format_version)) return nullptr;
  std::vector<Cells> openings;
  for (int a = 0; stored && a < grid.dimensions; ++a) {
    shape = grid.cells();
    ++shape[a];
    if (auto open = shaped(std::string("faces/open_") + velocity_names[a], shape))
      openings.push_back(open);
  }
  return face_velocity(
      std::ssize(openings) == grid.dimensions ? without_cut_cells(centres, openings) : centres,
      stored, grid, axis);
}

}  // namespace

bool is_hdf5_file(const std::string& path) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // every failure is reported in Septa's own words
  return H5Fis_hdf5(path.c_str()) > 0;
}

FileArray read_hdf5(const ByteSource& source, const ArrayRequest& request) {
  const std::string& path = source.name;
  const Hdf5Contents contents(source, request);
  // NetCDF cannot read all that HDF5 can, such as booleans.
  const StoredArray* named =
      contents.find(request.dataset.empty() ? request.quantity : request.dataset);
  const Words& variables = contents.netcdf_variables;
  if (named ? std::ranges::count(variables, named->name) > 0 : !variables.empty())
    return read_netcdf(source, request);
  const auto grid =
      request.placing == Placing::by_cell ? std::nullopt : result_grid(contents, request.file);
  ArrayRequest on_own_grid = request;
  if (grid) on_own_grid.grid = &*grid;
  StoredArray array = choose_stored(contents.arrays, on_own_grid, "dataset");
  if (grid && array.fault.empty() && request.times == 0) {
    auto data = request.faces == FaceUse::none
                    ? nullptr
                    : on_faces(contents, array.name, *grid, request.component.value_or(0), path);
    if (!data && fits(array.extents(), grid->cells())) data = as_cells(array, grid->cells(), path);
    if (data) return {regrid(data, *grid, request), array.name};
  }
  identify_axes(array, contents.arrays, request);
  return place(array, request);
}

}  // namespace septa::inputs
