#include "solver/simulation/grid_simulation.hpp"

#include <fmt/format.h>

#include "grid/program.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/physics/two_phase/two_phase_flow.hpp"
#include "solver/problem/gradient_request.hpp"
#include "solver/simulation/implicit_coupling.hpp"
#include "solver/simulation/resuming.hpp"
#include "solver/simulation/steady_flow.hpp"

namespace septa {
namespace {

template <class B>
std::unique_ptr<Model> make_model(Mesh<B>& mesh, const Problem& problem) {
  if (problem.flow.model == FlowModel::two_phase) return make_two_phase_flow(mesh, problem);
  if (advances_in_stages(problem)) return std::make_unique<StagedCoupling<B>>(mesh, problem);
  return std::make_unique<ImplicitCoupling<B>>(mesh, problem);
}

/// Each point has its value on one rank at most, and NaN on the others.
std::vector<double> from_their_ranks(const Communicator& ranks, std::vector<double> values) {
  ranks.combine(values, 0);
  std::ranges::replace(values, -HUGE_VAL, NAN);
  return values;
}

/// Runs `work`, and says in any numerical failure when it happened.
template <class Work, class When>
void during(Work work, When when) {
  try {
    work();
  } catch (const NumericalError& error) {
    throw NumericalError(fmt::format("{} ({})", error.what(), when()));
  }
}

/// The variable 0, disturbed by about 0.1% of its range and kept within that.
FieldValue disturbed(const Grid& grid, const FieldStatistics& range) {
  const FieldValue value = program_of(Op::scalar);
  const FieldValue room = combine(Op::multiply, {combine(Op::subtract, {value, range.min}),
                                                 combine(Op::subtract, {range.max, value})});
  const FieldValue waves = combine(Op::multiply, {uneven_waves(grid), room});
  return combine(Op::add, {value, combine(Op::multiply, {waves, 4e-3 / (range.max - range.min)})});
}

MeshShape shape_of(const Problem& problem, const Communicator& communicator,
                   std::optional<Int3> parts) {
  MeshShape shape{problem.grid,        problem.thickness, problem.active, problem.solids,
                  halo_width(problem), &communicator,     parts};
  const FlowModel model = problem.flow.model;
  shape.has_wall_faces =
      !problem.scalars.empty() || (model != FlowModel::navier_stokes && model != FlowModel::stokes);
  shape.may_freeze = freezes(problem);
  shape.keeps_columns = reaches_down(problem.flow);
  const Scheme scheme = problem.time ? problem.time->scheme : Scheme::automatic;
  const bool is_explicit = scheme == Scheme::explicit_steps || scheme == Scheme::adi;
  if (advances_in_stages(problem) || is_explicit) shape.least_volume = 0.25;
  if (!advances_in_stages(problem) && is_explicit) shape.least_distance = 0.1;
  return shape;
}

/// A disturbance would change what a closed scalar holds for good.
bool has_an_open_boundary(const DiffusionEquation& equation) {
  const auto opens = [](const std::vector<ScalarCondition>& conditions) {
    return std::ranges::any_of(conditions, [](const ScalarCondition& condition) {
      return condition.kind != ScalarCondition::Kind::flux;
    });
  };
  return std::ranges::any_of(equation.boundaries.sides, opens) ||
         std::ranges::any_of(equation.boundaries.solids, opens);
}

}  // namespace

template <class B>
GridSimulation<B>::GridSimulation(Problem problem, const Communicator& communicator,
                                  std::optional<Int3> parts)
    : problem_(std::move(problem)),
      mesh_(shape_of(problem_, communicator, parts)),
      model_(make_model(mesh_, problem_)),
      statistics_(
          mesh_, problem_, [this](const std::string& name) -> const Field& { return state_[name]; },
          [this] { return solution(); }),
      state_(mesh_, list_fields(problem_), statistics_.added_to(model_->fields())),
      forcing_(data_of(problem_)),
      controller_(problem_.time.value_or(TimeSettings{}), forcing_, starts_of_averages(problem_)) {
  forcing_.follow_motion(mesh_, data_of(problem_));
  for (int n = 0; n <= pressure_variable(problem_) && !problem_.solids.empty() && !mesh_.moves();
       ++n)
    std::ranges::copy(
        account_for_solids(mesh_, equation_of(problem_, n),
                           n < pressure_variable(problem_) ? problem_.scalars[n].name : "",
                           problem_.time ? problem_.time->end : 0),
        std::back_inserter(remarks_));
  std::vector<Point> places;
  for (const Probe& probe : problem_.probes) places.push_back(probe.at);
  std::vector<PointInCell> probes;
  std::vector<bool> is_found(places.size());
  for (const Field* field : state_.solution())
    for (std::size_t n = 0; const PointInCell& point : state_.mesh_of(*field).find(places)) {
      probes.push_back(point);
      is_found[n] = is_found[n] || point.found;
      ++n;
    }
  for (std::size_t n = 0; n < places.size(); ++n)
    if (!is_found[n])
      refuse(problem_.probes[n].origin,
             fmt::format("lies at {}, in a masked cell. Move it to an active one.",
                         format_point(places[n], mesh_.dimensions())));
  probes_ = Buffer<B, PointInCell>(probes);
  probe_values_.ensure(probes_.size());
}

template <class B>
std::vector<std::string> GridSimulation<B>::plan() const {
  std::vector<std::string> lines = model_->plan();
  lines.insert(lines.end(), remarks_.begin(), remarks_.end());
  for (const Scalar& scalar : problem_.scalars)
    if (const auto& melting = scalar.equation.melting;
        melting && melting->range == 0 && scalar.equation.initial.same_as(melting->at))
      lines.push_back(scalar.name +
                      ": starts solid, as it is exactly at its melting point; a liquid must "
                      "start a little above");
  return lines;
}

template <class B>
State<B>& GridSimulation<B>::state() {
  if (std::exchange(begun_, true)) return state_;
  start_steady_fields();
  during([&] { model_->begin(0); }, [] { return "step 0, time 0"; });
  return state_;
}

template <class B>
void GridSimulation<B>::start_steady_fields() {
  std::vector<std::string> names;
  for (const Scalar& scalar : problem_.scalars) {
    if (!scalar.equation.starts_steady) continue;
    names.push_back(scalar.name);
    if (scalar.equation.melting) names.push_back(scalar.name + "_liquid");
  }
  if (problem_.flow.pressure.starts_steady) names.emplace_back("p");
  if (names.empty()) return;
  GridSimulation steady(initial_steady_problem(problem_), mesh_.ranks(), mesh_.domain().parts);
  steady.solve_steady();
  // The two may have halos of different widths.
  const Subdomain& domain = mesh_.domain();
  for (const std::string& name : names) {
    const HostField found = steady.state_.fetch(name, problem_.grid.box(), /*hides=*/false);
    std::vector<double> values(domain.size);
    for_each_position(domain.box, [&](Int3 cell) {
      if (const double value = found.values[domain.box.packed_index(cell)]; !std::isnan(value))
        values[domain.cell(cell)] = value;
    });
    B::upload(state_[name].stored(), values.data(), values.size() * sizeof(double));
    if (state_[name].take_back) state_[name].take_back();
  }
}

template <class B>
void GridSimulation<B>::disturb() {
  for (int n = 0; n < std::ssize(problem_.scalars); ++n) {
    const Scalar& scalar = problem_.scalars[n];
    const FieldStatistics range = state_.statistics(scalar.name);
    if (!drives_flow(problem_, n) || !has_an_open_boundary(scalar.equation) ||
        !(range.max > range.min))
      continue;
    CellView<double> values = state_[scalar.name].stored();
    Variables own(1);
    own.set(0, {values, values});
    Sampler<B>(mesh_of(mesh_, scalar.equation).geometry(), disturbed(problem_.grid, range),
               Rule::any, &own)
        .at_cells(0, values);
  }
}

template <class B>
void GridSimulation<B>::solve_steady() {
  if (problem_.time) throw InputError("a case with `time` has no steady solve; advance it instead");
  state();
  const std::function<void()> seed =
      has_feedback(problem_) ? [this] { disturb(); } : std::function<void()>{};
  auto* staged = dynamic_cast<StagedCoupling<B>*>(model_.get());
  during(
      [&] { staged != nullptr ? settle(mesh_, *staged, seed) : find_steady_state(*model_, seed); },
      [] { return "step 0, the steady state"; });
  particles_.follow(Step::steady(0));
}

template <class B>
void GridSimulation<B>::step(double target) {
  if (!problem_.time) throw InputError("a case without `time` cannot be advanced");
  state();
  during(
      [&] {
        while (!take_part(target)) {
        }
      },
      [&] { return fmt::format("step {}, time {:g}", steps() + 1, time()); });
}

template <class B>
std::vector<CentredField> GridSimulation<B>::solution() const {
  std::vector<CentredField> fields;
  for (const Field* field : state_.solution()) fields.push_back(field->centred());
  return fields;
}

/// Returns true if that has completed a step.
template <class B>
bool GridSimulation<B>::take_part(double target) {
  bool has_caught_up = false;
  for (TimeAverage* average : statistics_.averages()) {
    if (!average->covers(time())) continue;
    const bool is_at_switch = forcing_.switches_at(time());
    // A field without memory jumps with the data, and an average needs both of its values.
    if (is_at_switch && forcing_.jumps_at(time()) && !std::exchange(has_caught_up, true))
      model_->begin(Step{time()}.at(0));
    if (is_at_switch || !average->has_sample_at(time())) average->restart(time());
  }
  particles_.prepare();
  const Step step = find_step(*model_, controller_, target);
  const double change = model_->accept(step);
  particles_.follow(step);
  for (TimeAverage* average : statistics_.averages())
    if (average->covers(step.start)) average->advance(step.end);
  const bool is_whole = controller_.advance(step);
  if (problem_.time->steady) judge_steadiness(step, change);
  return is_whole;
}

/// A slow mode can hide behind a fast one that is dying out, so the equations have the last word.
/// Asking them takes a solve, so a "no" stands until the time has grown by a tenth.
template <class B>
void GridSimulation<B>::judge_steadiness(const Step& step, double change) {
  const double end = std::max(problem_.time->end, time());
  unsteadiness_ =
      std::max(settling_.remaining_change(step, change, end), forcing_.share_to_come(time(), end));
  if (unsteadiness_ >= problem_.time->steady) return;
  auto& [when, answer] = last_look_;
  if (time() > 1.1 * when || answer < problem_.time->steady)
    last_look_ = {time(), model_->change_within(std::max(end - time(), time()))};
  unsteadiness_ = std::max(unsteadiness_, answer);
}

template <class B>
Diagnostics GridSimulation<B>::diagnostics() {
  const std::vector<const Field*>& fields = state().solution();
  Diagnostics diagnostics;
  const int count = static_cast<int>(problem_.probes.size());
  for (std::size_t n = 0; count > 0 && n < fields.size(); ++n)
    fields[n]->interpolate(probes_.data() + n * count, count, probe_values_.data() + n * count);
  const std::vector<double> values = from_their_ranks(mesh_.ranks(), probe_values_.to_host());
  for (int probe = 0; probe < count; ++probe) {
    Named<double>& row =
        diagnostics.probes.emplace_back(problem_.probes[probe].name, Named<double>{}).second;
    for (const Field* field : fields)
      row.emplace_back(field->name, values[row.size() * count + probe]);
  }
  model_->report(diagnostics);
  for (std::size_t n = 0; n < problem_.solids.size(); ++n)
    diagnostics.solids.push_back({problem_.solids[n].name, {{"volume", mesh_.solid_volumes()[n]}}});
  diagnostics.integrals = statistics_.integrals(time());
  return diagnostics;
}

template <class B>
Named<SolveRecord> GridSimulation<B>::solves() const {
  Named<SolveRecord> all = model_->solves();
  for (auto& [field, record] : all)
    for (const auto& [other, earlier] : earlier_solves_)
      if (other == field) include_earlier(record, earlier);
  return all;
}

template <class B>
void GridSimulation<B>::store(const std::string& field, std::span<const double> values) {
  if (field == "velocity")
    state().store_velocity(values);
  else
    state().store(field, values);
  during([&] { restart(); }, [&] { return fmt::format("after {} was set", field); });
}

template <class B>
void GridSimulation<B>::restart() {
  state();
  unsteadiness_ = HUGE_VAL;
  model_->begin(time());
  controller_.restart();
  for (TimeAverage* average : statistics_.averages())
    if (average->covers(time())) average->restart(time());
}

template <class B>
DeviceField GridSimulation<B>::locate(const std::string& field) {
  const Field& found = state()[field];
  if (!found.centred) throw InputError(fmt::format("{} is not a field of the solution", field));
  if (problem_.is_single)
    throw InputError("fields in single precision cannot be shared in place; take a copy instead");
  const Subdomain& domain = mesh_.domain();
  const CentredField centred = found.centred();
  DeviceField located{centred.values.as<double>() + domain.origin, domain.box.end, domain.stride};
  if (centred.shift != 0) ++located.shape[velocity_axis(field)];
  B::synchronize();
  return located;
}

template <class B>
std::vector<double> GridSimulation<B>::gradient(GradientRequest request) {
  if (mesh_.ranks().size() > 1) refuse_gradient("a run on several ranks", "use one.");
  std::vector<double> found;
  model_->add_gradient(request, found);
  if (!request.weights.empty())
    refuse_gradient(request.weights.begin()->first,
                    "gradients are of probes of scalars and of Darcy's p, of what is conducted "
                    "through boundaries, and of the rates and pressures of wells and exchanges.");
  return found;
}

template <class B>
std::vector<double> GridSimulation<B>::sample(const std::string& field,
                                              const std::vector<Point>& at) {
  const Field& found = state()[field];
  if (!found.interpolate) throw InputError(fmt::format("{} is not a field of the solution", field));
  const Buffer<B, PointInCell> points(state_.mesh_of(found).find(at));
  Buffer<B> values(points.size());
  found.interpolate(points.data(), static_cast<int>(at.size()), values.data());
  return from_their_ranks(mesh_.ranks(), values.to_host());
}

template <class B>
Named<Table> GridSimulation<B>::profiles() {
  state();
  return statistics_.profiles();
}

template <class B>
Named<Table> GridSimulation<B>::spectra() {
  state();
  return statistics_.spectra();
}

template <class B>
void GridSimulation<B>::archive(const ArchiveGroup& state) {
  keep_outline(state, problem_);
  const bool has_fixed_mask =
      !mesh_.moves() && (!problem_.solids.empty() || !problem_.active.is_constant());
  const Buffer<B> shown = has_fixed_mask ? mesh_.shown_cells() : Buffer<B>{};
  for (const auto& [name, field] : {std::pair("mask", shown.data()),
                                    {"thickness", mesh_.thickness_at_centres()},
                                    {"elevation", mesh_.geometry().layers.elevation.data()}})
    if (!state["grid"].matches(B{}, name, mesh_.domain(), field))
      throw InputError(fmt::format("its grid has another {} than this case's", name));
  // Beginning also prepares what never changes, and is not saved.
  if (state.is_loading() && !std::exchange(begun_, true)) model_->begin(0);
  this->state().archive(state);
  controller_.archive(state["clock"]);
  settling_.archive(state["clock"]);
  state["clock"].keep("unsteadiness", unsteadiness_);
  state["clock"].keep("last_look", std::span(last_look_));
  model_->archive(state);
  particles_.archive(state["particles"]);
  statistics_.archive(state);
  Named<SolveRecord> records = solves();
  keep_records(state["solves"], records);
  if (state.is_loading()) earlier_solves_ = std::move(records);
}

SEPTA_INSTANTIATE_CLASS(GridSimulation)

}  // namespace septa
