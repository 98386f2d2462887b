#include "inputs/files/column_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace septa::inputs {
namespace {

/// The columns that say where a row belongs.
struct PlaceColumns {
  std::array<std::optional<int>, 3> along;
  bool are_indices = false;

  bool any() const { return along[0] || along[1] || along[2]; }
  bool has(int column) const { return std::count(along.begin(), along.end(), column) > 0; }
};

PlaceColumns place_columns(const Words& header, int dimensions) {
  if (header.size() < 2) return {};
  Words names;
  for (const std::string& name : header) names.push_back(without_unit(name));
  PlaceColumns positions{{find_word("x", names), find_word("y", names), find_word("z", names)}};
  // On a map, z is a value like any other.
  for (int axis = dimensions; axis < 3; ++axis) positions.along[axis].reset();
  if (positions.any()) return positions;
  // A lone k is a conductivity.
  PlaceColumns indices{{find_word("i", names), find_word("j", names), find_word("k", names)}, true};
  for (int axis = dimensions; axis < 3; ++axis) indices.along[axis].reset();
  return indices.along[0] ? indices : PlaceColumns{};
}

class ColumnData final : public CellData {
 public:
  /// `row_of` has an entry for each cell, x fastest.
  ColumnData(std::shared_ptr<const NumberTable> table, int column, Int3 shape,
             std::vector<Index> row_of)
      : table_(std::move(table)), column_(column), whole_{{}, shape}, row_of_(std::move(row_of)) {}

  Int3 shape() const override { return whole_.end; }
  std::string describe(Int3 cell) const override { return table_->place_of(position(cell)); }

  std::vector<double> read(const Box& box) const override {
    std::vector<double> values;
    values.reserve(box.size());
    visit_cells(box, [&](Int3 cell) { values.push_back(table_->values[position(cell)]); });
    return values;
  }

 private:
  Index position(Int3 cell) const {
    return table_->rows[row_of_[whole_.packed_index(cell)]].first + column_;
  }

  std::shared_ptr<const NumberTable> table_;
  int column_;
  Box whole_;
  std::vector<Index> row_of_;
};

/// Finds the cell of each row.
class RowPlacer {
 public:
  RowPlacer(const NumberTable& table, const PlaceColumns& places, const ArrayRequest& request)
      : table_(table), places_(places), request_(request) {}

  std::vector<Index> rows_by_cell(Int3 shape) const {
    const Box whole{{}, shape};
    std::array<double, 3> first_index{};
    for (int axis = 0; axis < 3; ++axis) {
      if (shape[axis] > 1 && !places_.along[axis])
        refuse(request_.origin,
               fmt::format("is {}, whose columns {} give no position along {}. Add a column for "
                           "each axis of the grid.",
                           table_.file, join(table_.header), axis_names[axis]));
      if (shape[axis] > 1 && places_.are_indices) first_index[axis] = least(axis);
    }
    std::vector<Index> row_of(whole.size(), -1);
    for (Index row = 0; row < whole.size(); ++row) {
      Int3 cell{};
      for (int axis = 0; axis < 3; ++axis)
        if (shape[axis] > 1) cell[axis] = cell_along(axis, row, first_index[axis]);
      Index& owner = row_of[whole.packed_index(cell)];
      if (owner >= 0)
        fail(row, fmt::format("this row lies in the same cell as line {}. Give one row for each "
                              "cell, at its centre, and check grid.cells and grid.size.",
                              table_.rows[owner].line));
      owner = row;
    }
    return row_of;
  }

 private:
  double entry(Index row, int axis) const {
    return table_.values[table_.rows[row].first + *places_.along[axis]];
  }

  double least(int axis) const {
    double result = HUGE_VAL;
    for (Index row = 0; row < std::ssize(table_.rows); ++row)
      result = std::fmin(result, entry(row, axis));
    return result;
  }

  int cell_along(int axis, Index row, double first_index) const {
    const GridAxis& along = request_.grid->axes[axis];
    const double value = entry(row, axis);
    const std::string& name = table_.header[*places_.along[axis]];
    if (places_.are_indices) {
      const double index = value - first_index;
      if (index < along.cells() && index == std::floor(index)) return static_cast<int>(index);
      fail(row, fmt::format("{} is {}, but the {} cells along {} are numbered from {}. Check "
                            "grid.cells.",
                            name, value, along.cells(), axis_names[axis], first_index));
    }
    if (along.contains(value)) return along.locate(value);
    fail(row, fmt::format("{} is {}, but the grid runs from {:.12g} to {:.12g}. Check grid.size "
                          "and grid.origin.",
                          name, value, along.faces.front(), along.faces.back()));
  }

  [[noreturn]] void fail(Index row, const std::string& complaint) const {
    refuse(request_.origin,
           fmt::format("reads {}: {}", table_.place_of(table_.rows[row].first), complaint));
  }

  const NumberTable& table_;
  const PlaceColumns& places_;
  const ArrayRequest& request_;
};

std::optional<Int3> shape_of_rows(const NumberTable& table, const ArrayRequest& request) {
  for (const Int3 shape : request.shapes())
    if (Box{{}, shape}.size() == std::ssize(table.rows)) return shape;
  return std::nullopt;
}

int choose_column(const NumberTable& table, const PlaceColumns& places, ArrayRequest request) {
  Words names;
  for (int column = 0; column < std::ssize(table.header); ++column) {
    const std::string& name = table.header[column];
    if (name.empty() || places.has(column)) continue;
    if (std::count(table.header.begin(), table.header.end(), name) > 1)
      refuse(request.origin,
             fmt::format("is {}, which has several columns named '{}'. Rename them.", table.file,
                         abridge(name)));
    names.push_back(name);
  }
  Words short_names;
  for (const std::string& name : names) short_names.push_back(without_unit(name));
  for (std::string* wanted : {&request.dataset, &request.quantity})
    if (const auto found = find_word(*wanted, short_names); found && !wanted->empty())
      if (!find_word(*wanted, names)) *wanted = names[*found];
  const std::string chosen = choose_array(names, names, request, table.file, "column");
  return static_cast<int>(std::find(table.header.begin(), table.header.end(), chosen) -
                          table.header.begin());
}

}  // namespace

bool has_named_columns(const NumberTable& table, const ArrayRequest& request) {
  if (table.header.empty()) return false;
  if (!request.dataset.empty() || place_columns(table.header, request.grid->dimensions).any())
    return true;
  // A matrix of the whole grid can have as many rows as one side has cells.
  return table.header.size() > 1 && std::ssize(table.rows) == request.grid->cell_count();
}

FileArray read_column(const std::shared_ptr<const NumberTable>& table,
                      const ArrayRequest& request) {
  for (std::size_t row = 0; row < table->rows.size(); ++row)
    if (table->width(row) != std::ssize(table->header))
      refuse(request.origin,
             fmt::format("reads {}: this row has {} numbers, but there are {} columns. Fill every "
                         "cell; nan will do where the grid is inactive.",
                         table->place_of(table->rows[row].first), table->width(row),
                         table->header.size()));
  const PlaceColumns places = place_columns(table->header, request.grid->dimensions);
  const int column = choose_column(*table, places, request);
  const std::optional<Int3> shape = shape_of_rows(*table, request);
  if (!shape)
    refuse(request.origin,
           fmt::format("is {}, which has {} rows under the columns {}, but the grid has {} cells. "
                       "Give one row for each cell, or check grid.cells.",
                       table->file, table->rows.size(), abridge(join(table->header)),
                       request.grid->cell_count()));
  std::vector<Index> row_of;
  if (places.any()) {
    row_of = RowPlacer(*table, places, request).rows_by_cell(*shape);
  } else {
    row_of.resize(table->rows.size());
    std::iota(row_of.begin(), row_of.end(), 0);
  }
  return {std::make_shared<ColumnData>(table, column, *shape, std::move(row_of)),
          table->header[column]};
}

}  // namespace septa::inputs
