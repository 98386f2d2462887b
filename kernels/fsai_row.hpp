#pragma once

#include <cmath>

#include "kernels/team.hpp"

namespace septa {

/// The dense system of one row of G, with up to Capacity unknowns.
template <int Capacity>
struct FsaiRow {
  std::array<double, Capacity*(Capacity + 1) / 2> block;  ///< the lower triangle of A[P,P]
  std::array<double, Capacity> row;

  SEPTA_HD double& at(int p, int q) { return block[p * (p + 1) / 2 + q]; }

  /// With A[P,P] = L Lᵀ, the row solves Lᵀ g = e_last. If the block is not positive definite, the
  /// row is Jacobi's. The bits do not depend on the size of the team.
  template <int Lanes>
  SEPTA_HD void solve(Team<Lanes> team, int count) {
    const int last = count - 1;
    team.meet();
    const double own = at(last, last);
    team.meet();
    if (!factor(team, count)) {
      for (int p = team.lane; p < count; p += Lanes) row[p] = p == last ? 1 / std::sqrt(own) : 0;
      return;
    }
    // The diagonal is free now, and takes the right-hand side.
    for (int p = team.lane; p < count; p += Lanes) at(p, p) = p == last ? 1 : 0;
    team.meet();
    for (int p = last; p > 0; --p) {
      const double solved = at(p, p) * row[p];
      for (int q = team.lane; q < p; q += Lanes) at(q, q) -= at(p, q) * solved;
      team.meet();
    }
    for (int p = team.lane; p < count; p += Lanes) row[p] *= at(p, p);
  }

  /// Cholesky, a column at a time. The reciprocals of L's diagonal go to `row`.
  template <int Lanes>
  SEPTA_HD bool factor(Team<Lanes> team, int count) {
    for (int q = 0; q < count; ++q) {
      if (!(at(q, q) > 0)) return false;
      const double inverse = 1 / std::sqrt(at(q, q));
      if (team.lane == 0) row[q] = inverse;
      for (int p = q + 1 + team.lane; p < count; p += Lanes) {
        double rest = at(p, q);
        for (int r = 0; r < q; ++r) rest -= at(p, r) * at(q, r);
        at(p, q) = rest *= inverse;
        at(p, p) -= rest * rest;
      }
      team.meet();
    }
    return true;
  }
};

}  // namespace septa
