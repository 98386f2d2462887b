#include "solver/physics/stokes/stokes_solver.hpp"

#include <fmt/format.h>

#include <limits>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/linear/history.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();

}  // namespace

template <class B>
StokesSolver<B>::StokesSolver(Mesh<B>& mesh, const Problem& problem, const Variables& scalars)
    : settings_(problem.solver),
      stokes_(mesh, problem, scalars),
      force_(stokes_, problem, scalars),
      null_spaces_(stokes_, problem),
      load_(stokes_.layout().size()),
      residual_(load_.size()),
      work_(load_.size()),
      correction_(load_.size()) {
  record_.method = name_of(Method::gmres);
  record_.preconditioner = name_of(Preconditioning::multigrid);
  if (!flow_follows_scalars(problem) && !stokes_.viscosity().follows_flow()) load(0);
}

template <class B>
void StokesSolver<B>::apply(double* x, double* y, const double* w, double* dot) const {
  stokes_.fill_halos_of_change(x);
  fill_halo(B{}, stokes_.mesh().domain(), stokes_.layout().pressure(x));
  stokes_.residual(x, nullptr, y);
  BlockVectors<B>::multiply(stokes_.entries(), -1, stokes_.weights(), y, y);
  Vectors<B>::dot(stokes_.entries(), w, y, dot);
}

/// Returns the weighted norm of the right-hand side, which is the residual of the fluid at rest.
template <class B>
double StokesSolver<B>::load(double time) {
  time_ = time;
  if (stokes_.set_time(time)) is_set_up_ = false;
  null_spaces_.update(work_.data());
  note(stokes_.boundaries().remark());
  force_.sample(time, load_.data());
  correction_.zero();
  stokes_.apply_boundaries(correction_.data());
  stokes_.residual(correction_.data(), load_.data(), residual_.data());
  note(null_spaces_.require_balance(residual_.data(), time));
  return weigh(residual_.data());
}

template <class B>
void StokesSolver<B>::set_up() {
  if (std::exchange(is_set_up_, true)) return;
  const Stopwatch stopwatch(record_.setup_seconds);
  if (!gmres_) {
    gmres_ = make_gmres<B>(stokes_.entries(), restart);
    preconditioner_.emplace(stokes_, null_spaces_);
  }
  preconditioner_->refresh();
  B::synchronize();
}

template <class B>
double StokesSolver<B>::weigh(double* residual) {
  null_spaces_.balance(residual);
  BlockVectors<B>::multiply(stokes_.entries(), 1, stokes_.weights(), residual, residual);
  return Vectors<B>::combine(stokes_.entries(), 1, residual, 0, residual);
}

template <class B>
double StokesSolver<B>::find_residual(double* state) {
  stokes_.residual(state, load_.data(), residual_.data());
  return weigh(residual_.data());
}

/// The weighted residual whose smoothest error would dissipate about as much as the flow itself.
template <class B>
double StokesSolver<B>::flow_scale(const double* state) const {
  const Int3 cells = stokes_.mesh().domain().global_cells;
  return std::sqrt(stokes_.dissipation(stokes_.layout().view(state))) / std::ranges::max(cells);
}

template <class B>
double StokesSolver<B>::solve(double time, double tolerance, double* state, double gain) {
  const double rhs_norm = load(time);
  if (!std::isfinite(rhs_norm))
    throw NumericalError("p: the Stokes equations overflow. Rescale the case's units");
  double miss = 0;
  if (rhs_norm == 0) {
    B::fill_bytes(state, 0, load_.bytes());
  } else {
    set_up();
    const Stopwatch stopwatch(record_.solve_seconds);
    miss = iterate(rhs_norm, tolerance, gain, state);
  }
  level(state);
  return miss;
}

/// One cycle of GMRES. Returns the residual of the correction's own system, which is free of the
/// rounding of the state: in a stiff body, that alone can exceed the tolerance.
template <class B>
double StokesSolver<B>::correct(double* state, double target, int& iterations) {
  const Subdomain& entries = stokes_.entries();
  work_.copy_from(residual_.data());
  correction_.zero();
  iterations += gmres_->improve(*this, *preconditioner_, work_.data(), correction_.data(), target,
                                std::min(restart, settings_.max_iterations - iterations));
  BlockVectors<B>::add_where(entries, stokes_.weights(), correction_.data(), state);
  stokes_.apply_boundaries(state);
  apply(correction_.data(), work_.data(), nullptr, nullptr);
  return Vectors<B>::combine(entries, 1, residual_.data(), -1, work_.data());
}

/// Most of the right-hand side may be hydrostatic, or the pull of a stiff plate, and say nothing of
/// the velocity's accuracy. So the residual must also be small beside the flow that is found.
template <class B>
double StokesSolver<B>::iterate(double rhs_norm, double tolerance, double gain, double* state) {
  const double round_off = epsilon * rhs_norm;
  double enough = round_off;
  const auto target_for = [&](double scale) {
    return std::max(tolerance * std::min(rhs_norm, scale), enough);
  };
  stokes_.apply_boundaries(state);
  double norm = find_residual(state);
  if (!(norm < rhs_norm)) {  // no guess is better than this one
    B::fill_bytes(state, 0, load_.bytes());
    stokes_.apply_boundaries(state);
    norm = find_residual(state);
  }
  double scale = flow_scale(state);
  const double miss = norm / target_for(scale);
  if (scale > 0) enough = std::max(round_off, gain * norm);
  int iterations = 0;
  std::vector<ResidualSample> history{{0, norm / rhs_norm}};  // below 1 after a good guess
  for (int stalls = 0; !(norm <= target_for(scale));) {
    if (iterations >= settings_.max_iterations || stalls == 3 || !std::isfinite(norm))
      throw NumericalError(
          fmt::format("p: Stokes flow did not converge: residual {:.2g} after {} iterations, "
                      "against {:.2g}. {}",
                      norm / rhs_norm, iterations, target_for(scale) / rhs_norm,
                      iterations >= settings_.max_iterations
                          ? "Raise solver.max_iterations"
                          : "Narrow the range of flow.viscosity, or raise solver.tolerance"));
    const double before = iterations == 0 ? norm : find_residual(state);
    // One correction cannot gain more digits than its own rounding leaves.
    const double aim = std::max(target_for(scale > 0 ? scale : before / 16) / 2, 1e-12 * before);
    norm = correct(state, aim, iterations);
    extend_history(history, gmres_->history(), rhs_norm, {iterations, norm / rhs_norm});
    scale = flow_scale(state);
    // A thin stiff plate magnifies what the velocity's solves leave undone.
    const bool is_slow = !(norm < std::max(0.03 * before, 2 * aim));
    const bool has_remedy = is_slow && preconditioner_->viscous().tighten();
    stalls = has_remedy || norm < 0.9 * before ? 0 : stalls + 1;
  }
  inner_iterations_ = std::max(inner_iterations_, preconditioner_->viscous().take_iterations());
  if (iterations > record_.iterations) record_.history = std::move(history);
  record_.iterations = std::max(record_.iterations, iterations);
  if (gain == 0 || miss <= 1) record_.residual = std::max(record_.residual, norm / rhs_norm);
  // What stirs a fluid at rest is the rounding of its weight.
  if (scale <= 256 * round_off && stokes_.boundaries().advection_rate() == 0 &&
      stokes_.obstacles().advection_rate() == 0)
    B::fill_bytes(state, 0,
                  stokes_.layout().dimensions * stokes_.layout().field_size * sizeof(double));
  return miss;
}

template <class B>
void StokesSolver<B>::level(double* state) {
  null_spaces_.remove_from(state);
  stokes_.apply_boundaries(state);
}

template <class B>
std::vector<SolidLoad> StokesSolver<B>::loads(const double* state) {
  std::vector<SolidLoad> all(stokes_.mesh().solids().size());
  if (!all.empty()) force_.store(time_, correction_.data());
  for (int solid = 0; solid < std::ssize(all); ++solid)
    all[solid] = stokes_.load_on_solid(solid, state, stokes_.layout().view(correction_.data()));
  return all;
}

template <class B>
Named<SolveRecord> StokesSolver<B>::records() const {
  SolveRecord inner;
  inner.method = name_of(Method::cg);
  inner.preconditioner = record_.preconditioner;
  inner.iterations = inner_iterations_;
  inner.residual = record_.residual;
  return {{"p", record_}, {"velocity", inner}};
}

template <class B>
void StokesSolver<B>::archive(const ArchiveGroup& state) {
  state.keep("data_time", time_);
  if (state.is_loading()) load(time_);
  if (state.is_loading() ? !state.takes("solver") : !preconditioner_) return;
  if (state.is_loading()) set_up();
  preconditioner_->viscous().archive(state["solver"]);
}

template <class B>
void StokesSolver<B>::note(const std::string& text) {
  if (!text.empty() && std::ranges::count(record_.notes, text) == 0) record_.notes.push_back(text);
}

SEPTA_INSTANTIATE_CLASS(StokesSolver)

}  // namespace septa
