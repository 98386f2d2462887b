#pragma once
// A scalar carried by a staggered velocity, cell by cell.
//
// During a step the first halo cell beyond a side holds the value that crosses that side with the
// fluid, and the second holds the ambient value for conduction.

#include "solver/physics/diffusion/diffusion_view.hpp"
#include "solver/physics/flow/staggered.hpp"

namespace septa {

/// By face along one axis.
struct FaceWeights {
  /// The upper cell's share of the central value: 1/2, but 0 and 1 on the low and high sides.
  const double* upper_share = nullptr;
  /// 1 / the distance between the two values around the face.
  const double* inverse_reach = nullptr;
};

struct TransportView {
  DiffusionView diffusion;
  std::array<FaceWeights, 3> faces;
  double fluid_capacity = 0;
  const double* capacity = nullptr;  ///< of the wet cells; null if uniform and nothing is masked

  /// 1 / storage. Conduction to a solid, which may be very near, is implicit within the step, and
  /// that acts as extra storage.
  template <bool IsPlain>
  SEPTA_HD double inverse_storage(Cell cell, double step) const {
    const Geometry& geometry = diffusion.geometry;
    const double volume =
        geometry.width(cell, 0) * geometry.width(cell, 1) * geometry.width(cell, 2);
    if (IsPlain) return 1 / (diffusion.uniform_capacity * volume);
    const double leak = diffusion.leak == nullptr ? 0 : step * diffusion.leak[cell];
    return capacity[cell] > 0 ? 1 / (capacity[cell] * volume + leak) : 0;
  }
  SEPTA_HD double inverse_storage(Cell cell, double step) const {
    return capacity == nullptr ? inverse_storage<true>(cell, step)
                               : inverse_storage<false>(cell, step);
  }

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
  const double smooth =
      (upstream_weight * upstream + 2 * downstream_weight * downstream) * (1.0 / 3);
  const double size =
      smaller(std::fabs(smooth), smaller(std::fabs(upstream), std::fabs(downstream)));
  return upstream * downstream > 0 ? std::copysign(size, downstream) : 0;
}

/// The value that the fluid carries through the low face of `cell`.
template <bool IsLimited, bool IsPlain>
SEPTA_HD double carried_value(const TransportView& view, const double* values, Cell cell, int axis,
                              double velocity) {
  const Geometry& geometry = view.diffusion.geometry;
  const Index stride = geometry.domain.step(axis);
  const int face = cell.along(axis);
  const double below = values[cell - stride];
  const double above = values[cell];
  if (!IsLimited) return below + view.faces[axis].upper_share[face] * (above - below);

  const double* width = geometry.axis(axis).width + face;
  const double* reach = view.faces[axis].inverse_reach + face;
  double from_below = below - values[cell - 2 * stride];
  double from_above = above - values[cell + stride];
  if (!IsPlain) {
    from_below = view.capacity[cell - 2 * stride] > 0 ? from_below : 0;
    from_above = view.capacity[cell + stride] > 0 ? from_above : 0;
  }
  const std::array<double, 4> weights{width[-1] * reach[-1], width[-1] * reach[0],
                                      width[0] * reach[1], width[0] * reach[0]};
  const bool rising = velocity > 0;
  return (rising ? below : above) + limited_step(rising ? from_below : from_above,
                                                 rising ? above - below : below - above,
                                                 0.5 * (rising ? weights[0] : weights[2]),
                                                 0.5 * (rising ? weights[1] : weights[3]));
}

/// Heat [W] carried into a cell along one axis. It is counted from the cell's own value, so that a
/// uniform field stays uniform even where the flow is not quite free of divergence.
template <bool IsLimited, bool IsPlain>
SEPTA_HD double carried_in(const TransportView& view, const double* velocity, const double* values,
                           Cell cell, int axis) {
  const Geometry& geometry = view.diffusion.geometry;
  const Cell next = geometry.domain.shifted(cell, axis, 1);
  const auto through = [&](Cell face) {
    return velocity[face] *
           (carried_value<IsLimited, IsPlain>(view, values, face, axis, velocity[face]) -
            values[cell]);
  };
  return view.fluid_capacity * geometry.width(cell, (axis + 1) % 3) *
         geometry.width(cell, (axis + 2) % 3) * (through(cell) - through(next));
}

}  // namespace septa
