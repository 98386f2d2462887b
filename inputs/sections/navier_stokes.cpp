#include "inputs/sections/navier_stokes.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"

namespace septa::inputs {
namespace {

void read_viscosity(const Entry& entry, ValueReader& values, Problem& problem) {
  Flow& flow = problem.flow;
  flow.viscosity =
      values.field(entry, {.range = Range::not_negative, .of_scalars = true, .of_flow = true});
  bool names_flow = flow.viscosity.names(pressure_variable(problem));
  for (int axis = 0; axis < 3; ++axis)
    names_flow = names_flow || flow.viscosity.names(flow.velocity_variable(axis));
  if (names_flow)
    entry.reject("it may name the scalars and strain_rate, but neither p nor the velocity.");
}

void read_force(const Entry& entry, ValueReader& values, Flow& flow) {
  flow.force = values.vector(entry, {.of_scalars = true, .of_flow = true});
  for (const FieldValue& component : flow.force)
    for (int variable = 0; variable < flow.velocity_variable(0); ++variable)
      if (component.names(variable))
        refuse(
            component.origin,
            "may name the velocity, but nothing else of the solution. For a scalar, use buoyancy.");
}

/// One that varies becomes part of the force.
void read_coriolis(const Entry& entry, ValueReader& values, Flow& flow) {
  VectorValue rotation;
  if (!entry.is_list())
    rotation[2] = values.field(entry, {.sampling = Sampling::smooth});
  else if (values.dimensions() == 3)
    rotation = values.vector(entry);
  else
    entry.reject("a 2-D flow turns only about the axis normal to its plane. Write one number, f.");
  for (int axis = 0; axis < 3; ++axis) {
    const FieldValue& about = rotation[axis];
    if (about.is_constant()) {
      flow.rotation[axis] = about.at({}, 0);
      continue;
    }
    for (const int by : {1, 2}) {
      FieldValue& force = flow.force[(axis + by) % 3];
      const FieldValue other = program_of(Op::scalar, flow.velocity_variable((axis + 3 - by) % 3));
      force =
          combine(by == 1 ? Op::add : Op::subtract, {force, combine(Op::multiply, {about, other})});
      force.origin = about.origin;
      if (stack_depth(force) > formula_stack_depth)
        entry.reject("is nested too deeply to join the force.");
    }
  }
}

Subgrid read_subgrid(const Entry& entry, ValueReader& values) {
  const auto model_of = [](const Entry& name) {
    return static_cast<Subgrid::Model>(name.choice({"none", "smagorinsky", "amd"}));
  };
  const auto usual = [](Subgrid::Model model) { return model == Subgrid::Model::amd ? 0.3 : 0.17; };
  constexpr double usual_prandtl = 0.7;
  if (!entry.is_map()) return {model_of(entry), usual(model_of(entry)), usual_prandtl};
  const Section section(entry, {"model", "constant", "prandtl"});
  const Subgrid::Model model = model_of(section.require("model", "amd"));
  const auto number = [&](const char* key, double fallback) {
    return values.number(section.get(key, fmt::format("{}", fallback)), Range::positive);
  };
  return {model, number("constant", usual(model)), number("prandtl", usual_prandtl)};
}

}  // namespace

void read_fluid(const Section& section, ValueReader& values, Problem& problem) {
  Flow& flow = problem.flow;
  flow.strain_rate_variable = strain_rate_variable(problem);
  for (int axis = 0; axis < values.dimensions(); ++axis)
    if (!values.expressions().is_defined(velocity_names[axis]))
      values.expressions().define_variable(velocity_names[axis], flow.velocity_variable(axis));
  read_viscosity(section.require("viscosity", "0.01"), values, problem);
  read_force(section.get("force", values.zeros()), values, flow);
  if (const auto coriolis = section.find("coriolis")) read_coriolis(*coriolis, values, flow);
  flow.subgrid = read_subgrid(section.get("subgrid", "none"), values);
  flow.is_upwind = section.get("advection", "central").choice({"central", "upwind"}) == 1;
}

void refuse_unfit_walls(const Problem& problem) {
  const Flow& flow = problem.flow;
  const auto check = [&](const std::vector<VelocityCondition>& conditions, int solid) {
    for (const VelocityCondition& condition : conditions) {
      if (condition.kind != VelocityCondition::Kind::wall_law) continue;
      if (flow.model != FlowModel::navier_stokes)
        refuse(condition.origin,
               "has a roughness, but the law of the wall is for Navier-Stokes flow. Remove it.");
      if (flow.viscosity.is_zero() && condition.roughness.is_zero())
        refuse(condition.origin,
               "is a smooth wall, which has no grip on a fluid without viscosity. Give a viscosity "
               "or a roughness above 0, or write slip.");
      if (flow.viscosity.uses(Op::cell_data))
        refuse(condition.origin,
               "has a roughness, but the law of the wall needs the viscosity on the wall itself, "
               "which a file of cells does not give. Write the viscosity as a formula.");
      if (solid < 0) continue;
      if (conditions.size() > 1 || !condition.roughness.is_constant())
        refuse(condition.origin,
               "must have one roughness for the whole solid. Give each part a solid of its own.");
      for (const Scalar& scalar : problem.scalars) {
        for (const FieldValue& k : scalar.equation.conductivity.diagonal)
          if (k.follows_scalars() && k.names_a_coordinate() &&
              conducting_solids(scalar.equation).empty())
            refuse(k.origin,
                   "names both a scalar and a coordinate, which the law of the wall on a solid "
                   "cannot follow. Leave out one of them, or mix by flow.subgrid.");
        if (std::ranges::count(conducting_solids(scalar.equation), solid) > 0)
          refuse(condition.origin,
                 fmt::format("has a roughness, but {} lives in that solid, and the law of the wall "
                             "does not couple the two. Write wall, and resolve the layer.",
                             scalar.name));
      }
    }
  };
  for (const std::vector<VelocityCondition>& side : flow.boundaries.sides) check(side, -1);
  for (int solid = 0; solid < std::ssize(flow.boundaries.solids); ++solid)
    check(flow.boundaries.solids[solid], solid);
}

void read_precision(const Entry& entry, Problem& problem) {
  problem.is_single = entry.choice({"double", "single"}) == 1;
  if (!problem.is_single) return;
  if (problem.flow.model != FlowModel::navier_stokes)
    entry.reject("that is for Navier-Stokes flow and its scalars. Remove it.");
  if (!problem.time || problem.time->steady)
    entry.reject(
        "its rounding would pass for a steady state. Write double, or run to a time.end without "
        "time.steady.");
  for (const Scalar& scalar : problem.scalars)
    if (scalar.equation.melting || scalar.equation.capacity.follows_scalars())
      entry.reject(fmt::format(
          "{} melts or has a capacity that follows the solution, which needs double. Remove it.",
          scalar.name));
}

}  // namespace septa::inputs
