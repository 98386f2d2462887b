// MINRES: Lanczos' three-term recurrence in the inner product of M⁻¹, and Givens rotations on its
// tridiagonal matrix. Beside the product and the preconditioner, an iteration is one kernel that
// moves 11 vectors.

#include "solver/linear/minres.hpp"

#include "kernels/launch.hpp"

namespace septa {

/// Lanczos vectors are stored times their norms γ, and directions times their pivots.
struct MinresState {
  SolveProgress* progress = nullptr;
  double product = 0;  ///< z·Az
  double square = 0;   ///< v·z
  double gamma = 0;
  double inverse_gamma = 0;
  double growth = 0;  ///< γ over the one before
  std::array<double, 2> cosine{1, 1};  ///< the latest first
  std::array<double, 2> sine{};
  std::array<double, 2> inverse_pivot{};
  double residual = 0;
  double pending_step = 0;  ///< x takes it when the direction is next read anyway
  double least_target = 0;
  bool is_odd = false;
  bool stopped = false;

  SEPTA_HD void start(int limit) {
    residual = gamma = std::sqrt(square);
    inverse_gamma = 1 / gamma;
    least_target = 1e-11 * gamma;  // below it, the recurrence follows only its own rounding
    progress->start(0, limit);
    progress->latest = square;
  }
  SEPTA_HD void aim_at(double target) {
    target = std::fmax(target, least_target);
    progress->target = target * target;
    stopped = progress->stopped = !(std::fabs(residual) > target && gamma > 0) ||
                                  progress->iterations >= progress->limit;
  }

  SEPTA_HD void end_iteration() {
    if (stopped) return;
    is_odd = !is_odd;
    const double next_gamma = square > 0 ? std::sqrt(square) : 0;
    const double diagonal = cosine[0] * product * inverse_gamma * inverse_gamma - cosine[1] * sine[0] * gamma;
    const double pivot = std::hypot(diagonal, next_gamma);
    const double inverse = pivot > 0 ? 1 / pivot : 0;
    cosine = {diagonal * inverse, cosine[0]};
    sine = {next_gamma * inverse, sine[0]};
    inverse_pivot = {inverse, inverse_pivot[0]};
    pending_step = cosine[0] * residual * inverse;
    residual *= -sine[0];
    growth = next_gamma * inverse_gamma;
    gamma = next_gamma;
    inverse_gamma = 1 / gamma;
    stopped = progress->count_iteration(residual * residual, !(next_gamma > 0));
  }
};

namespace {

struct MinresVectors {
  double* x;
  double* v;
  double* product;
  double* z;
  double* last_v;
  double* even_direction;
  double* odd_direction;
};

/// Once the solve has stopped it does nothing, so an iteration only repeats its two products.
template <class B>
void recur(B backend, const Subdomain& domain, const MinresState* scalars, MinresVectors u) {
  const Latest<B, MinresState> state(scalars);
  for_each_cell(backend, "minres_recurrence", domain, [=] SEPTA_HD(Cell cell) {
    if (state->stopped) return;
    const double* latest = state->is_odd ? u.odd_direction : u.even_direction;
    double* older = state->is_odd ? u.even_direction : u.odd_direction;
    const double gamma = state->gamma;
    const double scale = state->inverse_gamma;
    const double delta = state->product * scale * scale;
    const double above = state->sine[0] * delta + state->cosine[1] * state->cosine[0] * gamma;
    const double v = u.v[cell];
    const double direction = latest[cell];
    const double next_v = scale * (u.product[cell] - delta * v) - state->growth * u.last_v[cell];
    const double next_direction = scale * u.z[cell] - above * state->inverse_pivot[0] * direction -
                                  state->sine[1] * gamma * state->inverse_pivot[1] * older[cell];
    u.x[cell] += state->pending_step * direction;
    u.v[cell] = next_v;
    u.last_v[cell] = v;
    older[cell] = next_direction;
  });
}

template <class B>
void take_pending_step(B backend, const Subdomain& domain, MinresState* scalars, MinresVectors u) {
  const Latest<B, MinresState> state(scalars);
  for_each_cell(backend, "minres_last_step", domain, [=] SEPTA_HD(Cell cell) {
    u.x[cell] += state->pending_step * (state->is_odd ? u.odd_direction : u.even_direction)[cell];
  });
  run_once(backend, "minres_stop", [=] SEPTA_HD() { scalars->pending_step = 0; });
}

}  // namespace

template <class B>
Minres<B>::Minres(const Subdomain& domain, double* room)
    : QueuedMethod<B>(domain), room_(room), state_(sizeof(MinresState)) {}

template <class B>
MinresState* Minres<B>::state() {
  return reinterpret_cast<MinresState*>(state_.data());
}

template <class B>
int Minres<B>::improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r,
                       double* x, double target, int limit) {
  const Index size = this->domain().size;
  SolveProgress* progress = this->progress();
  MinresState* scalars = state();
  B::fill_bytes(room_, 0, vectors * size * sizeof(double));
  preconditioner.apply(r, room_ + size, &scalars->square);
  run_once(B{}, "minres_start", [=] SEPTA_HD() {
    *scalars = {.progress = progress, .square = scalars->square};
    scalars->start(limit);
  });
  return go_on(matrix, preconditioner, r, x, target);
}

template <class B>
int Minres<B>::go_on(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r,
                     double* x, double target) {
  const Subdomain& domain = this->domain();
  const auto vector = [&](int n) { return room_ + n * domain.size; };
  const MinresVectors u{x, r, vector(0), vector(1), vector(2), vector(3), vector(4)};
  MinresState* scalars = state();
  run_once(B{}, "minres_aim", [=] SEPTA_HD() { scalars->aim_at(target); });
  const bool replayable = matrix.is_replayable() && preconditioner.is_replayable();
  const int iterations = this->iterate_until_stopped(replayable, [&] {
    matrix.apply(u.z, u.product, u.z, &scalars->product);
    recur(B{}, domain, scalars, u);
    preconditioner.apply(r, u.z, &scalars->square);
    run_once(B{}, "minres_rotation", [=] SEPTA_HD() { scalars->end_iteration(); });
  });
  take_pending_step(B{}, domain, scalars, u);
  return iterations;
}

template class Minres<CompiledBackend>;

}  // namespace septa
