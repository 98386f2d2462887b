#pragma once

#include "grid/sampler.hpp"
#include "solver/finite_volume/staggered/staggered.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// A flow's `force`, which may name the velocity.
template <class B>
class BodyForces {
 public:
  /// How fast it changes the velocity that it names [1/s].
  struct Rates {
    double drag = 0;
    double turning = 0;  ///< of a force across the velocity
  };

  /// Keeps a reference to the flow. The geometry's masked faces get no force.
  BodyForces(const Geometry& geometry, const Flow& flow);
  BodyForces(const BodyForces&) = delete;
  BodyForces& operator=(const BodyForces&) = delete;

  /// The components that are the same everywhere, and 0 for the rest.
  Point uniform(double time) const;
  /// The rest, at their nodes, until the next call. The velocity needs its halos.
  VelocityView fields(double time, const AnyVelocity& u);
  /// The largest size of a component that varies in time, or 0.
  double largest_varying(double time, const AnyVelocity& u);
  /// For changes of the velocity by up to `reach`.
  Rates rates(double time, const AnyVelocity& u, double reach);

  /// Shows component b to the formulas, at the nodes of component a and `boost` further from zero.
  void show(const AnyVelocity& u, int a, int b, double boost);
  FaceView<const double> field(int a, double time, const AnyVelocity& u);

 private:
  struct Component {
    std::optional<Sampler<B>> sampler;
    Buffer<B> values;
    double time = 0;
    /// If it is at_rest + slope × its own velocity at all times, no formula is run again.
    Buffer<B> at_rest;
    Buffer<B> slope;
    double steepest = 0;
  };

  bool names(int a, int b) const { return flow_.force[a].names(flow_.velocity_variable(b)); }

  const Geometry& geometry_;
  const Flow& flow_;
  Variables variables_;
  std::array<Component, 3> components_;
  std::array<Buffer<B>, 3> shown_;
  Buffer<B> trial_;
};

}  // namespace septa
