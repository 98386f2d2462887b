#pragma once

#include "solver/physics/navier_stokes/varying_viscosity.hpp"
#include "solver/physics/navier_stokes/wall_model.hpp"

namespace septa {

/// The viscosity if it is one number, and else 0.
inline double uniform_viscosity(const Flow& flow) {
  return flow.viscosity.is_constant() ? flow.viscosity.at({}, 0) : 0;
}

inline bool takes_stress_as_force(const Flow& flow) {
  return !flow.viscosity.is_constant() || flow.subgrid.model != Subgrid::Model::none;
}

/// Those that a flow has beyond a uniform viscosity: one that varies, eddies, and modelled walls.
/// All are explicit.
template <class B>
class ViscousTerms {
 public:
  /// Means over the fluid's volume.
  struct Dissipation {
    double viscous = 0;  ///< of a viscosity that varies
    double subgrid = 0;
    double at_walls = 0;
  };

  /// Keeps all references.
  ViscousTerms(const Mesh<B>& mesh, const AnyGeometry& geometry, const Problem& problem,
               const VelocityBoundaries<B>& boundaries, const Obstacles<B>& obstacles);

  const FluidView& fluid() const { return fluid_; }
  Mixing mixing() const;
  double highest_viscosity() const {
    return varying_ ? varying_->highest() : fluid_.viscosity.uniform;
  }
  Dissipation dissipation(double volume) const;
  /// Their largest eigenvalue, now and at a later time if one is given.
  double rate(const AnyVelocity& u, std::optional<double> horizon);

  /// Says that the velocity has changed since it was measured.
  void forget() { is_current_ = false; }
  /// Finds the eddy viscosity, and fills the halos of `stale` if that needs them. Returns those
  /// that are then to fill.
  FieldSet open_stage(const AnyVelocity& u, const FieldSet& stale);
  /// These two come before and after WallMomentum.
  void add_stresses(const MomentumStage& stage, double time, Buoyancy scalars);
  void add_wall_forces(const MomentumStage& stage, const WallView& walls);
  void add_loads(const AnyVelocity& u, std::vector<SolidLoad>& loads);

  /// Between steps, with the halos filled: queues the sums, and then reads them. A viscosity that
  /// varies puts all that off until follow().
  void start_measuring(const AnyVelocity& u);
  void finish_measuring();
  void follow(double time, const AnyVelocity& u, Buoyancy scalars);

 private:
  WallViscosity at_walls() const;
  void queue_sums(const AnyVelocity& u);
  FieldSet update_eddies(const AnyVelocity& u, const FieldSet& stale);

  const Flow& flow_;
  FluidView fluid_;
  std::optional<VaryingViscosity<B>> varying_;
  std::optional<EddyViscosity<B>> eddies_;
  std::optional<WallModel<B>> walls_;
  bool is_current_ = false;  ///< the eddy viscosity is that of the velocity between steps
  double time_ = 0;
  Later<StressMeasures> coming_eddies_;
  Later<StressMeasures> coming_walls_;
  StressMeasures of_eddies_;
  StressMeasures of_walls_;
};

}  // namespace septa
