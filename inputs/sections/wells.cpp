#include "inputs/sections/wells.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "grid/program.hpp"
#include "grid/vectors.hpp"
#include "inputs/sections/cell_lists.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"

namespace septa::inputs {
namespace {

Inflow read_inflow(const Section& section, bool in_space, ValueReader& values,
                   const Problem& problem) {
  Inflow inflow(problem.scalars.size());
  for (const Entry& member : section.get("inflow", "{}").members())
    inflow[find_scalar(member, problem.scalars)] = values.field(member, {.in_space = in_space});
  return inflow;
}

std::string read_unique_name(const Section& section, const std::string& example,
                             std::set<std::string>& taken) {
  const Entry entry = section.require("name", example);
  const std::string& name = entry.text("a name");
  if (const char* fault = label_fault(name)) entry.reject(fmt::format("{}.", fault));
  if (!taken.insert(name).second) entry.reject("an earlier entry has that name. Choose another.");
  return name;
}

/// Without `z`, the well is open from the top of the grid to its bottom.
void read_place(const Section& section, ValueReader& values, Well& well) {
  const Grid& grid = values.grid();
  const auto coordinate = [&](const Entry& entry, int axis) {
    const std::vector<double>& faces = grid.axes[axis].faces;
    if (!grid.axes[axis].contains(values.number(entry)))
      entry.reject(
          fmt::format("that puts the well {} outside the grid. Choose {} from {:.12g} to {:.12g}.",
                      well.name, axis_names[axis], faces.front(), faces.back()));
    return values.coordinate(entry, axis);
  };
  const auto pair = [&](const Entry& entry, const char* form) {
    std::vector<Entry> items = entry.items();
    if (items.size() != 2) entry.reject(fmt::format("the well {} needs {}.", well.name, form));
    return items;
  };
  const std::vector<Entry> at = pair(section.require("at", "[0, 0]"), "[x, y]; its depths go in z");
  well.at = {coordinate(at[0], 0), coordinate(at[1], 1), grid.axes[2].faces.back()};
  well.to = grid.axes[2].faces.front();
  if (grid.dimensions < 3) return section.forbid("z", "the grid is 2-D. Remove it.");
  const auto [base, top] = values.column_at(well.at);
  well.at[2] = top;
  well.to = base;
  const Entry depths = section.get("z", fmt::format("[{}, {}]", well.at[2], well.to));
  const std::vector<Entry> ends = pair(depths, "[from, to]");
  // A screen may well reach beyond the surfaces of a model.
  well.at[2] = grid.layers ? values.number(ends[0]) : coordinate(ends[0], 2);
  well.to = grid.layers ? values.number(ends[1]) : coordinate(ends[1], 2);
  if (std::min(well.at[2], well.to) >= top || std::max(well.at[2], well.to) <= base)
    depths.reject(fmt::format("at the well {} the grid reaches from {:g} to {:g}. Open it there.",
                              well.name, base, top));
  if (well.at[2] == well.to)
    depths.reject(fmt::format("the well {} then has no length. Give two depths.", well.name));
}

void read_path(const Section& section, const Entry& path, ValueReader& values, Well& well) {
  if (values.dimensions() < 3) path.refuse_key("needs a 3-D grid. Write at: [x, y].");
  for (const char* key : {"at", "z"}) section.forbid(key, "so is path. Keep one.");
  for (const Entry& item : path.items()) {
    const Point point = values.point(item);
    if (!well.path.empty() && point == well.path.back())
      item.reject("the point before is the same. Remove one.");
    well.path.push_back(point);
  }
  if (well.path.size() < 2) path.reject("needs two points or more, from the head of the bore on.");
  well.at = well.path.front();
  well.to = well.path.back()[2];
}

/// Tried at the breakpoints and at a spread of times. The run catches whatever slips through.
bool ever_has_rate(const Well& well, double sign, double end) {
  constexpr int samples = 64;
  std::vector<double> times;
  for (const Series& series : well.target.series)
    times.insert(times.end(), series.times.begin(), series.times.end());
  std::erase_if(times, [=](double time) { return time <= 0 || time >= end; });
  for (int n = 0; n < samples; ++n) times.push_back(end * n / samples);
  return well.control == Well::Control::rate && std::ranges::any_of(times, [&](double time) {
           return sign * well.target.at({}, time) > 0;
         });
}

}  // namespace

Well start_well(const Section& section, ValueReader& values, const Problem& problem,
                std::set<std::string>& names) {
  const Entry& entry = section.entry();
  if (values.grid().coordinates != Grid::Coordinates::cartesian)
    entry.refuse(
        "is a well, which needs a Cartesian grid. On a radial one, the bore is the side xmin.");
  if (values.dimensions() == 1)
    entry.refuse("is a well, which needs a 2-D or 3-D grid. In 1-D, use point_sources.");
  if (values.dimensions() == 2 && (values.grid().layers || problem.flow.pressure.saturation))
    entry.refuse(
        "is a well, but with layers, a water table or a soil a 2-D grid is a vertical section. For "
        "a map, use a 3-D grid with one layer.");
  Well well;
  well.name = read_unique_name(section, "W1", names);
  well.origin = entry.origin();
  return well;
}

void read_bore(const Section& section, ValueReader& values, Well& well) {
  const auto path = section.find("path");
  path ? read_path(section, *path, values, well) : read_place(section, values, well);
  if (const auto skin = section.find("skin"))
    well.skin = values.field(*skin, {.in_time = false, .sampling = Sampling::sharp});
  const Entry radius = section.require("radius", "0.1");
  well.radius = values.number(radius, Range::positive);
  well.radius_origin = radius.origin();
}

namespace {

Well read_well(const Entry& entry, ValueReader& values, const Problem& problem,
               std::set<std::string>& names) {
  const Section section(
      entry, {"name", "at", "z", "path", "radius", "skin", "rate", "pressure", "inflow"});
  Well well = start_well(section, values, problem, names);
  read_bore(section, values, well);
  const auto rate = section.find("rate");
  const Entry target = rate ? *rate : section.one_of({"rate", "pressure"});
  if (const auto limit = section.find("pressure"); limit && rate)
    well.limit = values.field(*limit, {.in_space = false});
  well.control = target.key() == "rate" ? Well::Control::rate : Well::Control::pressure;
  well.target = values.field(target, {.in_space = false});
  const double end = problem.time ? problem.time->end : 0;
  if (well.limit && well.limit->is_constant() && ever_has_rate(well, 1, end) &&
      ever_has_rate(well, -1, end))
    refuse(well.limit->origin,
           fmt::format("is the lowest pressure while the well {} pumps and the highest while it "
                       "injects, and it does both. Write a series, with a limit for each.",
                       well.name));
  well.inflow = read_inflow(section, false, values, problem);
  return well;
}

/// The part that exchanges and fixed heads have in common.
Exchange read_cells(const Section& section, const Words& quantities, ValueReader& values,
                    const Problem& problem, std::set<std::string>& names) {
  Exchange exchange;
  exchange.name = read_unique_name(section, "river", names);
  exchange.origin = section.entry().origin();
  exchange.inflow = read_inflow(section, true, values, problem);
  const auto cells = section.find("cells");
  if (!cells) {
    exchange.where = values.condition(section.get("where", "1"));
    return exchange;
  }
  section.forbid("where", "so is cells. Keep one.");
  exchange.extent = Exchange::Extent::per_listed_cell;
  exchange.list = read_cell_list(*cells, quantities, values, problem);
  for (std::size_t n = 0; n < quantities.size(); ++n)
    if (!exchange.list->quantities.at(n).empty())
      section.forbid(quantities[n], "the table of cells has such a column too. Keep one.");
  for (std::size_t n = 0; n < problem.scalars.size(); ++n)
    if (!exchange.list->inflow[n].empty()) exchange.inflow[n] = 0;
  return exchange;
}

Exchange read_exchange(const Entry& entry, ValueReader& values, const Problem& problem,
                       std::set<std::string>& names) {
  const Section section(
      entry, {"name", "where", "cells", "conductance", "stage", "bottom", "top", "rate", "inflow"});
  const Words keys{"conductance", "stage", "bottom", "top", "rate"};
  Exchange exchange = read_cells(section, keys, values, problem, names);
  const auto is_column = [&](int n) {
    return exchange.list && !exchange.list->quantities.at(n).empty();
  };
  const auto has = [&](int n) { return is_column(n) || section.find(keys[n]); };
  const auto read = [&](int n, const char* example, const ValueRules& rules) {
    return is_column(n) ? FieldValue(0) : values.field(section.require(keys[n], example), rules);
  };
  if (has(4)) exchange.rate = read(4, "-100", {});
  if (has(4) && !(has(0) || has(1) || has(2) || has(3))) return exchange;
  exchange.conductance = read(0, "0.01", {.range = Range::not_negative, .of_scalars = true});
  const ValueRules level{.sampling = Sampling::smooth};
  exchange.stage = read(1, "10", level);
  if (has(2)) exchange.bottom = read(2, "9", level);
  if (has(3)) exchange.top = read(3, "11", level);
  return exchange;
}

Exchange read_fixed(const Entry& entry, ValueReader& values, const Problem& problem,
                    std::set<std::string>& names) {
  const Section section(entry, {"name", "where", "cells", "pressure", "inflow"});
  if (!section.find("cells")) section.require("where", "x > 900");
  Exchange fixed = read_cells(section, {"", "pressure", "", "", ""}, values, problem, names);
  fixed.is_fixed = true;
  if (!fixed.list || fixed.list->quantities[1].empty())
    fixed.stage = values.field(section.require("pressure", "10"), {.sampling = Sampling::smooth});
  return fixed;
}

Exchange on_top(const Entry& entry, const Problem& problem, std::set<std::string>& names) {
  if (!names.insert(entry.key()).second)
    entry.refuse_key("is also the name of a well or an exchange. Rename that.");
  Exchange exchange;
  exchange.name = entry.key();
  exchange.extent = Exchange::Extent::per_area_of_top;
  exchange.origin = entry.origin();
  exchange.inflow.resize(problem.scalars.size());
  return exchange;
}

/// It falls linearly from its rate at the surface to nothing at that depth below.
void read_evapotranspiration(const Entry& entry, ValueReader& values, Exchange& exchange) {
  const Section section(entry, {"rate", "surface", "depth"});
  const int top = side_of(values.grid().up(), true);
  const FieldValue rate =
      values.field(section.require("rate", "2e-3"), {.range = Range::not_negative, .side = top});
  const FieldValue depth =
      values.field(section.require("depth", "2"), {.range = Range::positive, .side = top});
  exchange.top =
      values.field(section.require("surface", "100"), {.side = top, .sampling = Sampling::smooth});
  exchange.conductance = combine(Op::divide, {rate, depth});
  exchange.stage = combine(Op::subtract, {*exchange.top, depth});
  exchange.conductance.origin = exchange.stage.origin = entry.origin();
  exchange.bottom = exchange.stage;
  exchange.is_evaporation = true;
}

bool varies_along(int axis, const FieldValue* value) {
  const auto is_stacked = [=](const auto& data) { return data->shape()[axis] > 1; };
  return value != nullptr &&
         (value->uses_coordinate(axis) || std::ranges::any_of(value->data, is_stacked));
}

void follow_water_table(const Problem& problem, Exchange& exchange) {
  const Saturation& saturation = *problem.flow.pressure.saturation;
  const auto varies = [&](const FieldValue* value) {
    return varies_along(problem.grid.up(), value);
  };
  exchange.varies_down = exchange.extent == Exchange::Extent::per_volume ||
                         varies(&problem.thickness) ||
                         std::ranges::any_of(exchange.quantities(), varies);
  if (exchange.is_evaporation) exchange.reach = Exchange::Reach::root_zone;
  if (std::ranges::count(saturation.descending, exchange.name) > 0)
    exchange.reach = Exchange::Reach::highest_wet_cell;
}

}  // namespace

void read_wells_and_exchanges(const Section& flow, ValueReader& values, Problem& problem) {
  std::set<std::string> names;
  for (const Entry& item : flow.get("wells", "[]").items())
    problem.flow.wells.push_back(read_well(item, values, problem, names));
  for (const Entry& item : flow.get("exchanges", "[]").items())
    problem.flow.exchanges.push_back(read_exchange(item, values, problem, names));
  problem.flow.inflow = read_inflow(flow, true, values, problem);
  std::vector<Exchange>& exchanges = problem.flow.exchanges;
  if (const auto fixed = flow.find("fixed"))
    for (const Entry& item : fixed->items())
      exchanges.push_back(read_fixed(item, values, problem, names));
  if (const auto recharge = flow.find("recharge")) {
    Exchange& exchange = exchanges.emplace_back(on_top(*recharge, problem, names));
    exchange.rate = values.field(*recharge, {.side = side_of(values.grid().up(), true)});
    exchange.inflow = problem.flow.inflow;
  }
  if (const auto loss = flow.find("evapotranspiration"))
    read_evapotranspiration(*loss, values, exchanges.emplace_back(on_top(*loss, problem, names)));
  if (const auto& saturation = problem.flow.pressure.saturation; saturation && !saturation->soil)
    for (Exchange& exchange : exchanges) follow_water_table(problem, exchange);
}

void refuse_injectors_without_values(const Problem& problem) {
  const Flow& flow = problem.flow;
  if (flow.model != FlowModel::darcy) return;
  for (std::size_t n = 0; n < problem.scalars.size(); ++n) {
    const Scalar& scalar = problem.scalars[n];
    const auto refuse_idle = [&](const std::optional<FieldValue>& value) {
      if (value && !scalar.is_carried())
        refuse(value->origin,
               "is set, but with fluid_capacity: 0 no fluid carries that scalar. Remove it.");
    };
    refuse_idle(flow.inflow[n]);
    for (const Exchange& exchange : flow.exchanges) {
      refuse_idle(exchange.inflow[n]);
      if (exchange.extent == Exchange::Extent::per_area_of_top && !exchange.rate.is_zero() &&
          scalar.is_carried() && !exchange.inflow[n])
        refuse(exchange.origin, fmt::format("brings water in, but no value of {0} for it. Under "
                                            "flow, write inflow: {{{0}: VALUE}}.",
                                            scalar.name));
    }
    for (const Well& well : flow.wells) {
      refuse_idle(well.inflow[n]);
      if (scalar.is_carried() && !well.inflow[n] &&
          ever_has_rate(well, 1, problem.time ? problem.time->end : 0))
        refuse_injector(well, scalar);
    }
  }
}

}  // namespace septa::inputs
