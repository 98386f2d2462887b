#include <fmt/format.h>

#include "inputs/sections/sections.hpp"
#include "inputs/sections/two_phase.hpp"
#include "inputs/sections/wells.hpp"

namespace septa::inputs {
namespace {

/// `true`, `false`, or a value in time that holds while it is not 0.
FieldValue read_timed_switch(const Entry& entry, ValueReader& values) {
  if (const auto is_on = find_switch(entry)) return *is_on ? 1 : 0;
  return values.field(entry, {.in_space = false});
}

void read_connections(const Entry& entry, ValueReader& values, Well& well, WellSchedule& schedule) {
  for (const Entry& item : entry.items()) {
    const Section section(item, {"at", "index"});
    well.screens.push_back(values.point(section.require("at", values.zeros())));
    schedule.indices.push_back(values.field(section.require("index", "10"),
                                            {.range = Range::not_negative, .in_space = false}));
  }
  if (well.screens.empty()) entry.reject("needs at least one, such as {at: [5, 5, 1], index: 10}.");
  well.at = well.screens.front();
}

void read_limits(const Section& section, ValueReader& values, WellSchedule& schedule) {
  if (const auto pressure = section.find("pressure"))
    schedule.pressure = values.field(*pressure, {.in_space = false});
  bool has_limit = schedule.pressure.has_value();
  for (std::size_t kind = 0; kind < rate_keys.size(); ++kind) {
    const auto rate = section.find(rate_keys[kind]);
    if (!rate) continue;
    const FieldValue& most = schedule.rates[kind].emplace(values.field(*rate, {.in_space = false}));
    if (most.is_constant() && most.at({}, 0) < 0)
      rate->reject(
          "in two-phase flow a rate has no sign: a well produces, unless it has injects: true.");
    has_limit = true;
  }
  if (schedule.injects.is_constant() && !schedule.injects.is_zero())
    section.forbid("oil_rate", "the well injects, and only water. Write rate.");
  if (!has_limit) section.require("pressure", "200");
}

}  // namespace

void read_reservoir_wells(const Entry& entry, ValueReader& values, Problem& problem,
                          Reservoir& reservoir) {
  const Grid& grid = problem.grid;
  std::set<std::string> names;
  for (const Entry& item : entry.items()) {
    const Section section(item, {"name", "at", "z", "path", "radius", "skin", "connections",
                                 "datum", "injects", "open", "crossflow", "pressure", "rate",
                                 "oil_rate", "water_rate", "reservoir_rate"});
    Well well = start_well(section, values, problem, names);
    if (grid.dimensions == 2 && reservoir.gravity != 0)
      item.refuse(
          "is a well, but with gravity a 2-D grid is a vertical section. Use a 3-D grid that is "
          "one cell thick.");
    WellSchedule& schedule = reservoir.schedules.emplace_back();
    if (const auto connections = section.find("connections")) {
      for (const char* key : {"at", "z", "path", "radius", "skin"})
        section.forbid(key, "so is connections. Keep one.");
      read_connections(*connections, values, well, schedule);
    } else {
      read_bore(section, values, well);
      // Each phase leaves by its own mobility, so a bore cannot be shared among cells.
      const Point centre = grid.centre(grid.locate(well.at));
      if (well.path.empty()) well.at = {centre[0], centre[1], well.at[2]};
    }
    if (const auto datum = section.find("datum")) schedule.datum = values.number(*datum);
    schedule.injects = read_timed_switch(section.get("injects", "false"), values);
    schedule.is_open = read_timed_switch(section.get("open", "true"), values);
    schedule.has_crossflow = read_switch(section.get("crossflow", "true"));
    read_limits(section, values, schedule);
    problem.flow.wells.push_back(std::move(well));
  }
}

}  // namespace septa::inputs
