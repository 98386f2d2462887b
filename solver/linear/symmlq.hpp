#pragma once

#include "solver/linear/iteration.hpp"

namespace septa {

struct SymmlqState;

/// SYMMLQ (Paige and Saunders, 1975), for a symmetric matrix and a positive definite M. Its norm of
/// r is √(r·M⁻¹r). It needs no product but theirs, so vectors may hold entries that do not count.
template <class B>
class Symmlq final : public QueuedMethod<B> {
 public:
  static constexpr int vectors = 4;

  /// It works in the caller's `room`, whose first vector the preconditioner may overwrite.
  Symmlq(const Subdomain& domain, double* room);

  int improve(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r, double* x,
              double target, int limit) override;
  /// Carries the last improve() on to a lower target, and returns its iterations in all. Only x may
  /// have changed meanwhile.
  int go_on(const Operator<B>& matrix, Preconditioner<B>& preconditioner, double* r, double* x,
            double target);

 private:
  SymmlqState* state();

  double* room_;
  Buffer<B, std::byte> state_;
};

}  // namespace septa
