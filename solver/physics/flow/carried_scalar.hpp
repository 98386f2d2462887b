#pragma once

#include "solver/physics/diffusion/diffusion_operator.hpp"
#include "solver/physics/diffusion/reactions.hpp"
#include "solver/physics/flow/moving_fluid.hpp"
#include "solver/physics/flow/transport_kernels.hpp"

namespace septa {

/// A scalar that advances through the same stages as the flow around it.
template <class B>
class CarriedScalar {
 public:
  CarriedScalar(const Mesh<B>& mesh, const Problem& problem, int number);

  const Scalar& scalar() const { return scalar_; }
  const DiffusionOperator<B>& diffusion() const { return diffusion_; }
  /// The values with which a stage starts; for stage 0 and between steps, the present ones.
  const double* values(int stage) { return states_.input(stage).data(); }

  /// Refuses a side through which the given velocity brings fluid without a value. With
  /// `only_net`, fluid that just swirls in and out again is let through.
  void require_inlet_values(const VelocityView& u, bool only_net) const;

  /// For a flow with this advection rate.
  Stiffness stiffness(double advection_rate, double time);
  /// The square of the fastest oscillation that this scalar's buoyancy can drive.
  double squared_buoyancy_frequency();
  /// The longest implicit step that follows this scalar's heat content to a relative tolerance.
  double accurate_step(double tolerance) const;

  /// The fastest that its reactions, which are explicit, change it.
  double reaction_rate() const { return reaction_rate_; }

  /// `all` are the values of all scalars at the start of the stage.
  void advance(const Step& step, int number, const ImplicitAxes& implicit, const VelocityView& u,
               const ScalarFields& all);
  /// Throws NumericalError if the values are no longer finite.
  void finish_step(const Step& step);

  double range() const { return range_.extent(); }
  double largest_change() const { return largest_change_; }
  double relative_change() const { return range_.share(largest_change_); }
  void report(Readings& readings, const VelocityView& u);
  void archive(const ArchiveGroup& state);

 private:
  void tabulate_faces();
  const double* supply(const double* values, const ScalarFields& all);

  const Mesh<B>& mesh_;
  const Scalar& scalar_;
  DiffusionOperator<B> diffusion_;
  Reactions<B> reactions_;
  TransportKernels<B> kernels_;
  StageStates<Buffer<B>> states_;

  Buffer<B> inverse_storage_;
  Buffer<B> supply_;
  std::array<Buffer<B>, 3> face_tables_;
  std::array<double, 4> fastest_{};
  Index fastest_revision_ = -1;
  double reaction_rate_ = 0;

  FieldRange range_;
  Budget budget_;
  double heat_ = 0;
  double storage_ = 0;
  SignalMonitor monitor_;
  double largest_change_ = 0;
};

}  // namespace septa
