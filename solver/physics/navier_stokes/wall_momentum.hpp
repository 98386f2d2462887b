#pragma once

#include "solver/finite_volume/staggered/obstacles.hpp"
#include "solver/physics/navier_stokes/momentum.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// The fluid, and the force on it per unit mass, node by node.
struct NodeForces {
  static constexpr int most_scalars = 8;

  FluidView fluid;
  Point uniform{};
  const double* drive = nullptr;  ///< a further uniform one, in device memory
  VelocityView fields{};          ///< each may be null
  std::array<BuoyantScalar, most_scalars> scalars{};
  int count = 0;

  /// Buoyancy is the mean of two cells, which may be one.
  SEPTA_HD double without_field(Index above, Index below, int a) const {
    double sum = uniform[a] + drive[a];
    for (int n = 0; n < count; ++n)
      sum += scalars[n].coefficient[a] *
             (0.5 * (scalars[n].values[above] + scalars[n].values[below]) - scalars[n].reference);
    return sum;
  }
};

/// The walls at the start of a step, and where a stage starts and ends.
struct WallStage {
  WallView at_start;
  WallView from;
  WallView to;
};

/// The momentum equation near walls; see wall_view.hpp.
template <class B>
struct WallMomentum {
  /// Replaces what Momentum has written there, before its implicit part.
  static void advance(const Obstacles<B>& obstacles, const WallStage& walls,
                      const MomentumStage& stage, AnyValues pressure, const NodeForces& forces);
  /// On each solid, for the velocity with which the stage starts. `level` is taken off the
  /// pressure.
  static std::vector<SolidLoad> loads(const Obstacles<B>& obstacles, const WallStage& walls,
                                      const MomentumStage& stage, AnyValues pressure, double level,
                                      const NodeForces& forces, int solids);
  /// 1 / mass, and 0 at blocked nodes.
  static void store_mobility(const WallView& walls, const AnyVelocityFields& mobility);
};

}  // namespace septa
