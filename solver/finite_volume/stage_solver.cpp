#include "solver/finite_volume/stage_solver.hpp"

#include "kernels/error.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/failure_message.hpp"
#include "solver/finite_volume/ground/full_level.hpp"
#include "solver/finite_volume/ground/pseudo_time.hpp"
#include "solver/finite_volume/initial_values.hpp"
#include "solver/linear/blend.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

using Linearity = NonlinearSystem::Linearity;

/// For a solve whose lagged terms are about to change anyway.
constexpr double rough_tolerance = 0.02;
/// Up to this contrast, a small residual means a small error.
constexpr double harmless_contrast = 1e3;

}  // namespace

template <class B>
StageSolver<B>::StageSolver(EquationSystem<B>& system, std::vector<FieldState<B>>& states,
                            const Problem& problem)
    : system_(system),
      states_(states),
      problem_(problem),
      tolerance_(problem.solver.tolerance),
      damping_(system.rows(), 0) {
  const bool carries =
      system[0].scalar() == nullptr && std::ranges::any_of(problem.scalars, &Scalar::is_carried);
  if (carries || !system.is_elliptic()) tolerance_ = conserving_tolerance(problem.solver);
  system.prepare_solver();
  source_bounds_.resize(system.size());
  for (int n = 0; n < system.size(); ++n) {
    const DiffusionOperator<B>& diffusion = system[n].diffusion();
    if (diffusion.equation().source.follows_scalars())
      source_bounds_[n].emplace(diffusion, pressure_variable(problem) + 1);
    const int number = system[n].number();
    if (system.size() > 1)
      system.undershoot().add(diffusion, number, states[n].values.data(),
                              source_bounds_[n] && source_bounds_[n]->restores(number));
  }
}

template <class B>
FieldChange StageSolver<B>::measure(int member) const {
  return measure_change(B{}, system_[member].diffusion().view(), states_[member].values.data(),
                        states_[member].next.data());
}

template <class B>
void StageSolver<B>::set_scales() {
  const auto scale_of = [](const FieldState<B>& state) {
    return state.range.extent() + state.range.noise();
  };
  double largest = 0;
  for (const FieldState<B>& state : states_) largest = std::max(largest, scale_of(state));
  for (int n = 0; n < system_.size(); ++n) {
    const double own = scale_of(states_[n]);
    system_.set_scale(n, own > 1e-100 ? own : (largest > 1e-100 ? largest : 1));
  }
}

template <class B>
FieldRange StageSolver<B>::without_undershoot(FieldRange range, int member) const {
  if (!(range.lowest < 0)) return range;
  return system_.undershoot().removed_from(range, member, states_[member].range.extent(),
                                           system_[member].data().reach().lowest);
}

template <class B>
FieldRange StageSolver<B>::confine_source(const std::vector<FieldRange>& reached,
                                          int member) const {
  std::vector<FieldRange> ranges(pressure_variable(problem_) + 1, {-HUGE_VAL, HUGE_VAL});
  for (int n = 0; n < system_.size(); ++n)
    ranges[system_[n].number()] = n == member ? reached[n] : without_undershoot(reached[n], n);
  return source_bounds_[member]->confine(ranges, system_[member].number());
}

template <class B>
std::vector<FieldRange> StageSolver<B>::confine(std::vector<FieldRange> reached) const {
  for (int n = 0; n < system_.size(); ++n) {
    if (!problem_.time && source_bounds_[n]) reached[n] = without_undershoot(reached[n], n);
    if (!system_[n].is_bounded()) reached[n] = {-HUGE_VAL, HUGE_VAL};
  }
  // A range may have to travel the whole length of a chain.
  for (bool has_widened = true; std::exchange(has_widened, false);)
    for (int n = 0; n < system_.size(); ++n) {
      const FieldRange before = reached[n];
      const Reactions<B>& reactions = system_[n].reactions();
      for (int other = 0; other < system_.size(); ++other)
        if (reactions.rate_of(system_[other].number()) != nullptr)
          reached[n].include(reached[other]);
      reached[n] = reactions.confine(reached[n]);
      if (source_bounds_[n]) reached[n].include(confine_source(reached, n));
      has_widened =
          has_widened || reached[n].lowest < before.lowest || reached[n].highest > before.highest;
    }
  return reached;
}

template <class B>
bool StageSolver<B>::limit_cross_terms(const std::vector<FieldRange>& limits, double share) {
  bool any = false;
  for (int n = 0; n < system_.size(); ++n) {
    if (!system_[n].has_free_cross_terms()) continue;
    const FieldChange found = measure(n);
    FieldRange range = states_[n].range;
    range.include(found);
    if (range.share(std::max(found.highest - limits[n].highest, limits[n].lowest - found.lowest)) <=
        share)
      continue;
    system_.limit_cross_terms(n);
    any = true;
  }
  return any;
}

template <class B>
bool StageSolver<B>::reactions_may_grow() const {
  bool grows = false;
  for (int n = 0; n < system_.size(); ++n) {
    if (!system_[n].is_bounded() || system_[n].reactions().is_fed_negatively()) return false;
    grows = grows || system_[n].reactions().may_grow();
  }
  return grows && system_.linearity() == Linearity::linear;
}

/// A fluid at rest under gravity has flows of rounding's size, which must not pass for throughput.
template <class B>
Budget StageSolver<B>::budget(int member) {
  Budget total = system_[member].budget(system_.refresh());
  if (DiffusionSolver<B>* elliptic = system_.elliptic_solver())
    total.net -= elliptic->regions().excess();
  const FieldRange& range = states_[member].range;
  // Within one formula, what a reaction makes may cancel what another takes.
  total.gross +=
      1e-3 * system_[member].diffusion().source_conductance() * std::max(range.extent(), 0.0);
  // So an imbalance is judged against at least this share of what the flow's drive could move.
  constexpr double least_share = 1e-6;
  total.gross +=
      least_share * system_[member].carrying_scale() * std::max(-range.lowest, range.highest);
  return total;
}

template <class B>
NewtonSettings StageSolver<B>::settings(const Step& step, double rate) {
  NewtonSettings settings{std::max(tolerance_, step.accuracy)};
  const bool is_nonlinear = system_.linearity() == Linearity::nonlinear;
  if (system_[0].diffusion().has_kinks()) {
    // Where steps are free, a shorter one is cheaper than a long iteration.
    const Int3 cells = problem_.grid.cells();
    const bool is_free = rate > 0 && (!step.is_euler || step.estimates);
    settings.damped_iterations = is_free ? 30 : 300 + cells[0] + cells[1];
    // What a step stores is a small part of the range, unless that is of a dry soil.
    const std::optional<Saturation>& saturation = problem_.flow.pressure.saturation;
    if (!saturation || !saturation->soil) settings.accumulation_weight = 100;
    return settings;
  }
  // Within a step the residual is relative to the step's change, a small part of the range.
  if (is_nonlinear && rate > 0) {
    settings.tolerance = std::max(settings.tolerance, std::min(step.tolerance, 1e-5));
    settings.starts_close = step.estimates && !system_[0].diffusion().storage().melts();
  }
  // Reactions may make a trace of one scalar from another, and a flow must not leak what it
  // carries.
  const ScalarEquation<B>& first = system_[0];
  if (!is_nonlinear && rate > 0 && step.estimates && step.start > 0 && system_.size() == 1 &&
      first.reactions().empty() &&
      (first.scalar() != nullptr || tolerance_ == problem_.solver.tolerance))
    settings.sufficient = 10 * step.solve_tolerance(problem_.solver.tolerance);
  if (rate == 0 && (is_nonlinear || !system_.is_elliptic()))
    settings.settled_change = std::max(problem_.solver.tolerance, step.accuracy);
  if (rate == 0 && !system_.is_elliptic())
    settings.tolerance = settings.refined_tolerance = std::max(1e-5, settings.tolerance);
  if (!problem_.solver.bounds_error || step.accuracy > 0 || (is_nonlinear && rate > 0))
    return settings;

  // Storage only lowers the contrast, so that of a shorter step is seldom needed.
  const auto contrast_at = [&](double storage_rate) {
    double highest = 1;
    for (int n = 0; n < system_.size(); ++n)
      highest = std::max(highest, system_[n].diffusion().contrast(storage_rate));
    return highest;
  };
  contrast_ = contrast_at(0);
  // The rows of a block system are scaled already, and its tolerance is tighter.
  const double allowed =
      (rate > 0 ? 100 : 1) * harmless_contrast * (system_.is_elliptic() || rate == 0 ? 1 : 100);
  const double contrast = contrast_ > allowed && rate > 0 ? contrast_at(rate) : contrast_;
  if (contrast <= allowed) return settings;
  if (!is_nonlinear) settings.settled_change = 100 * problem_.solver.tolerance;
  settings.sufficient = 0;
  settings.tolerance = std::min(settings.tolerance, tolerance_);
  settings.refined_tolerance = settings.tolerance * allowed / contrast;
  return settings;
}

template <class B>
bool StageSolver<B>::is_small_beside_step() const {
  for (int n = 0; n < system_.size(); ++n) {
    // Lagged cross terms are as large as the others, while antidiffusion is a small correction.
    // MODFLOW's scheme is there to match a program that iterates it to the end.
    const bool is_rough =
        system_[n].is_carried() && system_[n].scalar()->advection != Advection::tvd;
    const double share = is_rough ? 0.1 : 0.003;
    if (system_.largest_corrections()[n] >
        share * measure(n).largest + states_[n].range.solver_noise())
      return false;
  }
  return true;
}

/// Rough solves bring the lagged terms up to date until that hardly matters. They are then held
/// for Newton's method, so that the result conserves whatever they are.
template <class B>
bool StageSolver<B>::converge(NewtonSettings settings, const std::vector<FieldRange>& limits,
                              bool is_steady, bool lags) {
  if (lags && system_.lag(limits)) {
    const bool is_conduction = system_.is_elliptic();
    std::optional<Anderson<B>> accelerated;
    Anderson<B>& mixer = is_conduction ? accelerated.emplace(system_.rows(), 5) : damping_;
    mixer.restart();
    const double goal = std::max(problem_.solver.tolerance, settings.settled_change);
    const auto iterate = [&](int n) {
      if (n > 0) system_.lag(limits);
      const double left = system_.evaluate().norm;
      if (!(left > 0 && left < HUGE_VAL)) return left * 0;
      settings.least_scale = std::max(settings.least_scale, left);
      // Any rougher, and the lagged terms would show which preconditioner or split was used.
      const double close = std::max(100 * problem_.solver.tolerance, 100 * settings.sufficient);
      const double rough = is_steady
                               ? rough_tolerance
                               : std::fmin(rough_tolerance, close * settings.least_scale / left);
      system_.solve(rough, system_.linearity() != Linearity::nonlinear);
      const double change = system_.advance(mixer.accelerate({{system_.correction()}}));
      return is_steady ? change / goal : (is_small_beside_step() ? 0 : 2);
    };
    const int most = is_steady ? problem_.solver.max_iterations : (is_conduction ? 100 : 21);
    if (!solve_by_picard(iterate, {most}) && is_steady) return false;
  }
  outcome_ = solve_by_newton(system_, settings);
  return outcome_.converged;
}

/// A linear solver that breaks down on a poor iterate is a failure of Newton's method like any
/// other. Steady ground then gets a better start, from steps in pseudo-time.
template <class B>
template <class Solve>
std::string StageSolver<B>::guarded(Solve solve) {
  const bool is_ground = system_[0].diffusion().wetting() != nullptr;
  const auto attempt = [&]() -> std::string {
    try {
      if (solve()) return {};
    } catch (const SolverBreakdown& error) {
      if (system_.linearity() != Linearity::nonlinear) throw;
      if (!is_ground) return error.what();
    }
    return describe_failure(system_);
  };
  std::string failure = attempt();
  // The steps start from the same level each time, so after a failure they would only fail again.
  if (!failure.empty() && is_ground && system_.stage().rate == 0 && !has_just_failed_)
    if (const auto left = drain_in_pseudo_time(
            system_, level_of_full_ground(system_[0].diffusion()), tolerance_)) {
      const double asked = std::exchange(tolerance_, std::max(tolerance_, 2 * *left));
      failure = attempt();
      tolerance_ = asked;
    }
  has_just_failed_ = !failure.empty();
  return failure;
}

template <class B>
std::string StageSolver<B>::solve_stage(const Step& step, double rate,
                                        const std::vector<FieldRange>& limits, Order order) {
  return guarded([&] {
    const NewtonSettings wanted = settings(step, rate);
    if (!converge(wanted, limits, false, order == Order::accurate)) return false;
    residual_ = std::max(residual_, outcome_.residual);
    if (wanted.refined_tolerance > 0 && system_.is_elliptic() &&
        !system_[0].diffusion().equation().stores())
      keep_remainder();
    return true;
  });
}

/// An elliptic solve starts from a constant, so that its tolerance applies to differences and not
/// to the datum. So does Newton's method, unless the case gives it a start.
template <class B>
void StageSolver<B>::start_steady(const Step& step, const FluidFlows& flows) {
  typename EquationSystem<B>::Stage stage{step.start, step.start};
  for (FieldState<B>& state : states_) {
    if (!is_iterating_) state.next.copy_from(state.values.data());
    stage.values.push_back(state.next.data());
  }
  stage.start = stage.values;
  system_.set_stage(stage, flows);
  set_scales();
  if (steady_scale_) return;
  DiffusionSolver<B>* elliptic = system_.elliptic_solver();
  bool is_moved = false;
  for (int n = 0; n < system_.size(); ++n) {
    DiffusionOperator<B>& diffusion = system_[n].diffusion();
    const bool has_a_start = step.start > 0 || !diffusion.equation().initial.is_zero();
    if (elliptic == nullptr ? has_a_start || !governs_conduction(n)
                            : has_a_start && diffusion.is_nonlinear())
      continue;
    diffusion.reconnect(nullptr);
    const double level = level_of_data(n, step.start);
    if (elliptic != nullptr && !diffusion.is_nonlinear()) {
      elliptic->find_regions(0);
      elliptic->regions().flatten(stage.values[n], level);
    } else {
      Sampler<B>(system_.mesh().geometry(), level).at_cells(0, stage.values[n]);
    }
    diffusion.storage().reset_content(stage.values[n]);
    is_moved = true;
  }
  if (is_moved) system_.set_stage(stage, flows);
}

/// Such a member should not start at 0, where a law in kelvin has no meaning.
template <class B>
bool StageSolver<B>::governs_conduction(int member) {
  const int number = system_[member].number();
  for (int n = 0; n < system_.size(); ++n)
    for (const Property<B>* conductivity : system_[n].diffusion().medium().properties())
      if (conductivity->value().names(number)) return true;
  return false;
}

template <class B>
double StageSolver<B>::level_of_data(int member, double time) {
  DiffusionOperator<B>& diffusion = system_[member].diffusion();
  std::optional<double> level = diffusion.boundaries().mean_ambient();
  if (!level && diffusion.connections() != nullptr) level = diffusion.connections()->mean_level();
  if (system_.is_elliptic() && !diffusion.is_nonlinear()) return level.value_or(0);

  const DataRange& data = system_[member].data();
  const double supply = diffusion.equation().source.follows_scalars() ? 0 : diffusion.sources().net;
  const auto middle = [](const FieldRange& range) { return range.lowest + range.extent() / 2; };
  if (data.imposed.extent() >= 0)
    level = middle(data.imposed);
  else if (const auto balanced = diffusion.boundaries().balanced_level(time, supply);
           balanced && diffusion.connections() == nullptr)
    level = balanced;
  else if (system_[member].is_carried() && data.given.extent() >= 0)
    level = middle(data.given);
  return diffusion.wetting() == nullptr ? level.value_or(0)
                                        : level_of_full_ground(diffusion, level.value_or(0));
}

/// A nonlinear source may have steady states outside the range of the data, which the start leads
/// to.
template <class B>
std::vector<FieldRange> StageSolver<B>::steady_limits() {
  std::vector<FieldRange> reached;
  for (int n = 0; n < system_.size(); ++n) {
    reached.push_back(system_[n].data().reach());
    if (source_bounds_[n]) reached.back().include(states_[n].present);
  }
  return confine(reached);
}

template <class B>
bool StageSolver<B>::settle(const Step& step) {
  NewtonSettings wanted = settings(step, 0);
  wanted.least_scale = steady_scale_.value_or(0);
  do {
    if (!converge(wanted, steady_limits(), true)) return false;
    wanted.least_scale = outcome_.scale;
    system_.refresh();
  } while (limit_cross_terms(steady_limits(), 1e-7));

  // Behind a weak boundary, only the budget shows that the residual is still too large.
  const double loose = std::max(1e3 * wanted.tolerance, 1e-9);
  if (system_.is_elliptic() && wanted.settled_change == 0 && problem_.solver.bounds_error &&
      budget(0).imbalance() > loose) {
    wanted.settled_change = 100 * problem_.solver.tolerance;
    wanted.refined_tolerance = 1e-4 * wanted.tolerance;
    if (!converge(wanted, steady_limits(), true, false)) return false;
  }
  if (system_.is_elliptic() && wanted.refined_tolerance > 0) keep_remainder();
  steady_scale_ = outcome_.scale;
  residual_ = outcome_.residual;
  return true;
}

/// One more correction, which is too small to be added to the values.
template <class B>
void StageSolver<B>::keep_remainder() {
  if (!(system_.evaluate().norm > std::max(1e-8 * budget(0).gross, 1e-150))) return;
  system_.solve(1e-6, false);
  const Subdomain& domain = system_.mesh().domain();
  remainder_.ensure(domain.size);
  Vectors<B>::combine(domain, 1, system_.correction(), 0, remainder_.data());
  fill_halo(B{}, domain, remainder_.data());
  system_[0].diffusion().set_remainder(remainder_.data());
}

template <class B>
std::string StageSolver<B>::solve_steady(const Step& step, const FluidFlows& flows) {
  start_steady(step, flows);
  bool may_grow = false;
  const auto look_for_growth = [&] {
    for (int n = 0; step.start == 0 && n < system_.size(); ++n)
      may_grow = may_grow || system_[n].diffusion().may_grow() ||
                 (!reactions_may_grow() && (system_[n].reactions().may_grow() ||
                                            system_[n].reactions().is_fed_negatively()));
    return may_grow && system_[0].diffusion().equation().stores();
  };
  // Newton's method would as soon find an unstable state; time must choose among them.
  const char* several = "it may have several steady states";
  if (look_for_growth()) return several;
  require_level();
  std::string failure = guarded([&] { return settle(step); });
  if (failure.empty() && look_for_growth()) failure = several;
  is_iterating_ = failure.empty();
  if (!failure.empty()) steady_scale_.reset();
  for (int n = 0; failure.empty() && n < system_.size(); ++n) {
    FieldState<B>& state = states_[n];
    state.entered = budget(n);
    // An iteration leaves flows of the size of its error, even where there should be none.
    if (system_.linearity() == Linearity::nonlinear || !system_.is_elliptic())
      state.entered.gross +=
          1e-5 * system_[n].data().conductance * (state.range.extent() + 1e5 * state.range.noise());
    // Ground that has drained altogether conducts next to nothing, so the scale is Dupuit's flow.
    if (const DiffusionOperator<B>& ground = system_[n].diffusion(); ground.wetting() != nullptr)
      state.entered.gross +=
          1e-14 * std::pow(problem_.grid.axes[problem_.grid.up()].length(), 2) *
          Vectors<B>::largest_magnitude(system_.mesh().domain(), ground.view().conductivity[0]);
  }
  if (failure.empty() && system_.size() > 1) clamp_undershoots();
  return failure;
}

/// At a steady state they have done their work, which is in the budgets, and stand for a value of
/// 0.
template <class B>
void StageSolver<B>::clamp_undershoots() {
  const std::vector<FieldRange> limits = steady_limits();
  for (int n = 0; n < system_.size(); ++n)
    if (source_bounds_[n] && system_[n].limits_cross_terms())
      Blends<B>::clamp(system_.mesh().domain(), limits[n].lowest, HUGE_VAL,
                       system_.mesh().geometry().mask, states_[n].next.data());
}

template <class B>
void StageSolver<B>::require_level() {
  if (system_.is_elliptic() || system_.linearity() == Linearity::nonlinear) return;
  for (int n = 0; n < system_.size(); ++n)
    if (system_[n].data().given.extent() >= 0 || system_[n].reactions().fix_level()) return;
  refuse_free_level(system_[0].diffusion().equation());
}

/// A state that the equations fix comes back when it is shifted. One that does not may stand where
/// it began, as a pocket does that nothing has reached; anywhere else it would be arbitrary.
template <class B>
void StageSolver<B>::require_meaning(const FluidFlows& flows) {
  const Geometry geometry = system_.mesh().geometry();
  double scale = 0;
  for (const FieldState<B>& state : states_) scale = std::max(scale, state.range.extent());
  if (system_.linearity() != Linearity::linear || system_.is_elliptic() || scale == 0) return;
  typename EquationSystem<B>::Stage stage;
  for (int n = 0; n < system_.size(); ++n) {
    CellView<const double> values = states_[n].values.data();
    CellView<const double> weights = system_.row_weights(n);
    CellView<double> copy = stage.values.emplace_back(states_[n].next.data());
    const double shift = scale * std::sqrt(2.0 + n);  // at no special angle to what is conserved
    for_each_cell(B{}, "shift_state", geometry.domain, [=] SEPTA_HD(Cell cell) {
      copy[cell] = values[cell] + (weights[cell] == 0 ? 0 : shift);
    });
  }
  stage.start = stage.values;
  system_.set_stage(stage, flows);
  for (int solves = 0; solves < 2; ++solves)
    solve_by_newton(system_, contrast_ > harmless_contrast ? settings(Step::steady(0), 0)
                                                           : NewtonSettings{1e-6});
  for (int n = 0; n < system_.size(); ++n) {
    const DiffusionEquation& equation = system_[n].diffusion().equation();
    CellView<const double> values = states_[n].values.data();
    CellView<const double> returned = stage.values[n];
    CellView<const double> initial = system_.scratch();
    sample_initial(system_.mesh(), equation, system_.scratch());
    const Maximum drift =
        global_total(B{}, "arbitrary_level", geometry.domain, [=] SEPTA_HD(Cell cell) {
          const bool is_free =
              geometry.is_unmasked(cell) && std::fabs(returned[cell] - values[cell]) > 0.01 * scale;
          return Maximum{{is_free ? std::fabs(values[cell] - initial[cell]) : 0}};
        });
    if (drift.max() > 1e-6 * scale) refuse_free_level(equation);
  }
  if (reactions_may_grow() && !system_.is_monotone(0))
    throw NumericalError("its reactions make it grow without end, so it has no steady state");
}

template <class B>
void StageSolver<B>::archive(const ArchiveGroup& state) {
  DiffusionOperator<B>& diffusion = system_[0].diffusion();
  if (state.is_loading() ? !state.takes("remainder") : diffusion.view().remainder == nullptr)
    return;
  const Subdomain& domain = system_.mesh().domain();
  state.keep_cells(B{}, "remainder", domain, remainder_.ensure(domain.size));
  fill_halo(B{}, domain, remainder_.data());
  diffusion.set_remainder(remainder_.data());
}

template class StageSolver<CompiledBackend>;

}  // namespace septa
