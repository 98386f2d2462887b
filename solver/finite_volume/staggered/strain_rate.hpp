#pragma once

#include "solver/finite_volume/staggered/wall_view.hpp"

namespace septa {

/// √(ε:ε/2) at the cell centres, where ε = (∇u + ∇uᵀ)/2.
template <class B>
struct StrainRate {
  /// Returns its rms. No cell gets less than 10⁻⁶ of that, since a power law or a yield stress has
  /// no finite viscosity where the fluid moves as a rigid body. `u` needs its halos.
  static double store(const WallView& walls, const AnyVelocity& u, CellView<double> rate);
  static void fill(const Subdomain& domain, double value, CellView<double> rate);
};

}  // namespace septa
