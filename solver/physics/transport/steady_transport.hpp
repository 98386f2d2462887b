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
  explicit SteadyTransport(ScalarSet<B>& set) : set_(set), system_(set.system) {}

  /// Returns the largest correction, relative to its scalar's range.
  double improve(const FluidFlows& flows, bool flows_are_final);
  /// For a state that has settled. False if cross terms have taken it out of its bounds; they are
  /// then limited, and it must settle again.
  bool finish();
  /// For the final state. Refuses one whose level is arbitrary, or that reactions would leave.
  void require_meaning();

 private:
  void require_level() const;
  std::vector<FieldRange> limits() const;

  ScalarSet<B>& set_;
  TransportSystem<B>& system_;
  double largest_residual_ = 0;
  bool is_first_ = true;
};

}  // namespace septa
