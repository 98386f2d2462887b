#include "solver/physics/stokes/stokes_solver.hpp"

#include <fmt/format.h>

#include <limits>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/stopwatch.hpp"
#include "solver/linear/history.hpp"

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
      room_((Symmlq<B>::vectors + 1) * stokes_.layout().size()),
      symmlq_(stokes_.entries(), room_.data()) {
  record_.method = "symmlq";
  record_.preconditioner = name_of(Preconditioning::multigrid);
  if (!flow_follows_scalars(problem) && !stokes_.viscosity().follows_flow()) load(0);
}

template <class B>
void StokesSolver<B>::apply(double* x, double* y, const double* w, double* dot) const {
  stokes_.fill_halos_of_change(x);
  fill_halo(B{}, stokes_.mesh().domain(), stokes_.layout().pressure(x));
  stokes_.residual(x, nullptr, y);
  stokes_.dot(w, y, dot);
}

/// Returns the weighted norm of the right-hand side, which is the residual of the fluid at rest.
template <class B>
double StokesSolver<B>::load(double time) {
  time_ = time;
  if (stokes_.set_time(time, vector(0))) is_set_up_ = false;
  null_spaces_.update(vector(0));
  note(stokes_.boundaries().remark());
  force_.sample(time, right_hand_side());
  double* at_rest = vector(0);
  B::fill_bytes(at_rest, 0, stokes_.layout().size() * sizeof(double));
  stokes_.apply_boundaries(at_rest);
  stokes_.residual(at_rest, right_hand_side(), residual());
  note(null_spaces_.require_balance(residual(), time));
  null_spaces_.balance(residual());
  return stokes_.measure_and_negate(at_rest, residual()).norm;
}

template <class B>
void StokesSolver<B>::set_up() {
  if (std::exchange(is_set_up_, true)) return;
  const Stopwatch stopwatch(record_.setup_seconds);
  if (!preconditioner_) preconditioner_.emplace(stokes_, null_spaces_, room_.data());
  preconditioner_->refresh();
  B::synchronize();
}

template <class B>
auto StokesSolver<B>::find_residual(double* state) -> Sizes {
  stokes_.apply_boundaries(state);
  stokes_.residual(state, right_hand_side(), residual());
  null_spaces_.balance(residual());
  return stokes_.measure_and_negate(state, residual());
}

template <class B>
double StokesSolver<B>::solve(double time, const StokesGoal& goal, double* state) {
  const double rhs_norm = load(time);
  if (!std::isfinite(rhs_norm))
    throw NumericalError("p: the Stokes equations overflow. Rescale the case's units");
  double miss = 0;
  if (rhs_norm == 0) {
    B::fill_bytes(state, 0, stokes_.layout().size() * sizeof(double));
  } else {
    set_up();
    const Stopwatch stopwatch(record_.solve_seconds);
    miss = iterate(rhs_norm, goal, state);
  }
  null_spaces_.remove_from(state);
  stokes_.apply_boundaries(state);
  return miss;
}

/// Most of the right-hand side may be hydrostatic, or the pull of a stiff plate, and say nothing of
/// the velocity's accuracy. So the residual must also be small beside the flow that is found: the
/// smoothest error dissipates about (N × its residual)², on N cells along an axis.
template <class B>
double StokesSolver<B>::iterate(double rhs_norm, const StokesGoal& goal, double* state) {
  const BlockVectorLayout& layout = stokes_.layout();
  const int most_cells = std::ranges::max(stokes_.mesh().domain().global_cells);
  double scale = 0;
  const auto measure_flow = [&] {
    stokes_.apply_boundaries(state);
    scale = std::sqrt(std::max(stokes_.dissipation(layout.view(state)), 0.0)) / most_cells;
  };
  const double round_off = epsilon * rhs_norm;
  double enough = round_off;
  const auto target = [&] { return std::max(goal.tolerance * std::min(rhs_norm, scale), enough); };
  const auto allowed = [&] { return std::max(target(), goal.accuracy * most_cells * scale); };
  Sizes left = find_residual(state);
  if (!(left.norm < rhs_norm)) {  // no guess is better than this one
    B::fill_bytes(state, 0, layout.size() * sizeof(double));
    left = find_residual(state);
  }
  measure_flow();
  const double miss = left.norm / target();
  if (scale > 0) enough = std::max(round_off, goal.gain * left.norm);
  const int most_before = record_.iterations;
  int iterations = 0;
  int cycles = 0;
  double margin = 0.8;  // SYMMLQ's norm may be a little below the weighted one
  std::vector<ResidualSample> history{{0, left.norm / rhs_norm}};  // below 1 after a good guess
  for (int stalls = 0; !(left.norm <= target());) {
    if (iterations >= settings_.max_iterations || stalls == 3 || !std::isfinite(left.norm))
      throw NumericalError(
          fmt::format("p: Stokes flow did not converge: residual {:.2g} after {} iterations, "
                      "against {:.2g}. {}",
                      left.norm / rhs_norm, iterations, target() / rhs_norm,
                      iterations >= settings_.max_iterations
                          ? "Raise solver.max_iterations"
                          : "Narrow the range of flow.viscosity, or raise solver.tolerance"));
    const double before = left.norm;
    // The flow that sets the aim shows only as the iteration goes on.
    const int limit = settings_.max_iterations - iterations;
    double aim = scale > 0 ? allowed() : 1e-3 * before;
    int spent = symmlq_.improve(*this, *preconditioner_, residual(), state, margin * aim, limit);
    for (measure_flow(); symmlq_.residual() <= aim && symmlq_.residual() > allowed();
         measure_flow()) {
      aim = allowed();
      spent = symmlq_.go_on(*this, *preconditioner_, residual(), state, margin * aim);
    }
    iterations += spent;
    record_.iterations = std::max(record_.iterations, iterations);
    cycles += spent + 1;
    force_.sample(time_, right_hand_side());
    left = find_residual(state);
    extend_history(history, symmlq_.history(), rhs_norm, {iterations, left.norm / rhs_norm});
    // In a stiff body the rounding of the velocity alone can exceed the tolerance.
    if (symmlq_.residual() <= allowed() && left.norm <= allowed() + left.rounding) break;
    stalls = left.norm < 0.9 * before ? 0 : stalls + 1;
    margin /= 2;
  }
  cycles_ = std::max(cycles_, cycles);
  if (iterations > most_before) record_.history = std::move(history);
  if (goal.gain == 0 || miss <= 1)
    record_.residual = std::max(record_.residual, left.norm / rhs_norm);
  // What stirs a fluid at rest is the rounding of its weight.
  if (scale <= 256 * round_off && stokes_.boundaries().advection_rate() == 0 &&
      stokes_.obstacles().advection_rate() == 0)
    B::fill_bytes(state, 0, layout.dimensions * layout.field_size * sizeof(double));
  return miss;
}

template <class B>
std::vector<SolidLoad> StokesSolver<B>::loads(const double* state) {
  std::vector<SolidLoad> all(stokes_.mesh().solids().size());
  if (!all.empty()) force_.store(time_, vector(0));
  for (int solid = 0; solid < std::ssize(all); ++solid)
    all[solid] = stokes_.load_on_solid(solid, state, stokes_.layout().view(vector(0)));
  return all;
}

template <class B>
Named<SolveRecord> StokesSolver<B>::records() const {
  SolveRecord inner;
  inner.method = record_.method;
  inner.preconditioner = record_.preconditioner;
  inner.iterations = cycles_;
  inner.residual = record_.residual;
  return {{"p", record_}, {"velocity", inner}};
}

template <class B>
void StokesSolver<B>::archive(const ArchiveGroup& state) {
  state.keep("data_time", time_);
  if (state.is_loading()) load(time_);
}

template <class B>
void StokesSolver<B>::note(const std::string& text) {
  if (!text.empty() && std::ranges::count(record_.notes, text) == 0) record_.notes.push_back(text);
}

SEPTA_INSTANTIATE_CLASS(StokesSolver)

}  // namespace septa
