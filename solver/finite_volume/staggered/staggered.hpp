#pragma once
// The momentum equation on a staggered grid, node by node. Component a lives on the faces normal
// to axis a, and its control volume reaches from the centre below the face to the centre above.
//
// Momentum is carried with the plain mean of two nodes, by the mean of the two mass fluxes, on any
// stretching. That makes advection skew-symmetric, so it conserves kinetic energy (Verstappen and
// Veldman, 2003).

#include <cmath>

#include "grid/geometry.hpp"
#include "kernels/buffer.hpp"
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
SEPTA_HD inline double inverse_extent(const Geometry& geometry, Cell node, int a, int axis) {
  const AxisGeometry& line = geometry.axis(axis);
  return (a == axis ? line.inverse_spacing : line.inverse_width)[node.along(axis)];
}

/// 1 / the distance from a node of component a to the next one below or above along `axis`.
SEPTA_HD inline double inverse_gap(const Geometry& geometry, Cell node, int a, int axis,
                                   bool high) {
  const AxisGeometry& line = geometry.axis(axis);
  const int position = node.along(axis) + (high ? 1 : 0);
  return a == axis ? line.inverse_width[position - 1] : line.inverse_spacing[position];
}

/// ∂u/∂axis on one side of a node of component a.
template <class Component>
SEPTA_HD double side_gradient(const Geometry& geometry, const Component& component, Cell node,
                              int a, int axis, bool high) {
  const Index stride = geometry.domain.step(axis);
  const Index above = node + (high ? stride : 0);
  return (component[above] - component[above - stride]) *
         inverse_gap(geometry, node, a, axis, high);
}

/// The flux of a-momentum along +axis through one side of a node's control volume, per area.
SEPTA_HD inline double momentum_flux(const Geometry& geometry, const VelocityView& u,
                                     double viscosity, Cell node, int a, int axis, bool high) {
  const Index stride = geometry.domain.step(axis);
  const Index above = node + (high ? stride : 0);
  const double carried = 0.5 * (u[a][above] + u[a][above - stride]);
  double carrier = carried;
  if (a != axis) {
    const AxisGeometry& own = geometry.axis(a);
    const double upper_share = 0.5 * own.width[node.along(a)] * own.inverse_spacing[node.along(a)];
    const double lower = u[axis][above - geometry.domain.step(a)];
    carrier = lower + upper_share * (u[axis][above] - lower);
  }
  return carrier * carried - viscosity * side_gradient(geometry, u[a], node, a, axis, high);
}

/// ∂p/∂a at a node of component a.
SEPTA_HD inline double face_gradient(const Geometry& geometry, CellView<const double> p, Cell node,
                                     int a) {
  return (p[node] - p[node - geometry.domain.step(a)]) * inverse_extent(geometry, node, a, a);
}

/// −∇·(u u) + ν∇²u − ∇p for component a.
template <int Dimensions>
SEPTA_HD double acceleration(const Geometry& geometry, const VelocityView& u,
                             CellView<const double> p, double viscosity, Cell node, int a) {
  double sum = -face_gradient(geometry, p, node, a);
  SEPTA_UNROLL
  for (int axis = 0; axis < Dimensions; ++axis)
    sum += (momentum_flux(geometry, u, viscosity, node, a, axis, false) -
            momentum_flux(geometry, u, viscosity, node, a, axis, true)) *
           inverse_extent(geometry, node, a, axis);
  return sum;
}

template <int Dimensions>
SEPTA_HD double divergence(const Geometry& geometry, const VelocityView& u, Cell cell) {
  double sum = 0;
  SEPTA_UNROLL
  for (int a = 0; a < Dimensions; ++a)
    sum += (u[a][cell + geometry.domain.step(a)] - u[a][cell]) *
           geometry.axis(a).inverse_width[cell.along(a)];
  return sum;
}

}  // namespace septa
