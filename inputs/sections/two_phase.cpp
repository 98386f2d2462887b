#include "inputs/sections/two_phase.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"
#include "inputs/sections/diffusion.hpp"
#include "inputs/sections/ground.hpp"

namespace septa::inputs {
namespace {

/// Returns the pressure of a unit of density, gravity and height.
double read_units(const Entry& entry, Reservoir& reservoir) {
  const int units = entry.choice({"consistent", "metric", "field"});
  if (units == 0) return 1;
  constexpr double foot = 0.3048;
  constexpr double pound = 0.45359237;
  constexpr double barrel = 42 * 231 * (foot / 12) * (foot / 12) * (foot / 12);
  constexpr double millidarcy = 1e-10 / 101325;
  const bool is_field = units == 2;
  const double length = is_field ? foot : 1;
  const double volume = is_field ? barrel : 1;
  const double pressure = is_field ? pound * 9.80665 * 144 / (foot * foot) : 1e5;
  reservoir.darcy = millidarcy * length * pressure * 86400 / (1e-3 * volume);
  reservoir.unit_volume = volume / (length * length * length);
  return (is_field ? pound / foot : 1) / pressure;
}

/// The pressure at which the section's constants hold, which only a slope makes matter.
double read_reference(const Section& section, bool matters, ValueReader& values) {
  return values.number(matters ? section.require("reference", "200")
                               : section.get("reference", "0"));
}

PropertyTable read_liquid_table(const Entry& entry, ValueReader& values) {
  const std::vector<Entry> items = entry.items();
  PropertyTable table;
  for (const std::vector<double>& row :
       read_rising_rows(entry, 3, 3, "[pressure, volume factor, viscosity]", values)) {
    const Entry& item = items[table.rows.size()];
    if (row[1] <= 0 || row[2] <= 0)
      item.reject("the volume factor and the viscosity must be positive.");
    if (!table.rows.empty() && 1 / row[1] < table.rows.back()[0])
      item.reject("a liquid cannot swell as its pressure rises. Make the volume factors fall.");
    table.arguments.push_back(row[0]);
    table.rows.push_back({1 / row[1], 1 / (row[1] * row[2]), 0});
  }
  return table;
}

Liquid read_liquid(const Section& flow, const char* name, ValueReader& values) {
  const Section section(flow.require(name, "{viscosity: 1e-3}"),
                        {"density", "viscosity", "volume_factor", "compressibility",
                         "viscosibility", "reference", "table"});
  Liquid liquid;
  LiquidConstants& own = liquid.constants;
  const auto gravity = flow.find("gravity");
  if (section.find("density") || (gravity && values.number(*gravity) != 0)) {
    own.density = values.number(section.require("density", "1000"), Range::positive);
    flow.require("gravity", "9.81");
  }
  if (const auto table = section.find("table")) {
    for (const char* key :
         {"viscosity", "volume_factor", "compressibility", "viscosibility", "reference"})
      section.forbid(key, "so is table. Keep one.");
    liquid.table = read_liquid_table(*table, values);
    return liquid;
  }
  own.shrinkage = 1 / values.number(section.get("volume_factor", "1"), Range::positive);
  own.fluidity =
      own.shrinkage / values.number(section.require("viscosity", "1e-3"), Range::positive);
  own.compressibility = values.number(section.get("compressibility", "0"), Range::not_negative);
  own.viscosibility = values.number(section.get("viscosibility", "0"));
  own.reference =
      read_reference(section, own.compressibility != 0 || own.viscosibility != 0, values);
  return liquid;
}

/// Cells without pores are inactive, as in other reservoir simulators.
void read_rock(const Section& section, ValueReader& values, Problem& problem,
               Reservoir& reservoir) {
  DiffusionEquation& medium = problem.flow.pressure;
  medium.origin = section.entry().origin();
  const Entry permeability = section.require("permeability", "1e-12");
  medium.conductivity = read_tensor(permeability, values);
  const auto changes = [](const FieldValue& k) {
    return k.varies_in_time() || k.follows_scalars();
  };
  if (medium.conductivity.is_full() || std::ranges::any_of(medium.conductivity.diagonal, changes))
    permeability.reject("in two-phase flow it is fixed in time, and has one value for each axis.");
  const Entry porosity = section.require("porosity", "0.2");
  medium.capacity = values.field(porosity, {.range = Range::positive, .in_time = false});
  if (medium.capacity.is_constant() && medium.capacity.at({}, 0) > 1)
    porosity.reject("is a share of the volume, so cannot be above 1. For 20%, write 0.2.");
  if (!medium.capacity.is_constant()) {
    const Origin origin = problem.active.is_constant() ? porosity.origin() : problem.active.origin;
    problem.active = select(problem.active, medium.capacity, 0);
    problem.active.origin = origin;
  }
  const Section rock(section.get("rock", "{}"), {"compressibility", "reference"});
  reservoir.rock_compressibility =
      values.number(rock.get("compressibility", "0"), Range::not_negative);
  reservoir.rock_reference = read_reference(rock, reservoir.rock_compressibility != 0, values);
  read_barriers(section, values, problem);
}

/// With several entries to choose from, the key is required.
FieldValue read_region(const Section& section, std::size_t entries, ValueReader& values) {
  return values.field(
      entries > 1 ? section.require("region", "\"x < 50 ? 1 : 2\"") : section.get("region", "1"),
      {.in_time = false, .sampling = Sampling::condition});
}

void read_initial_state(const Entry& entry, ValueReader& values, Reservoir& reservoir) {
  const Section section(entry, {"pressure", "saturation", "equilibrium", "region"});
  const auto equilibrium = section.find("equilibrium");
  if (!equilibrium) {
    section.forbid("region", "it belongs with equilibrium. Remove it.");
    reservoir.initial_pressure =
        values.field(section.require("pressure", "200"), {.sampling = Sampling::smooth});
    reservoir.initial_saturation =
        values.field(section.require("saturation", "0.2"), {.range = Range::not_negative});
    return;
  }
  for (const char* key : {"pressure", "saturation"})
    section.forbid(key, "so is equilibrium. Keep one.");
  if (reservoir.gravity == 0)
    equilibrium->refuse_key("needs flow.gravity. Without it, give pressure and saturation.");
  for (const Entry& item : equilibrium->items()) {
    const Section given(item, {"pressure", "at", "contact", "capillary", "slices"});
    reservoir.equilibria.push_back(
        {values.number(given.require("pressure", "200")),
         values.number(given.require("at", "-2000")),
         values.number(given.require("contact", "-2050")),
         values.number(given.get("capillary", "0")),
         static_cast<int>(values.whole_number(given.get("slices", "1"), 1, 1000))});
  }
  if (reservoir.equilibria.empty())
    equilibrium->reject("needs {pressure: ..., at: ..., contact: ...}.");
  reservoir.equilibrium_region = read_region(section, reservoir.equilibria.size(), values);
}

void refuse_unfit_settings(const Entry& model, const Problem& problem) {
  if (!problem.time) model.reject("that model advances in time. Add time: {end: ...}.");
  if (!problem.scalars.empty())
    model.reject("that model carries no scalars. Remove them, or use darcy.");
  const TimeSettings& time = *problem.time;
  if (!time.listed.empty()) model.reject("time.periods is for Darcy flow. Write time.stops.");
  if (time.steady) model.reject("that model runs to time.end. Remove time.steady.");
  if (time.scheme != Scheme::automatic && time.scheme != Scheme::implicit)
    refuse(time.scheme_origin, "is not implicit, as two-phase flow always is. Remove it.");
  const SolverSettings& solver = problem.solver;
  using enum Preconditioning;
  if (solver.method == Method::cg || solver.method == Method::direct ||
      solver.format == MatrixFormat::csr ||
      std::ranges::count(std::array{automatic, multigrid, ilu0, jacobi}, solver.preconditioner) ==
          0)
    refuse(problem.solver_origin,
           "does not suit two-phase flow, which takes gmres or bicgstab, with multigrid, ilu0 or "
           "jacobi, in diagonal storage. Remove the choice.");
}

}  // namespace

const Words& two_phase_keys() {
  static const Words keys{"model",    "units",   "permeability", "porosity", "rock",
                          "barriers", "gravity", "water",        "oil",      "curves",
                          "region",   "initial", "boundaries",   "wells"};
  return keys;
}

double usual_time_tolerance(const std::optional<Entry>& flow) {
  if (flow && flow->is_map())
    for (const Entry& member : flow->members())
      if (find_word(member.key(), {"model"}) && member.is_scalar() &&
          find_word(trim(member.text("a model")), {"two-phase"}))
        return 1e-3;
  return TimeSettings{}.tolerance;
}

void read_two_phase(const Section& section, ValueReader& values, Problem& problem) {
  refuse_unfit_settings(section.require("model", "two-phase"), problem);
  Reservoir reservoir;
  const double weight = read_units(section.get("units", "consistent"), reservoir);
  read_rock(section, values, problem, reservoir);
  for (const int phase : {water, oil})
    reservoir.liquids[phase] = read_liquid(section, phase_names[phase], values);
  const Entry gravity = section.get("gravity", "0");
  reservoir.gravity = weight * values.number(gravity, Range::not_negative);
  const Grid& grid = problem.grid;
  if (reservoir.gravity != 0 &&
      (grid.axes[grid.up()].periodic ||
       (grid.dimensions == 1 && grid.coordinates != Grid::Coordinates::cartesian)))
    gravity.reject("it acts down the last axis, which can then be neither periodic nor a radius.");
  reservoir.curves = read_saturation_curves(
      section.require("curves", "{water: s^2, oil: (1 - s)^2}"), values, problem);
  reservoir.region = read_region(section, reservoir.curves.size(), values);
  read_initial_state(section.require("initial", "{pressure: 200, saturation: 0.2}"), values,
                     reservoir);
  reservoir.boundaries = read_phase_boundaries(section.get("boundaries", "{}"), values, problem);
  read_reservoir_wells(section.get("wells", "[]"), values, problem, reservoir);
  problem.flow.reservoir = std::make_shared<Reservoir>(std::move(reservoir));
}

}  // namespace septa::inputs
