#pragma once

#include "solver/finite_volume/diffusion/medium.hpp"
#include "solver/physics/staged_flow.hpp"
#include "solver/physics/transport/staged_kernels.hpp"

namespace septa {

/// What a turbulent layer carries to a modelled wall, beyond what is conducted there. It is
/// explicit, and its coefficients are those of the start of a step.
template <class B>
class WallTransfer {
 public:
  /// Keeps both references.
  WallTransfer(const StagedKernels<B>& kernels, const Medium<B>& medium)
      : kernels_(kernels), medium_(medium) {}

  /// The largest eigenvalue.
  double rate() const { return rate_; }

  /// The velocity needs its halos.
  void follow(const AnyVelocity& u, const Mixing& mixing, double time);
  /// After the stage's explicit part.
  void add(const ScalarStage& stage) const;
  Later<Inflows> inflows_later(AnyValues values) const;

 private:
  const StagedKernels<B>& kernels_;
  const Medium<B>& medium_;
  Buffer<B> conductance_;  ///< by boundary face; negative if the conductivity stands for eddies
  double rate_ = 0;
};

}  // namespace septa
