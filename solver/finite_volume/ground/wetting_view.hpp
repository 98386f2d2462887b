#pragma once
// The laws of ground that water may fill only in part. The unknown is the hydraulic head.
//
// A face conducts its saturated conductance times a *relative* one. Under a sharp water table that
// comes from the wet shares of its two cells, and in a soil from their relative permeabilities.

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/face_fields.hpp"
#include "solver/finite_volume/property.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// One end of a link: a cell, or a wall.
struct WetSide {
  Dual<2> share;  ///< its wet share or relative permeability, by the heads at both ends
  double head;
  double level;  ///< the elevation of its bottom or, in a soil, of its centre
  double height;
};

struct WettingView {
  /// What a dry cell still conducts along its layer, so that it keeps a head.
  static constexpr double trace = 1e-10;

  Geometry geometry;
  int up = -1;  ///< none if the ground is always full
  Saturation::Weighting weighting{};
  Saturation::Leakance leakance{};
  bool is_perched = false;
  bool compresses_if_full = false;
  CellView<const std::uint8_t> unconfined{};
  CellView<const double> specific_yield{};  ///< negative in cells that store as confined ones
  CellView<const double> elastic{};         ///< optional, for uniform_elastic
  double uniform_elastic = 0;

  bool is_soil = false;
  PropertyView water_content{};
  PropertyView permeability{};
  /// Each cell's wet share or relative permeability at the present heads, and its slope.
  CellView<const double> relative{};
  CellView<const double> relative_slope{};

  SEPTA_HD double height(Cell cell) const { return geometry.extent(cell, up); }
  SEPTA_HD double bottom(Cell cell) const { return geometry.position(cell, up) - height(cell) / 2; }
  /// A cell with nothing below it drains to a film, and no further.
  SEPTA_HD bool is_dry(Cell cell, double head) const {
    return unconfined[cell] != 0 && head - bottom(cell) <= 1e-7 * height(cell);
  }
  SEPTA_HD double storage(Cell cell) const {
    return elastic == nullptr ? uniform_elastic : elastic[cell];
  }

  SEPTA_HD static Dual<1> law_of_soil(const PropertyView& law, Cell cell, double head) {
    return law.formula(law.site<Dual<1>>(cell, head).seeded());
  }
  /// The water in a unit of volume.
  SEPTA_HD Dual<1> stored_in_soil(Cell cell, double head) const {
    const double pressure = head - geometry.position(cell, up);
    return law_of_soil(water_content, cell, head) +
           storage(cell) * (pressure > 0 ? Dual<1>(pressure, 0) : Dual<1>(0));
  }
  /// The same under a water table, at this depth above the cell's bottom. The wet part is
  /// compressed by its mean pressure.
  SEPTA_HD Dual<1> stored_below(Cell cell, double depth, double height) const {
    if (specific_yield[cell] < 0) return storage(cell) * Dual<1>(depth, 0);
    if (depth < 0) return Dual<1>(0);
    if (depth >= height)
      return Dual<1>(specific_yield[cell]) +
             storage(cell) * Dual<1>(depth - (compresses_if_full ? height : height / 2), 0);
    const Dual<1> wet(depth, 0);
    const double compression = compresses_if_full ? 0 : storage(cell) / 2;
    return 1 / height * (wet * (Dual<1>(specific_yield[cell]) + compression * wet));
  }

  /// The cell at the n-th end of a link.
  SEPTA_HD WetSide side(Cell cell, double head, int n) const {
    const Dual<2> share(relative[cell], n, relative_slope[cell]);
    if (is_soil) return {share, head, geometry.position(cell, up), 0};
    return {share, head, bottom(cell), height(cell)};
  }
  /// A wall of that cell with a given head, whose elevation is `rise` above the centre.
  SEPTA_HD WetSide wall(Cell cell, double head, double rise) const {
    WetSide found = side(cell, head, 1);
    double share = 1;
    if (is_soil) {
      share = permeability.at(cell, head - rise);
      found.level += rise;
    } else if (unconfined[cell] != 0) {
      share = smaller(larger((head - found.level) / found.height, trace), 1);
    }
    found.share = Dual<2>(share);
    return found;
  }

  /// The mean of both shares, which is exact for Dupuit's flow on a level base. Where gravity
  /// outweighs the fall in pressure, that would oscillate, so it turns into the upstream share as
  /// their ratio, a Péclet number, rises to 1.
  SEPTA_HD Dual<2> central(const WetSide& from, const WetSide& to, int n) const {
    const double fall = from.level - to.level;
    Dual<2> gravity(fall);
    Dual<2> pressure = from.height * from.share + to.height * to.share;
    if (is_soil) {
      gravity = fall * (from.share - to.share);
      pressure =
          (Dual<2>(from.head - to.head - fall, n) - Dual<2>(0, 1 - n)) * (from.share + to.share);
    }
    if (fall != 0 && std::fabs(gravity.value) >= std::fabs(pressure.value)) return from.share;
    Dual<2> centring(1);
    if (fall != 0) centring = centring - (gravity / pressure) * (gravity / pressure);
    const Dual<2> mean = from.share + 0.5 * centring * centring * (to.share - from.share);
    // Nothing flows out of a dry cell.
    return is_soil || mean.value < 2 * from.share.value ? mean : 2 * from.share;
  }

  /// Two relative conductances in series. `first` is the first one's share of the resistance.
  SEPTA_HD static Dual<2> harmonic(const Dual<2>& one, const Dual<2>& other, double first) {
    return one * other / (first * other + (1 - first) * one);
  }

  /// Along a layer, or anywhere in a soil. `first` is the first end's share of the ground's
  /// resistance, and `walled` a barrier's share of the whole.
  SEPTA_HD Dual<2> along(const WetSide& one, const WetSide& other, bool is_forward, double first,
                         double walled = 0) const {
    const WetSide& from = is_forward ? one : other;
    const WetSide& to = is_forward ? other : one;
    if (weighting == Saturation::Weighting::upstream) return from.share;
    if (weighting == Saturation::Weighting::central) return central(from, to, is_forward ? 0 : 1);
    // A cell that has run dry takes in a little, or it could never fill again.
    const bool is_dry = !(to.share.value > 1e-3 * from.share.value);
    const double upstream = is_forward ? first : 1 - first;
    const Dual<2> ground = harmonic(from.share, is_dry ? 1e-3 * from.share : to.share, upstream);
    if (walled == 0) return ground;
    // A barrier is wet to the arithmetic mean of both depths.
    const Dual<2> wall =
        1 / (from.height + to.height) * (from.height * from.share + to.height * to.share);
    const Dual<2> both = harmonic(wall, harmonic(from.share, to.share, upstream), walled);
    return is_dry && ground.value > both.value ? ground : both;
  }

  /// Between layers. `first` is the lower cell's share of the resistance.
  SEPTA_HD Dual<2> across(const WetSide& lower, const WetSide& upper, double first) const {
    using Leakance = Saturation::Leakance;
    Dual<2> conductance(1);
    if (leakance != Leakance::constant) {
      const Dual<2> resistance =
          (1 - first) * upper.share +
          first * (leakance == Leakance::dewatered ? lower.share : Dual<2>(1));
      conductance = resistance.value > 1e-4 ? conductance / resistance : Dual<2>(1e4);
    }
    if (!is_perched || lower.share.value == 1) return conductance;
    if (upper.head <= upper.level) return Dual<2>(trace);
    return conductance * Dual<2>(upper.head - upper.level, 1) /
           (Dual<2>(upper.head, 1) - Dual<2>(lower.head, 0));
  }
};

}  // namespace septa
