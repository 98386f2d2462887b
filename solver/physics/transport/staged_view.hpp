#pragma once
// A scalar carried by a staggered velocity, cell by cell.
//
// During a step the first halo cell beyond a side holds the value that crosses that side with the
// fluid, and the second holds the ambient value for conduction.

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/diffusion/exchange_rates.hpp"
#include "solver/finite_volume/staggered/side_flows.hpp"

namespace septa {

/// By face along one axis.
struct FaceWeights {
  /// The upper cell's share of the central value: 1/2, but 0 and 1 on the low and high sides.
  const double* upper_share = nullptr;
  /// 1 / the distance between the two values around the face.
  const double* inverse_reach = nullptr;
  /// What the differences upstream of the face and across it add to a third-order value there, for
  /// a flow along the axis and for one against it. They are 0 on the sides.
  std::array<const double*, 2> upstream{};
  std::array<const double*, 2> across{};
  /// The positions of the cells beside the low and the high side; -1 for none.
  std::array<int, 2> ends{};
};

/// How much a stage must read about the cells.
enum class Cells { uniform, plain, masked };

/// The values of a cell and of two more on either side along an axis.
using FiveValues = std::array<double, 5>;

template <class Value>
SEPTA_HD FiveValues five_values(Value value, Index cell, Index stride) {
  return {value(cell - 2 * stride), value(cell - stride), value(cell), value(cell + stride),
          value(cell + 2 * stride)};
}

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
  std::array<ExchangeRates, 3> exchange{};  ///< only in a uniform medium
  double speed_ratio = 0;                   ///< and there, fluid_capacity / capacity

  /// The share of a change that is left after the walls have taken theirs.
  SEPTA_HD double kept(Index cell) const {
    return leak == nullptr ? 1 : 1 / (1 + wall_time * leak[cell] * inverse_storage[cell]);
  }
  SEPTA_HD double response(Index cell) const { return kept(cell) * inverse_storage[cell]; }

  /// What conduction along one axis brings a cell: in W, or in a uniform medium in K/s.
  template <Cells Kind>
  SEPTA_HD double conducted_in(const FiveValues& line, Cell cell, int axis) const {
    const int position = cell.along(axis);
    const auto beside = [&](int end, double first, double second) {
      const auto is_at_side = static_cast<double>(position == faces[axis].ends[end]);
      return (first - line[2]) + is_at_side * (second - first);
    };
    const double below = beside(0, line[1], line[0]);
    const double above = beside(1, line[3], line[4]);
    if (Kind == Cells::uniform)
      return exchange[axis].below[position] * below + exchange[axis].above[position] * above;
    return diffusion.conductance[axis][cell] * below +
           diffusion.conductance[axis][cell + diffusion.geometry.domain.step(axis)] * above;
  }
};

/// The first for a flow along the axis, else the second. Both compilers would turn ?: into
/// branches, which keep a GPU from issuing its loads together and a CPU from vectorising.
SEPTA_HD inline double upwind(double velocity, double rising, double falling) {
#ifdef __CUDA_ARCH__
  double chosen;
  asm("{.reg .pred p; setp.gt.f64 p, %3, 0.0; selp.f64 %0, %1, %2, p;}"
      : "=d"(chosen)
      : "d"(rising), "d"(falling), "d"(velocity));
  return chosen;
#else
  const double rises = 0.5 + std::copysign(0.5, velocity);
  return rises * rising + (1 - rises) * falling;
#endif
}

/// The step from a cell's value to its downstream face: the `smooth` one, but never larger than the
/// difference on either side, and zero at an extreme (Koren, 1993).
SEPTA_HD inline double limited_step(double upstream, double downstream, double smooth) {
  const auto least = [](double a, double b) { return std::fabs(a) < std::fabs(b) ? a : b; };
  const double step = least(smooth, least(upstream, downstream));
  return step * static_cast<double>(upstream * downstream > 0);
}

/// The velocity through a cell's low or high face, times what it carries beyond the cell's own
/// value. Counted so, a uniform field stays uniform even if the flow is not quite free of
/// divergence.
template <bool IsLimited, Cells Kind, int High>
SEPTA_HD double carried_excess(const StagedView& view, const FiveValues& line, Cell cell, int axis,
                               double velocity) {
  const FaceWeights& weights = view.faces[axis];
  const int face = cell.along(axis) + High;
  const Index stride = view.diffusion.geometry.domain.step(axis);
  const Index above = cell + High * stride;
  const double across = line[High + 2] - line[High + 1];
  const double speed = std::fabs(velocity);
  const double first_order = (High == 1 ? velocity - speed : -velocity - speed) * (0.5 * across);
  // A hidden cell's value belongs to the wall, and a solid's to another material, so their faces
  // are upwind.
  CellView<const double> mask = view.smooth;
  const double open = Kind == Cells::masked ? mask[above] * mask[above - stride] : 1;
  if (!IsLimited) {
    const double central = velocity * (weights.upper_share[face] - (1 - High)) * across;
    return Kind == Cells::masked ? open * central + (1 - open) * first_order : central;
  }

  double before = line[High + 1] - line[High];
  double after = line[High + 3] - line[High + 2];
  if (Kind == Cells::masked) {
    before *= open * mask[above - 2 * stride];
    after *= open * mask[above + stride];
  }
  const double upstream = upwind(velocity, before, after);
  const double smooth =
      upwind(velocity, weights.upstream[0][face], weights.upstream[1][face]) * upstream +
      upwind(velocity, weights.across[0][face], weights.across[1][face]) * across;
  return first_order + speed * limited_step(upstream, across, smooth);
}

/// What the fluid brings a cell along one axis, in the units of conducted_in().
template <bool IsLimited, Cells Kind>
SEPTA_HD double carried_in(const StagedView& view, const VelocityBlend& u, const FiveValues& line,
                           Cell cell, int axis) {
  const Geometry& geometry = view.diffusion.geometry;
  const auto through = [&](Index face) {
    const bool is_cut = Kind == Cells::masked && view.open[0] != nullptr;
    return u(axis, face) * (is_cut ? view.open[axis][face] : 1);
  };
  const Index next = cell + geometry.domain.step(axis);
  const double excess = carried_excess<IsLimited, Kind, 0>(view, line, cell, axis, through(cell)) -
                        carried_excess<IsLimited, Kind, 1>(view, line, cell, axis, through(next));
  if (Kind == Cells::uniform)
    return view.speed_ratio * geometry.axis(axis).inverse_width[cell.along(axis)] * excess;
  return view.fluid_capacity * geometry.flat_area(cell, axis) * excess;
}

}  // namespace septa
