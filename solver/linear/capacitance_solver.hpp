#pragma once
// A separable operator A₀, some of whose faces conduct less, all within a box: A = A₀ − D.
//
// The solution of A x = b is that of A₀ x = b + q, for a charge q = D x in the box (the capacitance
// method; Buzbee et al., 1971). Given x₀ = A₀⁻¹ b there, conjugate gradients find x − x₀, with A₀⁻¹
// as the preconditioner. They need only the box's response, so they run on a far smaller grid, with
// ladders in place of all that lies outside. Every rank solves that for itself.

#include "kernels/stencil_matrix.hpp"
#include "solver/linear/axis_ladder.hpp"
#include "solver/linear/krylov.hpp"
#include "solver/linear/separable_solver.hpp"

namespace septa {

template <class B>
class CapacitanceSolver final : private Preconditioner<B> {
 public:
  /// `domain` is this rank's part of the whole grid.
  CapacitanceSolver(const Subdomain& domain, const std::array<ShortAxis, 3>& axes);

  /// Where this rank's cells of the box lie in the fields below.
  const Range& places() const { return places_; }
  Index cells() const { return small_.box.size(); }

  /// Zeroes the share of its conductance that each low face has lost, for the caller to write.
  std::array<double*, 3> clear_losses();
  void assemble();

  /// Zeroes x₀, for the caller to write.
  double* clear_values();
  /// Leaves the charge, per volume, in the same field. `target` bounds the norm of what each cell
  /// fails to balance. Returns the iterations. The rounding of an x₀ in single precision shows in
  /// the cells that are shut off, where nothing can balance it; with `is_rounded`, that raises the
  /// target.
  int solve(double target, int limit, bool is_rounded);
  /// That norm, as it was left.
  double residual() const { return residual_norm_; }
  std::vector<ResidualSample> history() const { return cg_->history(); }

  void apply(double* r, double* z, double* dot) override;
  /// y = D x
  void store_charge(double* x, bool per_volume, double* y) const;

 private:
  std::string refresh() override { return {}; }

  Subdomain domain_;
  Subdomain small_;
  Range places_;
  std::array<Buffer<B>, 3> tables_;  ///< the widths, then the conductances
  SeparableInverse<B> inverse_;
  StencilMatrix<B> matrix_;
  std::unique_ptr<KrylovMethod<B>> cg_;
  std::array<Buffer<B>, 3> losses_;
  Buffer<B> relaxation_;
  Buffer<B> values_;
  Buffer<B> residual_;
  Buffer<B> change_;
  double residual_norm_ = 0;
};

}  // namespace septa
