#pragma once

#include <optional>

#include "solver/linear/checked_solver.hpp"
#include "solver/linear/multigrid/drift.hpp"

namespace septa {

/// Solves systems with one stencil matrix, by the method that its structure calls for.
template <class B>
class StencilSolver final : public CheckedSolver<B> {
 public:
  /// `separable` is the caller's direct solver for the matrix. `is_elliptic` says that diffusion
  /// dominates an unsymmetric matrix, so that `auto` takes multigrid for it.
  StencilSolver(const StencilMatrix<B>& matrix, const SolverSettings& settings,
                PreconditionerPointer<B> separable = nullptr,
                Separability separability = Separability::none, const Border<B>* border = nullptr,
                bool is_elliptic = false);

  /// Says that a drift dominates the diffusion in places. Call it before the first solve.
  void expect_drift() { drifts_ = true; }
  /// Call when the matrix has changed, and say whether so little that its multigrid hierarchy
  /// will do.
  void take_new_values(bool keeps_hierarchy);

 private:
  void apply(double* x, double* y, const double* w, double* dot) const override;
  PreconditionerPointer<B> make_preconditioner(const Strategy& strategy) override;
  void load_values() override;
  void multiply_magnitudes(double* x, double* y) const override;
  const Border<B>* border() const override { return border_; }
  const StencilMatrix<B>* stencil() const override {
    return border_ == nullptr && !is_in_csr() ? &matrix_ : nullptr;
  }
  /// CSR holds only the couplings within a rank, which serves a factorisation but no product.
  bool is_in_csr() const {
    return this->settings().format == MatrixFormat::csr && !matrix_.domain().is_split();
  }

  const StencilMatrix<B>& matrix_;
  const Border<B>* border_;
  std::optional<CsrMatrix<B>> csr_;
  PreconditionerPointer<B> separable_;
  bool drifts_ = false;
  std::weak_ptr<multigrid::DriftMultigrid<B>> drift_;
};

}  // namespace septa
