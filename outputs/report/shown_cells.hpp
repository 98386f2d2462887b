#pragma once

#include <vector>

#include "grid/grid.hpp"
#include "kernels/communicator.hpp"

namespace septa::report {

/// The cells that pictures show. One rank shows them all. Several show only every n-th along a long
/// axis, so that the first need not hold a whole field of a large 2-D grid.
class ShownCells {
 public:
  ShownCells(const Grid& grid, const Communicator& ranks);

  /// Each of its cells stands for the first of those that it covers.
  const Grid& grid() const { return coarse_; }

  /// Collective. `numbers` are those of this rank's part `own` of a layer, which is normal to an
  /// axis. Returns those of the whole layer of grid() on the first rank, and none on the others.
  std::vector<double> gather(int normal, const Box& own, const std::vector<double>& numbers) const;

 private:
  const Communicator& ranks_;
  Grid coarse_;
  Int3 stride_{1, 1, 1};
};

}  // namespace septa::report
