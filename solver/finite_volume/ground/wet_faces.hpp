#pragma once
// The boundary conditions of ground that water may fill only in part.

#include "solver/finite_volume/ground/wetting_view.hpp"

namespace septa {

/// inflow = conductance × (ambient − head) + rate. `slope` is what its derivative has beyond that.
struct WetFaceLaw {
  double rate = 0;
  double slope = 0;
  double conductance = 0;
  double ambient = 0;
};

/// One patch's share of a boundary face, and the half cell behind it.
struct WetFace {
  using Kind = ScalarCondition::Kind;

  Cell cell;
  int axis;
  double area;  ///< of the whole face
  double share;
  double saturated;  ///< the conductance of full ground
  double drive;
  double facing;  ///< the upward part of the normal into the cell
  double depth;   ///< of the cell's centre

  /// A seepage face takes in the rain, unless less would enter at atmospheric pressure, or some
  /// leave.
  SEPTA_HD WetFaceLaw law(const WettingView& wetting, const DiffusionView& view, Kind kind,
                          double head, double value, double transfer) const {
    const WetSide own = wetting.side(cell, head, 0);
    if (kind == Kind::free_drainage) {
      const double full = share * area * larger(facing, 0) * view.conductivity[wetting.up][cell];
      return {-full * own.share.value,
              -full * (own.share.derivative[0] + 1e-9 / wetting.height(cell))};
    }
    const double rise = -facing * depth;
    const bool is_lateral = !wetting.is_soil && axis != wetting.up;
    Dual<2> ambient(kind == Kind::seepage ? view.geometry.position(cell, wetting.up) + rise
                                          : value);
    if (kind == Kind::seepage && is_lateral)
      ambient = Dual<2>(own.level) + own.height / 2 * own.share;
    const Dual<2> drop = ambient + Dual<2>(drive) - Dual<2>(head, 0);
    Dual<2> relative(1);
    if (kind == Kind::seepage && is_lateral)
      relative = own.share;
    else if (wetting.is_soil || is_lateral)
      relative = wetting.along(own, wetting.wall(cell, ambient.value, rise), drop.value < 0, 0.5);
    Dual<2> conductance = saturated * relative;
    if (kind == Kind::transfer && conductance.value > 0) {
      const Dual<2> film = transfer * area * (is_lateral ? relative : Dual<2>(1));
      conductance = conductance * film / (conductance + film);
    }
    const Dual<2> inflow = conductance * drop;
    if (kind == Kind::seepage && inflow.value > value * area) {
      // The slope keeps the matrix from ever being singular.
      return {value * area, -1e-9 * conductance.value};
    }
    return {0, smaller(inflow.derivative[0] + conductance.value, 0.99 * conductance.value),
            conductance.value, ambient.value};
  }
};

}  // namespace septa
