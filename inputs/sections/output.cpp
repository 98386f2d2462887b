#include <fmt/format.h>

#include <algorithm>

#include "inputs/case.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"
#include "inputs/sections/statistics.hpp"
#include "solver/problem/field_list.hpp"

namespace septa::inputs {
namespace {

constexpr double most_frames = 1e6;
constexpr Index most_line_points = 1'000'000;

void read_schedule(const Section& section, double end, ValueReader& values,
                   OutputSettings& output) {
  if (const auto every = section.find("every")) {
    output.every = values.number(*every, Range::positive);
    if (end / *output.every > most_frames)
      every->reject(
          fmt::format("that asks for {:.3g} frames, and the limit is a million. Lengthen it.",
                      end / *output.every));
  }
  for (const Entry& item : section.get("times", "[]").items())
    output.times.push_back(read_moment(item, end, values));
  std::sort(output.times.begin(), output.times.end());
  output.times.erase(std::unique(output.times.begin(), output.times.end()), output.times.end());
}

Line read_line(const Entry& entry, ValueReader& values) {
  Line line;
  line.name = read_label(entry);
  const Section section(entry, {"from", "to", "points"});
  line.from = values.point(section.require("from", values.zeros()));
  const Entry to = section.require("to", values.zeros());
  line.to = values.point(to);
  if (line.from == line.to) to.reject("the line starts there too. For one point, use a probe.");
  line.points =
      static_cast<int>(values.whole_number(section.get("points", "101"), 2, most_line_points));
  return line;
}

Slice read_slice(const Entry& entry, ValueReader& values) {
  if (values.dimensions() == 1) entry.refuse_key("cuts a 1-D grid at a point. Use a probe.");
  const Words axes = words_of(axis_names, values.dimensions());
  const Entry position = Section(entry, axes).one_of(axes);
  const int axis = find_word(position.key(), axes).value();
  if (values.grid().layers && axis == values.grid().up())
    position.refuse_key("cuts through layers at one elevation. Slice the frames in ParaView.");
  return {read_label(entry), axis, values.coordinate(position, axis)};
}

void read_zones(const Entry& entry, ValueReader& values, Problem& problem) {
  if (problem.flow.model != FlowModel::darcy) entry.refuse_key("needs Darcy flow. Remove it.");
  for (const Entry& zone : entry.members())
    problem.zones.push_back({read_label(zone), values.condition(zone)});
  const auto check = [](const auto& owner) {
    if (is_among(owner.name, "storage neighbours boundaries sources"))
      refuse(owner.origin, "has the name of a term of the budgets. Choose another.");
  };
  std::ranges::for_each(problem.flow.wells, check);
  std::ranges::for_each(problem.flow.exchanges, check);
}

}  // namespace

std::optional<bool> find_switch(const Entry& entry) {
  const Words words{"false", "true", "no", "yes", "off", "on"};
  if (!entry.is_scalar()) return std::nullopt;
  const auto found = find_word(trim(entry.text("true or false")), words);
  if (!found) return std::nullopt;
  entry.set_text(words[*found % 2]);
  return *found % 2 == 1;
}

bool read_switch(const Entry& entry) {
  const std::optional<bool> found = find_switch(entry);
  return found ? *found : entry.choice({"true", "false"}) == 0;
}

OutputSettings read_output(const Entry& entry, ValueReader& values, Problem& problem) {
  const Section section(
      entry, {"every", "times", "fields", "probes", "lines", "slices", "profiles", "means",
              "spectra", "integrals", "budgets", "checkpoint_every", "report"});
  OutputSettings output;
  if (problem.time) {
    read_schedule(section, problem.time->end, values, output);
    if (const auto every = section.find("checkpoint_every"))
      output.checkpoint_every = values.number(*every, Range::positive);
  } else {
    section.forbid("every", steady_has_no_time);
    section.forbid("checkpoint_every", steady_has_no_time);
    if (const auto times = section.find("times"); times && !times->items().empty())
      section.forbid("times", steady_has_no_time);
  }
  if (const auto report = section.find("report")) output.report = read_switch(*report);
  for (const Entry& probe : section.get("probes", "{}").members())
    problem.probes.push_back({read_probe_name(probe), values.point(probe), probe.origin()});
  for (const Entry& line : section.get("lines", "{}").members())
    output.lines.push_back(read_line(line, values));
  for (const Entry& slice : section.get("slices", "{}").members())
    output.slices.push_back(read_slice(slice, values));
  if (const auto budgets = section.find("budgets")) read_zones(*budgets, values, problem);
  read_statistics(section, values, problem);
  Words known;
  for (const FieldInfo& field : list_fields(problem)) known.push_back(field.name);
  if (const auto fields = section.find("fields")) output.fields = read_field_names(*fields, known);
  return output;
}

}  // namespace septa::inputs
