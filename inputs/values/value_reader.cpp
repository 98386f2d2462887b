#include "inputs/values/value_reader.hpp"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>
#include <set>
#include <sstream>

#include "grid/program.hpp"
#include "inputs/files/regridding.hpp"
#include "inputs/values/series_file.hpp"
#include "inputs/values/stl_shape.hpp"

namespace septa::inputs {
namespace {

namespace fs = std::filesystem;

void check_range(const Entry& entry, double value, Range range) {
  const char* rule = broken_rule(value, range);
  if (rule == nullptr) return;
  const std::string text = entry.origin().text;
  if (parse_literal(text)) entry.reject(rule);
  entry.refuse(fmt::format("is {}, which gives {}, but {}", text,
                           std::isnan(value) ? "NaN" : fmt::format("{}", value), rule));
}

/// 2020-01-31, 2020-01 and 31/1/2020 are valid arithmetic, but not meant so.
bool is_date(const std::string& text) {
  const auto is_year = [](int number) { return number >= 1900 && number < 2100; };
  std::istringstream in(text);
  int first = 0;
  int second = 0;
  int third = 0;
  char mark = 0;
  char next_mark = 0;
  if (!(in >> first >> mark >> second) || (mark != '-' && mark != '/')) return false;
  const bool starts_with_month = is_year(first) && second <= 12;
  if (!(in >> next_mark >> third)) return starts_with_month && mark == '-' && text.size() == 7;
  return next_mark == mark &&
         (starts_with_month ? third <= 31 : first <= 31 && second <= 31 && is_year(third));
}

FieldValue look_up_at(Series table, FieldValue time) {
  time.code.push_back({Op::series, static_cast<int>(time.series.size())});
  time.series.push_back(std::move(table));
  return time;
}

/// Σ weight × value, where each row's weight is 1 at its own time and 0 at the others.
FieldValue weighted_rows(const Series& rows, const std::vector<FieldValue>& values,
                         const FieldValue& time) {
  FieldValue sum = 0;
  for (int row = 0; row < std::ssize(values); ++row) {
    Series hat{{}, {}, rows.stepwise};
    for (int near = std::max(row - 1, 0); near <= row + 1 && near < std::ssize(values); ++near) {
      hat.times.push_back(rows.times[near]);
      hat.values.push_back(near == row ? 1 : 0);
    }
    std::vector<FieldValue> terms(2);
    terms[0] = std::move(sum);
    terms[1] = combine(Op::multiply, {look_up_at(hat, time), values[row]});
    sum = combine(Op::add, std::move(terms));
  }
  return sum;
}

/// What results and other programs call the quantity under a key such as scalars.T.initial.
std::string quantity_of(std::string_view key, std::optional<int> component) {
  constexpr std::string_view scalars = "scalars.";
  constexpr std::string_view initial = ".initial";
  if (key.starts_with(scalars) && key.ends_with(initial))
    return std::string(key.substr(scalars.size(), key.size() - scalars.size() - initial.size()));
  if (component && (key.starts_with("flow.initial") || key.starts_with("flow.velocity")))
    return velocity_names[*component];
  if (component && key.starts_with("flow.permeability")) return "permeability";
  if (key == "flow.initial") return "p";
  const std::string_view last = key.substr(key.rfind('.') + 1);
  return std::string(last.substr(0, last.find('[')));
}

}  // namespace

const char* broken_rule(double value, Range range) {
  if (!std::isfinite(value)) return "must be a finite number.";
  if (range == Range::not_negative && value < 0) return "cannot be negative. For none, write 0.";
  if (range == Range::positive && value <= 0) return "must be positive.";
  return nullptr;
}

void ValueReader::set_grid(const Grid& grid, std::optional<Grid> written) {
  grid_ = &grid;
  written_grid_ = std::move(written);
}

double ValueReader::number(const Entry& entry, Range range) {
  const FieldValue value = expressions_.compile(entry);
  if (!value.is_constant())
    entry.reject(
        "must be one number. It may use parameters, but not x, y, z, t or noise, nor a scalar.");
  const double result = value.at({}, 0);
  check_range(entry, result, range);
  return result;
}

Index ValueReader::whole_number(const Entry& entry, Index least, Index most) {
  const double value = number(entry);
  const double whole = std::round(value);  // 0.3 / 0.1 means 3
  if (std::abs(value - whole) > 1e-13 * std::abs(whole) || whole < static_cast<double>(least) ||
      whole > static_cast<double>(most))
    entry.reject(fmt::format("must be a whole number from {} to {}.", least, most));
  return static_cast<Index>(whole);
}

double ValueReader::coordinate(const Entry& entry, int axis) {
  const double position = number(entry);
  const GridAxis& along = grid_->axes[axis];
  if (!along.contains(position))
    entry.reject(fmt::format("that is outside the grid. Choose {} from {:.12g} to {:.12g}.",
                             axis_names[axis], along.faces.front(), along.faces.back()));
  return std::fmin(std::fmax(position, along.faces.front()), along.faces.back());
}

Point ValueReader::point(const Entry& entry) {
  const std::vector<Entry> items = entry.per_axis(dimensions());
  Point result{};
  for (int axis = 0; axis < dimensions(); ++axis)
    result[axis] = grid_->layers && axis == grid_->up() ? elevation(items[axis], result)
                                                        : coordinate(items[axis], axis);
  return result;
}

Int3 ValueReader::cell_for(Int3 written) const {
  if (!written_grid_) return written;
  Int3 cell = grid_->locate(written_grid_->centre(written));
  if (grid_->layers) cell[grid_->up()] = written[grid_->up()];
  return cell;
}

std::array<double, 2> ValueReader::column_at(Point point) const {
  Int3 cell = grid_->locate(point);
  cell[grid_->up()] = 0;
  const double base = grid_->elevation(cell);
  cell[grid_->up()] = grid_->cells()[grid_->up()];
  return {base, grid_->elevation(cell)};
}

double ValueReader::elevation(const Entry& entry, Point column) {
  const double found = column[grid_->up()] = number(entry);
  const auto [base, top] = column_at(column);
  // Coarser layers may pass just below a point that the written ones hold.
  if (!written_grid().contains(column))
    entry.reject(fmt::format(
        "that is outside the layers, which there reach from {:.12g} to {:.12g}.", base, top));
  return std::clamp(found, base, top);
}

FieldValue ValueReader::condition(const Entry& entry, ValueRules rules) {
  rules.in_time = false;
  rules.sampling = Sampling::condition;
  return field(entry, rules);
}

std::array<FieldValue, 3> ValueReader::vector(const Entry& entry, const ValueRules& rules) {
  const std::vector<Entry> items = entry.per_axis(dimensions());
  std::array<FieldValue, 3> result;
  ValueRules of_component = rules;
  of_component.sampling = Sampling::smooth;
  for (int axis = 0; axis < dimensions(); ++axis) {
    of_component.component = axis;
    result[axis] = field(items[axis], of_component);
  }
  return result;
}

std::string ValueReader::zeros() const { return "[" + join(Words(dimensions(), "0")) + "]"; }

FieldValue ValueReader::field(const Entry& entry, const ValueRules& rules) {
  FieldValue value;
  if (!entry.is_map()) {
    value = expression(entry, rules);
  } else if (entry.has_any({"zones"})) {
    value = zones(entry, rules);
  } else if (entry.has_any({"series"})) {
    value = series(entry, rules);
  } else if (entry.has_any({"file"})) {
    value = file(entry, rules);
  } else {
    Section(entry, {"zones", "else", "series", "interpolate", "repeat", "file", "times", "dataset",
                    "scale", "flip", "outside", "place"})
        .one_of({"zones", "series", "file"});
  }
  check_dependence(entry, value, rules);
  if (stack_depth(value) > formula_stack_depth)
    entry.reject(
        fmt::format("is nested too deeply: it holds {} values at once, and the limit is "
                    "{}. Write the innermost brackets first, or use zones.",
                    stack_depth(value), formula_stack_depth));
  value.origin = entry.origin();
  return value;
}

void ValueReader::check_dependence(const Entry& entry, const FieldValue& value,
                                   const ValueRules& rules) const {
  if (value.follows_scalars() && !rules.of_scalars)
    entry.reject(
        "this key cannot depend on the solution. Coefficients, sources, flux, transfer and ambient "
        "can; for a force, use buoyancy.");
  if (pressure_variable_ >= 0 && !rules.of_flow) {
    if (value.names(pressure_variable_) && !allows_pressure_)
      entry.reject("p is known only in Darcy flow, and to the viscosity of Stokes flow.");
    if (value.names(pressure_variable_ + 1))
      entry.reject("strain_rate is known only to the viscosity of a viscous flow.");
    for (int axis = 0; axis < 3; ++axis)
      if (value.names(pressure_variable_ + 2 + axis))
        entry.reject("u, v and w are known only to the force of Navier-Stokes flow.");
  }
  if (value.varies_in_time() && !rules.in_time)
    entry.reject("cannot change with time. Remove t or the series.");
  if (value.varies_in_time() && !transient_)
    entry.reject("a steady case has no time. Add time: {end: ...}, or remove t or the series.");
  if (value.varies_in_space() && !rules.in_space)
    entry.reject("cannot vary in space. Remove x, y, z, noise or the file.");
  constexpr std::array along_axis{Op::x, Op::y, Op::z};
  for (int axis = dimensions(); axis < 3; ++axis)
    if (value.uses(along_axis[axis]))
      entry.reject(fmt::format("a {}-D grid has no {}. Its axes are {}.", dimensions(),
                               axis_names[axis], join(words_of(axis_names, dimensions()))));
}

FieldValue ValueReader::expression(const Entry& entry, const ValueRules& rules) {
  entry.text("a number, an expression, {zones: ...}, {series: ...} or {file: ...}");
  FieldValue value = expressions_.compile(entry);
  if (value.is_constant()) check_range(entry, value.at({}, 0), rules.range);
  return value;
}

FieldValue ValueReader::zones(const Entry& entry, const ValueRules& rules) {
  const Section section(entry, {"zones", "else"});
  std::vector<std::pair<FieldValue, FieldValue>> parts;
  for (const Entry& item : section.require("zones", "[]").items()) {
    const Section zone(item, {"where", "value"});
    FieldValue where = condition(zone.require("where", "x < 0.5"),
                                 {.of_scalars = rules.of_scalars, .side = rules.side});
    parts.emplace_back(std::move(where), field(zone.require("value", "1"), rules));
  }
  // Each zone is laid over the later ones, so the first that holds wins.
  FieldValue result = field(section.require("else", "1"), rules);
  for (; !parts.empty(); parts.pop_back()) {
    auto& [where, value] = parts.back();
    result = select(std::move(where), std::move(value), std::move(result));
  }
  return result;
}

FieldValue ValueReader::series(const Entry& entry, const ValueRules& rules) {
  const Section section(entry, {"series", "interpolate", "repeat"});
  const Entry rows = section.require("series", "rates.csv");
  if (!rows.is_list()) {
    const Series table = read_series_file(resolve_path(rows), rules.range, rows.origin());
    return in_time(section, table.times, {table.values.begin(), table.values.end()});
  }
  std::vector<Entry> times;
  std::vector<FieldValue> values;
  for (const Entry& row : rows.items()) {
    const std::vector<Entry> pair = row.items();
    if (pair.size() != 2) row.reject("must be a pair [time, value].");
    times.push_back(pair[0]);
    values.push_back(field(pair[1], rules));
  }
  if (times.empty()) rows.reject("needs at least one pair [time, value].");
  return in_time(section, rising_times(times), values);
}

std::vector<double> ValueReader::rising_times(const std::vector<Entry>& entries) {
  std::vector<double> times;
  for (const Entry& entry : entries) {
    if (entry.is_scalar() && is_date(entry.text("a time")))
      entry.reject("dates are not read. Give the time since the start of the run.");
    const double time = number(entry);
    if (!times.empty() && time <= times.back())
      entry.reject(fmt::format(
          "times must increase, and the one before is {}. For a jump, use interpolate: step.",
          times.back()));
    times.push_back(time);
  }
  return times;
}

FieldValue ValueReader::in_time(const Section& section, std::vector<double> times,
                                std::vector<FieldValue> values) {
  Series table{
      std::move(times), {}, section.get("interpolate", "linear").choice({"linear", "step"}) == 1};
  FieldValue time = program_of(Op::t);
  if (const auto repeat = section.find("repeat")) {
    const double period = number(*repeat, Range::positive);
    const double first = table.times.front();
    const double span = table.times.back() - first;
    if (span > period * (1 + 1e-12))
      repeat->reject(fmt::format(
          "the times span {:g}, which is more than one period. Remove the later ones.", span));
    if (span < period * (1 - 1e-12)) {  // the next period's first row closes this one
      table.times.push_back(first + period);
      values.push_back(values.front());
    }
    time =
        combine(Op::add, {combine(Op::mod, {combine(Op::subtract, {time, first}), period}), first});
  }
  if (!std::ranges::all_of(values, &FieldValue::is_constant))
    return weighted_rows(table, values, time);
  for (const FieldValue& value : values) table.values.push_back(value.at({}, 0));
  return look_up_at(std::move(table), time);
}

FieldValue ValueReader::file(const Entry& entry, const ValueRules& rules) {
  if (names_stl_file(entry))
    entry.reject("an STL file can only be the whole shape of a solid. Put it under grid.solids.");
  const Section section(entry, {"file", "times", "interpolate", "repeat", "dataset", "scale",
                                "flip", "outside", "place"});
  const Entry names = section.require("file", "field.h5");
  std::vector<double> times;
  if (const auto listed = section.find("times")) {
    if (!rules.in_time) listed->refuse("is set, but this key cannot change with time. Remove it.");
    if (!transient_)
      listed->refuse("is set, but a steady case has no time. Add time: {end: ...}, or remove it.");
    if (!listed->is_list())
      listed->reject("must be a list such as [0, 60, 120], in the case's own unit of time.");
    times = rising_times(listed->items());
    if (times.empty()) listed->refuse("is empty. Give one time for each array.");
    if (names.is_list() && names.items().size() != times.size())
      listed->refuse(fmt::format("lists {}, but file lists {}. Give one time for each file.",
                                 times.size(), names.items().size()));
  } else {
    if (names.is_list())
      names.refuse("is a list, which needs times: [...] beside it, with one time for each file.");
    for (const char* key : {"interpolate", "repeat"})
      section.forbid(key, "it belongs with times. Add those, or remove it.");
  }

  std::vector<FieldValue> values;
  std::set<std::string> datasets;
  const auto add = [&](const Cells& data) {
    values.push_back(program_of(Op::cell_data));
    values.back().data = {data};
  };
  for (const Entry& name : names.items()) {
    const FileArray array = load(section, name, rules, names.is_list() ? 0 : std::ssize(times));
    add(array.data);
    std::ranges::for_each(array.later, add);
    datasets.insert(array.dataset);
  }
  // One entry can stand for several components or files, each with an array of its own.
  if (datasets.size() == 1 && !datasets.begin()->empty() && !rules.component)
    section.get("dataset", "null").set_text(*datasets.begin());
  return times.empty() ? values.front() : in_time(section, times, values);
}

FileArray ValueReader::load(const Section& section, const Entry& name, const ValueRules& rules,
                            Index times) {
  const std::string& written = name.text("the name of a file");
  const std::string path = files_.holds(written) ? written : resolve_path(name);

  ArrayRequest request{&written_grid(), {path, name.origin()}};
  request.scale = number(section.get("scale", "1"));
  for (const Entry& item : section.get("flip", "[]").items())
    request.flip[item.axis(dimensions())] = true;
  if (const auto dataset = section.find("dataset")) request.dataset = dataset->text("a name");
  if (const auto outside = section.find("outside"))
    request.may_reach_outside = outside->choice({"refuse", "nearest"}) == 1;
  if (const auto place = section.find("place"))
    request.placing = static_cast<Placing>(place->choice({"position", "cell"}));
  request.quantity = quantity_of(section.entry().origin().key, rules.component);
  request.times = times;
  request.side = rules.side;
  request.faces = rules.faces;
  request.sampling = rules.sampling;
  // A tensor is read for three axes on any grid, but a file need not hold those that are unused.
  if (rules.component) request.component = *rules.component < dimensions() ? *rules.component : 0;
  FileArray array = files_.load(request);
  if (!written_grid_) return array;
  array.data = coarsened(array.data, request);
  for (Cells& data : array.later) data = coarsened(data, request);
  return array;
}

Cells ValueReader::coarsened(const Cells& data, ArrayRequest request) {
  Grid from = written_grid_.value();
  Grid to = *grid_;
  if (to.layers) from.axes[to.up()] = to.axes[to.up()];
  from.layers = to.layers = nullptr;
  for (int axis = 0; axis < 3; ++axis)
    if (data->shape()[axis] == 1) from.axes[axis] = to.axes[axis] = {};  // it covers a side
  request.grid = &to;
  Cells& known = coarsened_[data];
  if (!known) known = regrid(data, from, request, Holes::keep);
  return known;
}

std::string ValueReader::resolve_path(const Entry& entry) {
  const fs::path written = entry.text("the name of a file");
  std::error_code ignored;
  fs::path path = fs::absolute(folder_ / written, ignored);
  // On the command line, the shell completes paths from the current folder.
  if (entry.is_override() && fs::exists(written, ignored)) {
    if (fs::exists(path, ignored) && !fs::equivalent(path, written, ignored))
      entry.reject(
          "there is one such file beside the case and another in the current folder. "
          "Give the absolute path.");
    path = fs::absolute(written, ignored);
  }
  if (!fs::is_regular_file(path, ignored))
    entry.reject(fmt::format(
        "there is no file {}. Paths start from the case file's folder{}.", path.string(),
        written.string().find('\\') == std::string::npos ? "" : ", and have / between folders"));
  // Folders are resolved as the system does it, since link/.. is not the folder that holds link.
  path = fs::weakly_canonical(path.parent_path(), ignored) / path.filename();
  entry.set_text(path.string());
  return paths_.emplace_back(path.string());
}

std::map<std::string, Words> ValueReader::data_files() const {
  std::map<std::string, Words> files;
  for (const std::string& path : paths_) {
    files[path] = files_.included_by(path);
    files[path].insert(files[path].begin(), path);
  }
  return files;
}

}  // namespace septa::inputs
