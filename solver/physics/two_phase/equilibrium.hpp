#pragma once

#include "solver/physics/two_phase/fluids.hpp"

namespace septa {

/// Two phases at rest: each one's pressure is hydrostatic, and their difference sets the
/// saturation.
class RestingColumn {
 public:
  /// It is quickest and most exact from `low` to `high`. Keeps a reference to the fluids.
  RestingColumn(const Equilibrium& given, const FluidsView& fluids, double gravity, double low,
                double high);

  /// The oil's pressure and the water's saturation in a cell, under its region's curves.
  std::array<double, 2> between(double bottom, double top, const PropertyTable& curves) const;

 private:
  std::array<double, 2> at(double elevation, const PropertyTable& curves) const;
  /// The pressure of a phase at one elevation, from that at another.
  double carried(int phase, double pressure, double from, double to, int steps) const;

  const FluidsView& fluids_;
  double gravity_;
  int slices_;
  double low_;
  double spacing_;
  std::vector<std::array<double, 2>> pressures_;  ///< by phase, at even elevations
};

}  // namespace septa
