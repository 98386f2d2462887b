#include <fmt/format.h>

#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"

namespace septa::inputs {
namespace {

void read_starts(const Section& section, ValueReader& values, const Problem& problem,
                 Swarm& swarm) {
  const Entry start = section.one_of({"at", "well"});
  if (start.key() == "at") {
    section.forbid("count", "it belongs with well. Remove it.");
    for (const Entry& item : start.items()) swarm.starts.push_back(values.point(item));
    if (swarm.starts.empty()) start.reject("needs at least one point.");
    return;
  }
  Words names;
  for (const Well& well : problem.flow.wells) names.push_back(well.name);
  if (names.empty()) start.reject("the flow has no wells. Give the points under `at`.");
  swarm.well = start.choice(names);
  if (!problem.flow.wells[swarm.well].path.empty())
    start.reject("that well is not vertical. Give points around it under `at`.");
  swarm.count = static_cast<int>(values.whole_number(section.get("count", "100"), 1, 1'000'000));
}

}  // namespace

void read_particles(const Entry& entry, ValueReader& values, Problem& problem) {
  for (const Entry& member : entry.members()) {
    if (problem.flow.model == FlowModel::none) member.refuse_key("needs a flow to carry it.");
    if (problem.flow.model == FlowModel::two_phase)
      member.refuse_key("cannot follow two phases. Remove it, or use the darcy model.");
    const Section section(member, {"at", "well", "count", "direction", "porosity", "duration"});
    Swarm swarm;
    swarm.name = read_label(member);
    swarm.origin = member.origin();
    read_starts(section, values, problem, swarm);
    swarm.runs_backward = section.get("direction", "forward").choice({"forward", "backward"}) == 1;
    if (problem.flow.model == FlowModel::darcy) {
      const auto& saturation = problem.flow.pressure.saturation;
      if (saturation && !saturation->descending.empty() && problem.time &&
          problem.time->listed.empty())
        member.refuse_key(
            "needs time.periods to follow flow.water_table.descending. Give those, or remove "
            "that.");
      const Entry porosity = saturation && saturation->soil
                                 ? section.get("porosity", "water_content")
                                 : section.require("porosity", "0.25");
      swarm.porosity =
          values.field(porosity, {.range = Range::positive, .in_time = false, .of_scalars = true});
      for (int n = 0; n < pressure_variable(problem); ++n)
        if (swarm.porosity.names(n)) porosity.reject("may name no scalar.");
    } else {
      section.forbid("porosity", "only Darcy flow has one. Remove it.");
    }
    if (const auto duration = section.find("duration"))
      swarm.duration = values.number(*duration, Range::positive);
    problem.swarms.push_back(std::move(swarm));
  }
}

}  // namespace septa::inputs
