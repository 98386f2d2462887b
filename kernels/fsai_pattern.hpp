#pragma once

#include "kernels/sparse_rows.hpp"

namespace septa {

/// A row's dense system must fit in shared memory.
inline constexpr int longest_fsai_row = 64;

struct FilteredPower {
  int power = 1;
  /// An entry counts only if |a_ij| > threshold × √(a_ii a_jj).
  double threshold = 0;
};

/// The pattern of the lower triangle of a power of the filtered matrix: row i holds the rows that
/// it reaches in at most `power` steps through earlier rows. A row that would be longer than
/// longest_fsai_row doubles its own threshold until it fits. Rows outside the interior of `domain`
/// are left out.
template <class B>
SparseRows<B> filtered_power(B backend, const Subdomain& domain, const CsrView& matrix,
                             FilteredPower pattern);

}  // namespace septa
