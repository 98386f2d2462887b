#include "inputs/files/text_field.hpp"

#include <fmt/core.h>

#include "inputs/files/column_field.hpp"
#include "inputs/files/stretches.hpp"

namespace septa::inputs {
namespace {

class TextData final : public CellData {
 public:
  TextData(std::shared_ptr<const NumberTable> table, Int3 shape, int component)
      : table_(std::move(table)), whole_{{}, shape}, offset_(component * whole_.size()) {}

  Int3 shape() const override { return whole_.end; }

  std::string describe(Int3 cell) const override {
    return table_->place_of_number(offset_ + whole_.packed_index(cell));
  }

  std::vector<double> read(const Box& box) const override {
    std::vector<double> values;
    if (box.empty()) return values;
    values.reserve(box.size());
    Stretches stretch(whole_, box);
    const auto take_from = [&](const TableRow& row) {
      const Index first = row.first - offset_;
      const Index end = first + std::ssize(row.values);
      for (; !stretch.done() && stretch.begin() < end; stretch.next()) {
        for (Index n = std::max(stretch.begin(), first); n < std::min(stretch.end(), end); ++n)
          values.push_back(row.values[n - first]);
        if (stretch.end() > end) break;
      }
      return !stretch.done();
    };
    if (table_->kept().empty())
      table_->visit_rows(take_from, offset_ + stretch.begin());
    else
      take_from({.values = table_->kept()});
    if (!stretch.done()) table_->refuse_changed();
    return values;
  }

 private:
  std::shared_ptr<const NumberTable> table_;
  Box whole_;
  Index offset_;
};

Index cell_count(Int3 shape) { return Box{{}, shape}.size(); }

class TextField final : public FieldFile {
 public:
  explicit TextField(NumberTable table) : table_(std::make_shared<NumberTable>(std::move(table))) {}

  FileArray array(const ArrayRequest& request) const override {
    if (table_->rows() == 0)
      refuse(request.origin,
             fmt::format("is {}, which holds no numbers. Give a value for each cell.",
                         table_->file()));
    if (has_named_columns(*table_, request)) return read_column(table_, request);
    refuse_dataset(request, table_->file(),
                   "a file of plain numbers without a name above each column");
    const Origin& origin = request.origin;
    const Int3 whole = request.grid->cells();
    const Index count = table_->count();
    for (const Int3 shape : request.shapes()) {
      if (count != cell_count(shape)) continue;
      refuse_transposed(shape, origin);
      return {std::make_shared<TextData>(table_, shape, 0)};
    }
    const Index cells = cell_count(whole);
    if (!request.component || count != 3 * cells) refuse_length(request);
    if (is_matrix(cells, 3) && whole[0] != 3)
      refuse(origin, fmt::format("is {}, which has a row of three numbers for each cell. The whole "
                                 "x array must come first, then y, then z: write one number a "
                                 "line, or name the columns.",
                                 table_->file()));
    const int component = *request.component;
    return {std::make_shared<TextData>(table_, whole, component), "", component};
  }

 private:
  bool is_matrix(Index rows, Index columns) const {
    return table_->rows() == rows && table_->all_rows_have(columns);
  }

  /// Line breaks mean nothing, except that a matrix laid out the wrong way round is a mistake.
  void refuse_transposed(Int3 shape, const Origin& origin) const {
    std::vector<int> axes;
    for (int axis = 0; axis < 3; ++axis)
      if (shape[axis] > 1) axes.push_back(axis);
    if (axes.size() != 2) return;
    const int fast = shape[axes[0]];
    const int slow = shape[axes[1]];
    if (fast == slow || !is_matrix(fast, slow)) return;
    refuse(origin,
           fmt::format("is {}, which has {} rows of {} numbers, but {} runs fastest, so the "
                       "grid needs {} rows of {}. Transpose it, or write one number a line.",
                       table_->file(), fast, slow, axis_names[axes[0]], slow, fast));
  }

  [[noreturn]] void refuse_length(const ArrayRequest& request) const {
    const Int3 whole = request.grid->cells();
    const Index cells = cell_count(whole);
    std::string counts = std::to_string(whole[0]);
    for (int axis = 1; axis < request.grid->dimensions; ++axis)
      counts += fmt::format(" x {}", whole[axis]);
    std::string others;
    if (request.component) others = fmt::format(" (or {} for x, y and z in turn)", 3 * cells);
    if (request.side)
      others = fmt::format(" (or {} for {} alone)", cell_count(request.shapes().back()),
                           side_names[*request.side]);
    refuse(request.origin,
           fmt::format("is {}, which holds {} numbers, but a grid of {} cells needs {}{}. "
                       "Check grid.cells, and that the file holds the values alone.",
                       table_->file(), table_->count(), counts, cells, others));
  }

  std::shared_ptr<const NumberTable> table_;
};

}  // namespace

std::shared_ptr<const FieldFile> open_text_field(NumberTable table) {
  return std::make_shared<TextField>(std::move(table));
}

}  // namespace septa::inputs
