#pragma once
// What a full tensor adds to the two-point flows.
//
// Each corner of a cell has a gradient made from the three faces that meet there. The scheme makes
// the sum of gradient·K·gradient over all corners stationary, so its matrix is symmetric and
// positive semi-definite on any rectilinear grid, and it is the two-point scheme when K is
// diagonal. `flow(cell, axis)` is the two-point flow through a low face.

#include "kernels/stencil_matrix.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"

namespace septa {

/// Solves g[a] + Σ coupling[a][b] g[b] = given[a], where coupling has a zero diagonal.
SEPTA_HD inline Point solve_corner(const std::array<Point, 3>& coupling, const Point& given) {
  const double yy = 1 - coupling[1][0] * coupling[0][1];
  const double yz = coupling[1][2] - coupling[1][0] * coupling[0][2];
  const double zy = coupling[2][1] - coupling[2][0] * coupling[0][1];
  const double zz = 1 - coupling[2][0] * coupling[0][2];
  const double y_rest = given[1] - coupling[1][0] * given[0];
  const double z_rest = given[2] - coupling[2][0] * given[0];
  const double determinant = yy * zz - yz * zy;
  const double y = (y_rest * zz - yz * z_rest) / determinant;
  const double z = (yy * z_rest - zy * y_rest) / determinant;
  return {given[0] - coupling[0][1] * y - coupling[0][2] * z, y, z};
}

/// Where a flux is prescribed, the normal gradient is free and must yield to the cross terms. This
/// is how far, over the conductivity.
SEPTA_HD inline double freedom_on(const DiffusionView& view, Cell cell, int side) {
  constexpr double nearly_one = 1 - 1e-13;  // keeps a singular tensor's corners solvable
  CellView<const double> conductivity = view.conductivity[axis_of(side)];
  if (conductivity[cell] == 0 || conductivity[view.geometry.neighbour(cell, side)] != 0) return 0;
  return nearly_one * std::fmax(1 - view.resistance_share(cell, side), 0.0) / conductivity[cell];
}

/// ∂T/∂axis on one side of a cell, as the two-point flow has it.
template <class Flow>
SEPTA_HD double gradient_on(const DiffusionView& view, Flow flow, Cell cell, int side) {
  const int axis = axis_of(side);
  const double own = view.conductivity[axis][cell];
  return own == 0
             ? 0
             : -flow(view.geometry.face(cell, side), axis) / (own * view.geometry.area(cell, axis));
}

/// The mean of Σ K[a][b] ∂T/∂b over b ≠ a, across the corners on one face of a cell.
template <class Flow>
SEPTA_OUT_OF_LINE SEPTA_HD double cross_gradient_by_corners(const DiffusionView& view, Flow flow,
                                                            Cell cell, int side) {
  const int dimensions = view.geometry.domain.dimensions;
  const int normal = axis_of(side);
  const auto cross = [&](int a, int b) { return view.cross_conductivity[a + b - 1][cell]; };

  std::array<double, 6> gradient{};
  std::array<double, 6> freedom{};
  for (int other = 0; other < 2 * dimensions; ++other) {
    if (other == (side ^ 1)) continue;
    gradient[other] = gradient_on(view, flow, cell, other);
    freedom[other] = freedom_on(view, cell, other);
  }

  double sum = 0;
  for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
    if (((corner >> normal & 1U) != 0) != is_high(side)) continue;
    Point given{};
    std::array<Point, 3> coupling{};
    for (int a = 0; a < dimensions; ++a) {
      const int face = side_of(a, (corner >> a & 1U) != 0);
      given[a] = gradient[face];
      for (int b = 0; b < dimensions; ++b)
        if (b != a && freedom[face] != 0) coupling[a][b] = freedom[face] * cross(a, b);
    }
    const Point actual = solve_corner(coupling, given);
    for (int b = 0; b < dimensions; ++b)
      if (b != normal) sum += cross(normal, b) * actual[b];
  }
  return sum / (1U << (dimensions - 1));
}

/// The same. Unless the gradient is free along two axes, the mean of the corners' gradients follows
/// from the means of what they are made of.
template <class Flow>
SEPTA_HD double cross_gradient(const DiffusionView& view, Flow flow, Cell cell, int side) {
  const int normal = axis_of(side);
  std::array<double, 2> mean{};
  std::array<double, 2> freedom{};
  std::array<double, 2> cross{};
  SEPTA_UNROLL
  for (int n = 0; n < 2; ++n) {
    const int b = (normal + 1 + n) % 3;
    if (b >= view.geometry.domain.dimensions) continue;
    cross[n] = view.cross_conductivity[normal + b - 1][cell];
    for (const bool high : {false, true}) {
      mean[n] += gradient_on(view, flow, cell, side_of(b, high)) / 2;
      freedom[n] += freedom_on(view, cell, side_of(b, high)) / 2;
    }
  }
  const double sum = cross[0] * mean[0] + cross[1] * mean[1];
  if (freedom[0] == 0 && freedom[1] == 0) return sum;
  if ((freedom[0] != 0 && freedom[1] != 0) || freedom_on(view, cell, side) != 0)
    return cross_gradient_by_corners(view, flow, cell, side);
  const double own = gradient_on(view, flow, cell, side);
  const double between =
      view.geometry.domain.dimensions == 3 ? view.cross_conductivity[2 - normal][cell] : 0;
  return sum - cross[0] * freedom[0] * (cross[0] * own + between * mean[1]) -
         cross[1] * freedom[1] * (cross[1] * own + between * mean[0]);
}

/// The extra flow [W] along +axis through the low face of `cell`.
template <class Flow>
SEPTA_HD double cross_flow(const DiffusionView& view, Flow flow, Cell cell, int axis) {
  if (view.conductance[axis][cell] == 0) return 0;
  double sum = 0;
  for (int below = 0; below < 2; ++below) {
    const Cell half = view.geometry.domain.shifted(cell, axis, -below);
    const int side = side_of(axis, below == 1);
    const double share = view.resistance_share(half, side);
    if (share != 0)
      sum -= share * view.geometry.area(half, axis) * cross_gradient(view, flow, half, side);
  }
  return sum;
}

/// The two-point flows of a field, in the form that the functions above take.
struct FlowOf {
  const DiffusionView& view;
  CellView<const double> temperature;
  SEPTA_HD double operator()(Cell cell, int axis) const {
    return view.two_point_flow(temperature, cell, axis);
  }
};

/// The kernels that need the cross terms. They are apart as they are slow to compile.
template <class B>
struct CrossTerms {
  /// flows = the extra flow through each face normal to `axis`.
  static void face_flows(const DiffusionView& view, CellView<const double> temperature, int axis,
                         FaceView<double> flows);
  /// What they bring through the sides of the grid.
  static SideTotals side_flows(const Mesh<B>& mesh, const DiffusionView& view,
                               CellView<const double> temperature);
  /// Adds to a symmetric matrix with the bands of edge_stencil().
  static void add_entries(const DiffusionView& view, const StencilView& matrix);
};

}  // namespace septa
