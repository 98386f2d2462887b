#include "inputs/sections/ground.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"
#include "grid/vectors.hpp"
#include "inputs/sections/layers.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"
#include "solver/problem/field_list.hpp"

namespace septa::inputs {
namespace {

/// `true`, `false` or a field value.
FieldValue read_cell_switch(const Entry& entry, ValueReader& values) {
  if (const auto is_on = find_switch(entry)) return *is_on ? 1 : 0;
  return values.condition(entry);
}

/// Van Genuchten (1980), with Mualem's permeability. For x = (α|ψ|)ⁿ and m = 1 − 1/n, the effective
/// saturation is (1 + x)^−m.
Soil van_genuchten(const Section& section, const FieldValue& psi, ValueReader& values) {
  const auto read = [&](const char* key, const char* example, Range range) {
    return values.field(section.require(key, example),
                        {.range = range, .in_time = false, .sampling = Sampling::sharp});
  };
  const FieldValue alpha = read("alpha", "3.6", Range::positive);
  const FieldValue n = read("n", "1.56", Range::positive);
  const FieldValue residual = read("residual", "0.08", Range::not_negative);
  const FieldValue saturated = read("saturated", "0.43", Range::positive);
  FieldValue drained = combine(Op::subtract, {saturated, residual});
  FieldValue m = combine(Op::subtract, {1, combine(Op::divide, {1, n})});
  if (m.is_constant() && !(m.at({}, 0) > 0)) refuse(n.origin, "must be above 1.");
  if (drained.is_constant() && !(drained.at({}, 0) > 0))
    refuse(saturated.origin, "must be above the residual water content.");
  // In space too, values out of range are then not finite, and are refused with their place.
  for (FieldValue* positive : {&m, &drained})
    if (!positive->is_constant())
      *positive = select(combine(Op::greater, {*positive, 0}), *positive, NAN);

  const auto power = [](FieldValue base, FieldValue exponent) {
    return combine(Op::power, {std::move(base), std::move(exponent)});
  };
  const FieldValue suction = combine(Op::max, {combine(Op::negate, {psi}), 0});
  const FieldValue x = power(combine(Op::multiply, {alpha, suction}), n);
  const FieldValue more = combine(Op::add, {1, x});
  const FieldValue effective = power(more, combine(Op::negate, {m}));
  // (x/(1 + x))^m is (α|ψ|)^(n − 1) times that, which has no 0/0 at saturation.
  // For n < 2 the permeability has an infinite slope there, and in a clay it falls by a tenth
  // within the rounding of a head. So the last trace of suction takes a chord.
  constexpr double chord = 1e-4;
  const FieldValue scaled = combine(Op::multiply, {alpha, suction});
  const FieldValue rise =
      combine(Op::multiply,
              {scaled, power(combine(Op::max, {scaled, chord}), combine(Op::subtract, {n, 2}))});
  const FieldValue empty = combine(Op::multiply, {rise, effective});
  const FieldValue filled = combine(Op::abs, {combine(Op::subtract, {1, empty})});
  Soil soil{
      combine(Op::add, {residual, combine(Op::multiply, {drained, effective})}),
      combine(Op::multiply, {power(more, combine(Op::multiply, {-0.5, m})), power(filled, 2)})};
  soil.water_content.origin = soil.relative_permeability.origin = section.entry().origin();
  return soil;
}

Soil read_soil(const Entry& entry, ValueReader& values, const Problem& problem) {
  const FieldValue psi = combine(Op::subtract, {program_of(Op::scalar, pressure_variable(problem)),
                                                elevation_of_cells(problem.grid)});
  define_given_field(entry, "psi", psi, values);
  const Section section(
      entry, {"alpha", "n", "residual", "saturated", "water_content", "relative_permeability"});
  if (!section.find("water_content") && !section.find("relative_permeability"))
    return van_genuchten(section, psi, values);
  for (const char* key : {"alpha", "n", "residual", "saturated"})
    section.forbid(key, "the soil is given by formulas. Remove it, or them.");
  const auto read = [&](const char* key, const char* example) {
    const Entry given = section.require(key, example);
    const FieldValue law =
        values.field(given, {.range = Range::not_negative, .in_time = false, .of_scalars = true});
    for (int n = 0; n < pressure_variable(problem); ++n)
      if (law.names(n)) given.reject("a soil may depend on psi and the place, but on no scalar.");
    // At pressures above the air's it is full, whatever the formula would give there.
    FieldValue head = combine(Op::min, {program_of(Op::scalar, pressure_variable(problem)),
                                        elevation_of_cells(problem.grid)});
    FieldValue capped = law;
    capped.code.clear();
    for (Instruction& step : head.code)
      if (step.op == Op::cell_data) step.slot = static_cast<int>(law.data.size());
    capped.data.push_back(head.data.front());
    for (const Instruction& step : law.code)
      if (step.op == Op::scalar)
        capped.code.insert(capped.code.end(), head.code.begin(), head.code.end());
      else
        capped.code.push_back(step);
    if (stack_depth(capped) > formula_stack_depth) given.reject("is nested too deeply.");
    return capped;
  };
  return {read("water_content", "0.1 + 0.3*exp(2*psi)"),
          read("relative_permeability", "exp(2*psi)")};
}

void read_water_table(const Entry& entry, ValueReader& values, const Problem& problem,
                      Saturation& saturation) {
  const Section section(entry, {"weighting", "leakance", "perched", "yields", "compressed",
                                "rewets", "needs_water", "descending", "sorbed"});
  saturation.weighting = static_cast<Saturation::Weighting>(
      section.get("weighting", "central").choice({"central", "upstream", "harmonic"}));
  saturation.leakance = static_cast<Saturation::Leakance>(
      section.get("leakance", "constant").choice({"constant", "variable", "dewatered"}));
  saturation.is_perched = read_switch(section.get("perched", "false"));
  saturation.compresses_if_full = section.get("compressed", "wet").choice({"wet", "full"}) == 1;
  if (const auto cells = section.find("yields"))
    saturation.yielding = read_cell_switch(*cells, values);
  if (const auto cells = section.find("rewets"))
    saturation.rewetting = read_cell_switch(*cells, values);
  if (const auto names = section.find("needs_water"))
    for (const Entry& name : names->items()) saturation.needs_water.push_back(name.text("a name"));
  if (const auto names = section.find("descending"))
    for (const Entry& name : names->items()) saturation.descending.push_back(name.text("a name"));
  for (const Entry& member : section.get("sorbed", "{}").members())
    saturation.sorbed[find_scalar(member, problem.scalars)] =
        values.field(member, {.range = Range::not_negative, .in_time = false});
}

Barrier read_barrier(const Entry& entry, ValueReader& values) {
  const Section section(entry, {"around", "side", "where", "conductance", "factor"});
  Barrier barrier;
  barrier.origin = entry.origin();
  const Entry place = section.one_of({"around", "side"});
  if (place.key() == "side") {
    barrier.side = place.choice(words_of(side_names, 2 * values.dimensions()));
    barrier.where = values.condition(section.require("where", "abs(x - 500) < 5"));
  } else {
    barrier.where = values.condition(place);
    barrier.along = values.condition(section.get("where", "1"));
  }
  const Entry value = section.one_of({"conductance", "factor"});
  barrier.is_factor = value.key() == "factor";
  barrier.value = values.field(
      value, {.range = Range::not_negative, .in_time = false, .sampling = Sampling::sharp});
  return barrier;
}

}  // namespace

std::optional<Saturation> read_saturation(const Section& flow, ValueReader& values,
                                          const Problem& problem) {
  Saturation saturation;
  if (const auto soil = flow.find("soil")) {
    for (const char* key : {"unconfined", "specific_yield", "water_table"})
      flow.forbid(key, "so is soil, which has no sharp water table. Keep one.");
    saturation.soil = read_soil(*soil, values, problem);
    saturation.unconfined = 1;
    define_given_field(*soil, "water_content", saturation.soil->water_content, values);
    return saturation;
  }
  const auto unconfined = flow.find("unconfined");
  if (!unconfined) {
    for (const char* key : {"specific_yield", "water_table"})
      flow.forbid(key, "there is no water table. Add unconfined: true.");
    return std::nullopt;
  }
  saturation.yielding = saturation.unconfined = read_cell_switch(*unconfined, values);
  if (const auto table = flow.find("water_table"))
    read_water_table(*table, values, problem, saturation);
  if (problem.time && !saturation.yielding.is_zero()) flow.require("specific_yield", "0.2");
  saturation.specific_yield = values.field(flow.get("specific_yield", "0"),
                                           {.range = Range::not_negative, .in_time = false});
  define_given_field(*unconfined, "saturation", wet_share(problem, saturation.unconfined), values);
  if (saturation.unconfined.is_zero() && saturation.yielding.is_zero()) return std::nullopt;
  return saturation;
}

void read_barriers(const Section& flow, ValueReader& values, Problem& problem) {
  if (const auto barriers = flow.find("barriers"))
    for (const Entry& item : barriers->items())
      problem.flow.barriers.push_back(read_barrier(item, values));
}

void refuse_unfit_ground(const Problem& problem) {
  const Flow& flow = problem.flow;
  const DiffusionEquation& pressure = flow.pressure;
  const int head = pressure_variable(problem);
  const bool follows_head = flow.viscosity.names(head) ||
                            std::ranges::any_of(pressure.conductivity.diagonal,
                                                [=](const FieldValue& k) { return k.names(head); });
  const bool is_plain = !follows_head && !pressure.conductivity.is_full();
  if (!flow.barriers.empty() && !is_plain)
    refuse(flow.barriers.front().origin,
           "needs a permeability that names no p and has no entries off its diagonal. Make the "
           "barrier a zone of its own permeability.");
  if (flow.has_pointwise_heads && pressure.saturation)
    refuse(flow.origin,
           "has pointwise heads, which allow no water table or soil. Write heads: freshwater.");
  const auto check_side = [&](const std::vector<ScalarCondition>& conditions) {
    for (const ScalarCondition& condition : conditions) {
      if (condition.kind == ScalarCondition::Kind::seepage && !pressure.saturation)
        refuse(condition.origin, "is a seepage face, which needs flow.unconfined or flow.soil.");
      if (condition.kind == ScalarCondition::Kind::free_drainage &&
          !(pressure.saturation && pressure.saturation->soil))
        refuse(condition.origin, "is free drainage, which needs flow.soil.");
      if (pressure.saturation &&
          (condition.value.follows_scalars() || condition.transfer.follows_scalars()))
        refuse(condition.origin,
               "depends on the solution, which a water table or a soil does not allow on a "
               "boundary. Use seepage, evapotranspiration or an exchange.");
    }
  };
  std::ranges::for_each(pressure.boundaries.sides, check_side);
  std::ranges::for_each(pressure.boundaries.solids, check_side);
  if (!pressure.saturation) return;
  for (const std::string& name : pressure.saturation->needs_water)
    if (std::ranges::count(flow.exchanges, name, &Exchange::name) == 0)
      refuse(flow.origin,
             "has no exchange " + name + ", which water_table.needs_water names. Remove it there.");
  for (const std::string& name : pressure.saturation->descending)
    if (std::ranges::none_of(flow.exchanges, [&](const Exchange& exchange) {
          return exchange.name == name && !exchange.is_fixed;
        }))
      refuse(flow.origin,
             "has no exchange " + name + ", which water_table.descending names. Remove it there.");
  if (!is_plain)
    refuse(pressure.conductivity.diagonal[0].origin,
           "has entries off its diagonal, or depends on p, which a water table or a soil does not "
           "allow. Give one value for each axis, and turn the grid to suit.");
  if (pressure.capacity.varies_in_time() || pressure.capacity.follows_scalars())
    refuse(pressure.capacity.origin,
           "may depend only on the place, with a water table or a soil. Remove the rest.");
  if (problem.grid.axes[problem.grid.up()].periodic ||
      problem.grid.coordinates == Grid::Coordinates::spherical)
    refuse(flow.origin,
           "has a water table or a soil, so the last axis is up, and can be neither periodic nor a "
           "radius.");
  for (const FieldValue& force : flow.force)
    if (!force.is_zero())
      refuse(
          force.origin,
          "is set, but with a water table or a soil p is the hydraulic head, which holds gravity "
          "already. Remove it.");
}

void refuse_start_below_ground(const Problem& problem) {
  const DiffusionEquation& pressure = problem.flow.pressure;
  if (!problem.time || !pressure.saturation || !pressure.stores()) return;
  if (!problem.time->listed.empty() && problem.time->listed.front().is_steady) return;
  const Grid& grid = problem.grid;
  double base = HUGE_VAL;
  for_each_position(grid.box().layer(grid.up(), 0),
                    [&](Int3 cell) { base = std::min(base, grid.elevation(cell)); });
  if (base > 0)
    refuse(problem.flow.origin,
           fmt::format("has no initial, so its head would start at 0, below the base of the ground "
                       "at {:g}. Give a head, or write initial: steady.",
                       base));
}

void confine_to_wet_part(const Problem& problem, Scalar& scalar) {
  const std::optional<Saturation>& saturation = problem.flow.pressure.saturation;
  if (!saturation || saturation->soil) return;
  // A dry cell keeps a trace, and so a value.
  const FieldValue wet = combine(Op::max, {wet_share(problem, saturation->unconfined), 1e-6});
  if (scalar.dispersivity) scalar.dispersivity->wet = wet;
  if (!scalar.fluid_capacity.same_as(1)) return;
  const auto scale = [&](FieldValue& value, const FieldValue& factor) {
    if (value.is_zero() || value.names(pressure_variable(problem))) return;
    const Origin origin = value.origin;
    value = combine(Op::multiply, {value, factor});
    value.origin = origin;
  };
  const auto confine = [&](FieldValue& value) { scale(value, wet); };
  // Along a layer the wet part is a smaller section, but upward it is a shorter way.
  const auto thin = [&](double power) {
    const FieldValue film = combine(Op::max, {wet, Dispersivity::thinnest});
    return combine(Op::multiply, {wet, combine(Op::power, {film, -power})});
  };
  DiffusionEquation& equation = scalar.equation;
  const int up = problem.grid.up();
  for (int axis = 0; axis < 3; ++axis) {
    scale(equation.conductivity.diagonal[axis], axis == up ? thin(2) : wet);
    scale(equation.conductivity.off_diagonal[axis], up == 2 && axis == 0 ? wet : thin(1));
  }
  DryGround& dry = scalar.dry_ground.emplace();
  if (!equation.capacity.names(pressure_variable(problem))) dry.capacity = equation.capacity;
  if (scalar.reactions.size() == 1 &&
      problem.scalars[scalar.reactions[0].scalar].name == scalar.name)
    dry.decay = scalar.reactions[0].rate;
  confine(equation.capacity);
  confine(equation.source);
  const Origin origin = equation.source.origin;
  for (Reaction& reaction : scalar.reactions) {
    confine(reaction.rate);
    equation.source = combine(
        Op::add, {equation.source,
                  combine(Op::multiply, {reaction.rate, program_of(Op::scalar, reaction.scalar)})});
  }
  equation.source.origin = origin;
  scalar.reactions.clear();
}

}  // namespace septa::inputs
