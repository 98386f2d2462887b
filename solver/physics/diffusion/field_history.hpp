#pragma once

#include "solver/physics/budget.hpp"
#include "solver/physics/diffusion/diffusion_view.hpp"

namespace septa {

/// What one step did to a field.
struct FieldChange {
  double lowest = 0;  ///< of the new values
  double highest = 0;
  double largest = 0;  ///< change in one cell
  Budget stored;

  bool is_finite() const { return std::isfinite(stored.gross); }
};

/// Compares two states over the active cells.
template <class B>
FieldChange measure_change(B backend, const DiffusionView& view, const double* before,
                           const double* after);

/// The range that a field has covered in space and time: a scale that ignores the datum.
struct FieldRange {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  void include(const FieldChange& change) {
    lowest = std::fmin(lowest, change.lowest);
    highest = std::fmax(highest, change.highest);
  }
  double extent() const { return highest - lowest; }
  /// Differences below this are rounding.
  double noise() const { return 1e-14 * std::fmax(std::fabs(lowest), std::fabs(highest)); }
  /// |amount| as a share of the range.
  double share(double amount) const { return amount > noise() ? amount / (extent() + noise()) : 0; }
};

}  // namespace septa
