#pragma once
// A scalar carried by a staggered velocity, cell by cell.
//
// During a step the first halo cell beyond a side holds the value that crosses that side with the
// fluid, and the second holds the ambient value for conduction.

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/staggered/side_flows.hpp"

namespace septa {

/// By face along one axis.
template <class Real>
struct FaceWeights {
  /// The upper cell's share of the central value: 1/2, but 0 and 1 on the low and high sides.
  const Real* upper_share = nullptr;
  /// 1 / the distance between the two values around the face.
  const Real* inverse_reach = nullptr;
  /// What the differences upstream of the face and across it add to a third-order value there, for
  /// a flow along the axis and for one against it. They are 0 on the sides.
  std::array<const Real*, 2> upstream{};
  std::array<const Real*, 2> across{};
  /// By cell, and only in a uniform medium: the rates of exchange [1/s] below and above.
  std::array<const Real*, 2> exchange{};
  /// The positions of the cells beside the low and the high side; -1 for none.
  std::array<int, 2> ends{};
};

/// How much a stage must read about the cells.
enum class Cells { uniform, plain, masked };

/// The values of a cell and of two more on either side along an axis.
template <class Real>
using FiveValues = std::array<Real, 5>;

template <class Value>
SEPTA_HD auto five_values(Value value, Index cell, Index stride) {
  return FiveValues<decltype(value(cell))>{value(cell - 2 * stride), value(cell - stride),
                                           value(cell), value(cell + stride),
                                           value(cell + 2 * stride)};
}

struct StagedView {
  DiffusionView diffusion;
  double fluid_capacity = 0;
  CellView<const double> inverse_storage{};  ///< 0 in masked cells
  /// Conduction to a solid, which may be very near, is by backward Euler over this time in each
  /// stage. `leak` is its conductance as the stage starts; optional.
  CellView<const double> leak{};
  double wall_time = 0;
  CellView<const double>
      smooth{};         ///< 1 in the shown cells of the fluid, else 0; null without masks
  VelocityView open{};  ///< the open share of each face; optional
  bool is_uniform = false;
  double speed_ratio = 0;  ///< in a uniform medium, fluid_capacity / capacity

  /// The share of a change that is left after the walls have taken theirs.
  SEPTA_HD double kept(Index cell) const {
    return leak == nullptr ? 1 : 1 / (1 + wall_time * leak[cell] * inverse_storage[cell]);
  }
  SEPTA_HD double response(Index cell) const { return kept(cell) * inverse_storage[cell]; }
};

/// A StagedView, with what the kernels over all cells read in their own precision.
template <class Real>
struct StagedStencil : StagedView {
  GeometryOf<Real> geometry;
  std::array<FaceWeights<Real>, 3> faces;
  CellView<const Real> eddy_viscosity{};  ///< optional
  Real eddy_factor = 0;  ///< fluid_capacity, or speed_ratio, over twice the Prandtl number

  /// What conduction along one axis brings a cell: in W, or in a uniform medium in K/s.
  template <Cells Kind>
  SEPTA_HD Real conducted_in(const FiveValues<Real>& line, Cell cell, int axis) const {
    const int position = cell.along(axis);
    const auto beside = [&](int end, Real first, Real second) {
      const auto is_at_side = static_cast<Real>(position == faces[axis].ends[end]);
      return (first - line[2]) + is_at_side * (second - first);
    };
    const Real below = beside(0, line[1], line[0]);
    const Real above = beside(1, line[3], line[4]);
    if (Kind == Cells::uniform)
      return faces[axis].exchange[0][position] * below + faces[axis].exchange[1][position] * above;
    return static_cast<Real>(diffusion.conductance[axis][cell]) * below +
           static_cast<Real>(diffusion.conductance[axis][cell + geometry.domain.step(axis)]) *
               above;
  }

  /// The same for eddies, which act only between two shown cells of the fluid.
  template <Cells Kind>
  SEPTA_HD Real mixed_in(Real below, Real above, Cell cell, int axis) const {
    const auto through = [&](int high, Real difference) {
      const Index face = cell + high * geometry.domain.step(axis);
      const Index back = face - geometry.domain.step(axis);
      Real share = 1;
      if (Kind == Cells::masked)
        share = smooth[face] * smooth[back] * (open[axis] == nullptr ? 1 : open[axis][face]);
      return share * (eddy_viscosity[face] + eddy_viscosity[back]) *
             faces[axis].inverse_reach[cell.along(axis) + high] * difference;
    };
    return eddy_factor * (through(0, below) + through(1, above)) *
           (Kind == Cells::uniform ? geometry.axis(axis).inverse_width[cell.along(axis)]
                                   : geometry.flat_area(cell, axis));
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
SEPTA_HD inline float upwind(float velocity, float rising, float falling) {
#ifdef __CUDA_ARCH__
  float chosen;
  asm("{.reg .pred p; setp.gt.f32 p, %3, 0.0; selp.f32 %0, %1, %2, p;}"
      : "=f"(chosen)
      : "f"(rising), "f"(falling), "f"(velocity));
  return chosen;
#else
  const float rises = 0.5F + std::copysign(0.5F, velocity);
  return rises * rising + (1 - rises) * falling;
#endif
}

/// The step from a cell's value to its downstream face: the `smooth` one, but never larger than the
/// difference on either side, and zero at an extreme (Koren, 1993).
template <class Real>
SEPTA_HD Real limited_step(Real upstream, Real downstream, Real smooth) {
  const auto least = [](Real a, Real b) { return std::fabs(a) < std::fabs(b) ? a : b; };
  const Real step = least(smooth, least(upstream, downstream));
  // The product of two small floats would underflow.
  const Real along = std::is_same_v<Real, float> ? std::copysign(Real{1}, downstream) : downstream;
  return step * static_cast<Real>(upstream * along > 0);
}

/// The velocity through a cell's low or high face, times what it carries beyond the cell's own
/// value. Counted so, a uniform field stays uniform even if the flow is not quite free of
/// divergence.
template <bool IsLimited, Cells Kind, int High, class Real>
SEPTA_HD Real carried_excess(const StagedStencil<Real>& view, const FiveValues<Real>& line,
                             Cell cell, int axis, Real velocity) {
  const FaceWeights<Real>& weights = view.faces[axis];
  const int face = cell.along(axis) + High;
  const Index stride = view.geometry.domain.step(axis);
  const Index above = cell + High * stride;
  const Real across = line[High + 2] - line[High + 1];
  const Real speed = std::fabs(velocity);
  const Real first_order =
      (High == 1 ? velocity - speed : -velocity - speed) * (Real{0.5} * across);
  // A hidden cell's value belongs to the wall, and a solid's to another material, so their faces
  // are upwind.
  CellView<const double> mask = view.smooth;
  const Real open = Kind == Cells::masked ? mask[above] * mask[above - stride] : 1;
  if (!IsLimited) {
    const Real central = velocity * (weights.upper_share[face] - (1 - High)) * across;
    return Kind == Cells::masked ? open * central + (1 - open) * first_order : central;
  }

  Real before = line[High + 1] - line[High];
  Real after = line[High + 3] - line[High + 2];
  if (Kind == Cells::masked) {
    before *= open * mask[above - 2 * stride];
    after *= open * mask[above + stride];
  }
  const Real upstream = upwind(velocity, before, after);
  const Real smooth =
      upwind(velocity, weights.upstream[0][face], weights.upstream[1][face]) * upstream +
      upwind(velocity, weights.across[0][face], weights.across[1][face]) * across;
  return first_order + speed * limited_step(upstream, across, smooth);
}

/// What the fluid brings a cell along one axis, in the units of conducted_in().
template <bool IsLimited, Cells Kind, class Real, class U>
SEPTA_HD Real carried_in(const StagedStencil<Real>& view, const U& u, const FiveValues<Real>& line,
                         Cell cell, int axis) {
  const auto& geometry = view.geometry;
  const auto through = [&](Index face) {
    const bool is_cut = Kind == Cells::masked && view.open[0] != nullptr;
    return u(axis, face) * static_cast<Real>(is_cut ? view.open[axis][face] : 1);
  };
  const Index next = cell + geometry.domain.step(axis);
  const Real excess = carried_excess<IsLimited, Kind, 0>(view, line, cell, axis, through(cell)) -
                      carried_excess<IsLimited, Kind, 1>(view, line, cell, axis, through(next));
  if (Kind == Cells::uniform)
    return static_cast<Real>(view.speed_ratio) *
           geometry.axis(axis).inverse_width[cell.along(axis)] * excess;
  return static_cast<Real>(view.fluid_capacity) * geometry.flat_area(cell, axis) * excess;
}

}  // namespace septa
