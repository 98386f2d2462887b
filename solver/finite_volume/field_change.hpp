#pragma once
// The reduction that gives a FieldChange.

#include "solver/finite_volume/field_range.hpp"

namespace septa {

using ChangeTotals = Totals<2, 3>;

/// One cell's share. Its value counts towards the range if it `is_active`.
SEPTA_HD inline ChangeTotals change_in_cell(double storage, double before, double after,
                                            bool is_active = true) {
  const double change = after - before;
  const double stored = storage * change;
  const double ignored = is_active ? 0 : HUGE_VAL;
  const double gross = std::fabs(stored) + Budget::trace * storage * std::fabs(after);
  return {{stored, gross, -after - ignored, after - ignored, std::fabs(change)}};
}

inline FieldChange change_of(const ChangeTotals& found) {
  return {-found.max(0), found.max(1), found.max(2), {found.sum(0), found.sum(1)}};
}

}  // namespace septa
