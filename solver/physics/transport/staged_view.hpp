#pragma once
// A scalar carried by a staggered velocity, cell by cell.
//
// During a step the first halo cell beyond a side holds the value that crosses that side with the
// fluid, and the second holds the ambient value for conduction.

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/staggered/staggered.hpp"

namespace septa {

/// By face along one axis.
struct FaceWeights {
  /// The upper cell's share of the central value: 1/2, but 0 and 1 on the low and high sides.
  const double* upper_share = nullptr;
  /// 1 / the distance between the two values around the face.
  const double* inverse_reach = nullptr;
};

struct StagedView {
  DiffusionView diffusion;
  std::array<FaceWeights, 3> faces;
  double fluid_capacity = 0;
  CellView<const double> inverse_storage{};  ///< 0 in masked cells
  /// Conduction to a solid, which may be very near, is by backward Euler over this time in each
  /// stage. `leak` is its conductance as the stage starts; optional.
  CellView<const double> leak{};
  double wall_time = 0;
  CellView<const double>
      smooth{};         ///< 1 in the shown cells of the fluid, else 0; null without masks
  VelocityView open{};  ///< the open share of each face; optional

  /// The share of a change that is left after the walls have taken theirs.
  SEPTA_HD double kept(Index cell) const {
    return leak == nullptr ? 1 : 1 / (1 + wall_time * leak[cell] * inverse_storage[cell]);
  }
  SEPTA_HD double response(Index cell) const { return kept(cell) * inverse_storage[cell]; }

  /// Heat [W] conducted into a cell along one axis; `value(place)` reads the field.
  template <class Value>
  SEPTA_HD double conducted_in(Value value, Cell cell, int axis) const {
    const Index stride = diffusion.geometry.domain.step(axis);
    const double* share = faces[axis].upper_share + cell.along(axis);
    const std::array<double, 5> line{value(cell - 2 * stride), value(cell - stride), value(cell),
                                     value(cell + stride), value(cell + 2 * stride)};
    const double below = share[0] == 0 ? line[0] : line[1];
    const double above = share[1] == 1 ? line[4] : line[3];
    return diffusion.conductance[axis][cell] * (below - line[2]) +
           diffusion.conductance[axis][cell + stride] * (above - line[2]);
  }
};

/// The step from a cell's value to its downstream face: third order on a uniform grid, but never
/// larger than the difference on either side, and zero at an extreme (Koren, 1993).
SEPTA_HD inline double limited_step(double upstream, double downstream, double upstream_weight,
                                    double downstream_weight) {
  const auto smaller = [](double a, double b) { return a < b ? a : b; };
  const double direction = std::copysign(1.0, downstream);
  const double smooth =
      (upstream_weight * upstream + 2 * downstream_weight * downstream) * (1.0 / 3);
  const double size =
      smaller(direction * smooth, smaller(direction * upstream, direction * downstream));
  return direction * (size > 0 ? size : 0);
}

/// `a` if `first` is 1 and `b` if it is 0. Compilers turn a run of ?: into branches, which do not
/// vectorise.
SEPTA_HD inline double either(double first, double a, double b) {
  return first * a + (1 - first) * b;
}

/// The value that the fluid carries through the low face of `cell`.
template <bool IsLimited, bool IsPlain>
SEPTA_HD double carried_value(const StagedView& view, CellView<const double> values, Cell cell,
                              int axis, double velocity) {
  const Geometry& geometry = view.diffusion.geometry;
  const Index stride = geometry.domain.step(axis);
  const int face = cell.along(axis);
  const double below = values[cell - stride];
  const double above = values[cell];
  const double rising = 0.5 + std::copysign(0.5, velocity);
  const double upwind = either(rising, below, above);
  const double share = view.faces[axis].upper_share[face];
  // A hidden cell's value belongs to the wall, and a solid's to another material, so their faces
  // are upwind.
  CellView<const double> mask = view.smooth;
  const double open = IsPlain ? 1 : mask[cell] * mask[cell - stride];
  if (!IsLimited) {
    const double central = below + share * (above - below);
    return IsPlain ? central : either(open, central, upwind);
  }

  const double* width = geometry.axis(axis).width + face;
  const double* reach = view.faces[axis].inverse_reach + face;
  double from_below = below - values[cell - 2 * stride];
  double from_above = above - values[cell + stride];
  if (!IsPlain) {
    from_below *= open * mask[cell - 2 * stride];
    from_above *= open * mask[cell + stride];
  }
  const double half_width = 0.5 * either(rising, width[-1], width[0]);
  return upwind +
         limited_step(either(rising, from_below, from_above), (2 * rising - 1) * (above - below),
                      half_width * either(rising, reach[-1], reach[1]), half_width * reach[0]);
}

/// Heat [W] carried into a cell along one axis. It is counted from the cell's own value, so that a
/// uniform field stays uniform even where the flow is not quite free of divergence.
template <bool IsLimited, bool IsPlain>
SEPTA_HD double carried_in(const StagedView& view, FaceView<const double> velocity,
                           CellView<const double> values, Cell cell, int axis) {
  const Geometry& geometry = view.diffusion.geometry;
  const Cell next = geometry.domain.shifted(cell, axis, 1);
  const auto through = [&](Cell face) {
    return velocity[face] * (IsPlain || view.open[0] == nullptr ? 1 : view.open[axis][face]) *
           (carried_value<IsLimited, IsPlain>(view, values, face, axis, velocity[face]) -
            values[cell]);
  };
  return view.fluid_capacity * geometry.width(cell, (axis + 1) % 3) *
         geometry.width(cell, (axis + 2) % 3) * (through(cell) - through(next));
}

}  // namespace septa
