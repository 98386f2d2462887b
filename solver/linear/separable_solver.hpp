#pragma once

#include "kernels/redistribution.hpp"
#include "kernels/shifted_lines.hpp"
#include "solver/linear/axis_modes.hpp"
#include "solver/linear/operator.hpp"

namespace septa {

/// Solves (shift + Σ axis operators) x = b directly. Two axes are transformed into their modes,
/// which leaves one tridiagonal system along the third for each pair of modes.
///
/// On several ranks each transforms a slab across the third axis, and the lines cross the slabs.
/// Values move to such slabs and back unless the grid is split that way already.
///
/// If the operator is singular, b must have zero mean, and x comes with an arbitrary constant.
/// Real is the type of the values and their transforms. The lines are solved in double, unless
/// ShiftedLines takes them.
template <class B, class Real = double>
class SeparableSolver {
 public:
  SeparableSolver(const Subdomain& domain, const std::array<AxisOperator, 3>& axes);

  /// Such as "FFT along x and y, tridiagonal solves along z".
  const std::string& description() const { return description_; }
  /// The caller writes b here, and reads x here afterwards. It has its own layout, with a halo only
  /// towards other ranks, though the value before the first and the one after the last may be read.
  Real* values() { return to_slabs_ ? unmoved_.data() : slab_values(); }
  const Subdomain& layout() const { return to_slabs_ ? domain_ : slab_; }

  void solve(double shift = 0);

  void transpose(const Real* from, Real* to, bool back) const;
  void solve_modes(double shift, Real* modes) const;

 private:
  Real* slab_values() { return values_.data() + margin_; }
  void plan_transforms(const std::array<AxisOperator, 3>& axes);
  void solve_slab(double shift);

  Int3 order_{};  ///< the grid's axes as they lie in memory; the last is that of the lines
  Subdomain domain_;
  Subdomain slab_;
  std::optional<Redistribution> to_slabs_;
  Int3 cells_{};       ///< of the slab, in that order
  Index margin_ = 32;  ///< keeps the alignment
  std::vector<TransformPointer<Real>> transforms_;
  std::string description_;
  double normalisation_ = 1;
  bool periodic_lines_ = false;
  double pin_ = 0;
  Buffer<B> eigenvalues_;  ///< of each line
  Buffer<B> line_rows_;
  std::optional<ShiftedLines<B>> single_lines_;
  Buffer<B, Real> values_;
  Buffer<B, Real> spare_;
  Buffer<B, Real> unmoved_;
};

/// The same solver for a matrix of whole cells: their volumes times that operator.
template <class B>
class SeparableInverse final : public Preconditioner<B> {
 public:
  /// `thickness` is the volume that the used axes leave out.
  SeparableInverse(const Subdomain& domain, const std::array<AxisOperator, 3>& axes,
                   double thickness);

  const std::string& description() const { return solver_.description(); }
  void set_shift(double shift) { shift_ = shift; }
  std::string refresh() override { return {}; }
  void apply(double* r, double* z, double* dot) override;

 private:
  Subdomain domain_;
  SeparableSolver<B> solver_;
  std::array<Buffer<B>, 3> inverse_widths_;
  double shift_ = 0;
};

}  // namespace septa
