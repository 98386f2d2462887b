#include "solver/finite_volume/equation_set.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/finite_volume/adjoint/adjoint.hpp"
#include "solver/finite_volume/initial_values.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

template <class B>
std::vector<FieldState<B>> initial_states(const Mesh<B>& mesh, const Problem& problem,
                                          const std::vector<int>& numbers, Variables& variables) {
  if (numbers.size() > max_block_size)
    refuse(equation_of(problem, numbers.back()).origin,
           fmt::format(
               "is one of {} scalars that reactions couple, but the limit is {}. Leave out the "
               "members that decay at once.",
               numbers.size(), max_block_size));
  std::vector<FieldState<B>> states;
  for (const int number : numbers) {
    FieldState<B>& state = states.emplace_back();
    state.next = mesh.new_field();
    CellView<double> values = state.values.ensure(mesh.domain().size);
    sample_initial(mesh, equation_of(problem, number), values);
    variables.set(number, {values, values});
  }
  return states;
}

/// The largest rate at which a cell exchanges heat along any one axis.
double fastest_line_rate(const Grid& grid, const UniformMedium& medium) {
  double fastest = 0;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const std::vector<double>& faces = medium.axes[axis].conductance;
    for (int n = 0; n < grid.axes[axis].cells(); ++n)
      fastest = std::max(fastest, (faces[n] + faces[n + 1]) / grid.axes[axis].width(n));
  }
  return fastest / medium.capacity;
}

template <class B>
void require_wet_exchanges(const Flow& flow, DiffusionOperator<B>& ground,
                           CellView<const double> heads) {
  const std::vector<std::string>& names = flow.pressure.saturation->needs_water;
  if (ground.connections() != nullptr) ground.connections()->require_descent(heads);
  if (names.empty()) return;
  const ConnectionList& list = ground.connections()->list();
  const double* flows = ground.connections()->measure(heads);
  int owner = list.well_count;
  for (const Exchange& exchange : flow.exchanges) {
    if (std::ranges::count(names, exchange.name) > 0)
      ground.wetting()->require_wet(exchange.name, list, list.of_owners(owner, owner + 1), flows);
    ++owner;
  }
}

}  // namespace

template <class B>
EquationSet<B>::EquationSet(const Mesh<B>& mesh, const Problem& problem,
                            const std::vector<int>& numbers, Variables& variables,
                            Observer observer)
    : problem_(problem),
      variables_(variables),
      states_(initial_states(mesh, problem, numbers, variables)),
      system_(mesh, problem, numbers, variables),
      observer_(std::move(observer)) {
  for (int n = 0; n < size(); ++n) {
    const DiffusionOperator<B>& diffusion = system_[n].diffusion();
    const FieldValue& capacity = diffusion.equation().capacity;
    if (problem.time && !diffusion.equation().starts_steady && diffusion.equation().stores())
      diffusion.require_valid();
    diffusion.apply_boundaries(states_[n].values.data());
    if (!problem.time || (!system_[n].is_carried() && system_[n].reactions().empty())) continue;
    if (capacity.varies_in_time())
      refuse(capacity.origin,
             "varies in time, which a scalar that is carried or reacts does not allow. Remove t.");
    if (capacity.is_zero())
      refuse(capacity.origin,
             "is 0 everywhere, so this scalar has no steps to take. Give it a capacity, "
             "or leave out `time` for the steady state.");
  }
  problem.time ? choose_scheme() : static_cast<void>(solver_.emplace(system_, states_, problem));
}

template <class B>
std::string EquationSet<B>::names() const {
  std::string text;
  for (int n = 0; n < size(); ++n)
    text += (n == 0 ? "" : (n + 1 < size() ? ", " : " and ")) + system_[n].name();
  return text;
}

template <class B>
void EquationSet<B>::choose_scheme() {
  const TimeSettings& time = *problem_.time;
  if (time.scheme != Scheme::automatic) {
    scheme_reason_ = "as the case asks";
    return use_scheme(time.scheme);
  }
  const DiffusionOperator<B>& diffusion = system_[0].diffusion();
  const auto& uniform = diffusion.uniform();
  const SolverSettings& solver = problem_.solver;
  const bool names_a_solver = solver.method != Method::automatic ||
                              solver.preconditioner != Preconditioning::automatic ||
                              solver.format != MatrixFormat::automatic;
  if (!time.listed.empty()) {
    scheme_reason_ = "as the case lists its periods";
  } else if (!is_elliptic()) {
    scheme_reason_ = size() > 1 ? "as one block system" : "as it is carried or reacts";
  } else if (observer_ || diffusion.connections() != nullptr) {
    scheme_reason_ =
        observer_ ? "as scalars move with the flow" : "as there are wells or exchanges";
  } else if (diffusion.is_nonlinear()) {
    scheme_reason_ = "as the equation is nonlinear";
  } else if (names_a_solver) {
    scheme_reason_ = "as the case names a solver";
  } else if (problem_.grid.dimensions == 1) {
    scheme_reason_ = "as one dimension needs no splitting";
  } else if (!uniform || uniform->capacity == 0 || diffusion.boundaries().varies()) {
    scheme_reason_ = "as ADI's splitting error is small only in a uniform, steadily bounded medium";
  } else {
    // Up to 1 / rate, no mode changes sign from step to step. Error control guards longer steps,
    // but far beyond that it holds ADI to steps that an L-stable scheme could leave behind.
    longest_adi_step_ = (time.step ? 1 : 25) / fastest_line_rate(problem_.grid, *uniform);
    if (time.step.value_or(0) <= longest_adi_step_) {
      scheme_reason_ = "as the medium is uniform";
      return use_scheme(Scheme::adi);
    }
    scheme_reason_ = fmt::format("as ADI would ring at steps above {:.3g}", longest_adi_step_);
  }
  use_scheme(Scheme::implicit);
}

template <class B>
void EquationSet<B>::use_scheme(Scheme scheme) {
  scheme_ = scheme;
  stepper_.reset();
  if (scheme == Scheme::implicit) {
    if (!solver_) solver_.emplace(system_, states_, problem_);
    implicit_.emplace(system_, states_, *solver_, problem_, observer_);
    return;
  }
  const TimeSettings& time = *problem_.time;
  const char* name = scheme_names[static_cast<int>(scheme)];
  if (!is_elliptic())
    refuse(time.scheme_origin,
           fmt::format("is {}, but {} can take only implicit steps here. Write implicit.", name,
                       names()));
  const auto require = [&](bool holds, const char* what) {
    if (!holds)
      refuse(time.scheme_origin,
             fmt::format("is {}, which needs {}, unlike {}. Write implicit.", name, what, names()));
  };
  DiffusionOperator<B>& diffusion = system_[0].diffusion();
  require(!observer_ && diffusion.connections() == nullptr,
          "a flow without wells, exchanges or carried scalars");
  require(!diffusion.is_nonlinear(), "a linear equation");
  const auto rates = diffusion.rates();
  require(rates.all_cells_store, "a capacity or storage above 0 in every cell");
  require(!diffusion.storage().varies(), "a capacity that is constant in time");
  if (scheme == Scheme::adi) {
    require(!diffusion.view().has_cross_terms(), "a tensor without off-diagonal entries");
    stepper_ = make_adi_stepper(diffusion);
    return;
  }
  if (time.step.value_or(0) > 1 / rates.fastest)
    refuse(time.step_origin,
           fmt::format("is {:g}, but explicit steps of {} are stable only up to {:.4g}. Shorten "
                       "it, leave it out, or write scheme: implicit.",
                       *time.step, names(), 1 / rates.fastest));
  stepper_ = make_explicit_stepper(diffusion);
}

template <class B>
std::vector<std::string> EquationSet<B>::plan() const {
  const bool is_nonlinear = system_.linearity() == NonlinearSystem::Linearity::nonlinear;
  const std::string solved =
      solver_ ? (is_nonlinear ? "Newton's method and " : "") + system_.plan() : "";
  if (!problem_.time) return {fmt::format("{}: steady state by {}", names(), solved)};
  const char* steps = scheme_ == Scheme::adi           ? "Douglas ADI steps"
                      : stepper_                       ? "explicit steps"
                      : !problem_.time->listed.empty() ? "backward Euler steps"
                      : implicit_->corrects_fluxes()   ? "implicit steps with flux correction"
                                                       : "implicit L-stable steps";
  std::vector<std::string> lines{fmt::format("{}: {}, {}", names(), steps, scheme_reason_)};
  if (solver_) lines.push_back(fmt::format("{}: solved by {}", names(), solved));
  return lines;
}

template <class B>
void EquationSet<B>::stand_at(double time, const FluidFlows& flows) {
  typename EquationSystem<B>::Fields values;
  for (FieldState<B>& state : states_) values.push_back(state.values.data());
  data_time_ = time;
  system_.set_stage({time, time, 0, values, values}, flows);
  if (system_[0].diffusion().has_kinks()) system_[0].diffusion().reconnect(values[0]);
}

template <class B>
bool EquationSet<B>::has_no_memory() const {
  return problem_.time && is_elliptic() && !system_[0].diffusion().equation().stores();
}

template <class B>
void EquationSet<B>::balance_with_data(const FluidFlows& flows, double time) {
  solver_->restart_steady(true);
  const Budget so_far = states_[0].budget;
  if (const StepError error = attempt(Step::steady(time), flows); !error.failure.empty())
    throw NumericalError(error.failure);
  accept(Step::steady(time), flows);
  states_[0].budget = so_far;
}

template <class B>
void EquationSet<B>::begin(const std::optional<FluidFlows>& flows, double time) {
  for (int n = 0; n < size(); ++n) {
    system_[n].diffusion().storage().reset_content(states_[n].values.data());
    system_[n].diffusion().storage().accept();
  }
  if (flows) naming(names(), [&] { stand_at(time, *flows); });
  if (has_no_memory()) balance_with_data(flows.value(), time);
  for (int n = 0; n < size(); ++n) {
    if (problem_.time) system_[n].diffusion().require_valid();
    FieldState<B>& state = states_[n];
    const FieldChange found = measure_change(B{}, system_[n].diffusion().view(),
                                             state.values.data(), state.values.data());
    state.present = {found.lowest, found.highest};
    if (time == 0) state.range = {};
    state.range.include(found);
  }
  is_starting_ = true;
  if (implicit_) implicit_->method().forget();
  if (stepper_) stepper_->forget();
}

/// Whether no member could change by its range in a step of this length.
template <class B>
bool EquationSet<B>::starts_smoothly(double length) {
  for (int n = 0; n < size(); ++n) {
    system_[n].net_inflow(system_.refresh(), Order::monotone, states_[n].next.data());
    const double slope = largest_slope(B{}, system_[n].diffusion().view(), states_[n].next.data());
    if (slope * length > states_[n].range.extent()) return false;
  }
  return true;
}

template <class B>
StepLimits EquationSet<B>::limits(const Step& ahead) {
  StepLimits limits{.estimates_error = true};
  const double fixed = problem_.time ? problem_.time->step.value_or(0) : 0;
  const bool is_explicit = scheme_ == Scheme::explicit_steps;
  if (!is_explicit && fixed == 0 && !is_starting_) return limits;
  if (problem_.time && !problem_.time->listed.empty()) return limits;
  Index revision = 0;
  for (int n = 0; n < size(); ++n)
    revision += system_[n].revision() + system_[n].diffusion().revision();
  if (std::exchange(rate_revision_, revision) != revision) {
    const bool is_corrected = implicit_ && implicit_->corrects_fluxes();
    fastest_rate_ = ringing_rate_ = overshooting_rate_ = 0;
    for (int n = 0; n < size(); ++n) {
      const auto [conduction, reaction, advection] = system_[n].fastest_rates();
      fastest_rate_ = std::max(fastest_rate_, conduction + reaction + advection);
      // A jump that travels further than it spreads leaves no dip behind.
      if (!is_corrected || conduction > advection * advection * fixed)
        ringing_rate_ = std::max(ringing_rate_, is_corrected ? conduction : fastest_rate_);
      if (!is_corrected && system_[n].is_bounded())
        overshooting_rate_ = std::max(overshooting_rate_, advection);
    }
  }
  limits.time_scale = 1 / fastest_rate_;
  if (is_explicit && fixed == 0) limits.longest = problem_.time->cfl / fastest_rate_;
  if (fixed == 0 || is_explicit) return limits;
  limits.longest = 1.2 / overshooting_rate_;
  // SDIRK's factor for a mode is negative beyond λΔt = 2.4, but small, so four parts will do.
  limits.ring_free = stepper_ ? system_.mesh().dimensions() / fastest_rate_
                              : std::max(1.2 / ringing_rate_, fixed / 4);
  if (ahead.start == 0 && !starts_smoothly_)
    starts_smoothly_ = limits.ring_free >= fixed || starts_smoothly(fixed);
  limits.starts_smoothly = starts_smoothly_.value_or(true);
  return limits;
}

template <class B>
void EquationSet<B>::predict(const Step& step, int member, CellView<double> values) const {
  const FieldState<B>& state = states_[member];
  const Mesh<B>& mesh = system_.mesh();
  Blends<B>::store(mesh.domain(),
                   implicit_ && !step.is_steady() ? implicit_->method().prediction(step, member)
                                                  : Blend{state.values.data()},
                   values);
}

template <class B>
std::string EquationSet<B>::advance(const Step& step, const FluidFlows& flows, int& order) {
  if (step.is_steady()) return solver_->solve_steady(step, flows);
  if (scheme_ == Scheme::adi && step.length > longest_adi_step_) {
    hand_over_ = fmt::format("ADI handed over to implicit steps at time {:.3g}", step.start);
    use_scheme(Scheme::implicit);
  }
  if (!stepper_) {
    if (!implicit_) use_scheme(Scheme::implicit);
    solver_->restart_steady(false);
    order = implicit_->method().order(step);
    std::string failure = implicit_->attempt(step, flows);
    if (!problem_.time && step.start == 0) solver_->require_level();
    return failure;
  }
  DiffusionOperator<B>& diffusion = system_[0].diffusion();
  if (scheme_ == Scheme::explicit_steps && !step.estimates && step.length * fastest_rate_ > 1)
    throw NumericalError(fmt::format("the stability limit has fallen to {:.4g}, below time.step",
                                     1 / fastest_rate_));
  const Trial trial = stepper_->attempt(step, states_[0].values.data(), states_[0].next.data());
  states_[0].entered = trial.entered;
  states_[0].error = trial.error;
  states_[0].change = trial.change;
  if (step.start == 0 || diffusion.boundaries().varies())
    states_[0].range.include(diffusion.boundaries().data(nullptr).imposed);
  order = trial.order;
  return {};
}

template <class B>
StepError EquationSet<B>::attempt(const Step& step, const FluidFlows& flows) {
  StepError worst;
  const std::string failure = naming(names(), [&] { return advance(step, flows, worst.order); });
  if (!failure.empty()) return StepError::failed(names() + ": " + failure);
  for (int n = 0; n < size(); ++n) {
    FieldState<B>& state = states_[n];
    if (!stepper_ || step.is_steady())
      state.change = measure_change(B{}, system_[n].diffusion().view(), state.values.data(),
                                    state.next.data());
    if (!state.change.is_finite())
      throw NumericalError(system_[n].name() + " has become NaN or infinite");
    if (state.change.largest > 1e120 && !step.is_steady() && !problem_.time)
      throw NumericalError(system_[n].name() + " grows without end, so it has no steady state");
    // A rejected attempt widens the range too, which gives a scale to a field that starts uniform.
    state.range.include(state.change);
    if (step.is_steady())
      worst.ratio = std::max(worst.ratio, state.range.share(state.change.largest));
    if (!step.estimates || !(state.error > 0)) continue;
    // A plume that has been diluted is judged by what is left of it.
    FieldRange recent = state.present;
    recent.include(state.change);
    const double scale =
        std::max(recent.extent(), (system_[n].is_carried() ? 0.01 : 1) * state.range.extent());
    worst.ratio =
        std::max(worst.ratio, state.error / (step.tolerance * scale + 10 * state.range.noise()));
  }
  return worst;
}

template <class B>
double EquationSet<B>::accept(const Step& step, const FluidFlows& flows) {
  const Wetting<B>* wetting = system_[0].diffusion().wetting();
  if (wetting != nullptr)
    naming(names(), [&] {
      wetting->require_no_rewetting(states_[0].values.data(), states_[0].next.data(),
                                    !step.is_steady() && step.stores);
    });
  if (step.is_steady() || stepper_) {
    for (FieldState<B>& state : states_) std::swap(state.values, state.next);
    if (stepper_) stepper_->accept();
  } else {
    implicit_->method().accept(step);
  }
  is_starting_ = false;
  double change = 0;
  for (int n = 0; n < size(); ++n) {
    FieldState<B>& state = states_[n];
    const Budget latent = system_[n].diffusion().storage().accept();
    system_[n].end_step();
    Budget stored = state.change.stored;
    stored.add(latent);
    state.present = {state.change.lowest, state.change.highest};
    if (step.is_steady())
      state.budget = {};
    else if (step.stores || system_[n].scalar() != nullptr)
      state.budget.add({-stored.net, stored.gross});
    state.budget.add(state.entered);
    change = std::max(change, state.range.share(state.change.largest));
    // A melting front may move while no temperature does.
    if (latent.gross > 0) change = std::max(change, latent.gross / state.budget.gross);
  }
  naming(names(), [&] {
    if (step.is_steady()) {
      solver_->restart_steady(false);
      solver_->require_meaning(flows);
      const DiffusionOperator<B>& diffusion = system_[0].diffusion();
      const bool is_alone = diffusion.wetting() != nullptr && problem_.scalars.empty();
      const bool is_final = problem_.time ? has_no_memory() && !diffusion.data_varies()
                                          : is_alone || !diffusion.data_varies();
      const bool lends_vectors = implicit_ && implicit_->corrects_fluxes();
      if (is_final && is_elliptic() && !lends_vectors) system_.release_solver();
    }
    // Newton's method has ended with an evaluation at these very values.
    if (!step.is_steady() && is_elliptic() && system_[0].diffusion().is_nonlinear() &&
        !implicit_->corrects_fluxes())
      system_[0].diffusion().keep_medium();
    stand_at(step.at(1), flows);
    for (int n = 0; n < size(); ++n) system_[n].diffusion().require_valid();
    if (wetting == nullptr) return;
    require_wet_exchanges(problem_.flow, system_[0].diffusion(), states_[0].values.data());
    wetting->require_water();
  });
  return change;
}

template <class B>
void EquationSet<B>::hold(const Step& step) {
  states_[0].budget.add(solver_->budget(0), step.length);
  implicit_->method().forget();
}

template <class B>
double EquationSet<B>::change_within(double length, const FluidFlows& flows) {
  if (has_no_memory() || !(length > 0)) return 0;
  if (!solver_) solver_.emplace(system_, states_, problem_);
  typename EquationSystem<B>::Stage stage{data_time_, data_time_, 1 / length};
  for (FieldState<B>& state : states_) {
    state.next.copy_from(state.values.data());
    stage.start.push_back(state.values.data());
    stage.values.push_back(state.next.data());
  }
  system_.set_stage(stage, flows);
  system_.lag(solver_->confine(std::vector<FieldRange>(size(), {-HUGE_VAL, HUGE_VAL})));
  double change = 0;
  if (system_.evaluate().norm > 0) {
    // Flux correction is part of the scheme, and only the steps show what it leaves.
    for (int n = 0; implicit_ && implicit_->corrects_fluxes() && n < size(); ++n) {
      implicit_->method().store_slope(n, system_.scratch());
      system_.set_residual(n, system_.scratch());
    }
    system_.solve(1e-8, false);
    system_.advance(0);
    for (int n = 0; n < size(); ++n)
      change = std::max(change, states_[n].range.share(system_.largest_corrections()[n]));
  }
  for (int n = 0; n < size(); ++n) system_[n].diffusion().storage().reset_content();
  stand_at(data_time_, flows);
  return change;
}

template <class B>
void EquationSet<B>::report(Diagnostics& diagnostics) {
  for (int n = 0; n < size(); ++n) {
    system_[n].report(states_[n].values.data(), diagnostics);
    diagnostics.balance.emplace_back(diagnostics.boundary_flux.back().first,
                                     states_[n].budget.imbalance());
  }
}

template <class B>
void EquationSet<B>::add_gradient(GradientRequest& request, const FluidFlows& flows,
                                  std::vector<double>& gradient) {
  SteadySystem<B> steady{system_, {}, problem_, variables_, flows};
  for (FieldState<B>& state : states_) steady.values.push_back(state.values.data());
  steady.add_gradient(request, gradient);
}

template <class B>
Named<SolveRecord> EquationSet<B>::solves() const {
  Named<SolveRecord> records;
  for (int n = 0; n < size(); ++n) {
    SolveRecord& record =
        records.emplace_back(system_[n].name(), stepper_ ? stepper_->record() : system_.record())
            .second;
    if (!stepper_)
      record.residual = solver_->residual();  // of whole stages, not of the solves within them
    std::ranges::copy(system_[n].remarks(), std::back_inserter(record.notes));
    if (!hand_over_.empty()) record.notes.push_back(hand_over_);
  }
  return records;
}

template <class B>
void EquationSet<B>::archive(const std::vector<ArchiveGroup>& groups, const FluidFlows& flows,
                             double time) {
  const ArchiveGroup& first = groups[0];
  if (first.is_loading()) data_time_ = Step{0, time}.at(1);
  first.keep("data_time", data_time_);
  first.keep("hand_over", hand_over_);
  if (first.is_loading() && !hand_over_.empty() && scheme_ == Scheme::adi &&
      problem_.time->scheme != Scheme::adi)
    use_scheme(Scheme::implicit);
  for (int n = 0; n < size(); ++n) {
    FieldState<B>& state = states_[n];
    state.range.archive(groups[n]["range"]);
    if (!groups[n].takes("present_range")) state.present = state.range;
    state.present.archive(groups[n]["present_range"]);
    state.budget.archive(groups[n]["budget"]);
    if (TableStorage<B>* table = system_[n].table_storage()) table->archive(groups[n]);
    if (first.is_loading()) system_[n].diffusion().storage().reset_content();
  }
  system_.archive(groups);
  if (first.is_loading()) {
    stand_at(data_time_, flows);
    system_[0].diffusion().reconnect(states_[0].values.data());
  }
  if (stepper_) return stepper_->archive(first, !problem_.time->step);
  implicit_->method().archive(groups);
  if (!has_no_memory()) return;
  solver_->archive(first);
  // Such a field may be held from step to step, so data that changes at a restart must reach it
  // now.
  system_[0].net_inflow(system_.refresh(), Order::accurate, states_[0].next.data());
  const double imbalance =
      Vectors<B>::largest_magnitude(system_.mesh().domain(), states_[0].next.data());
  double saved = imbalance;
  first.keep("largest_imbalance", saved);
  if (imbalance > saved) balance_with_data(flows, data_time_);
}

SEPTA_INSTANTIATE_CLASS(EquationSet)

}  // namespace septa
