#include "inputs/sections/boundaries.hpp"

#include <fmt/format.h>

namespace septa::inputs {
namespace {

using Side = std::optional<int>;

FieldValue read_where(const Section& condition, Side side, ValueReader& values) {
  const auto where = condition.find("where");
  return where ? values.condition(*where, {.side = side}) : FieldValue(1);
}

/// A seepage face, perhaps under rain, or free drainage. Only a soil can limit evaporation.
ScalarCondition read_outlet(const Entry& entry, Side side, ValueReader& values, bool is_soil) {
  using Kind = ScalarCondition::Kind;
  const auto kind_of = [](const Entry& type) {
    return type.choice({"seepage", "free-drainage"}) == 0 ? Kind::seepage : Kind::free_drainage;
  };
  ScalarCondition condition;
  condition.origin = entry.origin();
  if (entry.is_map()) {
    const Section section(entry, {"type", "flux", "where"});
    condition.kind = kind_of(section.require("type", "seepage"));
    if (condition.kind == Kind::seepage)
      condition.value =
          values.field(section.get("flux", "0"),
                       {.range = is_soil ? Range::any : Range::not_negative, .side = side});
    else
      section.forbid("flux", "it is the rain on a seepage face. Remove it.");
    condition.where = read_where(section, side, values);
  } else {
    condition.kind = kind_of(entry);
  }
  if (condition.kind == Kind::free_drainage && side && side != side_of(values.grid().up(), false))
    entry.reject("only the bottom of the grid can drain freely.");
  return condition;
}

ScalarCondition read_scalar_condition(const Entry& entry, Side side, Unknown unknown,
                                      ValueReader& values, const Problem& problem) {
  using Kind = ScalarCondition::Kind;
  const std::string fixed = unknown == Unknown::pressure ? "pressure" : "value";
  const std::optional<Saturation>& saturation = problem.flow.pressure.saturation;
  const bool names_outlet = entry.is_scalar() && !parse_literal(entry.text("a condition"));
  if (unknown == Unknown::pressure && (names_outlet || entry.has_any({"type"})))
    return read_outlet(entry, side, values, saturation && saturation->soil);
  if (!entry.is_map())
    entry.reject(
        fmt::format("must be a condition: {{{}: ...}}, {{flux: ...}} or {{transfer: ..., "
                    "ambient: ...}}. A closed boundary is {{flux: 0}}.",
                    fixed));
  Words kinds{fixed, "flux", "transfer"};  // in the order of Kind
  if (unknown != Unknown::pressure) kinds.emplace_back("inflow");
  Words keys = kinds;
  keys.insert(keys.end(), {"ambient", "where"});
  const Section section(entry, keys);
  if (unknown == Unknown::resting_scalar)
    section.forbid("inflow", "no flow carries this scalar in. Use value, flux or transfer.");

  const Entry given = section.one_of(kinds);
  ScalarCondition condition;
  condition.kind = static_cast<Kind>(find_word(given.key(), kinds).value());
  const ValueRules rules{
      .of_scalars = condition.kind == Kind::flux || condition.kind == Kind::transfer,
      .side = side,
      .sampling = condition.kind == Kind::flux ? Sampling::mean : Sampling::smooth};
  if (condition.kind == Kind::transfer) {
    condition.transfer =
        values.field(given, {.range = Range::not_negative, .of_scalars = true, .side = side});
    condition.value = values.field(section.require("ambient", "20"), rules);
  } else {
    section.forbid("ambient", "it belongs with transfer. Remove it.");
    condition.value = values.field(given, rules);
  }
  condition.where = read_where(section, side, values);
  condition.origin = entry.origin();
  return condition;
}

PhaseCondition read_phase_condition(const Entry& entry, Side side, ValueReader& values) {
  if (!entry.is_map())
    entry.reject("must be a condition: {pressure: ..., saturation: ...} or {flux: ...}.");
  const Section section(entry, {"pressure", "saturation", "flux", "where"});
  const Entry given = section.one_of({"pressure", "flux"});
  PhaseCondition condition;
  condition.holds_pressure = given.key() == "pressure";
  if (condition.holds_pressure) {
    condition.value = values.field(given, {.side = side, .sampling = Sampling::smooth});
    const Entry saturation = section.require("saturation", "1");
    condition.saturation = values.field(saturation, {.range = Range::not_negative, .side = side});
    if (condition.saturation.is_constant() && condition.saturation.at({}, 0) > 1)
      saturation.reject("is the share of water in the pores, so cannot be above 1.");
  } else {
    section.forbid("saturation", "a flux brings water alone. Remove it.");
    condition.value = values.field(given, {.range = Range::not_negative, .side = side});
  }
  condition.where = read_where(section, side, values);
  condition.origin = entry.origin();
  return condition;
}

VelocityCondition read_velocity_condition(const Entry& entry, Side side, ValueReader& values) {
  using Kind = VelocityCondition::Kind;
  const Words types{"wall", "slip", "outflow"};  // in the order of Kind
  VelocityCondition condition;
  if (entry.is_map()) {
    const Section section(entry, {"velocity", "pressure", "stress", "type", "roughness", "where"});
    const Entry given = section.one_of({"velocity", "pressure", "stress", "type"});
    if (given.key() == "velocity") {
      condition.kind = Kind::velocity;
      condition.velocity = values.vector(given, {.side = side});
    } else if (given.key() == "pressure") {
      condition.kind = Kind::pressure;
      condition.pressure = values.field(given, {.side = side, .sampling = Sampling::smooth});
    } else if (given.key() == "stress") {
      condition.kind = Kind::stress;
      condition.stress = values.vector(given, {.side = side});
      if (side && !condition.stress[axis_of(*side)].is_zero())
        given.reject(fmt::format(
            "a stress acts along its side, so the entry for {} must be 0. For a normal load on an "
            "open side, write {{pressure: ...}}.",
            axis_names[axis_of(*side)]));
    } else {
      condition.kind = static_cast<Kind>(given.choice(types));
    }
    if (condition.kind != Kind::wall)
      section.forbid("roughness", "only {type: wall} has one. Remove it.");
    if (const auto roughness = section.find("roughness")) {
      condition.kind = Kind::wall_law;
      condition.roughness =
          values.field(*roughness, {.range = Range::not_negative, .in_time = false, .side = side});
    }
    condition.where = read_where(section, side, values);
  } else {
    entry.text("wall, slip, outflow, {velocity: [...]}, {pressure: ...} or {stress: [...]}");
    condition.kind = static_cast<Kind>(entry.choice(types));
  }
  condition.origin = entry.origin();
  return condition;
}

template <class Condition>
bool covers_everything(const std::vector<Condition>& list) {
  return !list.empty() && list.back().where.is_constant() && !list.back().where.is_zero();
}

/// `read(entry, side)` reads one condition; `fallback` is the YAML of the default one. `on_solids`
/// stands in for `default` on the solids, if it is given.
template <class Condition, class Read>
Boundaries<Condition> read_boundaries(const Entry& entry, const std::string& fallback,
                                      const Problem& problem, Read read,
                                      const std::optional<Condition>& on_solids = {}) {
  Words keys = words_of(side_names);
  keys.emplace_back("default");
  for (const Solid& solid : problem.solids) keys.push_back(solid.name);
  const Section section(entry, keys);

  const auto read_list = [&](const std::optional<Entry>& given, Side side) {
    std::vector<Condition> list;
    if (!given) return list;
    bool closed = false;
    for (const Entry& item : given->items()) {
      if (closed)
        item.refuse(
            "never applies: the first condition that holds wins, and the one before has no "
            "where. Put the condition without where last.");
      list.push_back(read(item, side));
      closed = !item.has_any({"where"});
    }
    return list;
  };
  const std::vector<Condition> defaults = read_list(section.get("default", fallback), {});
  const auto with_defaults = [&](const std::string& key, Side side) {
    std::vector<Condition> list = read_list(section.find(key), side);
    if (covers_everything(list)) return list;
    if (!side && on_solids)
      list.push_back(*on_solids);
    else
      list.insert(list.end(), defaults.begin(), defaults.end());
    return list;
  };

  Boundaries<Condition> boundaries;
  for (int side = 0; side < 6; ++side) {
    const int axis = axis_of(side);
    if (axis >= problem.grid.dimensions)
      section.forbid(side_names[side], fmt::format("a {}-D grid has no such side. Remove it.",
                                                   problem.grid.dimensions));
    else if (problem.grid.axes[axis].periodic)
      section.forbid(side_names[side], fmt::format("{} is periodic and has no boundary. Remove the "
                                                   "condition, or the axis from grid.periodic.",
                                                   axis_names[axis]));
    else
      boundaries.sides[side] = with_defaults(side_names[side], side);
  }
  for (const Solid& solid : problem.solids)
    boundaries.solids.push_back(with_defaults(solid.name, {}));
  return boundaries;
}

}  // namespace

Boundaries<ScalarCondition> read_scalar_boundaries(const Entry& entry, Unknown unknown,
                                                   ValueReader& values, const Problem& problem) {
  const bool has_axis = problem.grid.coordinates != Grid::Coordinates::cartesian &&
                        problem.grid.axes[0].faces.front() == 0;
  auto boundaries = read_boundaries<ScalarCondition>(
      entry, "{flux: 0}", problem, [&](const Entry& item, Side side) {
        ScalarCondition condition = read_scalar_condition(item, side, unknown, values, problem);
        if (has_axis && side == 0 &&
            !(condition.kind == ScalarCondition::Kind::flux && condition.value.is_zero()))
          item.refuse(
              "lies at radius 0, which has no area. Start the grid at a radius above 0 with "
              "grid.origin, or use point_sources.");
        return condition;
      });
  if (has_axis) boundaries.sides[0] = {ScalarCondition{}};  // `default` is for real sides
  return boundaries;
}

Boundaries<PhaseCondition> read_phase_boundaries(const Entry& entry, ValueReader& values,
                                                 const Problem& problem) {
  auto boundaries = read_boundaries<PhaseCondition>(
      entry, "{flux: 0}", problem,
      [&](const Entry& item, Side side) { return read_phase_condition(item, side, values); },
      PhaseCondition{});
  for (const std::vector<PhaseCondition>& conditions : boundaries.solids)
    for (const PhaseCondition& condition : conditions)
      if (condition.is_open())
        refuse(condition.origin,
               "opens a solid, but in two-phase flow solids are closed. Remove it.");
  return boundaries;
}

Boundaries<VelocityCondition> read_velocity_boundaries(const Entry& entry, ValueReader& values,
                                                       const Problem& problem) {
  using Kind = VelocityCondition::Kind;
  VelocityCondition wall;
  wall.origin = entry.origin();
  auto boundaries = read_boundaries<VelocityCondition>(
      entry, "wall", problem,
      [&](const Entry& item, Side side) { return read_velocity_condition(item, side, values); },
      wall);
  constexpr std::array kind_names{"wall", "slip", "outflow", "velocity", "pressure", "stress"};
  for (std::size_t n = 0; n < problem.solids.size(); ++n)
    for (const VelocityCondition& condition : boundaries.solids[n])
      if (condition.kind != Kind::wall && condition.kind != Kind::velocity &&
          condition.kind != Kind::wall_law)
        refuse(condition.origin,
               fmt::format("sets {} on the solid {}, but only a side of the grid can have that. "
                           "Write wall, or {{velocity: [...]}} for a wall that slides.",
                           kind_names[static_cast<int>(condition.kind)], problem.solids[n].name));
  return boundaries;
}

}  // namespace septa::inputs
