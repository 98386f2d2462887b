#pragma once

#include <algorithm>
#include <memory>

#include "solver/linear/operator.hpp"

namespace septa {

/// When to stop, kept on the device beside a method's other scalars.
struct Stopping {
  double target = 0;  ///< on ‖r‖²
  int limit = 0;
  int iterations = 0;
  bool stopped = false;

  /// NaN stops the iteration too.
  SEPTA_HD void count_iteration(double residual_squared, bool broke_down) {
    if (stopped) return;
    ++iterations;
    stopped = broke_down || !(residual_squared > target) || iterations >= limit;
  }
};

template <class B>
class KrylovMethod {
 public:
  virtual ~KrylovMethod() = default;
  /// Adds to x the solution of A e = r, until the updated r has a norm below `target`, the method
  /// breaks down, or `limit` iterations are spent. Overwrites r and returns the iterations.
  virtual int improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r,
                      double* x, double target, int limit) = 0;
};

/// Conjugate gradients, for a symmetric positive definite matrix and preconditioner.
template <class B>
std::unique_ptr<KrylovMethod<B>> make_cg(const Subdomain& domain);

/// BiCGStab (van der Vorst, 1992), preconditioned on the right.
template <class B>
std::unique_ptr<KrylovMethod<B>> make_bicgstab(const Subdomain& domain);

/// GMRES, preconditioned on the right and restarted every `restart` iterations. The preconditioner
/// may change from one iteration to the next (Saad, 1993).
template <class B>
std::unique_ptr<KrylovMethod<B>> make_gmres(const Subdomain& domain, int restart = 20);

/// Calls iterate() until the state's Stopping says so. Each look at it stalls a GPU, so iterations
/// are queued in batches; those queued after the stop take steps of length zero.
template <class B, class State, class Iterate>
int iterate_until_stopped(const Buffer<B, State>& state, Iterate iterate) {
  for (Stopping seen;;) {
    const int batch = B::is_gpu ? std::clamp(seen.iterations / 8, 1, 32) : 1;
    for (int n = 0; n < batch; ++n) iterate();
    seen = state.read(0).stopping;
    if (seen.stopped) return seen.iterations;
  }
}

}  // namespace septa
