#pragma once

#include "kernels/later.hpp"
#include "solver/finite_volume/staggered/velocity_boundaries.hpp"
#include "solver/physics/navier_stokes/momentum_terms.hpp"

namespace septa {

/// Of stresses that are explicit.
struct StressMeasures {
  double dissipation = 0;  ///< over the whole volume
  double rate = 0;         ///< their largest eigenvalue
};

/// A subgrid model's viscosity, in the cells.
template <class B>
class EddyViscosity {
 public:
  /// Keeps a reference to the geometry.
  EddyViscosity(const AnyGeometry& geometry, const Problem& problem);

  /// Its mean over the two cells at a side of the grid is zero.
  AnyValues values() { return values_.view(); }
  /// Fills the halos of `stale` as it works, and returns those that it leaves to fill. `viscosity`
  /// is the least of the fluid.
  FieldSet update(const AnyVelocity& u, double viscosity, const FieldSet& stale);
  /// Fills the halos of `stale` first.
  Later<StressMeasures> measure_later(const AnyVelocity& u, const FieldSet& stale);

 private:
  const AnyGeometry& geometry_;
  Subgrid subgrid_;
  AnyBuffer<B> values_;
  std::array<RealTable<B>, 3> tables_;
};

}  // namespace septa
