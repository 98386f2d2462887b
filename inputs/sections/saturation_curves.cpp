#include <fmt/format.h>

#include "grid/program.hpp"
#include "inputs/sections/layers.hpp"
#include "inputs/sections/two_phase.hpp"

namespace septa::inputs {
namespace {

using CurveRow = std::array<double, 3>;
constexpr std::array curve_names{"the water's relative permeability",
                                 "the oil's relative permeability", "the capillary pressure"};

/// `place(row, curve)` is the entry to blame.
template <class Place>
void require_sound_curves(const PropertyTable& table, Place place) {
  const std::size_t last = table.rows.size() - 1;
  for (std::size_t n = 0; n <= last; ++n) {
    const CurveRow& row = table.rows[n];
    const double s = table.arguments[n];
    for (int curve = 0; curve < 3; ++curve) {
      const auto fault = [&](const std::string& rule) {
        place(n, curve).refuse(fmt::format("makes {} {:g} at the saturation {:g}, but {}",
                                           curve_names[curve], row[curve], s, rule));
      };
      const double before = table.rows[n > 0 ? n - 1 : 0][curve];
      if (!std::isfinite(row[curve]))
        fault("it must be finite. Narrow the range, or cap it with min().");
      if (curve < 2 && row[curve] < 0) fault("it cannot be negative.");
      if ((curve == water ? before - row[curve] : row[curve] - before) > 1e-12 * std::abs(before))
        fault(fmt::format(
            "it was {:g} at {:g}, and cannot {} as the water's saturation rises. Make it monotone.",
            before, table.arguments[n - 1], curve == water ? "fall" : "rise"));
      if (row[curve] > 0 && ((curve == water && n == 0) || (curve == oil && n == last)))
        fault(
            "it must be 0 at that end, or the phase would flow where there is none. Go on to its "
            "residual saturation.");
    }
    if (row[water] + row[oil] == 0)
      place(n, oil).refuse(fmt::format(
          "lets neither phase flow at the saturation {:g}. Make the two curves overlap.", s));
  }
}

PropertyTable read_curve_table(const Entry& entry, ValueReader& values) {
  const std::vector<Entry> items = entry.items();
  PropertyTable table;
  for (std::vector<double>& row :
       read_rising_rows(entry, 3, 4, "[saturation, water, oil, capillary pressure]", values)) {
    if (row[0] < 0 || row[0] > 1) items[table.rows.size()].reject("a saturation lies from 0 to 1.");
    row.resize(4);
    table.arguments.push_back(row[0]);
    table.rows.push_back({row[1], row[2], row[3]});
  }
  require_sound_curves(table, [&](std::size_t row, int /*curve*/) { return items[row]; });
  return table;
}

/// Turns three formulas in the saturation into a table that follows them to a part in a million.
class Tabulation {
 public:
  Tabulation(std::array<FieldValue, 3> formulas, double from, double to)
      : formulas_(std::move(formulas)) {
    constexpr int pieces = 64;
    const CurveRow first = at(from);
    const CurveRow last = at(to);
    for (int curve = 0; curve < 3; ++curve)
      sizes_[curve] = std::max(std::abs(first[curve]), std::abs(last[curve]));
    table = {{from}, {first}};
    for (int n = 1; n <= pieces; ++n) extend_to(std::lerp(from, to, 1.0 * n / pieces));
  }

  PropertyTable table;

 private:
  CurveRow at(double s) const {
    CurveRow row{};
    for (int curve = 0; curve < 3; ++curve) {
      FieldValue fixed = formulas_[curve];
      for (Instruction& step : fixed.code)
        if (step.op == Op::scalar) step = {Op::constant, 0, s};
      row[curve] = fixed.at({}, 0);
      if (curve < 2 && std::abs(row[curve]) < 1e-14) row[curve] = 0;  // rounding at an end
    }
    return row;
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  void extend_to(double s) {
    const double from = table.arguments.back();
    const CurveRow start = table.rows.back();
    const CurveRow middle = at((from + s) / 2);
    const CurveRow end = at(s);
    bool is_straight = true;
    for (int curve = 0; curve < 3; ++curve) {
      const double size =
          curve < 2 ? sizes_[curve] : std::abs(middle[curve]) + 1e-3 * sizes_[curve];
      // The point at which a phase starts to flow bounds the saturation, so it is found exactly.
      const bool starts = curve < 2 && (start[curve] == 0) != (end[curve] == 0);
      if (starts || std::abs(middle[curve] - (start[curve] + end[curve]) / 2) > 1e-6 * size)
        is_straight = false;
    }
    if (!is_straight && s - from > 1e-6) {
      extend_to((from + s) / 2);
      return extend_to(s);
    }
    table.arguments.push_back(s);
    table.rows.push_back(end);
  }

  std::array<FieldValue, 3> formulas_;
  CurveRow sizes_{};
};

PropertyTable read_curve_formulas(const Section& section, int variable, ValueReader& values) {
  const std::array entries{section.require("water", "s^2"), section.require("oil", "(1 - s)^2"),
                           section.get("capillary", "0")};
  std::array<FieldValue, 3> formulas;
  for (int curve = 0; curve < 3; ++curve) {
    entries[curve].text("an expression in s");
    formulas[curve] = values.expressions().compile(entries[curve]);
    FieldValue rest = formulas[curve];
    std::erase_if(rest.code,
                  [=](Instruction step) { return step.op == Op::scalar && step.slot == variable; });
    if (!rest.is_constant())
      entries[curve].reject(
          "may name only s and parameters. For curves that differ from place to place, give a "
          "list, and flow.region.");
  }
  const Entry range = section.get("range", "[0, 1]");
  std::vector<double> ends;
  for (const Entry& item : range.items()) ends.push_back(values.number(item));
  if (ends.size() != 2 || !(ends[0] >= 0 && ends[0] < ends[1] && ends[1] <= 1))
    range.reject("must be two saturations from 0 to 1, the lower first.");
  PropertyTable table = Tabulation(formulas, ends[0], ends[1]).table;
  require_sound_curves(table, [&](std::size_t /*row*/, int curve) { return entries[curve]; });
  return table;
}

}  // namespace

std::vector<std::vector<double>> read_rising_rows(const Entry& entry, int least, int most,
                                                  const char* form, ValueReader& values) {
  std::vector<std::vector<double>> rows;
  for (const Entry& item : entry.items()) {
    std::vector<double> row;
    for (const Entry& number : item.items()) row.push_back(values.number(number));
    if (std::ssize(row) < least || std::ssize(row) > most)
      item.reject(fmt::format("a row is {}.", form));
    if (!rows.empty() && row[0] <= rows.back()[0])
      item.reject(fmt::format(
          "the row before starts with {:g}, and the first column must rise. Sort the rows.",
          rows.back()[0]));
    rows.push_back(std::move(row));
  }
  if (rows.size() < 2) entry.reject(fmt::format("needs two rows or more, each {}.", form));
  return rows;
}

std::vector<PropertyTable> read_saturation_curves(const Entry& entry, ValueReader& values,
                                                  const Problem& problem) {
  const int variable = strain_rate_variable(problem) + 1;
  bool knows_s = false;
  std::vector<PropertyTable> tables;
  for (const Entry& item : entry.items()) {
    const Section section(item, {"table", "water", "oil", "capillary", "range"});
    if (const auto table = section.find("table")) {
      for (const char* key : {"water", "oil", "capillary", "range"})
        section.forbid(key, "so is table. Keep one.");
      tables.push_back(read_curve_table(*table, values));
      continue;
    }
    if (!std::exchange(knows_s, true))
      define_given_field(entry, "s", program_of(Op::scalar, variable), values);
    tables.push_back(read_curve_formulas(section, variable, values));
  }
  if (tables.empty()) entry.reject("needs at least one set, such as {water: s^2, oil: (1 - s)^2}.");
  return tables;
}

}  // namespace septa::inputs
