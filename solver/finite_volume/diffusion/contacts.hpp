#pragma once

#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

namespace septa {

/// The flows that carry a scalar: volumes through the faces or, with `open`, velocities.
struct CarryingFlows {
  AnyVelocity flow{};
  std::array<FaceView<const double>, 3> open{};
  double fluid_capacity = 0;
};

template <class B>
struct Contacts {
  /// Adds what each conducting solid hands to the fluid. It stays out of the total, as the scalar
  /// is on both sides. The values' halo must be filled.
  static void add_inflows(const DiffusionOperator<B>& diffusion, AnyValues values,
                          const CarryingFlows& flows, Inflows& inflows);
};

}  // namespace septa
