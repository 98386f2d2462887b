#include <algorithm>

#include "grid/program.hpp"
#include "inputs/sections/conductors.hpp"
#include "inputs/sections/diffusion.hpp"
#include "inputs/sections/ground.hpp"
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
  const Section lengths(*entry, {"longitudinal", "transverse", "faces"});
  const ValueRules rules{.range = Range::not_negative, .in_time = false};
  return Dispersivity{values.field(lengths.require("longitudinal", "10"), rules),
                      values.field(lengths.get("transverse", "0"), rules),
                      lengths.get("faces", "all").choice({"all", "inner"}) == 1};
}

/// A rate that depends on the solution makes its reaction a nonlinear source.
void read_reactions(const Entry& entry, ValueReader& values, const Problem& problem,
                    Scalar& scalar) {
  FieldValue& source = scalar.equation.source;
  for (const Entry& member : entry.members()) {
    const Reaction reaction{find_scalar(member, problem.scalars),
                            values.field(member, {.of_scalars = true})};
    if (!reaction.rate.follows_scalars()) {
      scalar.reactions.push_back(reaction);
      continue;
    }
    source = combine(
        Op::add,
        {combine(Op::multiply, {reaction.rate, program_of(Op::scalar, reaction.scalar)}), source});
    if (stack_depth(source) > formula_stack_depth)
      member.reject("is nested too deeply to join the source.");
  }
}

Melting read_melting(const Entry& entry, ValueReader& values) {
  const Section section(entry, {"at", "latent", "range"});
  return {values.field(section.require("at", "273.15"), {.in_time = false}),
          values.field(section.require("latent", "3.1e8"),
                       {.range = Range::not_negative, .in_time = false}),
          values.number(section.get("range", "0"), Range::not_negative)};
}

template <class Condition, class Test>
FieldValue where_any(const std::vector<Condition>& conditions, Test test) {
  FieldValue found = 0;
  for (auto condition = conditions.rbegin(); condition != conditions.rend(); ++condition)
    found = select(condition->where, test(*condition) ? 1 : 0, found);
  return found;
}

FieldValue opening(const Flow& flow, int side) {
  if (flow.model == FlowModel::prescribed) return 1;
  if (flow.model == FlowModel::darcy)
    return where_any(flow.pressure.boundaries.sides[side], [](const ScalarCondition& condition) {
      return condition.kind != ScalarCondition::Kind::flux || !condition.value.is_zero();
    });
  return where_any(flow.boundaries.sides[side], [=](const VelocityCondition& condition) {
    return condition.kind == VelocityCondition::Kind::outflow ||
           condition.kind == VelocityCondition::Kind::pressure ||
           !condition.velocity[axis_of(side)].is_zero();
  });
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
              "source", "point_sources", "initial", "boundaries", "dispersivity", "reactions",
              "melting", "solids", "evaporates"});
  const bool gives_capacity = section.find("capacity").has_value();
  scalar.fluid_capacity = read_fluid_capacity(section, problem.flow.model, values);
  if (problem.flow.model == FlowModel::none) {
    for (const char* key : {"advection", "reference"})
      section.forbid(key, "the case has no flow. Remove it, or add a flow.");
  } else {
    scalar.advection = static_cast<Advection>(
        section.get("advection", "limited").choice({"limited", "central", "upwind", "tvd"}));
    if (scalar.advection >= Advection::upwind && problem.flow.model != FlowModel::darcy)
      section.get("advection", "").reject("that is for Darcy flow. Write limited.");
    scalar.reference = values.number(section.get("reference", "0"));
  }

  if (problem.flow.model == FlowModel::darcy)
    scalar.evaporates =
        read_switch(section.get("evaporates", scalar.fluid_capacity.same_as(1) ? "false" : "true"));
  else
    section.forbid("evaporates", "only the water of Darcy flow evaporates. Remove it.");

  scalar.dispersivity = read_dispersivity(section, scalar, problem.flow.model, values);
  const Unknown unknown = scalar.is_carried() ? Unknown::carried_scalar : Unknown::resting_scalar;
  DiffusionEquation& equation = scalar.equation;
  equation = read_diffusion_data(section, unknown, values, problem);
  for (int side = 0; side < 6 && scalar.is_carried(); ++side)
    equation.boundaries.openings[side] = opening(problem.flow, side);
  read_reactions(section.get("reactions", "{}"), values, problem, scalar);
  if (const auto melting = section.find("melting"))
    equation.melting = read_melting(*melting, values);
  if (carries_latent_heat(problem, scalar) && equation.melting->latent.varies_in_space())
    refuse(equation.melting->latent.origin, "is carried by the flow, so it must be one number.");
  if (const auto diffusivity = section.find("diffusivity")) {
    section.forbid("conductivity", "so is diffusivity, which is another name for it. Keep one.");
    section.forbid("capacity",
                   "diffusivity implies a capacity of 1. Give the conductivity instead: "
                   "diffusivity times capacity.");
    equation.conductivity = read_tensor(*diffusivity, values);
    equation.capacity.origin = equation.origin;
  } else {
    if (!section.find("conductivity") && !section.find("solids") && !scalar.is_carried() &&
        needs_conduction(equation.boundaries))
      entry.refuse_key(
          "has no conductivity and no flow carries it, so its boundaries could not act. Add "
          "conductivity.");
    equation.conductivity = read_tensor(section.get("conductivity", "0"), values);
    equation.capacity = values.field(section.get("capacity", "1"),
                                     {.range = Range::not_negative, .of_scalars = true});
  }
  confine_to_wet_part(problem, scalar);
  read_conductors(section, gives_capacity, values, problem, scalar);
}

}  // namespace septa::inputs
