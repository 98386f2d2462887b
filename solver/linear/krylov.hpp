#pragma once

#include <algorithm>
#include <memory>

#include "solver/linear/operator.hpp"
#include "solver/linear/settings.hpp"

namespace septa {

template <class B>
class KrylovMethod {
 public:
  virtual ~KrylovMethod() = default;
  /// Adds to x the solution of A e = r, until the updated r has a norm below `target`, the method
  /// breaks down, or `limit` iterations are spent. Overwrites r and returns the iterations.
  virtual int improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r,
                      double* x, double target, int limit) = 0;
  /// The norms of the updated r during the last improve(), at evenly spaced iterations.
  virtual std::vector<ResidualSample> history() const = 0;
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

}  // namespace septa
