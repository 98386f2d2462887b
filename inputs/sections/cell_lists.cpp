#include "inputs/sections/cell_lists.hpp"

#include <fmt/ranges.h>

#include <map>

#include "grid/program.hpp"
#include "inputs/files/column_names.hpp"
#include "inputs/files/number_table.hpp"

namespace septa::inputs {
namespace {

/// A table whose columns go by their names.
class CellTable {
 public:
  CellTable(const ByteSource& source, const Grid& grid, Words known)
      : table_(source, TextKind::series, Keep::everything), grid_(grid) {
    known.insert(known.end(), {"time", "x", "y", "z", "layer", "row", "column", "active"});
    std::erase(known, "");
    const Words names = without_units(table_.header().names);
    if (table_.rows() == 0 || names.empty())
      table_.refuse("which needs a line of names, such as x,y,z,{}, and then a row for each cell.",
                    known.front());
    width_ = std::ssize(names);
    table_.require_width(width_, fmt::format("there are {} names above it.", width_));
    for (int n = 0; n < width_; ++n) {
      if (n == 0 && names[n].empty()) continue;  // pandas's index
      const std::optional<int> found = find_word(names[n], known);
      if (!found)
        table_.refuse("whose column '{}' is none of {}.{}", abridge(names[n]), join(known),
                      suggest(names[n], known));
      if (!columns_.emplace(known[*found], n).second)
        table_.refuse("which has two columns named {}. Keep one.", known[*found]);
    }
    table_.visit_rows(0, width_, [&](TableRow row) {
      numbers_.insert(numbers_.end(), row.begin(), row.end());
      return true;
    });
  }

  Index rows() const { return std::ssize(numbers_) / width_; }
  bool has(const std::string& name) const { return columns_.contains(name); }
  const NumberTable& file() const { return table_; }

  [[noreturn]] void fail(Index row, const std::string& complaint) const {
    table_.fail(table_.line_of_number(width_ * row), "{}", complaint);
  }
  double at(Index row, const std::string& name, Range range = Range::any) const {
    if (!has(name))
      table_.refuse(
          "which has no column {}. Place cells by their coordinates, by layer, row and "
          "column, or by x, y and layer.",
          name);
    const double value = numbers_[row * width_ + columns_.at(name)];
    if (const char* rule = broken_rule(value, range))
      fail(row, fmt::format("{} is {}, but {}", name, value, rule));
    return value;
  }

  /// Layers count from the top and rows from the north, each from 1, as in MODFLOW.
  Int3 cell(Index row) const {
    const int up = grid_.up();
    const bool is_counted = has("column");
    Point point{};
    for (int axis = 0; !is_counted && axis < grid_.dimensions; ++axis)
      point[axis] = axis == up && has("layer") ? 0 : at(row, axis_names[axis]);
    Int3 found = grid_.locate(point);
    if (is_counted) found = {count(row, "column", 0) - 1, 0, 0};
    if (is_counted && (up == 2 || (up == 1 && !has("layer"))))
      found[1] = grid_.cells()[1] - count(row, "row", 1);
    if (has("layer") || (is_counted && up == 2))
      found[up] = grid_.cells()[up] - count(row, "layer", up);
    if (has("layer")) point[up] = grid_.centre(found)[up];
    if (!is_counted && !grid_.contains(point))
      fail(row, fmt::format("({}) lies outside the grid.",
                            fmt::join(point.begin(), point.begin() + grid_.dimensions, ", ")));
    return found;
  }

 private:
  int count(Index row, const std::string& name, int axis) const {
    const double value = at(row, name);
    if (value != std::round(value) || value < 1 || value > grid_.cells()[axis])
      fail(row, fmt::format("{} is {}, but must be a whole number from 1 to {}.", name, value,
                            grid_.cells()[axis]));
    return static_cast<int>(value);
  }

  NumberTable table_;
  const Grid& grid_;
  Index width_ = 0;
  std::map<std::string, int> columns_;
  std::vector<double> numbers_;
};

/// Fills in the cells and the periods, and returns each row's place in the columns.
std::vector<std::size_t> arrange(const CellTable& table, const ValueReader& values,
                                 CellList& list) {
  Series periods{{0}, {0}, true};
  std::map<std::pair<Int3, int>, std::size_t> slots;  // by cell and by how often it came before
  std::map<Int3, int> repeats;
  std::vector<std::array<std::size_t, 2>> places;
  for (Index row = 0; row < table.rows(); ++row) {
    const double time = table.has("time") ? table.at(row, "time", Range::not_negative) : 0;
    if (time < periods.times.back())
      table.fail(row, fmt::format("the time {} follows {}, but times must not fall. Sort the rows.",
                                  time, periods.times.back()));
    if (time > periods.times.back()) {
      periods.values.push_back(static_cast<double>(periods.times.size()));
      periods.times.push_back(time);
      repeats.clear();
    }
    const Int3 cell = values.cell_for(table.cell(row));
    const auto [slot, is_new] = slots.try_emplace({cell, repeats[cell]++}, list.cells.size());
    if (is_new) list.cells.push_back(cell);
    places.push_back({periods.times.size() - 1, slot->second});
  }
  constexpr double most_values = 5e8;
  if (static_cast<double>(periods.times.size() * list.cells.size()) > most_values)
    table.file().refuse("which has {} cells at {} times: too many. Split it by its cells.",
                        list.cells.size(), periods.times.size());
  list.is_listed.resize(periods.times.size() * list.cells.size());
  if (periods.times.size() > 1) {
    list.period = program_of(Op::t);
    list.period.code.push_back({Op::series});
    list.period.series = {periods};
  }
  std::vector<std::size_t> flat;
  flat.reserve(places.size());
  for (const auto& [period, slot] : places) flat.push_back(period * list.cells.size() + slot);
  return flat;
}

}  // namespace

std::shared_ptr<const CellList> read_cell_list(const Entry& entry, const Words& quantities,
                                               ValueReader& values, const Problem& problem) {
  auto list = std::make_shared<CellList>();
  list->inflow.resize(problem.scalars.size());
  if (entry.is_list()) {
    for (const Entry& item : entry.items())
      list->cells.push_back(values.grid().locate(values.point(item)));
    if (list->cells.empty()) entry.reject("needs a point in each cell, or the name of a table.");
    list->is_listed.assign(list->cells.size(), 1);
    return list;
  }
  Words known = quantities;
  for (const Scalar& scalar : problem.scalars) known.push_back(scalar.name);
  constexpr std::size_t limit = std::size_t{2} << 30U;
  const CellTable table(unpacked_bytes({values.resolve_path(entry), entry.origin()}, limit),
                        values.written_grid(), known);
  if (table.has("time") && !problem.time)
    table.file().refuse("which has times, but a steady case has none. Add time: {{end: ...}}.");
  const std::vector<std::size_t> places = arrange(table, values, *list);
  for (Index row = 0; row < table.rows(); ++row)
    list->is_listed[places[row]] = !table.has("active") || table.at(row, "active") != 0 ? 1 : 0;
  for (std::size_t n = 0; n < known.size(); ++n) {
    if (!table.has(known[n])) continue;
    CellList::Column& column =
        n < quantities.size() ? list->quantities.at(n) : list->inflow[n - quantities.size()];
    column.resize(list->is_listed.size());
    for (Index row = 0; row < table.rows(); ++row)
      column[places[row]] = table.at(row, known[n], n == 0 ? Range::not_negative : Range::any);
  }
  return list;
}

}  // namespace septa::inputs
