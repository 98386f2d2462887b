#pragma once
// The terms of the momentum equation, node by node, beyond the plain ones of staggered.hpp.

#include "solver/finite_volume/staggered/staggered.hpp"
#include "solver/finite_volume/staggered/wall_law.hpp"

namespace septa {

/// The positions along each axis that have a cell. A second difference needs one.
struct Upwinding {
  Int3 first{};
  Int3 last{};

  Upwinding() = default;
  explicit Upwinding(const Subdomain& domain) {
    for (int axis = 0; axis < 3; ++axis) {
      first[axis] = domain.is_boundary(side_of(axis, false)) ? 0 : -2;
      last[axis] = domain.cells(axis) - (domain.is_boundary(side_of(axis, true)) ? 1 : 0);
    }
  }
};

/// What the terms need to know of the fluid.
struct FluidView {
  ViscosityView viscosity;
  AnyValues eddy_viscosity{};  ///< optional
  Point rotation{};            ///< 2Ω
  bool is_upwind = false;
  Upwinding upwinding{};

  SEPTA_HD bool has_further_stresses() const {
    return is_upwind || eddy_viscosity != nullptr || viscosity.field != nullptr;
  }
};

/// An eddy viscosity on a side of a node's control volume: that of a cell, or the mean of the four
/// around an edge.
template <class Values>
struct EddyMean {
  static constexpr bool is_zero_on_sides = true;
  Values values;

  template <class G>
  SEPTA_HD RealOf<G> on_side(const G& geometry, Cell node, int a, int axis, bool high) const {
    const Index stride = geometry.domain.step(axis);
    const Index back = geometry.domain.step(a);
    const Index above = node + (high ? stride : 0);
    if (a == axis) return values[above - stride];
    return ((values[above] + values[above - stride - back]) +
            (values[above - stride] + values[above - back])) /
           4;
  }
};

/// The same for the fluid's own viscosity, by the harmonic mean, which is exact for layers. Cells
/// without fluid have 0, and are left out.
struct HarmonicMean {
  static constexpr bool is_zero_on_sides = false;
  CellView<const double> values;

  SEPTA_HD double on_side(const Geometry& geometry, Cell node, int a, int axis, bool high) const {
    const Index stride = geometry.domain.step(axis);
    const Index back = geometry.domain.step(a);
    const Index above = node + (high ? stride : 0);
    if (a == axis) return values[above - stride];
    double count = 0;
    double sum = 1e-300;
    SEPTA_UNROLL
    for (int corner = 0; corner < 4; ++corner) {
      const double value = values[above - corner % 2 * stride - corner / 2 * back];
      const auto counts = static_cast<double>(value > 0);
      count += counts;
      sum += counts / (value + (1 - counts));
    }
    return count / sum;
  }
};

template <class G, class U, class Mean>
SEPTA_HD RealOf<G> side_stress(const G& geometry, const U& u, const Mean& viscosity, Cell node,
                               int a, int axis, bool high) {
  return viscosity.on_side(geometry, node, a, axis, high) *
         deformation(geometry, u, node, a, axis, high);
}

/// What the third-order upwind value, (2 next + 5 own − previous) / 6, adds to momentum_flux().
template <class G, class U>
SEPTA_HD RealOf<G> upwind_flux(const G& geometry, const U& u, const Upwinding& upwinding, Cell node,
                               int a, int axis, bool high) {
  using Real = RealOf<G>;
  const Index stride = geometry.domain.step(axis);
  const auto curvature = [&](int by) {
    const Index at = node + by * stride;
    const int position = node.along(axis) + by;
    const auto after_first =
        static_cast<Real>(position >= upwinding.first[axis] + (a == axis ? 1 : 0));
    const auto before_last = static_cast<Real>(position <= upwinding.last[axis]);
    return after_first * before_last *
           ((u[a][at + stride] - u[a][at]) - (u[a][at] - u[a][at - stride]));
  };
  const Real carrier = side_velocity(geometry, u, node, a, axis, high);
  const Real speed = std::fabs(carrier);
  return Real{-1} / 12 *
         ((carrier + speed) * curvature(high ? 0 : -1) +
          (carrier - speed) * curvature(high ? 1 : 0));
}

/// Component a of u × 2Ω.
template <int Dimensions, class G, class U>
SEPTA_HD RealOf<G> coriolis_force(const G& geometry, const U& u,
                                  const std::array<RealOf<G>, 3>& rotation, Cell node, int a) {
  const int b = (a + 1) % 3;
  const int c = (a + 2) % 3;
  return (b < Dimensions ? rotation[c] * velocity_at_node(geometry, u, node, a, b) : 0) -
         (c < Dimensions ? rotation[b] * velocity_at_node(geometry, u, node, a, c) : 0);
}

/// The terms that a kernel is compiled with, as bits.
inline constexpr unsigned with_rotation = 1;
inline constexpr unsigned with_eddies = 2;
inline constexpr unsigned with_upwinding = 4;

/// A FluidView in the precision of a kernel.
template <class Real>
struct FluidTerms {
  Real viscosity;
  EddyMean<CellView<const Real>> eddies;
  std::array<Real, 3> rotation;
  Upwinding upwinding;

  explicit FluidTerms(const FluidView& fluid)
      : viscosity(fluid.viscosity.uniform),
        eddies{fluid.eddy_viscosity.as<Real>()},
        rotation(rounded<Real>(fluid.rotation)),
        upwinding(fluid.upwinding) {}
};

/// −∇·(u u) + ν∇²u − ∇p for component a, and the further Terms.
template <unsigned Terms, int Dimensions, class G, class U, class Real>
SEPTA_HD Real acceleration(const G& geometry, const U& u, CellView<const Real> p,
                           const FluidTerms<Real>& fluid, Cell node, int a) {
  const auto flux = [&](int axis, bool high) {
    Real sum = momentum_flux(geometry, u, fluid.viscosity, node, a, axis, high);
    if ((Terms & with_eddies) != 0)
      sum -= side_stress(geometry, u, fluid.eddies, node, a, axis, high);
    if ((Terms & with_upwinding) != 0)
      sum += upwind_flux(geometry, u, fluid.upwinding, node, a, axis, high);
    return sum;
  };
  Real sum = -face_gradient(geometry, p, node, a);
  SEPTA_UNROLL
  for (int axis = 0; axis < Dimensions; ++axis)
    sum += (flux(axis, false) - flux(axis, true)) * inverse_extent(geometry, node, a, axis);
  if ((Terms & with_rotation) != 0)
    sum += coriolis_force<Dimensions>(geometry, u, fluid.rotation, node, a);
  return sum;
}

}  // namespace septa
