#include "bench/darcy_system.hpp"

#include <cmath>

#include "grid/mesh.hpp"

namespace septa::bench {

DarcySystem::DarcySystem(Int3 counts, Point widths,
                         const std::function<const std::vector<double>&(int axis)>& permeability)
    : cells(Range::packed({{}, counts})), centre(cells.box.size()), rhs(centre.size()) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::vector<double>& k = permeability(axis);
    const double half_cell = 2 * widths[0] * widths[1] * widths[2] / std::pow(widths[axis], 2);
    const Index step = cells.step(axis);
    lower[axis].resize(centre.size());
    for_each_position(cells.box.with(axis, 1, counts[axis]), [&](Int3 at) {
      const Index row = cells.cell(at);
      const double conductance = half_cell / (1 / k[row] + 1 / k[row - step]);
      lower[axis][row] = -conductance;
      centre[row] += conductance;
      centre[row - step] += conductance;
    });
    if (axis != 1) continue;
    for (const bool high : {false, true})
      for_each_position(cells.box.face(side_of(axis, high)), [&](Int3 at) {
        const Index row = cells.cell(at);
        centre[row] += half_cell * k[row];
        if (!high) rhs[row] += half_cell * k[row];
      });
  }
}

double DarcySystem::residual(const double* pressure) const {
  double left = 0;
  double given = 0;
  for_each_position(cells.box, [&](Int3 at) {
    double rest = rhs[cells.cell(at)];
    given += rest * rest;
    visit_row(at, [&](Index column, double value) { rest -= value * pressure[column]; });
    left += rest * rest;
  });
  return std::sqrt(left / given);
}

}  // namespace septa::bench
