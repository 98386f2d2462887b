#include "solver/simulation/staged_coupling.hpp"

#include <fmt/format.h>
#include <numeric>

#include "kernels/batch.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/physics/navier_stokes/navier_stokes.hpp"
#include "solver/physics/transport/prescribed_flow.hpp"
#include "solver/time/forcing.hpp"

namespace septa {
namespace {

template <class B>
std::unique_ptr<StagedFlow> make_staged_flow(Mesh<B>& mesh, const Problem& problem) {
  if (problem.flow.model == FlowModel::prescribed)
    return std::make_unique<PrescribedFlow<B>>(mesh, problem);
  return make_navier_stokes(mesh, problem);
}

/// To ten bits, so that steps often repeat their length, and a GPU's graphs their arguments.
double rounded_down(double step) {
  int exponent = 0;
  const double fraction = std::frexp(step, &exponent);
  return std::ldexp(std::floor(1024 * fraction + 1e-6), exponent - 10);
}

std::vector<int> all_scalars(const Problem& problem) {
  std::vector<int> numbers(problem.scalars.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

template <class B>
StagedCoupling<B>::StagedCoupling(Mesh<B>& mesh, const Problem& problem)
    : mesh_(mesh),
      problem_(problem),
      settings_(problem.time.value_or(TimeSettings{.end = 1e100})),
      fluid_(make_staged_flow(mesh, problem)),
      flow_reads_halos_(!mesh.is_plain() || mesh.domain().is_split() ||
                        std::ranges::count(mesh.domain().periodic, true) > 0),
      variables_(pressure_variable(problem)),
      face_values_(mesh, problem, all_scalars(problem), variables_),
      limits_{.settings = settings_, .data_varies = Forcing(data_of(problem)).varies()} {
  std::vector<Buffer<B>> initial;
  for (const int n : all_scalars(problem)) {
    CellView<double> values = initial.emplace_back(mesh.new_field()).data();
    const DiffusionEquation& equation = problem.scalars[n].equation;
    sample_initial(mesh_of(mesh, equation), equation, values);
    variables_.set(n, {values, values});
  }
  fields_ = fluid_->fields();
  const std::vector<std::vector<int>> sets = coupled_sets(problem);
  for (const int n : all_scalars(problem)) {
    const auto set = std::ranges::find_if(
        sets, [=](const std::vector<int>& one) { return std::ranges::count(one, n) > 0; });
    if (set->size() > max_block_size)
      refuse(problem.scalars[n].equation.origin,
             fmt::format("is one of {} coupled scalars, but the limit is {}.", set->size(),
                         max_block_size));
    StagedScalar<B>& scalar =
        scalars_.emplace_back(mesh_of(mesh, problem.scalars[n].equation), problem,
                              Unknowns{&variables_, n, *set}, std::move(initial[n]));
    if (freezes(problem, scalar.scalar())) liquid_ = scalar.diffusion().storage().liquid();
    is_nonlinear_ = is_nonlinear_ || scalar.diffusion().is_nonlinear();
    scalar.add_fields(fields_);
  }
  may_take_nine_stages_ =
      problem.flow.model == FlowModel::navier_stokes && !settings_.step && !is_nonlinear_ &&
      (settings_.scheme == Scheme::automatic || settings_.scheme == Scheme::explicit_steps) &&
      std::ranges::count(problem.scalars, Advection::limited, &Scalar::advection) > 0;
  for (StagedScalar<B>& scalar : scalars_)
    if (may_take_nine_stages_) scalar.copies().make_room_for_nine_stages();
  check_inlets();
  follow_each_other();
  gather_limits({});
  const double step = settings_.step.value_or(
      std::min(0.75 * limits_.limit_without_diffusion(), settings_.end / 100));
  next_ = limits_.choose_axes(step, !settings_.step);
  // The limits of nonlinear scalars move, and a fixed step is split to follow them.
  if (settings_.step >
      (is_nonlinear_ ? limits_.fields[0].limit(next_.implicit[0], false) : next_.longest))
    refuse(settings_.step_origin,
           fmt::format("is {:g}, but the stability limit at the start is {:.4g}. Shorten it, or "
                       "leave it out so that the step adapts.",
                       step, next_.longest));

  if (problem.flow.model == FlowModel::navier_stokes)
    plan_ = {fmt::format("flow: three-stage Runge-Kutta; viscosity implicit along {} at the start",
                         list_axes(next_.implicit[0]))};
  std::ranges::copy(fluid_->plan(), std::back_inserter(plan_));
  for (std::size_t n = 0; n < scalars_.size(); ++n) {
    const Scalar& scalar = scalars_[n].scalar();
    plan_.push_back(fmt::format("{}: {} advection; diffusion implicit along {} at the start",
                                scalar.name,
                                scalar.advection == Advection::limited ? "limited" : "central",
                                list_axes(next_.implicit[n + 1])));
  }
}

/// Data that varies is tried at a spread of times, so that most faults show before the run.
template <class B>
void StagedCoupling<B>::check_inlets() {
  constexpr int samples = 17;
  constexpr std::size_t most_switches = 1000;
  const Forcing forcing(data_of(problem_.flow));
  std::vector<double> times;
  for (std::optional<double> time = 0;
       times.size() < most_switches && (time = forcing.next_switch(*time, settings_.end));)
    times.push_back(Step{*time}.at(0));
  for (int n = forcing.varies() ? samples : 0; n >= 0; --n)
    times.push_back(settings_.end * n / samples);
  for (const double time : times) {
    const AnyVelocity u = fluid_->preview(time);
    for (const StagedScalar<B>& scalar : scalars_)
      scalar.require_inlet_values(u, problem_.flow.model == FlowModel::prescribed);
  }
}

template <class B>
ScalarFields StagedCoupling<B>::values(int copy) {
  ScalarFields all;
  const bool reacts = !std::ranges::all_of(
      problem_.scalars, [](const Scalar& scalar) { return scalar.reactions.empty(); });
  for (StagedScalar<B>& scalar : scalars_)
    all.push_back(reacts ? scalar.copies().wide(copy) : nullptr);
  return all;
}

template <class B>
void StagedCoupling<B>::show(int start, int end, double time) {
  for (int n = 0; is_nonlinear_ && n < std::ssize(scalars_); ++n) {
    fill_halo(B{}, mesh_.domain(), scalars_[n].values(end));
    face_values_.show(n, {scalars_[n].copies().wide(start), scalars_[n].copies().wide(end)});
  }
  face_values_.settle([&](int n) -> auto& {
    scalars_[n].diffusion().set_time(time);
    return scalars_[n].diffusion();
  });
}

template <class B>
Buoyancy StagedCoupling<B>::buoyancy(int stage) {
  buoyancy_.clear();
  for (StagedScalar<B>& carried : scalars_) {
    const VectorValue& push = carried.scalar().buoyancy;
    buoyancy_.push_back({carried.values(stage),
                         {push[0].at({}, 0), push[1].at({}, 0), push[2].at({}, 0)},
                         carried.scalar().reference});
  }
  return buoyancy_;
}

template <class B>
void StagedCoupling<B>::begin(double time) {
  show(0, 0, data_time_ = time);
  for (StagedScalar<B>& scalar : scalars_) scalar.begin(time);
  if (liquid_ != nullptr) fluid_->freeze(liquid_, false);
  fluid_->begin(time);
  follow_each_other();
  gather_limits({time, time});
  // The trial must be too short for the data to change in it.
  double length = std::min(limits_.explicit_limit(), 1e100) / 10;
  for (const Forcing forcing(data_of(problem_));
       !forcing.is_constant(time, time + length) && length > 1e-100 &&
       (forcing.next_switch(time, time + length) || forcing.roughness(time, time + length) > 0.1);)
    length /= 2;
  time_to_change_ = fluid_->try_first_stage({time, time + length, length}, buoyancy(0));
  for (StagedScalar<B>& scalar : scalars_)
    if (settings_.step) time_to_change_ = std::min(time_to_change_, scalar.time_to_change());
  for (StagedScalar<B>& scalar : scalars_)
    if (!is_nonlinear_) scalar.copies().free_wide_copies();
  energy_.forget();
  limits_.last_switch = time;
  is_starting_ = true;
}

template <class B>
void StagedCoupling<B>::follow_each_other() {
  fluid_->follow(data_time_, buoyancy(0));
  for (StagedScalar<B>& scalar : scalars_) scalar.follow(fluid_->velocity(), fluid_->mixing());
}

template <class B>
void StagedCoupling<B>::gather_limits(const Step& ahead) {
  std::vector<Stiffness>& fields = limits_.fields;
  fields.assign(1, fluid_->stiffness(ahead));
  const double advection = fields[0].advection;
  // The energy wavers a little as a solid crosses the cells, so its motion sets the step instead.
  limits_.monitored_step =
      mesh_.moves() ? HUGE_VAL : energy_.longest_step(settings_.tolerance * top_energy_);
  limits_.source_step = HUGE_VAL;
  double squared_frequency = 0;
  for (StagedScalar<B>& scalar : scalars_) {
    const bool looks_ahead = limits_.data_varies && ahead.length > 0;
    scalar.watch_small_cells(fluid_->velocity(), fluid_->measures().advection_rate);
    const Stiffness then = scalar.stiffness(advection, looks_ahead ? ahead.at(1) : data_time_);
    Stiffness& rates =
        fields.emplace_back(looks_ahead ? scalar.stiffness(advection, ahead.at(0)) : then);
    for (int axis = 0; axis < 3; ++axis)
      rates.diffusion[axis] = std::max(rates.diffusion[axis], then.diffusion[axis]);
    squared_frequency += scalar.squared_buoyancy_frequency();
    limits_.monitored_step =
        std::min(limits_.monitored_step, scalar.accurate_step(settings_.tolerance));
    limits_.source_step = std::min(limits_.source_step, scalar.source_step());
  }
  limits_.buoyancy_frequency = std::sqrt(squared_frequency);
  fields[0].advection += limits_.buoyancy_frequency;
}

template <class B>
StepLimits StagedCoupling<B>::limits(const Step& ahead) {
  if (ahead.length == 0) {
    if (!is_starting_ && !ahead.after_switch) return {.wants_even_steps = mesh_.moves()};
    if (ahead.after_switch) show(0, 0, data_time_ = ahead.at(0));
    double stirring = 0;
    for (StagedScalar<B>& scalar : scalars_) {
      scalar.stand();
      stirring = std::max(stirring, scalar.stirring_rate());
    }
    follow_each_other();
    gather_limits(ahead);
    return {.time_scale = std::min(limits_.explicit_limit(), 1 / stirring),
            .wants_even_steps = mesh_.moves()};
  }
  gather_limits(ahead);
  if (settings_.step) {
    next_ = limits_.choose_axes(ahead.length, false);
    StepLimits split = limits_.split(ahead.length, next_, is_nonlinear_);
    split.starts_smoothly = time_to_change_ >= settings_.step;
    return split;
  }
  if (ahead.after_switch) limits_.last_switch = ahead.start;
  next_ = limits_.choose_step(ahead, may_take_nine_stages_);
  return {.longest =
              next_.longest < ahead.length * (1 - 1e-12) ? rounded_down(next_.longest) : HUGE_VAL};
}

template <class B>
StepError StagedCoupling<B>::take_stage(const Step& step, int stage) {
  const AnyVelocity u = fluid_->open_stage(step, stage, next_.implicit[0]);
  const std::span<const ScalarStageRule> rules = scalar_stages(next_.takes_nine_stages, stage);
  show(0, rules.front().input, step.at(rules.front().stage.from));
  for (StagedScalar<B>& scalar : scalars_)
    if (stage == 1 && scalar.outruns_source(step)) {
      const std::string place = scalar.steepest_place();
      stand();
      return StepError::failed(scalar.scalar().name + " changes too fast near " + place);
    }
  const auto advance_scalars = [&] {
    for (const ScalarStageRule& rule : rules) {
      const VelocityBlend blend{rule.blend == 1 ? u : fluid_->velocity(), u, rule.blend};
      const ScalarFields all = values(rule.input);
      for (std::size_t n = 0; n < scalars_.size(); ++n)
        scalars_[n].advance(step, rule, next_.implicit[n + 1], blend, all);
    }
    for (int n = 0; next_.takes_nine_stages && stage == 1 && n < std::ssize(scalars_); ++n)
      if (scalars_[n].has_buoyancy() || problem_.flow.viscosity.names(n)) scalars_[n].predict_end();
  };
  const bool flow_waits = next_.takes_nine_stages || flow_reads_halos_;
  if (flow_waits) advance_scalars();
  const auto finish_scalars = [&] {
    if (!flow_waits) advance_scalars();
    side_by_side(B{}, static_cast<int>(scalars_.size()),
                 [&](int n) { scalars_[n].solve_lines(step); });
  };
  side_by_side(B{}, {finish_scalars, [&] {
                       fluid_->close_stage(step, stage, next_.implicit[0], buoyancy(stage));
                     }});
  return {};
}

template <class B>
StepError StagedCoupling<B>::attempt(const Step& step) {
  // A batch for each stage lets the host prepare the next while the device works.
  for (int stage = 0; stage < static_cast<int>(stages.size()); ++stage) {
    StepError error;
    as_batch(B{}, mesh_.domain(), [&] { error = take_stage(step, stage); });
    if (!error.failure.empty()) return error;
  }
  for (StagedScalar<B>& scalar : scalars_)
    if (scalar.limit_cross_terms()) return StepError::failed("a tensor leaves its bounds");
  return {};
}

template <class B>
double StagedCoupling<B>::accept(const Step& step) {
  is_starting_ = false;
  const auto close_scalars = [&] {
    for (StagedScalar<B>& scalar : scalars_) scalar.swap_states();
    show(1, 0, data_time_ = step.at(1));
    for (StagedScalar<B>& scalar : scalars_) scalar.close_step(fluid_->velocity());
  };
  as_batch(B{}, mesh_.domain(), [&] {
    side_by_side(B{}, {[&] { fluid_->close_step(step); }, close_scalars});
  });
  double change = fluid_->finish_step(step);
  watch_for_blow_up(step);
  for (StagedScalar<B>& scalar : scalars_) {
    scalar.finish_step(step);
    if (scalar.reaction_rate() * step.end > 1e10 && scalar.relative_change() > 1e-3)
      throw NumericalError(scalar.scalar().name + " grows without bound near " +
                           scalar.steepest_place());
    change = std::max(change, scalar.relative_change());
  }
  if (is_nonlinear_) stand();
  if (liquid_ != nullptr) fluid_->freeze(liquid_, true);
  follow_each_other();
  if (settings_.step) watch_fixed_step(step);

  if (step.after_switch) energy_.forget();
  top_energy_ = std::max(top_energy_, fluid_->measures().kinetic_energy);
  energy_.add(step.end, fluid_->measures().kinetic_energy);
  return change;
}

template <class B>
void StagedCoupling<B>::stand() {
  show(0, 0, data_time_);
  for (StagedScalar<B>& scalar : scalars_) scalar.stand();
}

template <class B>
double StagedCoupling<B>::change_within(double length) {
  double change = 0;
  for (StagedScalar<B>& scalar : scalars_)
    change = std::max(change, scalar.drift_within(length, fluid_->velocity(), values(0)));
  return change;
}

template <class B>
double StagedCoupling<B>::change_since(std::vector<Buffer<B>>& earlier) {
  earlier.resize(scalars_.size());
  double change = 0;
  for (std::size_t n = 0; n < scalars_.size(); ++n)
    change = std::max(change, scalars_[n].change_since(earlier[n]));
  return change;
}

/// NaN spreads over the whole grid in one pressure solve, so a blow-up is caught by its growth,
/// while it still has a place. A step past the limit is no proof: a parallel flow survives it.
template <class B>
void StagedCoupling<B>::watch_for_blow_up(const Step& step) {
  const FlowMeasures& flow = fluid_->measures();
  const double courant = flow.advection_rate * step.length / imaginary_limit;
  const bool runs_away =
      courant > 1e3 || (last_courant_ > 1 && courant > std::max(3.0, 1.5 * last_courant_));
  if (runs_away || !std::isfinite(flow.kinetic_energy)) {
    throw NumericalError(fmt::format(
        "the velocity blew up near {}: {}", fastest_place(),
        std::isfinite(flow.kinetic_energy)
            ? fmt::format("the step is {:.3g} times its stability limit there; shorten time.step "
                          "or lower time.cfl",
                          courant)
            : "it is NaN or infinite"));
  }
  last_courant_ = courant;
}

template <class B>
std::string StagedCoupling<B>::fastest_place() {
  const Int3 cell = FlowProbes<B>::fastest_cell(mesh_.geometry(), fluid_->velocity());
  return format_point(mesh_.centre(cell), mesh_.dimensions());
}

/// Past its limit, a scalar that changes by its whole earlier range in one step has blown up.
template <class B>
void StagedCoupling<B>::watch_fixed_step(const Step& step) {
  stable_ranges_.resize(scalars_.size());
  for (std::size_t n = 0; n < limits_.fields.size(); ++n) {
    const Stiffness& field = limits_.fields[n];
    const std::string name = n == 0 ? "the velocity" : scalars_[n - 1].scalar().name;
    const auto exceeds = [&](double limit) { return step.length > limit * (1 + 1e-9); };
    const double limit = field.limit(next_.implicit[n], false);
    if (exceeds(limit) && remark_.empty())
      remark_ = fmt::format("from time {:.4g}, time.step is so long that {} may be unstable",
                            step.start, name);
    if (n == 0) continue;
    double& range = stable_ranges_[n - 1];
    if (!exceeds(limit) || range == 0) range = scalars_[n - 1].range();
    if (exceeds(limit) && scalars_[n - 1].largest_change() > range)
      throw NumericalError(
          fmt::format("{} blew up: the step is {:.3g} times its stability limit, "
                      "with the flow fastest near {}; shorten time.step",
                      name, step.length / limit, fastest_place()));
  }
}

template <class B>
void StagedCoupling<B>::report(Diagnostics& diagnostics) {
  fluid_->report(diagnostics);
  fluid_->report_loads(diagnostics, buoyancy(0));
  for (StagedScalar<B>& scalar : scalars_) scalar.report(diagnostics, fluid_->velocity());
}

template <class B>
Named<SolveRecord> StagedCoupling<B>::solves() const {
  Named<SolveRecord> records = fluid_->solves();
  if (remark_.empty()) return records;
  if (records.empty()) records.emplace_back("flow", SolveRecord{});
  records.front().second.notes.push_back(remark_);
  return records;
}

template <class B>
void StagedCoupling<B>::archive(const ArchiveGroup& state) {
  const ArchiveGroup flow = state["flow"];
  if (liquid_ != nullptr && state.is_loading()) fluid_->freeze(liquid_, false);
  fluid_->archive(state);
  double time = 0;
  if (state.is_loading()) state["clock"].keep("time", time);
  if (state.is_loading()) data_time_ = Step{0, time}.at(1);
  flow.keep("last_jump", limits_.last_switch);
  flow.keep("last_courant", last_courant_);
  flow["energy"].keep("highest", top_energy_);
  energy_.archive(flow["energy"]);
  flow.keep("remark", remark_);

  stable_ranges_.resize(scalars_.size());
  for (std::size_t n = 0; n < scalars_.size(); ++n) {
    const ArchiveGroup scalar = state["scalars"][scalars_[n].scalar().name];
    scalars_[n].archive(scalar);
    scalar.keep("stable_range", stable_ranges_[n]);
  }
  if (!state.is_loading()) return;
  stand();
  follow_each_other();
}

SEPTA_INSTANTIATE_CLASS(StagedCoupling)

}  // namespace septa
