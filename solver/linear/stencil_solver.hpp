#pragma once

#include <memory>
#include <optional>

#include "solver/linear/krylov.hpp"
#include "solver/linear/preconditioners.hpp"
#include "solver/linear/strategy.hpp"

namespace septa {

/// Solves systems with one stencil matrix, by the method that its structure calls for, and checks
/// every answer against a residual recomputed from the matrix.
template <class B>
class StencilSolver {
 public:
  /// `separable` is the caller's direct solver for the matrix, or for it without its holes.
  StencilSolver(const StencilMatrix<B>& matrix, const SolverSettings& settings,
                PreconditionerPointer<B> separable = nullptr,
                Separability separability = Separability::none);

  /// Such as "cg with fsai, as the matrix is symmetric positive definite".
  std::string plan() const;
  const SolveRecord& record() const { return record_; }

  /// Call when the matrix's values have changed.
  void invalidate() { up_to_date_ = false; }
  /// Starts from zero. Throws NumericalError if no strategy converges.
  void solve(const double* b, double* x);

 private:
  struct Outcome {
    bool converged = false;
    int iterations = 0;
    double residual = 1;
  };

  const Strategy& strategy() const { return strategies_[current_]; }
  void build_strategy();
  void set_up();
  Outcome iterate(const double* b, double scale, double* x);
  int improve(double* x, double target, int limit);
  bool is_at_round_off(double residual_norm, double rhs_norm, double* x);
  void note(const std::string& text);

  const StencilMatrix<B>& matrix_;
  SolverSettings settings_;
  std::vector<Strategy> strategies_;
  std::size_t current_ = 0;
  bool up_to_date_ = false;

  std::optional<CsrMatrix<B>> csr_;
  std::unique_ptr<Operator<B>> operator_;
  PreconditionerPointer<B> separable_;
  PreconditionerPointer<B> preconditioner_;
  std::unique_ptr<KrylovMethod<B>> krylov_;
  Buffer<B> residual_;
  Buffer<B> correction_;
  SolveRecord record_;
};

}  // namespace septa
