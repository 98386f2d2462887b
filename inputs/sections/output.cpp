#include <fmt/format.h>

#include <algorithm>

#include "inputs/case.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"
#include "solver/problem/field_list.hpp"

namespace septa::inputs {
namespace {

constexpr double most_frames = 1e6;
constexpr Index most_line_points = 1'000'000;
constexpr const char* steady_has_no_time =
    "a steady case has no time. Remove it, or add time: {end: ...}.";

double read_moment(const Entry& entry, double end, ValueReader& values) {
  const double time = values.number(entry);
  // 3*0.1 is a rounding above 0.3.
  if (time < 0 || time > end * (1 + 1e-14))
    entry.reject(fmt::format("the run goes from 0 to {}. Choose a time within it.", end));
  return std::min(time, end);
}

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

Words read_field_names(const Entry& entry, const Problem& problem) {
  Words known;
  for (const FieldInfo& field : list_fields(problem)) known.push_back(field.name);
  Words names;
  for (const Entry& item : entry.items()) {
    const std::string& name = known[item.choice(known)];
    if (std::count(names.begin(), names.end(), name) > 0) item.reject("is listed twice. Keep one.");
    names.push_back(name);
  }
  return names;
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

Profile read_profile(const Entry& entry, ValueReader& values, const Problem& problem) {
  const Section section(entry, {"along", "start"});
  Profile profile{read_label(entry), section.require("along", "x").axis(values.dimensions())};
  Words fields;
  for (const FieldInfo& field : list_fields(problem))
    if (field.role == FieldInfo::Role::solution) fields.push_back(field.name);
  check_profile_columns(entry, fields);
  if (problem.time)
    profile.start = read_moment(section.get("start", "0"), problem.time->end, values);
  else
    section.forbid("start", steady_has_no_time);
  return profile;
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

bool read_switch(const Entry& entry) {
  const Words words{"false", "true", "no", "yes", "off", "on"};
  if (const auto found = find_word(trim(entry.text("true or false")), words))
    entry.set_text(words[*found % 2]);
  return entry.choice({"true", "false"}) == 0;
}

OutputSettings read_output(const Entry& entry, ValueReader& values, Problem& problem) {
  const Section section(entry, {"every", "times", "fields", "probes", "lines", "slices", "profiles",
                                "budgets", "checkpoint_every", "report"});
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
  if (const auto fields = section.find("fields"))
    output.fields = read_field_names(*fields, problem);
  if (const auto report = section.find("report")) output.report = read_switch(*report);
  for (const Entry& probe : section.get("probes", "{}").members())
    problem.probes.push_back({read_probe_name(probe), values.point(probe), probe.origin()});
  for (const Entry& line : section.get("lines", "{}").members())
    output.lines.push_back(read_line(line, values));
  for (const Entry& slice : section.get("slices", "{}").members())
    output.slices.push_back(read_slice(slice, values));
  for (const Entry& profile : section.get("profiles", "{}").members())
    problem.profiles.push_back(read_profile(profile, values, problem));
  if (const auto budgets = section.find("budgets")) read_zones(*budgets, values, problem);
  return output;
}

}  // namespace septa::inputs
