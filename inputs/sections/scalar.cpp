#include <algorithm>

#include "inputs/sections/diffusion.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"

namespace septa::inputs {
namespace {

FieldValue read_fluid_capacity(const Section& section, FlowModel model, ValueReader& values) {
  if (model == FlowModel::none) {
    section.forbid("fluid_capacity", "the case has no flow. Remove it, or add a flow.");
    return 0;
  }
  const auto capacity = section.find("capacity");
  if (capacity && !section.find("fluid_capacity"))
    capacity->refuse_key(
        "is set, so fluid_capacity must be too: the capacity of the moving fluid, "
        "which for a pure fluid is the same, or 0 if the flow does not carry this "
        "scalar.");
  const Entry entry = section.get("fluid_capacity", "1");
  FieldValue result = values.number(entry, Range::not_negative);
  result.origin = entry.origin();
  return result;
}

std::optional<Dispersivity> read_dispersivity(const Section& section, const Scalar& scalar,
                                              FlowModel model, ValueReader& values) {
  if (!scalar.is_carried())
    section.forbid("dispersivity", "no flow carries this scalar. Remove it.");
  if (model != FlowModel::darcy && model != FlowModel::prescribed)
    section.forbid("dispersivity", "only Darcy and prescribed flow disperse. Remove it.");
  const auto entry = section.find("dispersivity");
  if (!entry) return std::nullopt;
  const Section lengths(*entry, {"longitudinal", "transverse"});
  const ValueRules rules{.range = Range::not_negative, .in_time = false};
  return Dispersivity{values.field(lengths.require("longitudinal", "10"), rules),
                      values.field(lengths.get("transverse", "0"), rules)};
}

bool needs_conduction(const Boundaries<ScalarCondition>& boundaries) {
  const auto has_a_value = [](const std::vector<ScalarCondition>& conditions) {
    return std::ranges::any_of(conditions, [](const ScalarCondition& condition) {
      return condition.kind == ScalarCondition::Kind::value ||
             condition.kind == ScalarCondition::Kind::transfer;
    });
  };
  return std::ranges::any_of(boundaries.sides, has_a_value) ||
         std::ranges::any_of(boundaries.solids, has_a_value);
}

}  // namespace

void read_scalar(const Entry& entry, ValueReader& values, const Problem& problem, Scalar& scalar) {
  const Section section(
      entry, {"conductivity", "diffusivity", "capacity", "fluid_capacity", "advection", "reference",
              "source", "point_sources", "initial", "boundaries", "dispersivity", "reactions"});
  scalar.fluid_capacity = read_fluid_capacity(section, problem.flow.model, values);
  if (problem.flow.model == FlowModel::none) {
    for (const char* key : {"advection", "reference"})
      section.forbid(key, "the case has no flow. Remove it, or add a flow.");
  } else {
    scalar.advection =
        static_cast<Advection>(section.get("advection", "limited").choice({"limited", "central"}));
    scalar.reference = values.number(section.get("reference", "0"));
  }

  scalar.dispersivity = read_dispersivity(section, scalar, problem.flow.model, values);
  for (const Entry& member : section.get("reactions", "{}").members())
    scalar.reactions.push_back({find_scalar(member, problem.scalars), values.field(member)});

  const Unknown unknown = scalar.is_carried() ? Unknown::carried_scalar : Unknown::resting_scalar;
  DiffusionEquation& equation = scalar.equation;
  equation = read_diffusion_data(section, unknown, values, problem);
  if (const auto diffusivity = section.find("diffusivity")) {
    section.forbid("conductivity", "so is diffusivity, which is another name for it. Keep one.");
    section.forbid("capacity",
                   "diffusivity implies a capacity of 1. Give the conductivity instead: "
                   "diffusivity times capacity.");
    equation.conductivity = read_tensor(*diffusivity, values);
    equation.capacity.origin = equation.origin;
  } else {
    if (!section.find("conductivity") && !scalar.is_carried() &&
        needs_conduction(equation.boundaries))
      entry.refuse_key(
          "has no conductivity and no flow carries it, so its boundaries could not act. Add "
          "conductivity.");
    equation.conductivity = read_tensor(section.get("conductivity", "0"), values);
    equation.capacity = values.field(section.get("capacity", "1"), {.range = Range::not_negative});
  }
}

}  // namespace septa::inputs
