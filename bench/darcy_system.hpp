#pragma once
// Darcy's equations assembled by plain loops on the host, to check answers and to give to hypre.

#include <functional>
#include <vector>

#include "kernels/layout.hpp"

namespace septa::bench {

/// Two-point fluxes on a uniform grid, with pressure 1 on ymin, 0 on ymax, and no flow elsewhere.
/// Arrays have no gaps, and x runs fastest.
struct DarcySystem {
  Range cells;
  std::vector<double> centre;
  std::array<std::vector<double>, 3> lower;  ///< zero at a boundary
  std::vector<double> rhs;

  /// `permeability(axis)` holds a value for each cell.
  DarcySystem(Int3 counts, Point widths,
              const std::function<const std::vector<double>&(int axis)>& permeability);

  /// Calls visit(column, value) for a row's entries, the diagonal first.
  template <class Visit>
  void visit_row(Int3 at, Visit visit) const {
    const Index row = cells.cell(at);
    visit(row, centre[row]);
    for (int axis = 0; axis < 3; ++axis) {
      const Index step = cells.step(axis);
      if (at[axis] > 0) visit(row - step, lower[axis][row]);
      if (at[axis] + 1 < cells.box.end[axis]) visit(row + step, lower[axis][row + step]);
    }
  }
  /// ‖b − Ax‖/‖b‖
  double residual(const double* pressure) const;
};

}  // namespace septa::bench
