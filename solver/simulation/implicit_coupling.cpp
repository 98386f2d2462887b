#include "solver/simulation/implicit_coupling.hpp"

#include <fmt/format.h>

#include "kernels/instantiate.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/physics/porous/darcy_flow.hpp"
#include "solver/physics/standard_fields.hpp"
#include "solver/physics/stokes/stokes_model.hpp"
#include "solver/physics/transport/prescribed_flow.hpp"
#include "solver/simulation/steady_flow.hpp"

namespace septa {
namespace {

template <class B>
std::unique_ptr<QuasiStaticFlow> make_flow(Mesh<B>& mesh, const Problem& problem,
                                           Variables& variables) {
  switch (problem.flow.model) {
    case FlowModel::darcy: return std::make_unique<DarcyFlow<B>>(mesh, problem, variables);
    case FlowModel::stokes: return make_stokes_flow(mesh, problem, variables);
    case FlowModel::prescribed: return std::make_unique<PrescribedFlow<B>>(mesh, problem);
    case FlowModel::navier_stokes: return std::make_unique<SteadyFlow<B>>(mesh, problem);
    default: return nullptr;
  }
}

}  // namespace

template <class B>
ImplicitCoupling<B>::ImplicitCoupling(Mesh<B>& mesh, const Problem& problem)
    : mesh_(mesh),
      problem_(problem),
      for_flow_(pressure_variable(problem) + 1),
      for_scalars_(for_flow_),
      anderson_(mesh.domain(), 5),
      damping_(mesh.domain(), 0) {
  const FlowModel model = problem.flow.model;
  for (int number = 0; number < std::ssize(problem.scalars); ++number) {
    if (!drives_flow(problem, number)) continue;
    CellView<double> seen = drivers_.emplace_back(Driver{number}).seen.ensure(mesh.domain().size);
    const DiffusionEquation& equation = problem.scalars[number].equation;
    sample_initial(mesh_of(mesh, equation), equation, seen);
    for_flow_.set(number, {seen, seen});
  }
  flow_ = make_flow(mesh, problem, for_flow_);
  if (flow_) {
    fields_ = flow_->fields();
    plan_ = flow_->plan();
  }
  show_pressure({});
  for (const std::vector<int>& numbers : coupled_sets(problem)) {
    const DiffusionEquation& first = equation_of(problem, numbers.front());
    for (const int number : numbers)
      if (conducting_solids(equation_of(problem, number)) != conducting_solids(first))
        refuse(equation_of(problem, number).origin,
               fmt::format("is solved together with {}, so both must live in the same solids. Give "
                           "one that does not enter a solid a conductivity of 0 there.",
                           problem.scalars[numbers.front()].name));
    EquationSet<B>& set = sets_.emplace_back(mesh_of(mesh, first), problem, numbers, for_scalars_);
    std::ranges::copy(set.plan(), std::back_inserter(plan_));
    for (int member = 0; member < set.size(); ++member) {
      set[member].check_inlets(flows(), false);
      add_diffusing_fields(set[member].scalar(), set[member].diffusion(), set.state(member).values,
                           fields_);
      if (freezes(problem, *set[member].scalar()))
        liquid_ = set[member].diffusion().storage().liquid();
      const auto driver = std::ranges::find(drivers_, numbers[member], &Driver::number);
      if (driver == drivers_.end()) continue;
      driver->set = &set;
      driver->member = member;
    }
  }
  const bool has_only_blocks = (model == FlowModel::none || model == FlowModel::prescribed) &&
                               std::ranges::none_of(sets_, &EquationSet<B>::is_elliptic);
  if (!sets_.empty() && has_only_blocks && !suits_blocks(problem.solver))
    refuse(problem.solver_origin,
           "asks for what cannot solve scalars that are carried or react. Their system takes the "
           "method bicgstab or gmres, the preconditioner ilu0 or jacobi, and the diagonal format.");
}

template <class B>
void ImplicitCoupling<B>::show_present(Driver& driver) {
  driver.seen.copy_from(driver.state().values.data());
  fill_halo(B{}, mesh_.domain(), driver.seen.data());
  for_flow_.set(driver.number, {driver.seen.data(), driver.seen.data(), 0, 0,
                                for_scalars_[driver.number].face_offset});
}

/// The flow has left its pressure at both ends of its last attempt, or at the present.
template <class B>
void ImplicitCoupling<B>::show_pressure(const Step& step) {
  Variable pressure = for_flow_[pressure_variable(problem_)];
  pressure.from = step.start;
  pressure.to = step.end;
  // Capacities are taken in the middle of a step. Backward Euler conserves a solute only with the
  // water that was there at the start, or in a steady period with that of the steady state.
  if (step.is_euler) pressure.from = step.at(0.5);
  if (!step.stores) pressure.start = pressure.end;
  for_scalars_.set(pressure_variable(problem_), pressure);
}

template <class B>
void ImplicitCoupling<B>::begin(double time) {
  for (Driver& driver : drivers_) show_present(driver);
  if (liquid_ != nullptr) flow_->freeze(liquid_);
  if (flow_) flow_->begin(time);
  show_pressure({});
  // A steady flow is not known yet, and what seems to enter with it means nothing.
  for (EquationSet<B>& set : sets_)
    set.begin(problem_.time ? std::optional(flows()) : std::nullopt, time);
}

template <class B>
StepLimits ImplicitCoupling<B>::limits(const Step& ahead) {
  StepLimits limits = flow_ ? flow_->limits(ahead) : StepLimits{};
  for (EquationSet<B>& set : sets_) limits.include(set.limits(ahead));
  return limits;
}

template <class B>
StepError ImplicitCoupling<B>::attempt_once(const Step& step) {
  StepError worst = flow_ ? flow_->attempt(step) : StepError{};
  show_pressure(step);
  for (EquationSet<B>& set : sets_)
    if (worst.failure.empty()) worst.include(set.attempt(step, flows()));
  return worst;
}

/// How far the scalars have come out from what the flow saw, over what is allowed: 5% of their
/// change in a step. Judging by the change keeps the coupling from ringing on as a steady state
/// nears.
template <class B>
double ImplicitCoupling<B>::disagreement(const Step& step) {
  const double tolerance = problem_.solver.tolerance;
  double worst = 0;
  for (const Driver& driver : drivers_) {
    const FieldState<B>& state = driver.state();
    const auto distance = [&](const Buffer<B>& from) {
      return Blends<B>::distance(mesh_.domain(), {from.data(), {{{1, state.next.data()}}}});
    };
    const double floor =
        std::max(tolerance, step.accuracy / 100) * state.range.extent() + 100 * state.range.noise();
    if (const double miss = distance(driver.seen); miss > 0)
      worst = std::max(worst,
                       miss / (step.is_steady() ? floor : 0.05 * (distance(state.values) + floor)));
  }
  return worst;
}

template <class B>
StepError ImplicitCoupling<B>::attempt(const Step& step) {
  if (liquid_ != nullptr) {
    // Only steps in time can find out which cells freeze.
    if (step.is_steady() && step.start == 0)
      return StepError::failed("the frozen cells are not known");
    flow_->freeze(liquid_);
  }
  if (drivers_.empty()) return attempt_once(step);
  for (Driver& driver : drivers_) driver.set->predict(step, driver.member, driver.seen.data());
  // Acceleration would as soon find an unstable state, which repels a damped iteration.
  const bool explores = step.is_steady() && step.start == 0;
  Anderson<B>& mixer = explores ? damping_ : anderson_;
  mixer.restart();
  Step rough = step;
  if (step.is_steady()) rough.accuracy = 1e-4;
  StepError error;
  const auto pass = [&](int n) {
    std::vector<typename Anderson<B>::Part> parts;
    for (Driver& driver : drivers_) {
      if (n == 0) continue;
      CellView<double> correction = driver.correction.ensure(mesh_.domain().size);
      Vectors<B>::combine(mesh_.domain(), 1, driver.state().next.data(), 0, correction);
      Vectors<B>::combine(mesh_.domain(), -1, driver.seen.data(), 1, correction);
      parts.push_back({correction, 1 / (driver.state().range.extent() +
                                        driver.state().range.noise() + 1e-150)});
    }
    const double share = n > 0 ? mixer.accelerate(parts) : 0;
    for (Driver& driver : drivers_) {
      const FieldState<B>& state = driver.state();
      CellView<double> seen = driver.seen.data();
      if (n > 0) Vectors<B>::combine(mesh_.domain(), share, driver.correction.data(), 1, seen);
      // Held to the values seen so far, where the flow's formulas are known to make sense.
      Blends<B>::clamp(mesh_.domain(), state.range.lowest, state.range.highest,
                       (*driver.set)[driver.member].diffusion().view().geometry.mask, seen);
      fill_halo(B{}, mesh_.domain(), seen);
      for_flow_.set(driver.number, {state.values.data(), seen, step.start, step.end,
                                    for_scalars_[driver.number].face_offset});
    }
    error = attempt_once(rough);
    if (!error.failure.empty() || (step.estimates && error.ratio > 10)) return 0.0;
    // Many passes cost more than a shorter step would.
    if (n > 1 && step.estimates) error.ratio = std::max(error.ratio, n > 2 ? 1.0 : 0.7);
    const double miss = disagreement(step);
    if (!step.is_steady() || step.accuracy > 0) return miss;
    // The solves need only stay ahead of the iteration, but the last must be exact.
    const double ahead = std::min(1e-3 * miss * problem_.solver.tolerance, rough.accuracy);
    const bool was_rough = std::exchange(rough.accuracy, miss > 1e3 ? ahead : 0) > 0;
    return was_rough ? std::max(miss, 2.0) : miss;
  };
  const int most_passes = step.is_steady() ? 1000 : (step.estimates ? 6 : 30);
  if (solve_by_picard(pass, {most_passes, explores ? 40 : 20})) return error;
  return StepError::failed(drivers_.front().set->names() + " and the flow do not come to agree");
}

template <class B>
double ImplicitCoupling<B>::accept(const Step& step) {
  double change = flow_ ? flow_->accept(step) : 0;
  show_pressure({});
  // Between steps the equations follow the present flows, and not the last step's mean.
  for (EquationSet<B>& set : sets_) change = std::max(change, set.accept(step, flows()));
  for (Driver& driver : drivers_) for_flow_.rest(driver.number);
  return change;
}

template <class B>
double ImplicitCoupling<B>::change_within(double length) {
  double change = flow_ ? flow_->change_within(length) : 0;
  for (EquationSet<B>& set : sets_) change = std::max(change, set.change_within(length, flows()));
  return change;
}

template <class B>
void ImplicitCoupling<B>::add_gradient(GradientRequest& request, std::vector<double>& gradient) {
  if (flow_) flow_->add_gradient(request, gradient);
  for (EquationSet<B>& set : sets_) set.add_gradient(request, flows(), gradient);
}

template <class B>
void ImplicitCoupling<B>::report(Diagnostics& diagnostics) {
  if (flow_) flow_->report(diagnostics);
  for (EquationSet<B>& set : sets_) set.report(diagnostics);
}

template <class B>
Named<SolveRecord> ImplicitCoupling<B>::solves() const {
  Named<SolveRecord> records = flow_ ? flow_->solves() : Named<SolveRecord>{};
  for (const EquationSet<B>& set : sets_)
    std::ranges::move(set.solves(), std::back_inserter(records));
  return records;
}

template <class B>
void ImplicitCoupling<B>::archive(const ArchiveGroup& state) {
  const ArchiveGroup scalars = state["scalars"];
  for (Driver& driver : drivers_) {
    const ArchiveGroup scalar = scalars[problem_.scalars[driver.number].name];
    if (state.is_loading()) show_present(driver);
    if (!scalar.takes("seen_by_flow")) continue;
    scalar["seen_by_flow"].keep_cells(B{}, "end", mesh_.domain(), driver.seen.data());
    fill_halo(B{}, mesh_.domain(), driver.seen.data());
  }
  if (liquid_ != nullptr && state.is_loading()) flow_->freeze(liquid_);
  if (flow_) flow_->archive(state);
  if (state.is_loading()) show_pressure({});
  for (EquationSet<B>& set : sets_) {
    std::vector<ArchiveGroup> groups;
    groups.reserve(set.size());
    for (int member = 0; member < set.size(); ++member)
      groups.push_back(scalars[set[member].name()]);
    double time = 0;
    if (state.is_loading()) state["clock"].keep("time", time);
    set.archive(groups, flows(), time);
  }
}

SEPTA_INSTANTIATE_CLASS(ImplicitCoupling)

}  // namespace septa
