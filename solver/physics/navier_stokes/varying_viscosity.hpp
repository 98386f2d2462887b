#pragma once

#include "solver/physics/navier_stokes/eddy_viscosity.hpp"
#include "solver/physics/navier_stokes/momentum.hpp"

namespace septa {

/// A viscosity that varies with place, time, the scalars or the strain rate. Its stresses are
/// explicit.
template <class B>
class VaryingViscosity {
 public:
  /// Keeps references to the mesh and the obstacles.
  VaryingViscosity(const Mesh<B>& mesh, const Flow& flow, const Obstacles<B>& obstacles);

  /// 0 where there is no fluid.
  CellView<const double> values() const { return values_.data(); }
  MolecularPart molecular() const { return MolecularPart::of(sampler_, time_.value_or(0)); }
  /// These three are of the last measure().
  const StressMeasures& measures() const { return measures_; }
  double lowest() const { return lowest_; }
  double highest() const { return highest_; }

  /// The velocity needs its halos.
  void sample(double time, const AnyVelocity& u, Buoyancy scalars);
  /// With the velocity and the scalars of the last sample.
  void sample_again(double time);
  void measure(const AnyVelocity& u);
  void add_stresses(const MomentumStage& stage) const;

 private:
  const Mesh<B>& mesh_;
  const Obstacles<B>& obstacles_;
  Variables variables_;
  Sampler<B> sampler_;
  Buffer<B> values_;
  Buffer<B> strain_rate_;
  Buffer<B> strained_;              ///< the viscosity at a slightly higher strain rate
  std::vector<Buffer<B>> widened_;  ///< the scalars that it names, if they are in single precision
  std::optional<double> time_;
  StressMeasures measures_;
  double lowest_ = 0;
  double highest_ = 0;
};

}  // namespace septa
