#pragma once

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/wells/connection_layout.hpp"
#include "solver/finite_volume/wells/well_index.hpp"

namespace septa {

/// The index of a screen, and how the cells that it taps share it. Arrays go by corner.
class ScreenIndex {
 public:
  /// Each cell's data comes from a medium of its own, so that a gradient can change one alone.
  using Media = std::array<const DiffusionView*, 4>;

  /// A slanted screen's index goes with √(L · adj K L), for its length L as a vector. In a diagonal
  /// tensor, that is the root sum of squares of the indices of its three projections.
  SEPTA_HD ScreenIndex(const Media& media, Cell cell, const Tap* taps, double bore_radius) {
    weigh_corners(media, cell, taps);
    const DiffusionView& view = *media[0];
    const Geometry& geometry = view.geometry;
    Point parts{};
    for (int along = 0; along < 3; ++along) {
      const int a = along == 0 ? 1 : 0;
      const int b = along == 2 ? 1 : 2;
      if (taps->length[along] == 0) continue;
      const CrossSection plane{
          view.conductivity[a][cell], view.conductivity[b][cell],
          view.has_cross_terms() ? view.cross_conductivity[a + b - 1][cell] : 0,
          geometry.extent(cell, a), geometry.extent(cell, b)};
      if (!plane.conducts()) continue;
      const double equivalent =
          taps->slanted_radius > 0 ? taps->slanted_radius : plane.equivalent_radius();
      const double logarithm =
          std::log(equivalent / bore_radius) + plane.spread(weights) + taps->skin;
      const double own_radius = bore_radius * std::exp(std::fmin(logarithm, 100.0));
      if (radius == 0 || own_radius < radius) radius = own_radius;
      const double length = taps->length[along] * geometry.volume(cell) / (plane.dx * plane.dy);
      parts[along] = 2 * std::numbers::pi * plane.mean() * length / logarithm;
      index = std::hypot(index, parts[along]);
    }
    if (view.has_cross_terms() && index > 0) index *= obliquity(view, cell, taps->run, parts);
  }

  std::array<Cell, 4> cells{};
  std::array<double, 4> weights{};
  double index = 0;
  double radius = 0;  ///< the equivalent one, with the skin; 0 in an impermeable cell

 private:
  /// The factor by which the entries of adj K off its diagonal change the index.
  SEPTA_HD double obliquity(const DiffusionView& view, Cell cell, Point run, Point parts) const {
    const auto correlation = [&](int a, int b) {
      const double cross = view.cross_conductivity[a + b - 1][cell];
      return cross == 0 ? 0
                        : cross / std::sqrt(view.conductivity[a][cell]) /
                              std::sqrt(view.conductivity[b][cell]);
    };
    double square = 1;
    for (int c = 0; c < 3; ++c) {
      const int a = (c + 1) % 3;
      const int b = (c + 2) % 3;
      if (parts[a] == 0 || parts[b] == 0 || run[a] * run[b] == 0) continue;
      const double ac = correlation(a, c);
      const double bc = correlation(b, c);
      square += (run[a] * run[b] > 0 ? 2 : -2) * (parts[a] / index) * (parts[b] / index) *
                (ac * bc - correlation(a, b)) / std::sqrt((1 - ac * ac) * (1 - bc * bc));
    }
    return std::sqrt(std::fmax(square, 0.0));
  }

  /// Those of interpolation, as for a point source: they place the bore to second order.
  SEPTA_HD void weigh_corners(const Media& media, Cell cell, const Tap* taps) {
    const DiffusionView& view = *media[0];
    const Geometry& geometry = view.geometry;
    std::array<double, 2> share{};
    for (int n = 0; n < taps->count; ++n) {
      const int corner = taps[n].corner;
      cells[corner] = cell;
      weights[corner] = 1;
      for (int axis = 0; axis < 2; ++axis) {
        if ((corner >> axis & 1) == 0) continue;
        const int side = side_of(axis, taps->offset[axis] > 0);
        const double own = view.half_conductance(cell, side);
        const double other =
            media[1 << axis]->half_conductance(geometry.neighbour(cell, side), side ^ 1);
        if (own > 0)
          share[axis] = 2 * std::fabs(taps->offset[axis]) / geometry.width(cell, axis) * other /
                        (own + other);
        cells[corner] = geometry.neighbour(cells[corner], side);
      }
      if (corner == 3 && view.conductivity[0][cell] > 0)
        weights[3] =
            std::fmin(1.0, 2 * media[3]->conductivity[0][cells[3]] / view.conductivity[0][cell]);
    }
    double sum = 0;
    for (int corner = 0; corner < 4; ++corner)
      sum += weights[corner] *= ((corner & 1) != 0 ? share[0] : 1 - share[0]) *
                                ((corner & 2) != 0 ? share[1] : 1 - share[1]);
    for (double& weight : weights) weight /= sum;
  }
};

}  // namespace septa
