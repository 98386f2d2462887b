#pragma once

#include "kernels/totals.hpp"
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

/// What a reduction gathers for a range: minus the lowest value, and the highest.
using Extremes = Totals<0, 2>;
SEPTA_HD inline Extremes extremes_of(double value) { return {{-value, value}}; }

/// The range that a field has covered in space and time: a scale that ignores the datum.
struct FieldRange {
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;

  static FieldRange of(const Extremes& found) { return {-found.max(0), found.max(1)}; }

  void include(const FieldRange& other) {
    lowest = std::fmin(lowest, other.lowest);
    highest = std::fmax(highest, other.highest);
  }
  void include(const FieldChange& change) { include(FieldRange{change.lowest, change.highest}); }
  double extent() const { return highest - lowest; }
  /// Differences below this are rounding.
  double noise() const { return 1e-14 * std::fmax(std::fabs(lowest), std::fabs(highest)); }
  /// |amount| as a share of the range.
  double share(double amount) const { return amount > noise() ? amount / (extent() + noise()) : 0; }
  void archive(const ArchiveGroup& state) {
    state.keep("lowest", lowest);
    state.keep("highest", highest);
  }
};

}  // namespace septa
