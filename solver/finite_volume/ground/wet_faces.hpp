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

  /// What the half cell passes when the face is infinitely dry. With Φ = ∫ kᵣ dψ from there, that
  /// is Φ / depth across, and upward kᵣ / (exp(depth kᵣ/Φ) − 1), as Gardner (1958) has it.
  SEPTA_OUT_OF_LINE SEPTA_HD Dual<1> most_evaporation(const WettingView& wetting,
                                                      double head) const {
    constexpr double step = 0.5;  // of the trapezoidal rule, in the logarithm of the extra suction
    const auto permeability = [&](double more) {
      return WettingView::law_of_soil(wetting.permeability, cell, head - more);
    };
    double more = 1e-2 * depth;
    const Dual<1> own = permeability(0);
    Dual<1> potential = step * more / std::expm1(step) * own;
    for (int n = 0; n < 100; ++n, more *= std::exp(step)) {
      const Dual<1> term = step * more * permeability(more);
      potential = potential + term;
      if (!(term.value > 1e-9 * potential.value)) break;
    }
    if (!(potential.value > 1e-100 * depth)) return Dual<1>(0);
    const Dual<1> lift = -facing * depth * own / potential;
    if (std::fabs(lift.value) < 1e-6) return saturated * potential;
    const double growth = std::expm1(smaller(lift.value, 100));
    return saturated * potential * lift / Dual<1>(growth, 0, (growth + 1) * lift.derivative[0]);
  }

  /// A seepage face takes in the rain, unless less would enter at atmospheric pressure, or some
  /// leave. Under a negative rain, a soil loses no more than it can pass to the face.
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
      if (wetting.is_soil && value < 0)
        if (const Dual<1> most = most_evaporation(wetting, head); most.value < -value * area)
          return {-most.value, -most.derivative[0]};
      // The slope keeps the matrix from ever being singular.
      return {value * area, -1e-9 * conductance.value};
    }
    return {0, smaller(inflow.derivative[0] + conductance.value, 0.99 * conductance.value),
            conductance.value, ambient.value};
  }
};

}  // namespace septa
