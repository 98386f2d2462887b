#pragma once
// The momentum equation on a staggered grid, node by node. Component a lives on the faces normal
// to axis a, and its control volume reaches from the centre below the face to the centre above.
//
// Momentum is carried with the plain mean of two nodes, by the mean of the two mass fluxes, on any
// stretching. That makes advection skew-symmetric, so it conserves kinetic energy (Verstappen and
// Veldman, 2003).
//
// G is a Geometry or a SingleGeometry, and sets the precision of the arithmetic.

#include <cmath>

#include "solver/finite_volume/precision.hpp"
#include "solver/problem/archive.hpp"

namespace septa {

using VelocityView = std::array<FaceView<const double>, 3>;
using VelocityFields = std::array<FaceView<double>, 3>;

/// A field for each used axis.
template <class B>
struct Velocity {
  std::array<Buffer<B>, 3> components;

  explicit Velocity(const Layout& layout) {
    for (int axis = 0; axis < layout.dimensions; ++axis) components[axis].ensure(layout.size);
  }
  void copy_from(const Velocity& other) {
    for (int axis = 0; axis < 3 && !components[axis].empty(); ++axis)
      components[axis].copy_from(other.components[axis].data());
  }
  VelocityFields fields() {
    return {components[0].data(), components[1].data(), components[2].data()};
  }
  VelocityView view() const {
    return {components[0].data(), components[1].data(), components[2].data()};
  }
};

/// Names the components of a velocity that a scheme keeps for itself.
template <class B>
void keep_velocity(B backend, const ArchiveGroup& group, const Subdomain& domain,
                   const VelocityFields& u) {
  for (int axis = 0; axis < domain.dimensions; ++axis)
    group.keep_faces(backend, std::string(1, "uvw"[axis]), domain, axis, u[axis]);
}

/// 1 / the extent along `axis` of the control volume of a node of component a.
template <class G>
SEPTA_HD RealOf<G> inverse_extent(const G& geometry, Cell node, int a, int axis) {
  const auto& line = geometry.axis(axis);
  return (a == axis ? line.inverse_spacing : line.inverse_width)[node.along(axis)];
}

/// 1 / the distance from a node of component a to the next one below or above along `axis`.
template <class G>
SEPTA_HD RealOf<G> inverse_gap(const G& geometry, Cell node, int a, int axis, bool high) {
  const auto& line = geometry.axis(axis);
  const int position = node.along(axis) + (high ? 1 : 0);
  return a == axis ? line.inverse_width[position - 1] : line.inverse_spacing[position];
}

/// ∂u/∂axis on one side of a node of component a.
template <class G, class Component>
SEPTA_HD RealOf<G> side_gradient(const G& geometry, const Component& component, Cell node, int a,
                                 int axis, bool high) {
  const Index stride = geometry.domain.step(axis);
  const Index above = node + (high ? stride : 0);
  return (component[above] - component[above - stride]) *
         inverse_gap(geometry, node, a, axis, high);
}

/// ∂u_axis/∂a at the same place.
template <class G, class U>
SEPTA_HD RealOf<G> crossed_gradient(const G& geometry, const U& u, Cell node, int a, int axis,
                                    bool high) {
  if (a == axis) return side_gradient(geometry, u[a], node, a, axis, high);
  return side_gradient(geometry, u[axis], geometry.domain.shifted(node, axis, high ? 1 : 0), axis,
                       a, false);
}

/// ∂u_a/∂axis + ∂u_axis/∂a on one side of a node of component a.
template <class G, class U>
SEPTA_HD RealOf<G> deformation(const G& geometry, const U& u, Cell node, int a, int axis,
                               bool high) {
  return side_gradient(geometry, u[a], node, a, axis, high) +
         crossed_gradient(geometry, u, node, a, axis, high);
}

/// The velocity along +axis through one side of the control volume of a node of component a.
template <class G, class U>
SEPTA_HD RealOf<G> side_velocity(const G& geometry, const U& u, Cell node, int a, int axis,
                                 bool high) {
  using Real = RealOf<G>;
  const Index stride = geometry.domain.step(axis);
  const Index above = node + (high ? stride : 0);
  if (a == axis) return Real{0.5} * (u[a][above] + u[a][above - stride]);
  const auto& own = geometry.axis(a);
  const Real upper_share =
      Real{0.5} * own.width[node.along(a)] * own.inverse_spacing[node.along(a)];
  const Real lower = u[axis][above - geometry.domain.step(a)];
  return lower + upper_share * (u[axis][above] - lower);
}

/// Component b at a node of component a. The weights are volumes, so that a force at right angles
/// to the velocity does no work.
template <class G, class U>
SEPTA_HD RealOf<G> velocity_at_node(const G& geometry, const U& u, Cell node, int a, int b) {
  if (a == b) return u[a][node];
  return (side_velocity(geometry, u, node, a, b, false) +
          side_velocity(geometry, u, node, a, b, true)) /
         2;
}

/// The flux of a-momentum along +axis through one side of a node's control volume, per area.
template <class G, class U>
SEPTA_HD RealOf<G> momentum_flux(const G& geometry, const U& u, RealOf<G> viscosity, Cell node,
                                 int a, int axis, bool high) {
  const Index stride = geometry.domain.step(axis);
  const Index above = node + (high ? stride : 0);
  const auto carried = RealOf<G>{0.5} * (u[a][above] + u[a][above - stride]);
  return side_velocity(geometry, u, node, a, axis, high) * carried -
         viscosity * side_gradient(geometry, u[a], node, a, axis, high);
}

/// ∂p/∂a at a node of component a.
template <class G, class Pressure>
SEPTA_HD RealOf<G> face_gradient(const G& geometry, const Pressure& p, Cell node, int a) {
  return (p[node] - p[node - geometry.domain.step(a)]) * inverse_extent(geometry, node, a, a);
}

template <int Dimensions, class G, class U>
SEPTA_HD RealOf<G> divergence(const G& geometry, const U& u, Cell cell) {
  RealOf<G> sum = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a)
    sum += (u[a][cell + geometry.domain.step(a)] - u[a][cell]) *
           geometry.axis(a).inverse_width[cell.along(a)];
  return sum;
}

}  // namespace septa
