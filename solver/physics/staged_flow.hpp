#pragma once

#include <span>

#include "solver/finite_volume/staggered/flow_measures.hpp"
#include "solver/finite_volume/staggered/wall_law.hpp"
#include "solver/physics/model.hpp"
#include "solver/time/stability.hpp"

namespace septa {

/// A scalar's values at the start of a stage, and how it pushes the fluid.
struct BuoyantScalar {
  AnyValues values{};
  Point coefficient{};
  double reference = 0;
};

using Buoyancy = std::span<const BuoyantScalar>;

/// What a turbulent flow does to its scalars, beside carrying them.
struct Mixing {
  /// Optional. Its mean is zero on the sides of the grid.
  AnyValues eddy_viscosity{};
  double prandtl = 1;
  double rate = 0;  ///< the largest eigenvalue of diffusion by the eddy viscosity
  /// By boundary face of the fluid's mesh, and negative if that has no law of the wall.
  const double* roughness = nullptr;
  bool has_wall_law = false;
  WallViscosity viscosity{};
};

/// A staggered velocity that advances by Runge-Kutta stages, together with its scalars.
class StagedFlow : public virtual Observable {
 public:
  /// A velocity whose normal components on the sides are those prescribed at a time. It is valid
  /// until the next call. Throws InputError if they cannot be balanced.
  virtual AnyVelocity preview(double time) = 0;
  /// Finds the pressure of the state that begin() has left, and returns the time in which its
  /// acceleration would change its speed. `step` is about as long as the first will be.
  virtual double try_first_stage(const Step& /*step*/, Buoyancy /*buoyancy*/) { return HUGE_VAL; }

  /// Between steps: the scalars have these values now.
  virtual void follow(double /*time*/, Buoyancy /*scalars*/) {}
  /// Between steps, or after open_stage().
  virtual Mixing mixing() { return {}; }

  /// Of the state at the start of a step, and of the data up to its end.
  virtual Stiffness stiffness(const Step& ahead) = 0;
  /// The part of a stage that needs no scalar, done while the last stage's halos travel. Returns
  /// the velocity with which the stage starts.
  virtual AnyVelocity open_stage(const Step& step, int stage, const ImplicitAxes& implicit) = 0;
  virtual void close_stage(const Step& /*step*/, int /*stage*/, const ImplicitAxes& /*implicit*/,
                           Buoyancy /*buoyancy*/) {}
  /// Makes the last stage the present, and queues the sums that finish_step() reads. Other work
  /// may read velocity() as soon as this returns, without following those sums.
  virtual void close_step(const Step& step) = 0;
  /// Returns the step's largest change, over the largest speed so far.
  virtual double finish_step(const Step& step) = 0;

  /// Blocks the cells of which less than half is liquid, and perhaps stops the flow there at once.
  virtual void freeze(CellView<const double> /*liquid*/, bool /*stops*/) {}
  /// Adds a pattern, times the largest speed, so that any instability has something to grow from.
  virtual void disturb(const FieldValue& /*pattern*/) {}
  /// Adds the forces and torques on the solids.
  virtual void report_loads(Diagnostics& /*diagnostics*/, Buoyancy /*buoyancy*/) {}

  /// Between steps.
  virtual AnyVelocity velocity() const = 0;
  virtual const FlowMeasures& measures() const = 0;
};

}  // namespace septa
