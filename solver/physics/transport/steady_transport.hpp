#pragma once

#include "solver/physics/transport/scalar_set.hpp"

namespace septa {

/// Brings a set of scalars to its steady state, by repeated corrections with the monotone matrix.
/// The flows may change between them.
///
/// Corrections are only ever damped, never extrapolated, which could home in on a steady state
/// that is unstable, such as pure conduction in a layer that should convect.
template <class B>
class SteadyTransport {
 public:
  explicit SteadyTransport(ScalarSet<B>& set);

  /// Returns the largest correction, relative to its scalar's range.
  double improve(const FluidFlows<B>& flows, bool flows_are_final);
  /// For a state that has settled. False if cross terms have taken it out of its bounds; they are
  /// then limited, and it must settle again.
  bool finish();

  void limit_cross_flows(int member);

 private:
  void require_level() const;
  void adapt_damping();

  ScalarSet<B>& set_;
  TransportSystem<B>& system_;
  Buffer<B> last_correction_;
  double last_norm_ = 0;
  double damping_ = 1;
  double largest_residual_ = 0;
  std::vector<FluxCorrection<B>> limiter_;  ///< one, once cross terms are limited
  std::vector<FieldRange> limits_;
};

}  // namespace septa
