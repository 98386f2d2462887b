#pragma once

#include <span>

#include "solver/physics/flow/flow_measures.hpp"
#include "solver/physics/flow/step_limits.hpp"

namespace septa {

/// A scalar's values at the start of a stage, and how it pushes the fluid.
struct BuoyantScalar {
  const double* values = nullptr;
  Point coefficient{};
  double reference = 0;
};

using Buoyancy = std::span<const BuoyantScalar>;

/// A staggered velocity that advances stage by stage, and can carry scalars.
template <class B>
class MovingFluid {
 public:
  virtual ~MovingFluid() = default;
  virtual std::vector<std::string> plan(const ImplicitAxes& implicit) const = 0;

  /// A velocity whose normal components on the sides are those prescribed at a time. It is valid
  /// until the next call. Throws InputError if they cannot be balanced.
  virtual VelocityView preview(double time) = 0;

  /// Makes the initial state consistent; `step` is about as long as the first will be.
  virtual void begin(double step, Buoyancy buoyancy) = 0;
  /// Of the state at time `now`, and of the data up to `horizon`.
  virtual Stiffness stiffness(double now, double horizon) = 0;
  /// The velocity with which a stage starts, once it is opened; between steps, the present one.
  virtual VelocityView velocity(int stage) = 0;
  /// Catches up with data that has jumped at the start of a step.
  virtual void follow_jump(const Step& step) = 0;
  /// The part of a stage that needs no scalar, done while the last stage's halos travel.
  virtual void open_stage(const Step& /*step*/, int /*stage*/, const ImplicitAxes& /*implicit*/) {}
  virtual void advance(const Step& step, int stage, const ImplicitAxes& implicit,
                       Buoyancy buoyancy) = 0;
  virtual void finish_step(const Step& step) = 0;

  virtual const FlowMeasures& measures() const = 0;
  virtual InnerWalls walls() const { return {}; }
  /// The last step's largest change, over the largest speed so far.
  virtual double relative_change() const = 0;
  virtual void report(Readings& readings) = 0;
  virtual Named<SolveRecord> solves() const = 0;
  virtual void archive(const ArchiveGroup& state) = 0;
  /// With zero mean on the outlets or, without any, in the volume. Valid until the next step.
  virtual const double* pressure() = 0;
};

template <class B>
using FluidPointer = std::unique_ptr<MovingFluid<B>>;

template <class B>
FluidPointer<B> make_navier_stokes(const Mesh<B>& mesh, const Problem& problem);
template <class B>
FluidPointer<B> make_prescribed_flow(const Mesh<B>& mesh, const Problem& problem);

}  // namespace septa
