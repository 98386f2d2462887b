#include "inputs/files/column_field.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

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

constexpr Index every_line = std::numeric_limits<Index>::max();

/// Calls `visit` with each row in one piece.
template <class Visit>
void visit_whole_rows(const NumberTable& table, Visit visit, Index last_line = every_line) {
  std::vector<double> values;
  TableRow whole;
  const auto end_row = [&] {
    whole.values = values;
    if (whole.line > 0) visit(whole);
    values.clear();
  };
  table.visit_rows([&](const TableRow& part) {
    if (part.line > last_line) return false;
    if (part.line != whole.line) {
      end_row();
      whole = part;
    }
    values.insert(values.end(), part.values.begin(), part.values.end());
    return true;
  });
  end_row();
}

/// Finds the cell of each row.
class RowPlacer {
 public:
  RowPlacer(std::shared_ptr<const NumberTable> table, const PlaceColumns& places, Int3 shape,
            const ArrayRequest& request)
      : table_(std::move(table)),
        places_(places),
        whole_{{}, shape},
        grid_(*request.grid),
        origin_(request.origin) {
    if (!places_.any()) return;
    for (int axis = 0; axis < 3; ++axis)
      if (shape[axis] > 1 && !places_.along[axis])
        refuse(origin_,
               fmt::format("is {}, whose columns {} give no position along {}. Add a column for "
                           "each axis of the grid.",
                           table_->file(), join(table_->header()), axis_names[axis]));
    if (places_.are_indices) find_first_indices();
  }

  const Box& whole() const { return whole_; }

  /// Calls `visit` with each row and its cell.
  template <class Visit>
  void visit_rows(Visit visit, Index last_line = every_line) const {
    Int3 next{};
    const auto place = [&](const TableRow& row) {
      if (row.values.size() != table_->header().size()) table_->refuse_changed();
      Int3 cell = next;
      for (int axis = 0; axis < 3 && places_.any(); ++axis)
        cell[axis] = whole_.end[axis] > 1 ? cell_along(axis, row) : 0;
      visit(row, cell);
      for (int axis = 0; axis < 3 && ++next[axis] == whole_.end[axis]; ++axis) next[axis] = 0;
    };
    visit_whole_rows(*table_, place, last_line);
  }

  /// The first line that lies in `cell`.
  Index line_of(Int3 cell, Index last_line = every_line) const {
    Index line = 0;
    const auto compare = [&](const TableRow& row, Int3 its_cell) {
      if (line == 0 && its_cell == cell) line = row.line;
    };
    visit_rows(compare, last_line);
    return line;
  }

  std::string describe(Int3 cell) const { return table_->place_of_line(line_of(cell)); }

  /// There are as many rows as cells, so if none shares a cell, each cell has one.
  void refuse_shared_cells() const {
    if (!places_.any()) return;
    std::vector<bool> is_taken(whole_.size());
    visit_rows([&](const TableRow& row, Int3 cell) {
      if (is_taken[whole_.packed_index(cell)])
        fail(row, fmt::format("this row lies in the same cell as line {}. Give one row for each "
                              "cell, at its centre, and check grid.cells and grid.size.",
                              line_of(cell, row.line)));
      is_taken[whole_.packed_index(cell)] = true;
    });
  }

 private:
  void find_first_indices() {
    visit_whole_rows(*table_, [&](const TableRow& row) {
      if (row.values.size() != table_->header().size()) table_->refuse_changed();
      for (int axis = 0; axis < 3; ++axis)
        if (const auto column = places_.along[axis])
          first_index_[axis] = std::fmin(first_index_[axis], row.values[*column]);
    });
  }

  int cell_along(int axis, const TableRow& row) const {
    const GridAxis& along = grid_.axes[axis];
    const double value = row.values[*places_.along[axis]];
    const std::string& name = table_->header()[*places_.along[axis]];
    if (places_.are_indices) {
      const double index = value - first_index_[axis];
      if (index >= 0 && index < along.cells() && index == std::floor(index))
        return static_cast<int>(index);
      fail(row, fmt::format("{} is {}, but the {} cells along {} are numbered from {}. Check "
                            "grid.cells.",
                            name, value, along.cells(), axis_names[axis], first_index_[axis]));
    }
    // Rows mostly come in order, which saves the search.
    int& cell = last_cell_[axis];
    const auto holds_value = [&](int n) {
      return n < along.cells() && along.faces[n] < value && value < along.faces[n + 1];
    };
    if (holds_value(cell) || holds_value(++cell)) return cell;
    if (along.contains(value)) return cell = along.locate(value);
    fail(row, fmt::format("{} is {}, but the grid runs from {:.12g} to {:.12g}. Check grid.size "
                          "and grid.origin.",
                          name, value, along.faces.front(), along.faces.back()));
  }

  [[noreturn]] void fail(const TableRow& row, const std::string& complaint) const {
    refuse(origin_, fmt::format("reads {}: {}", table_->place_of_line(row.line), complaint));
  }

  std::shared_ptr<const NumberTable> table_;
  PlaceColumns places_;
  Box whole_;
  Grid grid_;
  Origin origin_;
  std::array<double, 3> first_index_{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  mutable Int3 last_cell_{};
};

class ColumnData final : public CellData {
 public:
  ColumnData(RowPlacer placer, int column) : placer_(std::move(placer)), column_(column) {}

  Int3 shape() const override { return placer_.whole().end; }
  std::string describe(Int3 cell) const override { return placer_.describe(cell); }

  std::vector<double> read(const Box& box) const override {
    std::vector<double> values(box.size(), NAN);
    placer_.visit_rows([&](const TableRow& row, Int3 cell) {
      if (box.contains(cell)) values[box.packed_index(cell)] = row.values[column_];
    });
    return values;
  }

 private:
  RowPlacer placer_;
  int column_;
};

std::optional<Int3> shape_of_rows(const NumberTable& table, const ArrayRequest& request) {
  for (const Int3 shape : request.shapes())
    if (Box{{}, shape}.size() == table.rows()) return shape;
  return std::nullopt;
}

int choose_column(const NumberTable& table, const PlaceColumns& places, ArrayRequest request) {
  Words names;
  for (int column = 0; column < std::ssize(table.header()); ++column) {
    const std::string& name = table.header()[column];
    if (name.empty() || places.has(column)) continue;
    if (std::count(table.header().begin(), table.header().end(), name) > 1)
      refuse(request.origin,
             fmt::format("is {}, which has several columns named '{}'. Rename them.", table.file(),
                         abridge(name)));
    names.push_back(name);
  }
  Words short_names;
  for (const std::string& name : names) short_names.push_back(without_unit(name));
  for (std::string* wanted : {&request.dataset, &request.quantity})
    if (const auto found = find_word(*wanted, short_names); found && !wanted->empty())
      if (!find_word(*wanted, names)) *wanted = names[*found];
  const std::string chosen = choose_array(names, names, request, table.file(), "column");
  return static_cast<int>(std::find(table.header().begin(), table.header().end(), chosen) -
                          table.header().begin());
}

}  // namespace

bool has_named_columns(const NumberTable& table, const ArrayRequest& request) {
  if (table.header().empty()) return false;
  if (!request.dataset.empty() || place_columns(table.header(), request.grid->dimensions).any())
    return true;
  // A matrix of the whole grid can have as many rows as one side has cells.
  return table.header().size() > 1 && table.rows() == request.grid->cell_count();
}

FileArray read_column(const std::shared_ptr<const NumberTable>& table,
                      const ArrayRequest& request) {
  const Index columns = std::ssize(table->header());
  if (!table->all_rows_have(columns))
    visit_whole_rows(*table, [&](const TableRow& row) {
      if (std::ssize(row.values) != columns)
        refuse(request.origin,
               fmt::format("reads {}: this row has {} numbers, but there are {} columns. Fill "
                           "every cell; nan will do where the grid is inactive.",
                           table->place_of_line(row.line), row.values.size(), columns));
    });
  const PlaceColumns places = place_columns(table->header(), request.grid->dimensions);
  const int column = choose_column(*table, places, request);
  const std::optional<Int3> shape = shape_of_rows(*table, request);
  if (!shape)
    refuse(request.origin,
           fmt::format("is {}, which has {} rows under the columns {}, but the grid has {} cells. "
                       "Give one row for each cell, or check grid.cells.",
                       table->file(), table->rows(), abridge(join(table->header())),
                       request.grid->cell_count()));
  RowPlacer placer(table, places, *shape, request);
  placer.refuse_shared_cells();
  return {std::make_shared<ColumnData>(std::move(placer), column), table->header()[column]};
}

}  // namespace septa::inputs
