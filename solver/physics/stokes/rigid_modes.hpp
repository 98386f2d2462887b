#pragma once

#include "grid/regions.hpp"
#include "solver/physics/stokes/viscous_levels.hpp"

namespace septa {

/// Corrects the rigid motions Z of some sets of nodes on one level, each by Z (ZᵀAZ)⁻¹ Zᵀ r.
template <class B>
class RigidModes {
 public:
  /// Keeps the reference.
  explicit RigidModes(const ViscousLevel<B>& level);

  /// For the caller to fill, halo included: the number of each node's set, from 1, or else 0.
  int* labels(int a) { return labels_.data() + a * level_.domain().size; }
  /// Call when the labels have changed. Keeps the pointer to each set's pivot; null means 0.
  void list_nodes(int count, const Point* pivots);
  /// Call when they or the level's coefficients have. `scratch` is a velocity.
  void find_compliances(double* scratch);

  /// Sums a residual to a force and a torque on each set.
  void measure(const double* residual);
  /// Adds a share of the motions that those drive.
  void move(double share, double* velocity) const;

 private:
  const ViscousLevel<B>& level_;
  Buffer<B, int> labels_;
  Regions<B> nodes_;
  const Point* pivots_ = nullptr;
  Buffer<B> compliances_;
  const double* loads_ = nullptr;
};

}  // namespace septa
