#include "solver/simulation/staged_coupling.hpp"

#include <fmt/format.h>
#include <numeric>

#include "kernels/batch.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/physics/navier_stokes/navier_stokes.hpp"
#include "solver/physics/standard_fields.hpp"
#include "solver/physics/transport/prescribed_flow.hpp"
#include "solver/time/forcing.hpp"

namespace septa {
namespace {

constexpr ImplicitAxes implicit_everywhere{true, true, true};
/// An axis goes implicit only if the step would else be shorter than this share.
constexpr double worth_a_solve = 0.75;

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
      data_varies_(Forcing(data_of(problem)).varies()),
      flow_reads_halos_(!mesh.is_plain() || mesh.domain().is_split() ||
                        std::ranges::count(mesh.domain().periodic, true) > 0),
      variables_(pressure_variable(problem)),
      face_values_(mesh, problem, all_scalars(problem), variables_) {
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
    add_diffusing_fields(&scalar.scalar(), scalar.diffusion(), scalar.present(), fields_);
  }
  may_take_nine_stages_ =
      problem.flow.model == FlowModel::navier_stokes && !settings_.step && !is_nonlinear_ &&
      (settings_.scheme == Scheme::automatic || settings_.scheme == Scheme::explicit_steps) &&
      std::ranges::count(problem.scalars, Advection::limited, &Scalar::advection) > 0;
  for (StagedScalar<B>& scalar : scalars_)
    if (may_take_nine_stages_) scalar.make_room_for_nine_stages();
  check_inlets();
  gather_stiffness({});
  const double step =
      settings_.step.value_or(std::min(0.75 * limit_without_diffusion(true), settings_.end / 100));
  const double limit = choose_axes(step, !settings_.step);
  // The limits of nonlinear scalars move, and a fixed step is split to follow them.
  if (settings_.step > (is_nonlinear_ ? stiffness_[0].limit(implicit_[0], false) : limit))
    refuse(settings_.step_origin,
           fmt::format("is {:g}, but the stability limit at the start is {:.4g}. Shorten it, or "
                       "leave it out so that the step adapts.",
                       step, limit));

  if (problem.flow.model == FlowModel::navier_stokes)
    plan_ = {fmt::format("flow: three-stage Runge-Kutta; viscosity implicit along {} at the start",
                         list_axes(implicit_[0]))};
  std::ranges::copy(fluid_->plan(), std::back_inserter(plan_));
  for (std::size_t n = 0; n < scalars_.size(); ++n) {
    const Scalar& scalar = scalars_[n].scalar();
    plan_.push_back(fmt::format("{}: {} advection; diffusion implicit along {} at the start",
                                scalar.name,
                                scalar.advection == Advection::limited ? "limited" : "central",
                                list_axes(implicit_[n + 1])));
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
    const VelocityView u = fluid_->preview(time);
    for (const StagedScalar<B>& scalar : scalars_)
      scalar.require_inlet_values(u, problem_.flow.model == FlowModel::prescribed);
  }
}

template <class B>
ScalarFields StagedCoupling<B>::values(int copy) {
  ScalarFields all;
  for (StagedScalar<B>& scalar : scalars_) all.push_back(scalar.values(copy));
  return all;
}

template <class B>
void StagedCoupling<B>::show(int start, int end, double time) {
  for (int n = 0; is_nonlinear_ && n < std::ssize(scalars_); ++n) {
    fill_halo(B{}, mesh_.domain(), scalars_[n].values(end));
    face_values_.show(n, {scalars_[n].values(start), scalars_[n].values(end)});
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
  gather_stiffness({time, time});
  // The trial must be too short for the data to change in it.
  double length = std::min(explicit_limit(), 1e100) / 10;
  for (const Forcing forcing(data_of(problem_));
       !forcing.is_constant(time, time + length) && length > 1e-100 &&
       (forcing.next_switch(time, time + length) || forcing.roughness(time, time + length) > 0.1);)
    length /= 2;
  time_to_change_ = fluid_->try_first_stage({time, time + length, length}, buoyancy(0));
  for (StagedScalar<B>& scalar : scalars_)
    if (settings_.step) time_to_change_ = std::min(time_to_change_, scalar.time_to_change());
  energy_.forget();
  last_switch_ = time;
  is_starting_ = true;
}

template <class B>
void StagedCoupling<B>::gather_stiffness(const Step& ahead) {
  stiffness_.assign(1, fluid_->stiffness(ahead));
  double squared_frequency = 0;
  for (StagedScalar<B>& scalar : scalars_) {
    const bool looks_ahead = data_varies_ && ahead.length > 0;
    scalar.watch_small_cells(fluid_->velocity(), fluid_->measures().advection_rate);
    const Stiffness then =
        scalar.stiffness(stiffness_[0].advection, looks_ahead ? ahead.at(1) : data_time_);
    Stiffness& rates = stiffness_.emplace_back(
        looks_ahead ? scalar.stiffness(stiffness_[0].advection, ahead.at(0)) : then);
    for (int axis = 0; axis < 3; ++axis)
      rates.diffusion[axis] = std::max(rates.diffusion[axis], then.diffusion[axis]);
    squared_frequency += scalar.squared_buoyancy_frequency();
  }
  buoyancy_frequency_ = std::sqrt(squared_frequency);
  stiffness_[0].advection += buoyancy_frequency_;
}

template <class B>
double StagedCoupling<B>::explicit_limit(bool in_nine_stages) const {
  double limit = stiffness_[0].limit({}, true);
  for (const Stiffness& scalar : std::span(stiffness_).subspan(1))
    limit = std::min(limit, in_nine_stages ? scalar.nine_stage_limit() : scalar.limit({}, true));
  return limit;
}

template <class B>
double StagedCoupling<B>::limit_without_diffusion(bool keep_bounded) const {
  double limit = HUGE_VAL;
  for (const Stiffness& field : stiffness_)
    limit = std::min(limit, field.limit(implicit_everywhere, keep_bounded));
  return limit;
}

/// Returns the limit that is left.
template <class B>
double StagedCoupling<B>::choose_axes(double step, bool keep_bounded) {
  double limit = HUGE_VAL;
  implicit_.clear();
  for (const Stiffness& field : stiffness_) {
    implicit_.push_back(field.choose_axes(settings_.scheme, step, keep_bounded));
    limit = std::min(limit, field.limit(implicit_.back(), keep_bounded));
  }
  return limit;
}

/// The step at which the energy and the scalars' contents are still followed to the tolerance.
template <class B>
double StagedCoupling<B>::monitored_step() const {
  // The energy wavers a little as a solid crosses the cells, so its motion sets the step instead.
  double step = mesh_.moves() ? HUGE_VAL : energy_.longest_step(settings_.tolerance * top_energy_);
  for (const StagedScalar<B>& scalar : scalars_)
    step = std::min(step, scalar.accurate_step(settings_.tolerance));
  return step;
}

/// Implicit diffusion is stable at any step, so accuracy must bound it. Growing in proportion to
/// the time since the data last jumped, steps follow every decaying mode to the tolerance and
/// leave none ringing. Steps that are explicit and resolve buoyancy and reactions need no such
/// bound, unless the data varies.
template <class B>
double StagedCoupling<B>::accurate_step(double time, bool in_nine_stages) const {
  double safe = std::min(0.3 / buoyancy_frequency_, settings_.cfl * explicit_limit(in_nine_stages));
  for (const StagedScalar<B>& scalar : scalars_)
    safe = std::min(safe, std::cbrt(24 * settings_.tolerance) / scalar.reaction_rate());
  const double monitored = monitored_step();
  const double growing = std::cbrt(12 * settings_.tolerance) * (time - last_switch_);
  double step = std::max(safe, std::min(growing, monitored));
  for (const StagedScalar<B>& scalar : scalars_) step = std::min(step, scalar.source_step());
  return data_varies_ ? std::min(step, std::max(monitored, 0.01 * std::min(safe, time))) : step;
}

/// A fixed step that is stable is split where a limited scalar would overshoot.
template <class B>
StepLimits StagedCoupling<B>::fixed_limits(const Step& ahead) {
  StepLimits limits{.starts_smoothly = time_to_change_ >= settings_.step};
  const double stable = choose_axes(ahead.length, false);
  for (std::size_t n = 0; n < stiffness_.size(); ++n) {
    const Stiffness& field = stiffness_[n];
    const double bounded = field.limit(implicit_[n], true);
    limits.longest = std::min(limits.longest, field.factored_limit(implicit_[n]));
    if (field.bounded && ahead.length <= stable) limits.longest = std::min(limits.longest, bounded);
    if (n > 0 && is_nonlinear_) limits.longest = std::min(limits.longest, settings_.cfl * bounded);
    // The trapezoidal rule's factor for a mode is negative beyond λΔt = 2.
    if (field.may_be_implicit && settings_.scheme != Scheme::explicit_steps)
      limits.ring_free = std::min(limits.ring_free, 2 / std::ranges::max(field.diffusion));
  }
  return limits;
}

/// The longest step up to `most`. It also chooses the implicit axes for that.
template <class B>
double StagedCoupling<B>::three_stage_step(const Step& ahead, double most) {
  const double wanted = std::min(limit_without_diffusion(true),
                                 std::min(most, accurate_step(ahead.start, false)) / settings_.cfl);
  double longest = settings_.cfl * std::min(wanted, choose_axes(worth_a_solve * wanted, true));
  for (std::size_t n = 0; n < stiffness_.size(); ++n)
    longest = std::min(longest, stiffness_[n].factored_limit(implicit_[n]));
  return longest;
}

/// The same if the scalars take nine stages, which are explicit.
template <class B>
double StagedCoupling<B>::nine_stage_step(const Step& ahead, double most) {
  const Stiffness& flow = stiffness_[0];
  double wanted = std::min(flow.limit(implicit_everywhere, true),
                           std::min(most, accurate_step(ahead.start, true)) / settings_.cfl);
  for (const Stiffness& scalar : std::span(stiffness_).subspan(1))
    wanted = std::min(wanted, scalar.nine_stage_limit());
  implicit_.assign(stiffness_.size(), {});
  implicit_[0] = flow.choose_axes(settings_.scheme, worth_a_solve * wanted, true);
  return std::min(settings_.cfl * std::min(wanted, flow.limit(implicit_[0], true)),
                  flow.factored_limit(implicit_[0]));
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
    gather_stiffness(ahead);
    return {.time_scale = std::min(explicit_limit(), 1 / stirring),
            .wants_even_steps = mesh_.moves()};
  }
  gather_stiffness(ahead);
  if (settings_.step) return fixed_limits(ahead);
  if (ahead.after_switch) last_switch_ = ahead.start;
  if (may_take_nine_stages_) {
    constexpr double cost_of_flow = 3;  // a stage of the flow takes as long as three of a scalar
    const auto count = static_cast<double>(scalars_.size());
    const double dearer = (cost_of_flow + 3 * count) / (cost_of_flow + count);
    const double in_three = three_stage_step(ahead, HUGE_VAL);
    takes_nine_stages_ =
        ahead.length > in_three && nine_stage_step(ahead, HUGE_VAL) > dearer * in_three;
  }
  const double longest = takes_nine_stages_ ? nine_stage_step(ahead, ahead.length)
                                            : three_stage_step(ahead, ahead.length);
  return {.longest = longest < ahead.length * (1 - 1e-12) ? rounded_down(longest) : HUGE_VAL};
}

template <class B>
StepError StagedCoupling<B>::take_stage(const Step& step, int stage) {
  const VelocityView u = fluid_->open_stage(step, stage, implicit_[0]);
  const std::span<const ScalarStageRule> rules = scalar_stages(takes_nine_stages_, stage);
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
      for (std::size_t n = 0; n < scalars_.size(); ++n)
        scalars_[n].advance(step, rule, implicit_[n + 1], blend, values(rule.input));
    }
    for (StagedScalar<B>& scalar : scalars_)
      if (takes_nine_stages_ && stage == 1 && scalar.has_buoyancy()) scalar.predict_end();
  };
  const bool flow_waits = takes_nine_stages_ || flow_reads_halos_;
  if (flow_waits) advance_scalars();
  const auto finish_scalars = [&] {
    if (!flow_waits) advance_scalars();
    side_by_side(B{}, static_cast<int>(scalars_.size()),
                 [&](int n) { scalars_[n].solve_lines(step); });
  };
  side_by_side(B{}, {finish_scalars,
                     [&] { fluid_->close_stage(step, stage, implicit_[0], buoyancy(stage)); }});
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
  for (std::size_t n = 0; n < stiffness_.size(); ++n) {
    const Stiffness& field = stiffness_[n];
    const std::string name = n == 0 ? "the velocity" : scalars_[n - 1].scalar().name;
    const auto exceeds = [&](double limit) { return step.length > limit * (1 + 1e-9); };
    const double limit = field.limit(implicit_[n], false);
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
  flow.keep("last_jump", last_switch_);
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
  if (state.is_loading()) stand();
}

SEPTA_INSTANTIATE_CLASS(StagedCoupling)

}  // namespace septa
