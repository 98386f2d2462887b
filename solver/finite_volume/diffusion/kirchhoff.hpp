#pragma once
// Conduction where k depends on the solution. By Kirchhoff's transform the flow through a face is
// ∫ k dT between the two cells' values, so each half cell takes its material's mean over that
// interval. A front can then enter cells that do not yet conduct, and the flow is continuous in T
// even where k jumps.

#include "solver/finite_volume/diffusion/diffusion_view.hpp"
#include "solver/finite_volume/property.hpp"

namespace septa {

/// The conductivity along one axis, as a function of the own unknown.
struct NonlinearConductivity {
  PropertyView property;
  CellView<const double> samples{};  ///< at the cells' own values, with dispersion; null if linear
  bool disperses = false;

  /// Over an interval of the unknown: the mean, and the values at both ends.
  struct Span {
    double mean;
    double at_own;
    double at_other;
  };

  template <bool IsAffine = false>
  SEPTA_HD Span from(Cell cell, double own, double other, const double* known = nullptr) const {
    const double at_own = disperses ? property.at<IsAffine>(cell, own) : samples[cell];
    const double at_other =
        known != nullptr && !disperses ? *known : property.at<IsAffine>(cell, other);
    const double dispersion = samples[cell] - at_own;
    return {dispersion + property.mean_between<IsAffine>(cell, own, other, at_own, at_other),
            samples[cell], dispersion + at_other};
  }
};

/// `factors` are those of ThinZones, or null. The slopes are those of a Linearisation.
template <class B>
struct Kirchhoff {
  static void store_conductances(const DiffusionView& view, const NonlinearConductivity& k,
                                 CellView<const double> values, FaceView<const double> factors,
                                 int axis, FaceView<double> conductance, FaceView<double> by_below,
                                 FaceView<double> by_above);
  /// The slopes of the flows by another variable that the conductivity names.
  static void store_slopes(const DiffusionView& view, const PropertyView& k,
                           CellView<const double> values, FaceView<const double> factors,
                           int variable, int axis, FaceView<double> by_below,
                           FaceView<double> by_above);
};

}  // namespace septa
