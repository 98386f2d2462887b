#pragma once
// Singularity removal (Lowry, Allen and Shive, 1989). If A is the two-point operator and φ = 1/4πr,
// the sources Aφ make φ the exact discrete solution. They differ from the plain shares of a point
// source only nearby.

#include <vector>

#include "grid/grid.hpp"

namespace septa {

/// For a unit source in a medium of unit conductivity, on a 3-D grid. The sides of the grid act as
/// mirrors.
class Singularity {
 public:
  /// An image is negative behind a side that `is_held` at a value.
  Singularity(const Grid& grid, Point source, std::array<bool, 6> is_held);

  struct Entry {
    Int3 cell;
    double correction;  ///< to the cell's part of the source
    double share;       ///< its weight in trilinear interpolation at the source
  };
  /// Each cell once. None if the cells are too flat for φ to mean much.
  std::vector<Entry> entries() const;
  /// φ less its interpolant, at an offset from the centre of a cell.
  double interpolation_error(Int3 cell, Point offset) const;

 private:
  /// A cell of an axis that has been continued past its ends.
  struct Image {
    int cell;
    double centre;  ///< from the source
    double width;
    double direction;  ///< −1 if mirrored
    double sign;
  };
  using Line = std::vector<Image>;

  static Line unfold(const GridAxis& axis, double source, std::array<bool, 2> is_held,
                     double distance);
  Point centre(Int3 at) const;
  double conductance(Int3 at, int side) const;
  double outflow(Int3 at, int side) const;
  double weight(Int3 at, Point point) const;
  void relax_core();

  double core_ = 0;  ///< the widest side of the source's cells
  std::array<Line, 3> lines_;
  Box window_;  ///< its outermost layer only closes the faces of the rest
  std::vector<double> potential_;
};

}  // namespace septa
