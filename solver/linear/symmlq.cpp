// Lanczos' three-term recurrence in the inner product of M⁻¹, and the factors L Q of its
// tridiagonal matrix. Those exist even where conjugate gradients would break down. A solve ends by
// stepping from SYMMLQ's own iterate to that of conjugate gradients. Beside the product and the
// preconditioner, an iteration is one kernel that moves 10 vectors.

#include "solver/linear/symmlq.hpp"

#include "kernels/launch.hpp"

namespace septa {

/// Lanczos vectors are stored times their norms β.
struct SymmlqState {
  SolveProgress* progress = nullptr;
  double product = 0;  ///< z·Az
  double square = 0;   ///< v·z
  double inverse_beta = 0;
  double growth = 0;  ///< β over the one before
  double cosine = -1;
  double sine = 0;
  double beside = 0;  ///< the next row's entry beside the diagonal, before the latest rotation
  double load = 0;    ///< its right-hand side, less what the steps before the latest account for
  double step = 0;    ///< ζ, which x takes when the next Lanczos vector is known
  double to_end = 0;  ///< along the direction, to the iterate of conjugate gradients
  double taken = 0;   ///< of that
  double sines = 0;   ///< the first β times all of them
  double least_target = 0;
  bool stopped = false;

  SEPTA_HD double alpha() const { return product * inverse_beta * inverse_beta; }

  SEPTA_HD void start(int limit) {
    load = sines = std::sqrt(square);
    inverse_beta = 1 / load;
    least_target = 1e-11 * load;  // below it, the recurrence follows only its own rounding
    progress->start(0, limit);
    progress->latest = square;
  }
  SEPTA_HD void aim_at(double target) {
    target = std::fmax(target, least_target);
    progress->target = target * target;
    stopped = progress->stopped =
        !(progress->latest > progress->target) || progress->iterations >= progress->limit;
  }

  SEPTA_HD void end_iteration() {
    if (stopped) return;
    const double beta = square > 0 ? std::sqrt(square) : 0;
    const double diagonal = sine * beside - cosine * alpha();
    const double rest = load - (cosine * beside + sine * alpha()) * step;
    const double pivot = std::hypot(diagonal, beta);
    load = -sine * beta * step;
    beside = -cosine * beta;
    cosine = diagonal / pivot;
    sine = beta / pivot;
    step = rest / pivot;
    to_end = diagonal != 0 ? rest / diagonal : 0;
    taken = 0;
    sines *= sine;
    growth = beta * inverse_beta;
    inverse_beta = 1 / beta;
    // That iterate's residual is erratic. Until it will do, the least one says how far off that is.
    const double left = sines * sines / (cosine * cosine);
    stopped = progress->count_iteration(
        left > progress->target ? std::fmax(sines * sines, 1.01 * progress->target) : left, false);
  }
};

namespace {

struct SymmlqVectors {
  double* x;
  double* v;
  double* product;
  double* z;
  double* last_v;
  double* direction;
};

/// Once the solve has stopped it does nothing, so an iteration only repeats its two products.
template <class B>
void recur(B backend, const Subdomain& domain, const SymmlqState* scalars, SymmlqVectors u) {
  const Latest<B, SymmlqState> state(scalars);
  for_each_cell(backend, "symmlq_recurrence", domain, [=] SEPTA_HD(Cell cell) {
    if (state->stopped) return;
    const double v = u.v[cell];
    const double z = state->inverse_beta * u.z[cell];
    const double direction = u.direction[cell];
    const double next_v = state->inverse_beta * (u.product[cell] - state->alpha() * v) -
                          state->growth * u.last_v[cell];
    u.x[cell] +=
        (state->step * state->cosine - state->taken) * direction + state->step * state->sine * z;
    u.v[cell] = next_v;
    u.last_v[cell] = v;
    u.direction[cell] = state->sine * direction - state->cosine * z;
  });
}

template <class B>
void step_to_end(B backend, const Subdomain& domain, SymmlqState* scalars, SymmlqVectors u) {
  const Latest<B, SymmlqState> state(scalars);
  for_each_cell(backend, "symmlq_last_step", domain, [=] SEPTA_HD(Cell cell) {
    u.x[cell] += (state->to_end - state->taken) * u.direction[cell];
  });
  run_once(backend, "symmlq_stop", [=] SEPTA_HD() { scalars->taken = scalars->to_end; });
}

}  // namespace

template <class B>
Symmlq<B>::Symmlq(const Subdomain& domain, double* room)
    : QueuedMethod<B>(domain), room_(room), state_(sizeof(SymmlqState)) {}

template <class B>
SymmlqState* Symmlq<B>::state() {
  return reinterpret_cast<SymmlqState*>(state_.data());
}

template <class B>
int Symmlq<B>::improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r,
                       double* x, double target, int limit) {
  const Index size = this->domain().size;
  SolveProgress* progress = this->progress();
  SymmlqState* scalars = state();
  B::fill_bytes(room_, 0, vectors * size * sizeof(double));
  preconditioner.apply(r, room_ + size, &scalars->square);
  run_once(B{}, "symmlq_start", [=] SEPTA_HD() {
    *scalars = {.progress = progress, .square = scalars->square};
    scalars->start(limit);
  });
  return go_on(matrix, preconditioner, r, x, target);
}

template <class B>
int Symmlq<B>::go_on(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r,
                     double* x, double target) {
  const Subdomain& domain = this->domain();
  const auto vector = [&](int n) { return room_ + n * domain.size; };
  const SymmlqVectors u{x, r, vector(0), vector(1), vector(2), vector(3)};
  SymmlqState* scalars = state();
  run_once(B{}, "symmlq_aim", [=] SEPTA_HD() { scalars->aim_at(target); });
  const bool replayable = matrix.is_replayable() && preconditioner.is_replayable();
  const int iterations = this->iterate_until_stopped(replayable, [&] {
    matrix.apply(u.z, u.product, u.z, &scalars->product);
    recur(B{}, domain, scalars, u);
    preconditioner.apply(r, u.z, &scalars->square);
    run_once(B{}, "symmlq_rotation", [=] SEPTA_HD() { scalars->end_iteration(); });
  });
  step_to_end(B{}, domain, scalars, u);
  return iterations;
}

template class Symmlq<CompiledBackend>;

}  // namespace septa
