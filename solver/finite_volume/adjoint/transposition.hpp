#pragma once

#include "kernels/launch.hpp"
#include "solver/finite_volume/conservation_law.hpp"

namespace septa {

/// Replaces each of two blocks by the transpose of the other. They may be the same. For one rank.
template <class B>
void exchange_transposed(B backend, const Subdomain& domain, const JacobianBlock& one,
                         const JacobianBlock& other) {
  const bool is_same = one.centre == other.centre;
  const auto exchange = [=] SEPTA_HD(Cell cell) {
    const auto swap = [&](double* own, double* theirs, Cell at) {
      const double entry = own[cell * one.spacing];
      own[cell * one.spacing] = theirs[at * one.spacing];
      theirs[at * one.spacing] = entry;
    };
    swap(one.centre, other.centre, cell);
    for (int axis = 0; axis < domain.dimensions; ++axis) {
      if (one.upper[axis] == nullptr || !domain.is_cell(axis, cell.along(axis) + 1)) continue;
      const bool wraps = cell.along(axis) + 1 == domain.cells(axis);
      const Cell next = domain.shifted(cell, axis, wraps ? 1 - domain.cells(axis) : 1);
      swap(one.upper[axis], other.lower[axis], next);
      if (!is_same) swap(other.upper[axis], one.lower[axis], next);
    }
  };
  for_each_cell(backend, "transpose", domain, seldom(exchange));
}

}  // namespace septa
