#pragma once

#include "solver/finite_volume/diffusion/medium.hpp"
#include "solver/physics/staged_flow.hpp"
#include "solver/physics/transport/staged_kernels.hpp"

namespace septa {

/// The turbulent film on a modelled wall, as it is at the start of a step. At a fixed value, this
/// adds what the film carries beyond conduction, explicitly, so that the matrix stays constant.
/// Other conditions take it into their own laws.
template <class B>
class WallTransfer {
 public:
  /// Keeps both references.
  WallTransfer(const StagedKernels<B>& kernels, const Medium<B>& medium)
      : kernels_(kernels), medium_(medium) {}

  /// The largest eigenvalue.
  double rate() const { return rate_; }

  /// By boundary face: the film's conductance, or 0 at a fixed value and where there is no film.
  const double* films() const { return films_.data(); }

  /// The velocity needs its halos.
  void follow(const AnyVelocity& u, const Mixing& mixing, double time);
  /// After the stage's explicit part.
  void add(const ScalarStage& stage) const;
  Later<Inflows> inflows_later(AnyValues values) const;

 private:
  const StagedKernels<B>& kernels_;
  const Medium<B>& medium_;
  Buffer<B> conductance_;  ///< by boundary face; negative if the conductivity stands for eddies
  Buffer<B> films_;
  double rate_ = 0;
};

}  // namespace septa
