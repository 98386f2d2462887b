#pragma once
// A stiff body moves freely, but only as a whole. A smoother cannot move it, and coarse levels weld
// it to its neighbours and to the walls. So each level also corrects the rigid motions of each
// body: a connected set of cells above some viscosity, or all the nodes that interpolate to it.
//
// An edge is stiff only between four stiff cells. A row of them that has no such edge, as on the
// tip of a sphere, slides along itself apart from its body. These chains are corrected too.

#include "solver/physics/stokes/rigid_modes.hpp"

namespace septa {

/// The bodies above one viscosity.
template <class B>
class StiffBodies {
 public:
  /// Keeps the reference.
  explicit StiffBodies(ViscousLevels<B>& levels);

  /// Call when the levels' coefficients have changed. `scratch` is a block vector of the finest.
  void update(double least_viscosity, double* scratch);
  /// As in RigidModes.
  void measure(int level, const double* residual);
  void move(int level, double share, double* velocity) const;

  void find_bodies(double* scratch);
  void find_chains();

 private:
  ViscousLevels<B>& levels_;
  Buffer<B, std::uint8_t> links_;  ///< a field for the cells, then one for each component's nodes
  Buffer<B, Point> pivots_;
  std::deque<RigidModes<B>> bodies_;
  RigidModes<B> chains_;
};

}  // namespace septa
