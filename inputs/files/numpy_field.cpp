#include "inputs/files/numpy_field.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace septa::inputs {
namespace {

struct NumpySource {
  std::string path;
  std::string image;
};

/// The bytes of a source. A file is mapped, so that only the pages of the box are fetched.
class MappedBytes {
 public:
  MappedBytes(const NumpySource& source, const Origin& origin) : bytes_(source.image) {
    if (!source.image.empty()) return;
    const int file = open(source.path.c_str(), O_RDONLY | O_CLOEXEC);
    const off_t size = file < 0 ? -1 : lseek(file, 0, SEEK_END);
    if (size >= 0) mapping_ = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
    const int cause = errno;
    if (file >= 0) close(file);
    if (mapping_ == MAP_FAILED)
      refuse(origin, fmt::format("cannot be read from {}: {}.", source.path,
                                 std::generic_category().message(cause)));
    bytes_ = {static_cast<const char*>(mapping_), static_cast<std::size_t>(size)};
  }
  MappedBytes(const MappedBytes&) = delete;
  MappedBytes& operator=(const MappedBytes&) = delete;
  ~MappedBytes() {
    if (mapping_ != MAP_FAILED) munmap(mapping_, bytes_.size());
  }

  std::string_view view() const { return bytes_; }

 private:
  void* mapping_ = MAP_FAILED;
  std::string_view bytes_;
};

bool is_flat(const NumpyHeader& header) { return header.extents.size() == 1; }

class NumpyData final : public CellData {
 public:
  NumpyData(std::shared_ptr<const NumpySource> source, NumpyHeader header, Int3 shape,
            Origin origin)
      : source_(std::move(source)),
        header_(std::move(header)),
        shape_(shape),
        origin_(std::move(origin)) {}

  Int3 shape() const override { return shape_; }

  std::string describe(Int3 cell) const override {
    const Extents index = is_flat(header_) ? Extents{Box{{}, shape_}.packed_index(cell)}
                                           : in_file_order(cell, 0, header_.extents, shape_);
    return fmt::format("{}, entry {}", source_->path, in_brackets(index));
  }

  std::vector<double> read(const Box& box) const override {
    const MappedBytes bytes(*source_, origin_);
    if (parse_numpy_header(bytes.view(), source_->path, origin_) != header_)
      refuse(origin_, fmt::format("is {}, which has changed since the case was read. Start again.",
                                  source_->path));
    const Index nx = shape_[0];
    const Index ny = shape_[1];
    const Index nz = shape_[2];
    const bool z_fastest = header_.fortran_order && !is_flat(header_);
    const auto stride =
        z_fastest ? std::array<Index, 3>{ny * nz, nz, 1} : std::array<Index, 3>{1, nx, nx * ny};
    const char* items = bytes.view().data() + header_.data_start;
    std::vector<double> values;
    values.reserve(box.size());
    visit_cells(box, [&](Int3 cell) {
      const Index item = cell[0] * stride[0] + cell[1] * stride[1] + cell[2] * stride[2];
      values.push_back(header_.decode(items + item * header_.item_size));
    });
    return values;
  }

 private:
  std::shared_ptr<const NumpySource> source_;
  NumpyHeader header_;
  Int3 shape_;
  Origin origin_;
};

class NumpyField final : public FieldFile {
 public:
  explicit NumpyField(NumpySource source)
      : source_(std::make_shared<NumpySource>(std::move(source))) {}

  FileArray array(const ArrayRequest& request) const override {
    refuse_dataset(request, source_->path, "a single NumPy array");
    const MappedBytes bytes(*source_, request.origin);
    const NumpyHeader header = parse_numpy_header(bytes.view(), source_->path, request.origin);
    return {
        std::make_shared<NumpyData>(source_, header, shape_of(header, request), request.origin)};
  }

 private:
  Int3 shape_of(const NumpyHeader& header, const ArrayRequest& request) const {
    for (const Int3 shape : request.shapes())
      if (header.extents == Extents{Box{{}, shape}.size()}) return shape;
    return fitting_shape(header.extents, request, fmt::format("is {}, which", source_->path));
  }

  std::shared_ptr<const NumpySource> source_;
};

}  // namespace

std::shared_ptr<const FieldFile> open_numpy_field(const std::string& path, std::string image) {
  return std::make_shared<NumpyField>(NumpySource{path, std::move(image)});
}

}  // namespace septa::inputs
