#pragma once

#include "kernels/factored_lines.hpp"
#include "solver/finite_volume/staggered/velocity_boundaries.hpp"
#include "solver/physics/navier_stokes/momentum_terms.hpp"
#include "solver/physics/staged_flow.hpp"
#include "solver/time/runge_kutta.hpp"

namespace septa {

/// What a stage of the momentum equation reads and writes.
struct MomentumStage {
  Stage stage{};
  double step = 0;
  ImplicitAxes implicit{};
  AnyVelocity start{};    ///< at the start of the step
  AnyVelocity current{};  ///< the last stage
  /// Between the calls below it holds an increment, if any axis is implicit.
  AnyVelocityFields next{};
};

/// Advances the velocity by one stage, with the pressure held. Call explicit_part(), then any
/// add_…(), then WallMomentum if there are walls, and last implicit_part().
template <class B>
class Momentum {
 public:
  /// Keeps all references. `viscosity` is 0 if it varies.
  Momentum(const Mesh<B>& mesh, const AnyGeometry& geometry,
           const VelocityBoundaries<B>& boundaries, double viscosity);

  /// For the implicit part beside walls: 1 / the mass of each node, and 0 if it is blocked.
  void set_mobility(const AnyVelocity& mobility) { mobility_ = mobility; }

  /// `drive` is a uniform force in device memory, added to `force`. Fills the halos of `stale` as
  /// it works.
  void explicit_part(const MomentumStage& stage, AnyValues pressure, const FluidView& fluid,
                     Point force, const double* drive, const FieldSet& stale) const;
  /// Adds a force that is given at the nodes of component a.
  void add_force(const MomentumStage& stage, int a, FaceView<const double> force) const;
  /// Adds the force coefficient × (scalar − reference) along axis a.
  void add_buoyancy(const MomentumStage& stage, int a, AnyValues scalar, double coefficient,
                    double reference) const;
  /// The boundaries must be at the time of the new stage.
  void implicit_part(const MomentumStage& stage);

  void add_carried_viscosity(const MomentumStage& stage, int a, int axis) const;
  void solve_axis(const MomentumStage& stage, int a, int axis, bool last) const;

 private:
  /// The nodes of component a that are not on a boundary.
  Range free_nodes(int a) const;
  /// True if one axis is implicit, and one matrix holds all the viscosity along it.
  bool has_one_matrix(const ImplicitAxes& implicit) const;
  void solve_with_one_matrix(const MomentumStage& stage, int a, int axis);

  const Mesh<B>& mesh_;
  const AnyGeometry& geometry_;
  const VelocityBoundaries<B>& boundaries_;
  double viscosity_;
  AnyVelocity mobility_{};
  /// By axis, for tangential and for normal components: the three diagonals of −∂²/∂axis².
  std::array<std::array<Buffer<B>, 2>, 3> second_differences_;
  std::array<std::array<std::vector<double>, 2>, 3> on_host_;  ///< the same
  FactoredLines<B> factored_;
};

}  // namespace septa
