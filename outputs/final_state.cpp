#include "outputs/final_state.hpp"

#include <hdf5.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "outputs/output_file.hpp"

namespace septa {
namespace {

constexpr Index format_version = 1;

// HDF5's exit handler crashes on a file that a full disk kept from closing, which would hide the
// real exit status. It can be declined only before the library's first use.
[[maybe_unused]] const herr_t exit_handler_declined = H5dont_atexit();

/// HDF5 reports a failure as a negative result, and leaves the system's reason in errno.
template <class Result>
Result checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// Owns one HDF5 identifier.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  hid_t id() const { return id_; }
  /// For files and data sets, which write what they have buffered when they close.
  void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_;
};

/// Without time stamps, equal results are equal files.
void omit_times(const Handle& creation) { checked(H5Pset_obj_track_times(creation.id(), false)); }

void write_attribute(const Handle& file, const char* name, hid_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  Handle attribute(H5Acreate2(file.id(), name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute.id(), type, value));
  attribute.close();
}

void write_array(const Handle& file, const std::string& name, const std::vector<hsize_t>& shape,
                 const double* values) {
  const Handle space(H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  omit_times(creation);
  Handle data(H5Dcreate2(file.id(), name.c_str(), H5T_IEEE_F64LE, space.id(), H5P_DEFAULT,
                         creation.id(), H5P_DEFAULT));
  checked(H5Dwrite(data.id(), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  data.close();
}

void write_axis(const Handle& file, const std::string& name, const GridAxis& axis) {
  std::vector<double> centres(axis.cells());
  for (int cell = 0; cell < axis.cells(); ++cell) centres[cell] = axis.centre(cell);
  write_array(file, name, {centres.size()}, centres.data());
  write_array(file, name + "_faces", {axis.faces.size()}, axis.faces.data());
}

void write_contents(const Handle& file, const Grid& grid, Simulation& simulation) {
  const double time = simulation.time();
  const Index steps = simulation.steps();
  write_attribute(file, "format_version", H5T_NATIVE_INT64, &format_version);
  write_attribute(file, "time", H5T_NATIVE_DOUBLE, &time);
  write_attribute(file, "steps", H5T_NATIVE_INT64, &steps);

  std::vector<hsize_t> shape;  // slowest axis first
  for (int axis = grid.dimensions - 1; axis >= 0; --axis) {
    write_axis(file, axis_names[axis], grid.axes[axis]);
    shape.push_back(grid.axes[axis].cells());
  }
  for (const FieldInfo& field : simulation.fields())
    if (field.role == FieldInfo::Role::solution)
      write_array(file, field.name, shape, simulation.fetch(field.name, grid.box()).values.get());
}

}  // namespace

void write_final_state(const std::filesystem::path& file, const Grid& grid,
                       Simulation& simulation) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // failures are reported below, once
  errno = 0;
  try {
    const Handle creation(H5Pcreate(H5P_FILE_CREATE));
    omit_times(creation);
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    // The folder has its own lock, and HDF5's fails on many cluster file systems.
    checked(H5Pset_file_locking(access.id(), false, true));
    Handle output(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, creation.id(), access.id()));
    write_contents(output, grid, simulation);
    output.close();
  } catch (const std::system_error& error) {
    fail_to_write(file, error.code().value());
  }
}

}  // namespace septa
