#pragma once
// What the stresses of a viscosity that varies take out of a flow. For files with kernels.

#include "solver/finite_volume/face_fields.hpp"
#include "solver/physics/navier_stokes/momentum_terms.hpp"

namespace septa {

/// 2ν S:S in a cell. It has a quarter of each of its edges or, if those on the sides of the grid
/// count for nothing, the whole of its low ones.
template <int Dimensions, class G, class U, class Mean>
SEPTA_HD RealOf<G> stress_dissipation(const G& geometry, const U& u, const Mean& viscosity,
                                      Cell cell) {
  using Real = RealOf<G>;
  constexpr int corners = Mean::is_zero_on_sides ? 1 : 4;
  const auto work = [&](Cell node, int a, int axis, bool high) {
    const Real rate = deformation(geometry, u, node, a, axis, high);
    return viscosity.on_side(geometry, node, a, axis, high) * rate * rate;
  };
  const auto reach = [&](int a) {
    return geometry.axis(a).spacing[cell.along(a)] * geometry.axis(a).inverse_width[cell.along(a)];
  };
  Real sum = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a) {
    sum += work(cell, a, a, true) / 2;
    SEPTA_UNROLL
    for (int b = 0; b < Dimensions; ++b) {
      SEPTA_UNROLL
      for (int corner = 0; corner < corners; ++corner)
        if (b < a)
          sum += (corners == 1 ? reach(a) * reach(b) : Real{0.25}) *
                 work(geometry.domain.shifted(cell, a, corner / 2), a, b, corner % 2 == 1);
    }
  }
  return sum;
}

/// The largest eigenvalue of diffusion in a cell. Along its finest axis the stress may grow faster
/// than the strain, with the slope `tangent`.
template <int Dimensions, class G>
SEPTA_HD RealOf<G> diffusion_rate(const G& geometry, Cell cell, RealOf<G> viscosity,
                                  RealOf<G> tangent) {
  RealOf<G> sum = 0;
  RealOf<G> finest = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a) {
    const auto inverse = geometry.axis(a).inverse_width[cell.along(a)];
    sum += inverse * inverse;
    finest = larger(finest, inverse * inverse);
  }
  return 4 * (viscosity * sum + larger(tangent - viscosity, RealOf<G>{0}) * finest);
}

}  // namespace septa
