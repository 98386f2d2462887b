#include "kernels/global_sum.hpp"
#include "solver/linear/krylov.hpp"

namespace septa {
namespace {

struct BicgstabState {
  Stopping stopping;
  double rho = 0;       ///< shadow·r
  double shadow_v = 0;  ///< shadow·v
  double omega = 0;
  double beta = 0;

  SEPTA_HD double alpha() const { return stopping.stopped || shadow_v == 0 ? 0 : rho / shadow_v; }
  SEPTA_HD void end_iteration(double residual_squared, double next_rho) {
    const double step = alpha();
    stopping.count_iteration(residual_squared, step == 0 || omega == 0 || next_rho == 0);
    beta = stopping.stopped ? 0 : (next_rho / rho) * (step / omega);
    rho = next_rho;
  }
};

template <class B>
class Bicgstab final : public KrylovMethod<B> {
 public:
  explicit Bicgstab(const Subdomain& domain)
      : domain_(domain),
        shadow_(domain.size),
        p_(domain.size),
        v_(domain.size),
        t_(domain.size),
        preconditioned_(domain.size),
        state_(1) {}

  int improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r, double* x,
              double target, int limit) override {
    BicgstabState* state = state_.data();
    state_.write(0, {.stopping = {.target = target * target, .limit = limit}});
    shadow_.copy_from(r);
    p_.zero();
    v_.zero();
    global_reduce(
        B{}, "bicgstab_start", domain_,
        [=] SEPTA_HD(Cell cell) { return Sum{{r[cell] * r[cell]}}; }, StoreSum{&state->rho});
    return iterate_until_stopped(state_, [&] {
      turn_direction(r);
      preconditioner.apply(p_.data(), preconditioned_.data(), nullptr);
      matrix.apply(preconditioned_.data(), v_.data(), shadow_.data(), &state->shadow_v);
      take_bicg_step(r, x);
      preconditioner.apply(r, preconditioned_.data(), nullptr);
      matrix.apply(preconditioned_.data(), t_.data(), nullptr, nullptr);
      find_smoothing_step(r);
      take_smoothing_step(r, x);
    });
  }

  void turn_direction(const double* r) {
    const Latest<B, BicgstabState> state(state_.data());
    double* p = p_.data();
    const double* v = v_.data();
    for_each_cell(B{}, "bicgstab_direction", domain_, [=] SEPTA_HD(Cell cell) {
      p[cell] = r[cell] + state->beta * (p[cell] - state->omega * v[cell]);
    });
  }

  void take_bicg_step(double* r, double* x) {
    const Latest<B, BicgstabState> state(state_.data());
    const double* direction = preconditioned_.data();
    const double* v = v_.data();
    for_each_cell(B{}, "bicgstab_step", domain_, [=] SEPTA_HD(Cell cell) {
      const double alpha = state->alpha();
      const double residual = r[cell] - alpha * v[cell];
      x[cell] += alpha * direction[cell];
      r[cell] = residual;
    });
  }

  void find_smoothing_step(const double* r) {
    BicgstabState* state = state_.data();
    const double* t = t_.data();
    global_reduce(
        B{}, "bicgstab_omega", domain_,
        [=] SEPTA_HD(Cell cell) {
          return Totals<2>{{t[cell] * r[cell], t[cell] * t[cell]}};
        },
        [=] SEPTA_HD(const Totals<2>& dots) {
          const bool moves = !state->stopping.stopped && dots.sum(1) > 0;
          state->omega = moves ? dots.sum(0) / dots.sum(1) : 0;
        });
  }

  void take_smoothing_step(double* r, double* x) {
    BicgstabState* scalars = state_.data();
    const Latest<B, BicgstabState> state(scalars);
    const double* direction = preconditioned_.data();
    const double* t = t_.data();
    const double* shadow = shadow_.data();
    global_reduce(
        B{}, "bicgstab_smoothing", domain_,
        [=] SEPTA_HD(Cell cell) {
          const double residual = r[cell] - state->omega * t[cell];
          const Totals<2> dots{{residual * residual, shadow[cell] * residual}};
          x[cell] += state->omega * direction[cell];
          r[cell] = residual;
          return dots;
        },
        [=] SEPTA_HD(const Totals<2>& dots) { scalars->end_iteration(dots.sum(0), dots.sum(1)); });
  }

 private:
  Subdomain domain_;
  Buffer<B> shadow_;
  Buffer<B> p_;
  Buffer<B> v_;
  Buffer<B> t_;
  Buffer<B> preconditioned_;
  Buffer<B, BicgstabState> state_;
};

}  // namespace

template <class B>
std::unique_ptr<KrylovMethod<B>> make_bicgstab(const Subdomain& domain) {
  return std::make_unique<Bicgstab<B>>(domain);
}

template std::unique_ptr<KrylovMethod<CompiledBackend>> make_bicgstab(const Subdomain&);

}  // namespace septa
