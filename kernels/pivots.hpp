#pragma once

#include "kernels/totals.hpp"

namespace septa {

/// The smallest pivot, relative to its original diagonal entry. Both are NaN if any pivot is not
/// finite.
struct PivotRatios {
  double least = 0;
  double least_magnitude = 0;
};

/// One pivot's term in the reduction that least_ratios() reads.
SEPTA_HD inline Totals<1, 2> pivot_totals(double ratio) {
  return {{ratio, -ratio, -std::fabs(ratio)}};
}

inline PivotRatios least_ratios(const Totals<1, 2>& found) {
  if (!std::isfinite(found.sum())) return {NAN, NAN};
  return {-found.max(0), -found.max(1)};
}

}  // namespace septa
