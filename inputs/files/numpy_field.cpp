#include "inputs/files/numpy_field.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "inputs/files/stretches.hpp"

namespace septa::inputs {
namespace {

bool is_flat(const NumpyHeader& header) { return header.extents.size() == 1; }

Int3 z_first(Int3 by_axis) { return {by_axis[2], by_axis[1], by_axis[0]}; }

class NumpyData final : public CellData {
 public:
  NumpyData(ByteSource source, NumpyHeader header, Int3 shape)
      : source_(std::move(source)), header_(std::move(header)), shape_(shape) {}

  Int3 shape() const override { return shape_; }

  std::string describe(Int3 cell) const override {
    const Extents index = is_flat(header_) ? Extents{Box{{}, shape_}.packed_index(cell)}
                                           : in_file_order(cell, 0, header_.extents, shape_);
    return fmt::format("{}, entry {}", source_.name, in_brackets(index));
  }

  std::vector<double> read(const Box& box) const override {
    if (!header_.fortran_order || is_flat(header_)) return read_stored({{}, shape_}, box);
    const Box stored{z_first(box.begin), z_first(box.end)};
    const std::vector<double> z_fastest = read_stored({{}, z_first(shape_)}, stored);
    std::vector<double> values;
    values.reserve(box.size());
    visit_cells(
        box, [&](Int3 cell) { values.push_back(z_fastest[stored.packed_index(z_first(cell))]); });
    return values;
  }

 private:
  std::vector<double> read_stored(const Box& whole, const Box& part) const {
    constexpr Index most_at_once = 8192;
    const Index size = header_.item_size;
    std::string items(std::min(most_at_once, part.size()) * size, '\0');
    std::vector<double> values;
    values.reserve(part.size());
    const auto stream = source_.open();
    stream->skip(header_.data_start);
    Index place = 0;
    for (Stretches stretch(whole, part); !stretch.done(); stretch.next()) {
      stream->skip((stretch.begin() - place) * size);
      for (place = stretch.begin(); place < stretch.end();) {
        const Index count = std::min(most_at_once, stretch.end() - place);
        if (static_cast<Index>(stream->read(items.data(), count * size)) != count * size)
          refuse(
              source_.origin,
              fmt::format("is {}, which was cut short as it was read. Start again.", source_.name));
        for (Index n = 0; n < count; ++n) values.push_back(header_.decode(&items[n * size]));
        place += count;
      }
    }
    return values;
  }

  ByteSource source_;
  NumpyHeader header_;
  Int3 shape_;
};

class NumpyField final : public FieldFile {
 public:
  explicit NumpyField(ByteSource source)
      : source_(std::move(source)), header_(read_numpy_header(source_)) {}

  FileArray array(const ArrayRequest& request) const override {
    refuse_dataset(request, source_.name, "a single NumPy array");
    return {std::make_shared<NumpyData>(source_, header_, shape_of(request))};
  }

 private:
  Int3 shape_of(const ArrayRequest& request) const {
    for (const Int3 shape : request.shapes())
      if (header_.extents == Extents{Box{{}, shape}.size()}) return shape;
    return fitting_shape(header_.extents, request, fmt::format("is {}, which", source_.name));
  }

  ByteSource source_;
  NumpyHeader header_;
};

}  // namespace

std::shared_ptr<const FieldFile> open_numpy_field(ByteSource source) {
  return std::make_shared<NumpyField>(std::move(source));
}

}  // namespace septa::inputs
