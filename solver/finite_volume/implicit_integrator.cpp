#include "solver/finite_volume/implicit_integrator.hpp"

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

template <class B>
std::vector<typename Sdirk<B>::Unknown> unknowns_of(const EquationSystem<B>& system,
                                                    std::vector<FieldState<B>>& states) {
  std::vector<typename Sdirk<B>::Unknown> unknowns;
  for (int n = 0; n < system.size(); ++n) {
    const DiffusionEquation& equation = system[n].diffusion().equation();
    const bool has_memory = equation.stores();
    unknowns.push_back(
        {&states[n].values, &states[n].next,
         has_memory && !equation.melting && !equation.saturation && !system.has_poles(n),
         has_memory});
  }
  return unknowns;
}

/// True for a carried scalar whose capacity K follows the head, and no other scalar. Its equation
/// is K dC/dt = F, and what must be conserved is KC. The flows are constant over a step, so K is
/// linear in time, and the stages of d(KC)/dt = F + C dK/dt come to
///
///   K(0) (C₁ − C₀) = γΔt F₁,     K(1 − γ) (C₂ − C₀) − (1 − γ)/γ K(γ) (C₁ − C₀) = γΔt F₂.
template <class B>
bool fills_with_water(const Problem& problem, const ScalarEquation<B>& equation) {
  const FieldValue& capacity = equation.diffusion().equation().capacity;
  for (int other = 0; other < pressure_variable(problem); ++other)
    if (other != equation.number() && capacity.names(other)) return false;
  return problem.time && equation.is_carried() && capacity.names(pressure_variable(problem));
}

}  // namespace

template <class B>
ImplicitIntegrator<B>::ImplicitIntegrator(EquationSystem<B>& system,
                                          std::vector<FieldState<B>>& states,
                                          StageSolver<B>& solver, const Problem& problem,
                                          Observer observer)
    : system_(system),
      states_(states),
      solver_(solver),
      problem_(problem),
      domain_(system.mesh().domain()),
      observer_(std::move(observer)),
      sdirk_(domain_, unknowns_of(system, states)),
      earlier_(states.size()),
      reached_(states.size()) {}

/// The correction moves amounts in proportion to a storage that must stay as it is.
template <class B>
bool ImplicitIntegrator<B>::corrects_fluxes() const {
  bool is_wanted = false;
  for (int n = 0; n < system_.size(); ++n) {
    const ScalarEquation<B>& equation = system_[n];
    const Storage<B>& storage = equation.diffusion().storage();
    if (storage.varies() || storage.melts() || equation.scalar() == nullptr) return false;
    is_wanted = is_wanted ||
                (equation.is_bounded() && (equation.is_carried() || !equation.reactions().empty() ||
                                           equation.limits_cross_terms()));
  }
  return is_wanted && problem_.time && problem_.time->listed.empty();
}

template <class B>
void ImplicitIntegrator<B>::prepare_correction() {
  if (!corrections_.empty() || !corrects_fluxes()) return;
  reactions_.emplace(system_.mesh(), system_);
  for (int n = 0; n < system_.size(); ++n) {
    const DiffusionOperator<B>& diffusion = system_[n].diffusion();
    const Index own = n * domain_.size;  // no solve is under way while the fluxes are cut
    const std::array<CellView<double>, 4> work{system_.correction() + own, system_.rhs() + own,
                                               system_.scratch(2 * n), system_.scratch(2 * n + 1)};
    corrections_.emplace_back(system_.mesh(), diffusion.view(), reactions_->of(n), work);
    source_amounts_.emplace_back(diffusion.equation().source.follows_scalars() ? domain_.size : 0);
  }
}

template <class B>
auto ImplicitIntegrator<B>::fields(Buffer<B> FieldState<B>::*field) -> Fields {
  Fields all;
  for (FieldState<B>& state : states_) all.push_back((state.*field).data());
  return all;
}

template <class B>
auto ImplicitIntegrator<B>::earlier() -> Fields {
  Fields all;
  for (Buffer<B>& field : earlier_) all.push_back(field.ensure(domain_.size));
  return all;
}

/// An implicit step longer than the growth time would damp what should grow, or turn it negative.
template <class B>
bool ImplicitIntegrator<B>::outruns_growth() {
  if (!solver_.reactions_may_grow()) return false;
  const Fields values = fields(&FieldState<B>::values);
  system_.set_stage({step_.start, step_.at(sdirk_gamma), 0, values, values}, flows_);
  double growth = 0;
  for (int n = 0; n < system_.size(); ++n)
    growth =
        std::max(growth, system_[n].reactions().fastest_rates(system_[n].diffusion().view())[0]);
  return growth * step_.length > 0.9 && !system_.is_monotone(0.9 / step_.length);
}

template <class B>
bool ImplicitIntegrator<B>::take_stages() {
  prepare_correction();
  for (int n = 0; n < system_.size(); ++n) {
    reached_[n] = states_[n].present;
    states_[n].entered = {};
    system_[n].diffusion().storage().reset_content();
    system_[n].start_step(step_, flows_, states_[n].values.data());
  }
  for (FluxCorrection<B>& correction : corrections_) correction.moved().zero();
  for (Buffer<B>& amounts : source_amounts_) amounts.zero();
  if (reactions_) reactions_->reset();
  const bool was_euler = step_.is_euler;
  const bool is_solved = sdirk_.attempt(step_, *this);
  if (step_.is_euler != was_euler) return take_stages();
  for (int n = 0; n < system_.size(); ++n) system_[n].diffusion().storage().stand(std::nullopt);
  return is_solved;
}

template <class B>
std::string ImplicitIntegrator<B>::attempt(const Step& step, const FluidFlows& flows) {
  step_ = step;
  flows_ = flows;
  if (outruns_growth()) {
    // Parts of a fixed step would be stable, but nothing would bound their error.
    if (!step.estimates) throw NumericalError("reactions make it grow too fast for time.step");
    return "reactions make it grow too fast";
  }
  if (!take_stages()) return failure_;
  // Flux correction would keep cross terms bounded too, but at long steps it costs much accuracy.
  if (solver_.limit_cross_terms(solver_.confine(reached_), corrects_fluxes() ? 1e-4 : 1e-6) &&
      !take_stages())
    return failure_;

  const auto estimate = [&] {
    for (int n = 0; step.estimates && n < system_.size(); ++n) {
      const DiffusionOperator<B>& diffusion = system_[n].diffusion();
      const Wetting<B>* wetting = diffusion.wetting();
      const bool has_fronts =
          system_[n].is_carried() || diffusion.storage().melts() || wetting != nullptr;
      CellView<const double> weights =
          wetting == nullptr ? diffusion.view().capacity : wetting->error_weights();
      states_[n].error =
          sdirk_.error(step_, n, has_fronts ? ErrorNorm::root_mean_square : ErrorNorm::largest,
                       diffusion.equation().stores() ? weights : nullptr);
    }
  };
  // A first-order estimate compares the stages, and a later one the steps as they stand.
  if (sdirk_.order(step) == 2) estimate();
  if (corrects_fluxes()) keep_bounded();
  // Steps towards a steady state need not conserve, but a reaction may run away from below zero.
  if (!problem_.time && system_.linearity() == NonlinearSystem::Linearity::nonlinear)
    confine_guess();
  if (sdirk_.order(step) > 2) estimate();
  return failure_;
}

template <class B>
bool ImplicitIntegrator<B>::solve_stage(const ImplicitStage& stage) {
  const Fields values = fields(&FieldState<B>::next);
  const double rate = step_.stores || system_[0].scalar() != nullptr ? stage.rate : 0;
  // No method of second order keeps the water positive at any step, but backward Euler does.
  if (const Wetting<B>* wetting = system_[0].diffusion().wetting();
      stage.is_last && !step_.is_euler && wetting != nullptr && !wetting->view().is_soil &&
      wetting->overdraws(states_[0].values.data(), values[0], (1 - sdirk_gamma) / sdirk_gamma)) {
    step_.is_euler = true;
    return false;
  }
  for (int n = 0; n < system_.size() && !step_.is_euler; ++n)
    if (fills_with_water(problem_, system_[n]))
      system_[n].diffusion().storage().stand(
          {{step_.start, step_.at(1), stage.is_last ? 1 - sdirk_gamma : 0}});
  system_.set_stage({step_.start, stage.time, rate, fields(&FieldState<B>::values), values,
                     stage.is_last && !step_.is_euler ? earlier() : Fields{}},
                    flows_);
  for (int n = 0; n < system_.size(); ++n) {
    reached_[n].include(system_[n].data().reach());
    // Fixed values give a scale to a field that starts uniform.
    if (!system_[n].is_carried()) states_[n].range.include(system_[n].data().imposed);
  }
  solver_.set_scales();
  failure_ = solver_.solve_stage(step_, rate, solver_.confine(reached_), Order::accurate);
  if (!failure_.empty()) return false;
  for (int n = 0; n < system_.size(); ++n) states_[n].entered.add(solver_.budget(n), stage.weight);
  for (int n = 0; n < system_.size(); ++n)
    if (TableStorage<B>* table = system_[n].table_storage())
      table->add_stage(values[n], stage.weight);
  if (corrects_fluxes()) add_amounts(values, Order::accurate, stage.weight);
  // An Euler step that stands in for the two stages has the same flows in both.
  if (observer_ && step_.is_euler && (!problem_.time || problem_.time->listed.empty()))
    observer_(values[0], false);
  if (observer_) observer_(values[0], stage.is_last);
  return true;
}

template <class B>
void ImplicitIntegrator<B>::store_accumulation(double factor) {
  for (int n = 0; n < system_.size(); ++n) {
    if (fills_with_water(problem_, system_[n])) {
      Storage<B>& storage = system_[n].diffusion().storage();
      const double before = solver_.measure(n).stored.net;
      storage.stand({{step_.start, step_.at(1), sdirk_gamma}});
      storage.sample(step_.at(sdirk_gamma));
      // The part of the change in KC that the last stage's capacity does not account for.
      states_[n].entered.net += factor * (solver_.measure(n).stored.net - before);
    }
    system_.store_accumulation(n, factor, earlier()[n]);
  }
}

/// After a long first stage the guess lies far outside the limits, and would lag wild slopes.
template <class B>
void ImplicitIntegrator<B>::confine_guess() {
  if (system_.is_elliptic() && system_.linearity() == NonlinearSystem::Linearity::linear &&
      !corrects_fluxes())
    return;
  const std::vector<FieldRange> limits = solver_.confine(reached_);
  for (int n = 0; n < system_.size(); ++n)
    if (!system_[n].diffusion().storage().melts())
      Blends<B>::clamp(domain_, limits[n].lowest, limits[n].highest, system_.mesh().geometry().mask,
                       states_[n].next.data());
}

template <class B>
void ImplicitIntegrator<B>::add_amounts(const Fields& values, Order order, double weight) {
  for (int n = 0; n < system_.size(); ++n) {
    system_[n].add_face_flows(values[n], states_[n].values.data(), order, weight,
                              corrections_[n].moved(), system_.scratch().data());
    if (!source_amounts_[n].empty())
      Vectors<B>::combine(domain_, weight, system_[n].diffusion().view().supply, 1,
                          source_amounts_[n].data());
  }
  reactions_->add(values, weight);
}

template <class B>
void ImplicitIntegrator<B>::grant_sources(const Fields& monotone,
                                          const std::vector<FieldRange>& limits) {
  if (std::ranges::all_of(source_amounts_, &Buffer<B>::empty)) return;
  CellView<double> shares = system_.scratch();
  B::fill_bytes(shares, 0, domain_.size * sizeof(double));
  for (int n = 0; n < system_.size(); ++n)
    if (!source_amounts_[n].empty())
      corrections_[n].limit_grant(source_amounts_[n].data(), monotone[n], limits[n], shares);
  for (int n = 0; n < system_.size(); ++n)
    if (!source_amounts_[n].empty())
      states_[n].entered.net -= corrections_[n].grant(source_amounts_[n].data(), shares,
                                                      monotone[n], states_[n].next.data());
}

template <class B>
void ImplicitIntegrator<B>::keep_bounded() {
  std::vector<FieldRange> limits = solver_.confine(reached_);
  const auto slack = [&](int n) {
    const bool has_local_bounds = system_[n].is_bounded() && !system_.is_elliptic();
    return has_local_bounds ? states_[n].range.solver_noise() : HUGE_VAL;
  };
  bool is_bounded = true;
  for (int n = 0; n < system_.size(); ++n) {
    states_[n].range.include(solver_.measure(n));  // gives a field that starts uniform its range
    is_bounded =
        is_bounded && corrections_[n].is_bounded(states_[n].values.data(), states_[n].next.data(),
                                                 limits[n], slack(n));
  }
  if (is_bounded) return;

  const Fields monotone = earlier();
  const double rate = 1 / step_.length;
  for (int n = 0; n < system_.size(); ++n) {
    earlier_[n].copy_from(states_[n].next.data());
    // Beyond the limits, a nonlinear source may have roots that mean nothing.
    if (!source_amounts_[n].empty())
      Blends<B>::clamp(domain_, limits[n].lowest, limits[n].highest, system_.mesh().geometry().mask,
                       monotone[n]);
  }
  system_.set_stage({step_.start,
                     step_.at(1),
                     rate,
                     fields(&FieldState<B>::values),
                     monotone,
                     {},
                     Order::monotone},
                    flows_);
  failure_ = solver_.solve_stage(step_, rate, limits, Order::monotone);
  if (!failure_.empty()) return;
  system_.refresh();
  for (int n = 0; n < system_.size(); ++n) {
    if (source_amounts_[n].empty()) continue;
    const double lowest =
        measure_change(B{}, system_[n].diffusion().view(), monotone[n], monotone[n]).lowest;
    if (states_[n].range.share(limits[n].lowest - lowest) > 1e-5)
      failure_ = "Newton's method finds no solution within the bounds";
  }
  if (!failure_.empty()) return;
  for (int n = 0; n < system_.size(); ++n) {
    Blends<B>::clamp(domain_, limits[n].lowest, limits[n].highest, system_.mesh().geometry().mask,
                     monotone[n]);
    system_[n].apply_boundaries(monotone[n]);
  }
  add_amounts(monotone, Order::monotone, -step_.length);
  grant_sources(monotone, limits);
  for (int n = 0; n < system_.size(); ++n)
    corrections_[n].start(states_[n].values.data(), monotone[n], states_[n].next.data(), limits[n],
                          slack(n));
  const double share = cut_fluxes();
  for (int n = 0; n < system_.size(); ++n)
    states_[n].entered.net -= corrections_[n].finish(share, states_[n].next.data());
}

/// An excess travels a cell a sweep, and can circle for long where cells pass on far more than they
/// hold. What is left in the end is lost, so this returns the share of the correction that may be
/// taken for that loss to be negligible.
template <class B>
double ImplicitIntegrator<B>::cut_fluxes() {
  constexpr int ordinary_sweeps = 100;
  constexpr double most_lost = 1e-9;
  const Int3 cells = domain_.global_cells;
  const Index most_sweeps = 3000 + 10 * (Index{cells[0]} + cells[1] + cells[2]);
  for (Index sweeps = 1;; ++sweeps) {
    double excess = 0;
    for (FluxCorrection<B>& correction : corrections_)
      excess = std::max(excess, correction.sweep());
    reactions_->cut();
    if (excess <= (sweeps < ordinary_sweeps ? 0 : conserving_tolerance(problem_.solver))) return 1;
    if (sweeps < most_sweeps) continue;
    if (excess <= most_lost) return 1;
    system_[0].remark("some steps were too long for flux correction, and are only first order");
    return most_lost / excess;
  }
}

SEPTA_INSTANTIATE_CLASS(ImplicitIntegrator)

}  // namespace septa
