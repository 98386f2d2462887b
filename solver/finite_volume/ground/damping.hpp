#pragma once

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

namespace septa {

/// Shortens Newton's corrections cell by cell, for laws with kinks. A line search would hold the
/// whole grid to its worst cell.
///
/// A correction stops just past a kink, beyond which its slope no longer holds (Appleyard's chop).
/// Once the residual stalls, one that undoes the last is relaxed, and ever more so while that goes
/// on (delta-bar-delta).
template <class B>
class Damping {
 public:
  /// Keeps a reference to the mesh.
  explicit Damping(const Mesh<B>& mesh)
      : mesh_(mesh), last_(mesh.new_field()), weights_(mesh.new_field()) {}

  /// The next correction is the first of a solve.
  void restart() { count_ = 0; }
  /// `residual` is the norm of the one that the corrections answer.
  void shorten(DiffusionOperator<B>& ground, bool stores, double residual,
               CellView<const double> heads, CellView<double> corrections);

 private:
  const Mesh<B>& mesh_;
  Buffer<B> last_;
  Buffer<B> weights_;
  int count_ = 0;
  int best_count_ = 0;  ///< when the residual last fell by half
  double best_ = 0;
};

}  // namespace septa
