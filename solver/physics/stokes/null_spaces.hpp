#pragma once

#include "solver/finite_volume/diffusion/closed_regions.hpp"
#include "solver/physics/stokes/stokes_operator.hpp"

namespace septa {

/// What the Stokes equations leave open: the level of the pressure in each connected region, and
/// the mean velocity along a periodic axis if no wall holds the fluid.
template <class B>
class NullSpaces {
 public:
  /// Keeps both references.
  NullSpaces(const StokesOperator<B>& stokes, const Problem& problem);
  /// Call before all else, and whenever the obstacles may have changed. `scratch` is a block
  /// vector.
  void update(double* scratch);

  bool drifts(int axis) const { return drifts_[axis]; }
  const ClosedRegions<B>& regions() const { return regions_; }

  /// Refuses the residual of the fluid at rest if no flow could remove it. Returns a remark if it
  /// misses only by what sampling a smooth force explains.
  std::string require_balance(const double* residual, double time);
  /// Takes from a residual what no flow could remove.
  void balance(double* residual);
  /// Leaves a state with a mean of zero in whatever is open.
  void remove_from(double* state);

 private:
  std::string judge_net_force(int axis, const Budget& force, double time) const;

  const StokesOperator<B>& stokes_;
  const Problem& problem_;
  DiffusionView connections_;
  ClosedRegions<B> regions_;
  Index revision_ = -1;
  std::array<bool, 3> drifts_{};
};

}  // namespace septa
