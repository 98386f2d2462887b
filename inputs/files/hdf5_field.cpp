#include "inputs/files/hdf5_field.hpp"

#include <fmt/core.h>
#include <hdf5.h>

#include <algorithm>

#include "inputs/words.hpp"

namespace septa::inputs {
namespace {

using Extents = std::vector<hsize_t>;

/// Owns an identifier of any kind; a negative one stands for a call that failed.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (valid()) H5Idec_ref(id_);
  }
  bool valid() const { return id_ >= 0; }
  hid_t id() const { return id_; }

 private:
  hid_t id_;
};

/// Keeps the library from printing its own account of a failure that we report ourselves.
class Silence {
 public:
  Silence() {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { H5Eset_auto2(H5E_DEFAULT, printer_, data_); }

 private:
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

/// The file is opened anew for each read, so that a run may later replace the one it started from.
struct Source {
  std::string path;
  std::string image;

  Handle open(const Origin& origin) const {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    if (!image.empty()) {
      H5Pset_fapl_core(access.id(), image.size(), false);
      H5Pset_file_image(access.id(), const_cast<char*>(image.data()),  // NOLINT(*-const-cast)
                        image.size());
    }
    // An image must go by a name that no file on disk has.
    const std::string name = image.empty() ? path : path + "/unpacked";
    const hid_t file = H5Fopen(name.c_str(), H5F_ACC_RDONLY, access.id());
    if (file < 0)
      refuse(origin, fmt::format("is {}, which HDF5 cannot open. It is damaged, or another program "
                                 "is still writing it.",
                                 path));
    return Handle(file);
  }
};

Extents extents_of(const Handle& dataset) {
  const Handle space(H5Dget_space(dataset.id()));
  Extents extents(std::max(H5Sget_simple_extent_ndims(space.id()), 0));
  H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr);
  return extents;
}

/// The axes along which there is more than one cell, slowest first.
std::vector<int> long_axes(Int3 shape) {
  std::vector<int> axes;
  for (int axis = 2; axis >= 0; --axis)
    if (shape[axis] != 1) axes.push_back(axis);
  return axes;
}

/// Extents of 1 do not change the order of the values, so they may be there or not.
bool fits(Extents extents, Int3 shape) {
  std::erase(extents, 1);
  Extents wanted;
  for (const int axis : long_axes(shape)) wanted.push_back(shape[axis]);
  return extents == wanted;
}

std::string in_brackets(const Extents& extents) {
  Words words;
  for (const hsize_t extent : extents) words.push_back(std::to_string(extent));
  return "[" + join(words) + "]";
}

std::string describe_shapes(const Coverage& coverage) {
  constexpr std::array orders{"[nx]", "[ny, nx]", "[nz, ny, nx]"};
  std::string text = orders[coverage.dimensions - 1];
  const char* link = " = ";
  for (const Int3 shape : coverage.shapes()) {
    text += link + in_brackets({shape.rend() - coverage.dimensions, shape.rend()});
    link = ", or for this side alone ";
  }
  return text;
}

Words list_datasets(const Handle& file) {
  Words names;
  const H5L_iterate_t collect = [](hid_t group, const char* name, const H5L_info_t* link,
                                   void* found) -> herr_t {
    if (link->type == H5L_TYPE_HARD && Handle(H5Dopen2(group, name, H5P_DEFAULT)).valid())
      static_cast<Words*>(found)->emplace_back(name);
    return 0;
  };
  H5Lvisit(file.id(), H5_INDEX_NAME, H5_ITER_INC, collect, &names);
  return names;
}

class Hdf5Data final : public CellData {
 public:
  Hdf5Data(std::shared_ptr<const Source> source, std::string dataset, Int3 shape, Extents extents,
           Origin origin)
      : source_(std::move(source)),
        dataset_(std::move(dataset)),
        shape_(shape),
        extents_(std::move(extents)),
        origin_(std::move(origin)) {}

  Int3 shape() const override { return shape_; }

  std::string describe(Int3 cell) const override {
    return fmt::format("{}, {}{}", source_->path, dataset_, in_brackets(in_file_order(cell, 0)));
  }

  std::vector<double> read(const Box& box) const override {
    std::vector<double> values(box.size());
    if (box.empty()) return values;
    const Silence silence;
    const Handle file = source_->open(origin_);
    const Handle dataset(H5Dopen2(file.id(), dataset_.c_str(), H5P_DEFAULT));
    const Handle in_file(H5Dget_space(dataset.id()));
    const Extents start = in_file_order(box.begin, 0);
    const Extents count = in_file_order({box.extent(0), box.extent(1), box.extent(2)}, 1);
    // The same shape on both sides lets HDF5 copy whole rows.
    const Handle in_memory(H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr));
    const bool selected =
        extents_of(dataset) == extents_ &&
        (count.empty() || H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr,
                                              count.data(), nullptr) >= 0);
    if (!selected || H5Dread(dataset.id(), H5T_NATIVE_DOUBLE, in_memory.id(), in_file.id(),
                             H5P_DEFAULT, values.data()) < 0)
      refuse(origin_, fmt::format("is {}, whose dataset '{}' cannot be read. It is damaged, has "
                                  "changed, or needs a filter that is missing: save it with gzip "
                                  "compression or none.",
                                  source_->path, dataset_));
    return values;
  }

 private:
  /// One entry for each dimension of the dataset, with `filler` for those of extent 1.
  Extents in_file_order(Int3 by_axis, hsize_t filler) const {
    const std::vector<int> axes = long_axes(shape_);
    auto axis = axes.begin();
    Extents result;
    for (const hsize_t extent : extents_) result.push_back(extent == 1 ? filler : by_axis[*axis++]);
    return result;
  }

  std::shared_ptr<const Source> source_;
  std::string dataset_;
  Int3 shape_;
  Extents extents_;
  Origin origin_;
};

class Hdf5Field final : public FieldFile {
 public:
  explicit Hdf5Field(Source source) : source_(std::make_shared<Source>(std::move(source))) {}

  FileArray array(const std::string& wanted, const Coverage& coverage,
                  const Origin& origin) const override {
    const Silence silence;
    const Handle file = source_->open(origin);
    const std::string name = wanted.empty() ? only_candidate(file, coverage, origin) : wanted;
    const Handle dataset(H5Dopen2(file.id(), name.c_str(), H5P_DEFAULT));
    if (!dataset.valid()) {
      const Words names = list_datasets(file);
      refuse(origin, fmt::format("is {}, which has no dataset '{}'.{} It holds: {}.", source_->path,
                                 name, suggest(name, names), join(names)));
    }
    // h5py stores a boolean mask as an enumeration.
    const H5T_class_t type = H5Tget_class(Handle(H5Dget_type(dataset.id())).id());
    if (type != H5T_FLOAT && type != H5T_INTEGER && type != H5T_ENUM)
      refuse(origin, fmt::format("is {}, whose dataset '{}' does not hold real numbers. Save it as "
                                 "floats or integers.",
                                 source_->path, name));
    const Extents extents = extents_of(dataset);
    for (const Int3 shape : coverage.shapes())
      if (fits(extents, shape))
        return {std::make_shared<Hdf5Data>(source_, name, shape, extents, origin), name, 0};
    const bool transposed = fits({extents.rbegin(), extents.rend()}, coverage.cells);
    refuse(origin,
           fmt::format("is {}, whose dataset '{}' has the shape {}, but the grid needs {}. {}",
                       source_->path, name, in_brackets(extents), describe_shapes(coverage),
                       transposed ? "It is transposed: save array.T instead."
                                  : "Check grid.cells, or reshape the array."));
  }

 private:
  std::string only_candidate(const Handle& file, const Coverage& coverage,
                             const Origin& origin) const {
    const Words names = list_datasets(file);
    if (names.size() == 1) return names.front();
    Words fitting;
    for (const std::string& name : names)
      if (fits(extents_of(Handle(H5Dopen2(file.id(), name.c_str(), H5P_DEFAULT))), coverage.cells))
        fitting.push_back(name);
    if (fitting.size() == 1) return fitting.front();
    refuse(origin, fmt::format("is {}, in which {} datasets have the grid's shape {}. Name the one "
                               "to read with the dataset key. The file holds: {}.",
                               source_->path, fitting.size(), describe_shapes(coverage),
                               names.empty() ? "nothing" : join(names)));
  }

  std::shared_ptr<const Source> source_;
};

}  // namespace

bool is_hdf5_file(const std::string& path) {
  const Silence silence;
  return H5Fis_hdf5(path.c_str()) > 0;
}

std::shared_ptr<const FieldFile> open_hdf5_field(const std::string& path, std::string image) {
  return std::make_shared<Hdf5Field>(Source{path, std::move(image)});
}

}  // namespace septa::inputs
