#pragma once
// Cells counted through the whole grid, x fastest. A reduction can find one by its number.

#include "kernels/subdomain.hpp"

namespace septa {

SEPTA_HD inline double cell_number(const Subdomain& domain, Cell cell) {
  return static_cast<double>(Box{{}, domain.global_cells}.packed_index(domain.global(cell.ijk())));
}

/// In positions of the whole grid.
inline Int3 cell_with_number(const Subdomain& domain, double number) {
  Int3 position{};
  auto rest = static_cast<Index>(number);
  for (int axis = 0; axis < 3; rest /= domain.global_cells[axis++])
    position[axis] = static_cast<int>(rest % domain.global_cells[axis]);
  return position;
}

}  // namespace septa
