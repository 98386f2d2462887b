#pragma once

#include "kernels/stencil_matrix.hpp"
#include "solver/finite_volume/staggered/velocity_boundaries.hpp"
#include "solver/physics/stokes/stress.hpp"

namespace septa {

/// The nodes of a Stokes flow that lie on open sides. Each has half a control volume, with the
/// side's pressure on it. The fluid crosses at a right angle, which keeps the system symmetric, and
/// Poiseuille's flow exact. Without open sides, every call does nothing.
template <class B>
struct OpenSides {
  const Mesh<B>& mesh;
  const VelocityBoundaries<B>& boundaries;
  WallStress view;

  void store_weights(const std::array<FaceView<float>, 3>& weights) const;
  void add_pressures(const VelocityFields& load) const;
  /// As in StokesOperator.
  void net_force(int a, const VelocityView& u, CellView<const double> pressure, const double* load,
                 double* force) const;

  /// Ties the cells at open sides to zero, as firmly as each is tied to the next, and at least by
  /// the flow through its own face.
  void anchor(const std::array<FaceView<const float>, 3>& weights, const StencilView& matrix) const;
};

}  // namespace septa
