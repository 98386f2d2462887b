// Three kernels an iteration, beside the preconditioner. With a symmetric 7-point matrix and a
// diagonal preconditioner they move 40 + 48 + 40 = 128 bytes a cell.

#include "kernels/global_sum.hpp"
#include "solver/linear/iteration.hpp"

namespace septa {
namespace {

struct CgState {
  SolveProgress* progress = nullptr;
  double rho = 0;  ///< r·z
  double previous_rho = 0;
  double curvature = 0;     ///< p·Ap
  double pending_step = 0;  ///< along p; x takes it when p is next read anyway
  bool stopped = false;

  SEPTA_HD bool is_positive() const { return curvature > 0 && rho > 0; }
  SEPTA_HD double alpha() const { return stopped || !is_positive() ? 0 : rho / curvature; }
  SEPTA_HD double beta() const { return stopped ? 0 : rho / previous_rho; }
  SEPTA_HD void end_iteration(double residual_squared) {
    pending_step = alpha();
    previous_rho = rho;
    stopped = progress->count_iteration(residual_squared, !is_positive());
  }
};

template <class B>
void turn_direction(B backend, const Subdomain& domain, const CgState* scalars, const double* z,
                    double* p, double* x) {
  const Latest<B, CgState> state(scalars);
  for_each_cell(backend, "cg_direction", domain, [=] SEPTA_HD(Cell cell) {
    const double fresh = z[cell];
    if (state->previous_rho == 0) {
      p[cell] = fresh;
      return;
    }
    const double old = p[cell];
    const double reached = x[cell];
    const double beta = state->beta();
    x[cell] = reached + state->pending_step * old;
    p[cell] = fresh + beta * old;
  });
}

template <class B>
void take_last_step(B backend, const Subdomain& domain, const CgState* scalars, const double* p,
                    double* x) {
  const Latest<B, CgState> state(scalars);
  for_each_cell(backend, "cg_last_step", domain,
                [=] SEPTA_HD(Cell cell) { x[cell] += state->pending_step * p[cell]; });
}

template <class B>
void update_residual(B backend, const Subdomain& domain, CgState* scalars, const double* q,
                     double* r) {
  const Latest<B, CgState> state(scalars);
  global_reduce(
      backend, "cg_residual", domain,
      [=] SEPTA_HD(Cell cell) {
        const double old = r[cell];
        const double change = q[cell];
        const double residual = old - state->alpha() * change;
        r[cell] = residual;
        return Sum{{residual * residual}};
      },
      [=] SEPTA_HD(const Sum& norm) { scalars->end_iteration(norm.sum()); });
}

template <class B>
void update_and_scale_residual(B backend, const Subdomain& domain, CgState* scalars,
                               const double* q, const double* scaling, double* r, double* z) {
  const Latest<B, CgState> state(scalars);
  global_reduce(
      backend, "cg_scaled_residual", domain,
      [=] SEPTA_HD(Cell cell) {
        const double old = r[cell];
        const double change = q[cell];
        const double scale = scaling[cell];
        const double residual = old - state->alpha() * change;
        r[cell] = residual;
        z[cell] = scale * residual;
        return Totals<2>{{residual * residual, scale * residual * residual}};
      },
      [=] SEPTA_HD(const Totals<2>& dots) {
        scalars->end_iteration(dots.sum(0));
        scalars->rho = dots.sum(1);
      });
}

template <class B>
class ConjugateGradients final : public QueuedMethod<B> {
 public:
  explicit ConjugateGradients(const Subdomain& domain)
      : QueuedMethod<B>(domain), direction_(domain.size), work_(domain.size), state_(1) {}

  int improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r, double* x,
              double target, int limit) override {
    const Subdomain& domain = this->domain();
    SolveProgress* progress = this->progress();
    CgState* state = state_.data();
    double* p = direction_.data();
    double* z = work_.data();
    double* q = z;  // z is dead once p is turned, and q once r is updated
    const double* scaling = preconditioner.inverse_diagonal();
    run_once(B{}, "cg_start", [=] SEPTA_HD() {
      progress->start(target, limit);
      *state = {progress};
    });
    if (scaling != nullptr) preconditioner.apply(r, z, &state->rho);
    const bool replayable = matrix.is_replayable() && preconditioner.is_replayable();
    const int iterations = this->iterate_until_stopped(replayable, [&] {
      if (scaling == nullptr) preconditioner.apply(r, z, &state->rho);
      turn_direction(B{}, domain, state, z, p, x);
      matrix.apply(p, q, p, &state->curvature);
      if (scaling == nullptr) {
        update_residual(B{}, domain, state, q, r);
      } else {
        update_and_scale_residual(B{}, domain, state, q, scaling, r, z);
      }
    });
    take_last_step(B{}, domain, state, p, x);
    return iterations;
  }

 private:
  Buffer<B> direction_;
  Buffer<B> work_;
  Buffer<B, CgState> state_;
};

}  // namespace

template <class B>
std::unique_ptr<KrylovMethod<B>> make_cg(const Subdomain& domain) {
  return std::make_unique<ConjugateGradients<B>>(domain);
}

template std::unique_ptr<KrylovMethod<CompiledBackend>> make_cg(const Subdomain&);

}  // namespace septa
