#include <fmt/format.h>

#include "inputs/sections/diffusion.hpp"
#include "inputs/sections/ground.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/navier_stokes.hpp"
#include "inputs/sections/sections.hpp"
#include "inputs/sections/two_phase.hpp"
#include "inputs/sections/wells.hpp"

namespace septa::inputs {
namespace {

/// A key of another model gets a message of its own, rather than "unknown key".
Section keys_of_model(const Section& all, const std::string& model, const Words& keys) {
  for (const Entry& member : all.entry().members())
    if (!find_word(member.key(), keys))
      member.refuse_key(
          fmt::format("is not a key of the {} model, which takes {}.", model, join(keys)));
  return {all.entry(), keys};
}

void read_buoyancy(const Entry& entry, ValueReader& values, std::vector<Scalar>& scalars,
                   const ValueRules& rules = {.in_space = false, .in_time = false}) {
  for (const Entry& member : entry.members())
    scalars[find_scalar(member, scalars)].buoyancy = values.vector(member, rules);
}

const Words darcy_keys{"model",
                       "permeability",
                       "viscosity",
                       "storage",
                       "force",
                       "source",
                       "point_sources",
                       "initial",
                       "boundaries",
                       "buoyancy",
                       "inflow",
                       "wells",
                       "exchanges",
                       "unconfined",
                       "specific_yield",
                       "water_table",
                       "soil",
                       "recharge",
                       "evapotranspiration",
                       "fixed",
                       "barriers",
                       "heads"};

void read_darcy(const Section& all, ValueReader& values, Problem& problem) {
  const Section section = keys_of_model(all, "darcy", darcy_keys);
  Flow& flow = problem.flow;
  values.allow_pressure();
  std::optional<Saturation> saturation = read_saturation(section, values, problem);
  const TensorValue permeability = read_tensor(section.require("permeability", "1e-12"), values);
  flow.viscosity =
      values.field(section.get("viscosity", "1"), {.range = Range::positive, .of_scalars = true});
  flow.force = values.vector(section.get("force", values.zeros()));
  const bool has_initial = section.find("initial").has_value();
  flow.pressure.saturation = saturation;  // the boundaries ask for it
  flow.pressure = read_diffusion_data(section, Unknown::pressure, values, problem);
  flow.pressure.conductivity = permeability;
  flow.pressure.saturation = std::move(saturation);
  flow.pressure.capacity =
      values.field(section.get("storage", "0"), {.range = Range::not_negative, .of_scalars = true});
  read_buoyancy(section.get("buoyancy", "{}"), values, problem.scalars);
  read_wells_and_exchanges(section, values, problem);
  read_barriers(section, values, problem);
  if (const auto heads = section.find("heads"))
    flow.has_pointwise_heads = heads->choice({"freshwater", "pointwise"}) == 1;
  refuse_unfit_ground(problem);
  if (!has_initial) refuse_start_below_ground(problem);
}

void read_stokes(const Section& all, ValueReader& values, Problem& problem) {
  const Section section =
      keys_of_model(all, "stokes", {"model", "viscosity", "force", "buoyancy", "boundaries"});
  Flow& flow = problem.flow;
  flow.viscosity = values.field(section.require("viscosity", "1"),
                                {.range = Range::positive, .of_scalars = true, .of_flow = true});
  flow.force = values.vector(section.get("force", values.zeros()));
  read_buoyancy(section.get("buoyancy", "{}"), values, problem.scalars, {});
  flow.boundaries = read_velocity_boundaries(section.get("boundaries", "{}"), values, problem);
}

void read_bulk_velocity(const Entry& entry, ValueReader& values, Flow& flow) {
  const std::vector<Entry> items =
      entry.is_list() ? entry.per_axis(values.dimensions()) : entry.items();
  for (int axis = 0; axis < std::ssize(items); ++axis) {
    if (entry.is_list() && items[axis].is_null()) continue;
    const double speed = values.number(items[axis]);
    if (values.grid().axes[axis].periodic)
      flow.bulk_velocity[axis] = speed;
    else if (speed != 0 || !entry.is_list())
      items[axis].reject(
          fmt::format("a bulk velocity can be held only along a periodic axis. Add {} "
                      "to grid.periodic, or give a list with 0 for it.",
                      axis_names[axis]));
  }
}

void read_navier_stokes(const Section& all, ValueReader& values, Problem& problem) {
  const Section section =
      keys_of_model(all, "navier-stokes",
                    {"model", "viscosity", "force", "buoyancy", "bulk_velocity", "initial",
                     "boundaries", "coriolis", "subgrid", "advection"});
  Flow& flow = problem.flow;
  read_fluid(section, values, problem);
  read_buoyancy(section.get("buoyancy", "{}"), values, problem.scalars);
  if (const auto bulk = section.find("bulk_velocity")) read_bulk_velocity(*bulk, values, flow);
  const Entry initial = section.get("initial", values.zeros());
  if (says_steady(initial, values))
    initial.reject(
        "a Navier-Stokes flow cannot start steady. Run it with time.steady, and start from that "
        "final.h5.");
  flow.velocity = values.vector(initial, {.faces = FaceUse::smooth});
  flow.boundaries = read_velocity_boundaries(section.get("boundaries", "{}"), values, problem);
}

void read_prescribed(const Section& all, ValueReader& values, Problem& problem) {
  const Section section = keys_of_model(all, "prescribed", {"model", "velocity"});
  problem.flow.velocity =
      values.vector(section.require("velocity", values.zeros()), {.faces = FaceUse::bounded});
}

}  // namespace

void read_flow(const Entry& entry, ValueReader& values, Problem& problem) {
  Words keys = darcy_keys;
  keys.insert(keys.end(), {"bulk_velocity", "velocity", "coriolis", "subgrid", "advection"});
  for (const std::string& key : two_phase_keys())
    if (!find_word(key, keys)) keys.push_back(key);
  const Section all(entry, keys);
  const Entry model = all.require("model", "darcy");
  constexpr std::array models{FlowModel::darcy, FlowModel::navier_stokes, FlowModel::prescribed,
                              FlowModel::stokes, FlowModel::two_phase};
  Flow& flow = problem.flow;
  flow.model =
      models[model.choice({"darcy", "navier-stokes", "prescribed", "stokes", "two-phase"})];
  flow.origin = entry.origin();
  if (flow.model == FlowModel::darcy) return read_darcy(all, values, problem);
  if (flow.model == FlowModel::two_phase)
    return read_two_phase(keys_of_model(all, "two-phase", two_phase_keys()), values, problem);
  if (problem.grid.layers) model.reject("a grid with layers takes only Darcy flow.");
  if (problem.time && !problem.time->listed.empty())
    model.reject("time.periods is for Darcy flow, or for none. Write time.step.");
  if (flow.model == FlowModel::prescribed) return read_prescribed(all, values, problem);
  if (problem.grid.coordinates != Grid::Coordinates::cartesian)
    model.reject("that needs a Cartesian grid. Remove grid.geometry, and use three dimensions.");
  if (values.dimensions() == 1)
    model.reject("that needs a 2-D or 3-D grid. Add an axis to grid.cells.");
  if (problem.thickness.varies_in_space())
    refuse(problem.thickness.origin,
           "varies in space, which Stokes and Navier-Stokes flow do not allow. Use a 3-D grid.");
  if (flow.model == FlowModel::navier_stokes)
    read_navier_stokes(all, values, problem);
  else
    read_stokes(all, values, problem);
}

}  // namespace septa::inputs
