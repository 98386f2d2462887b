#include "solver/problem/problem.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include "grid/layers.hpp"
#include "grid/program.hpp"
#include "solver/problem/reservoir.hpp"

namespace septa {

void refuse_injector(const Well& well, const Scalar& without_value) {
  const std::string& scalar = without_value.name;
  refuse(well.origin, "is the well " + well.name + ", which injects, but has no value for " +
                          scalar + ". Give it inflow: {" + scalar + ": VALUE}.");
}

FieldValue wet_share(const Problem& problem, const FieldValue& unconfined) {
  const Grid& grid = problem.grid;
  const int up = grid.up();
  Int3 shape = grid.layers ? grid.cells() : Int3{1, 1, 1};
  shape[up] = grid.cells()[up];
  const FieldValue bottom =
      value_by_cell(shape, [grid](Int3 cell) { return grid.elevation(cell); });
  const FieldValue height = value_by_cell(shape, [grid, up](Int3 cell) {
    const double base = grid.elevation(cell);
    ++cell[up];
    return grid.elevation(cell) - base;
  });
  const FieldValue head = program_of(Op::scalar, pressure_variable(problem));
  const FieldValue share = combine(Op::divide, {combine(Op::subtract, {head, bottom}), height});
  return select(unconfined, combine(Op::min, {combine(Op::max, {share, 0}), 1}), 1);
}

bool reaches_down(const Flow& flow) {
  return std::ranges::any_of(flow.exchanges, [](const Exchange& exchange) {
    return exchange.reach != Exchange::Reach::own_cell;
  });
}

FieldValue force_with_buoyancy(const Problem& problem, int axis) {
  FieldValue force = problem.flow.force[axis];
  for (int n = 0; n < std::ssize(problem.scalars); ++n) {
    const Scalar& scalar = problem.scalars[n];
    if (scalar.buoyancy[axis].is_zero()) continue;
    const FieldValue excess = combine(Op::subtract, {program_of(Op::scalar, n), scalar.reference});
    force = combine(Op::add, {force, combine(Op::multiply, {excess, scalar.buoyancy[axis]})});
  }
  return force;
}

std::vector<const FieldValue*> DataList::all() const {
  std::vector<const FieldValue*> both = in_cells;
  both.insert(both.end(), on_boundaries.begin(), on_boundaries.end());
  return both;
}

bool DataList::names(int variable) const {
  return std::ranges::any_of(all(),
                             [=](const FieldValue* value) { return value->names(variable); });
}

namespace {

using Values = std::vector<const FieldValue*>;

void add(Values& values, const VectorValue& vector) {
  for (const FieldValue& component : vector) values.push_back(&component);
}

void add(Values& values, const Inflow& inflow) {
  for (const std::optional<FieldValue>& value : inflow)
    if (value) values.push_back(&*value);
}

template <class Condition, class Visit>
void for_each_condition(const Boundaries<Condition>& boundaries, Visit visit) {
  for (const auto& side : boundaries.sides) std::ranges::for_each(side, visit);
  for (const auto& solid : boundaries.solids) std::ranges::for_each(solid, visit);
}

void add(DataList& data, const DiffusionEquation& equation) {
  add(data.in_cells, equation.conductivity.diagonal);
  add(data.in_cells, equation.conductivity.off_diagonal);
  data.in_cells.insert(data.in_cells.end(), {&equation.capacity, &equation.source});
  for (const PointSource& source : equation.point_sources) data.in_cells.push_back(&source.rate);
  for_each_condition(equation.boundaries, [&](const ScalarCondition& condition) {
    data.on_boundaries.insert(data.on_boundaries.end(), {&condition.value, &condition.transfer});
  });
}

}  // namespace

bool Flow::has_wall_law() const {
  bool found = false;
  for_each_condition(boundaries, [&](const VelocityCondition& condition) {
    found = found || condition.kind == VelocityCondition::Kind::wall_law;
  });
  return found;
}

DataList data_of(const DiffusionEquation& equation) {
  DataList data;
  add(data, equation);
  return data;
}

DataList data_of(const Flow& flow) {
  DataList data = data_of(flow.pressure);
  Values& values = data.in_cells;
  values.push_back(&flow.viscosity);
  add(values, flow.force);
  if (flow.model == FlowModel::prescribed) add(values, flow.velocity);
  for_each_condition(flow.boundaries, [&](const VelocityCondition& condition) {
    add(data.on_boundaries, condition.velocity);
    add(data.on_boundaries, condition.stress);
    data.on_boundaries.push_back(&condition.pressure);
  });
  add(values, flow.inflow);
  if (flow.reservoir) flow.reservoir->add_schedules(data);
  for (const Well& well : flow.wells) {
    values.push_back(&well.target);
    if (well.limit) values.push_back(&*well.limit);
    add(values, well.inflow);
  }
  for (const Exchange& exchange : flow.exchanges) {
    for (const FieldValue* value : exchange.quantities())
      if (value != nullptr) values.push_back(value);
    if (exchange.list) values.push_back(&exchange.list->period);
    add(values, exchange.inflow);
  }
  return data;
}

DataList data_of(const Problem& problem) {
  DataList data = data_of(problem.flow);
  for (const Solid& solid : problem.solids) {
    if (!solid.motion) continue;
    add(data.on_boundaries, solid.motion->offset);
    data.on_boundaries.push_back(&solid.motion->angle);
  }
  for (const Scalar& scalar : problem.scalars) {
    add(data, scalar.equation);
    add(data.in_cells, scalar.buoyancy);
    for (const Reaction& reaction : scalar.reactions) data.in_cells.push_back(&reaction.rate);
  }
  return data;
}

bool freezes(const Problem& problem, const Scalar& scalar) {
  return scalar.equation.melting && scalar.is_carried() &&
         problem.flow.model != FlowModel::prescribed && !scalar.equation.melting->latent.is_zero();
}

bool freezes(const Problem& problem) {
  bool found = false;
  for (const Scalar& scalar : problem.scalars)
    if (freezes(problem, scalar) && std::exchange(found, true))
      refuse(scalar.equation.melting->latent.origin,
             "is a second scalar that freezes the flow, but only one can.");
  return found;
}

std::vector<int> conducting_solids(const DiffusionEquation& equation) {
  std::vector<int> numbers;
  numbers.reserve(equation.conductors.size());
  for (const Conductor& conductor : equation.conductors) numbers.push_back(conductor.solid);
  return numbers;
}

bool drives_flow(const Problem& problem, int scalar) {
  return !std::ranges::all_of(problem.scalars[scalar].buoyancy, &FieldValue::is_zero) ||
         data_of(problem.flow).names(scalar);
}

bool has_feedback(const Problem& problem) {
  const auto drives = [&](int n) { return drives_flow(problem, n); };
  const auto follows = [&](int n) {
    const Scalar& scalar = problem.scalars[n];
    return scalar.is_carried() || data_of(scalar.equation).names(pressure_variable(problem));
  };
  return std::ranges::any_of(coupled_sets(problem), [&](const std::vector<int>& set) {
    return std::ranges::any_of(set, drives) && std::ranges::any_of(set, follows);
  });
}

bool flow_follows_scalars(const Problem& problem) {
  for (int n = 0; n < std::ssize(problem.scalars); ++n)
    if (drives_flow(problem, n)) return true;
  return false;
}

bool advances_in_stages(const Problem& problem) {
  if (problem.flow.model == FlowModel::navier_stokes)
    return problem.time || problem.scalars.empty() || flow_follows_scalars(problem) ||
           freezes(problem) || problem.flow.subgrid.model != Subgrid::Model::none ||
           problem.flow.has_wall_law();
  if (problem.flow.model != FlowModel::prescribed) return false;
  return problem.time && problem.time->scheme != Scheme::implicit && problem.grid.dimensions > 1 &&
         !problem.thickness.varies_in_space() &&
         std::ranges::none_of(problem.scalars, [](const Scalar& scalar) {
           const DiffusionEquation& equation = scalar.equation;
           return scalar.dispersivity || !scalar.reactions.empty() || equation.melting ||
                  equation.source.follows_scalars() || equation.capacity.follows_scalars();
         });
}

std::vector<std::vector<int>> coupled_sets(const Problem& problem) {
  const int count = static_cast<int>(problem.scalars.size());
  std::vector<int> label(count);
  std::iota(label.begin(), label.end(), 0);
  const auto join = [&](int one, int other) {
    const int kept = std::min(label[one], label[other]);
    const int merged = std::max(label[one], label[other]);
    std::ranges::replace(label, merged, kept);
  };
  for (int n = 0; n < count; ++n) {
    for (const Reaction& reaction : problem.scalars[n].reactions) join(n, reaction.scalar);
    const DataList data = data_of(problem.scalars[n].equation);
    for (int other = 0; other < count; ++other)
      if (data.names(other)) join(n, other);
  }
  std::vector<std::vector<int>> sets(count);
  for (int n = 0; n < count; ++n) sets[label[n]].push_back(n);
  std::erase_if(sets, [](const std::vector<int>& set) { return set.empty(); });
  return sets;
}

void choose_singular_sources(Problem& problem) {
  if (problem.grid.dimensions != 3 || problem.time) return;
  const auto choose = [](DiffusionEquation& equation, const DataList& data) {
    const VectorValue& k = equation.conductivity.diagonal;
    equation.removes_singularities =
        !equation.point_sources.empty() && !equation.conductivity.is_full() && k[0].same_as(k[1]) &&
        k[0].same_as(k[2]) && std::ranges::none_of(data.all(), &FieldValue::follows_scalars);
  };
  for (Scalar& scalar : problem.scalars)
    if (!scalar.is_carried() && scalar.reactions.empty())
      choose(scalar.equation, data_of(scalar.equation));
  if (std::ranges::none_of(problem.scalars, &Scalar::is_carried))
    choose(problem.flow.pressure, data_of(problem.flow));
}

Problem initial_steady_problem(Problem problem) {
  problem.time.reset();
  problem.is_single = false;
  problem.probes.clear();
  problem.profiles.clear();
  problem.means.reset();
  problem.spectra.clear();
  problem.integrals.clear();
  problem.zones.clear();
  problem.swarms.clear();
  for (Exchange& exchange : problem.flow.exchanges)
    if (exchange.list) exchange.list = std::make_shared<CellList>(*exchange.list);
  for (Scalar& scalar : problem.scalars) {
    if (std::exchange(scalar.equation.starts_steady, false)) continue;
    const FieldValue initial = scalar.equation.initial;
    const std::vector<Conductor> conductors = scalar.equation.conductors;
    scalar.equation = {};
    scalar.equation.conductors = conductors;
    scalar.equation.initial = initial;
    scalar.fluid_capacity = 0;
    scalar.dispersivity.reset();
    scalar.reactions.clear();
  }
  problem.flow.pressure.starts_steady = false;
  if (problem.flow.model == FlowModel::navier_stokes) {
    problem.flow.model = FlowModel::prescribed;
    for (Scalar& scalar : problem.scalars) scalar.buoyancy = {};
  }
  // The problem is a copy, so its values may change.
  for (const FieldValue* value : data_of(problem).all())
    const_cast<FieldValue*>(value)->code = code_at_time(*value, 0);  // NOLINT(*-const-cast)
  return problem;
}

int halo_width(const Problem& problem) {
  const bool advects = advances_in_stages(problem)
                           ? !problem.scalars.empty()
                           : std::ranges::any_of(problem.scalars, &Scalar::is_carried);
  // Near a boundary, a probe takes the cross terms of a neighbouring cell.
  const bool has_cross_terms = problem.flow.pressure.conductivity.is_full() ||
                               std::ranges::any_of(problem.scalars, [](const Scalar& scalar) {
                                 return scalar.equation.conductivity.is_full();
                               });
  // And the cuts of a face come from the cells around it.
  const bool is_viscous =
      problem.flow.model == FlowModel::navier_stokes || problem.flow.model == FlowModel::stokes;
  const bool has_inner_walls = !problem.solids.empty() ||
                               (is_viscous && (!problem.active.is_constant() || freezes(problem)));
  return advects || problem.flow.is_upwind || has_cross_terms || has_inner_walls ? 2 : 1;
}

}  // namespace septa
