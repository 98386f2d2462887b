#pragma once
// The finite-volume form of ∇·(k(∇T − f)) + source, cell by cell. The words are those of heat;
// Darcy flow reads pressure for T, permeability / viscosity for k, and storage for capacity.

#include "grid/geometry.hpp"

namespace septa {

/// Two conductances, one after the other: their harmonic mean, which is exact for layers.
SEPTA_HD inline double in_series(double one, double other) {
  return one > 0 && other > 0 ? one * (other / (one + other)) : 0;
}

/// Coefficients are zero in masked cells and beyond boundaries. Optional fields are null.
/// Beyond a boundary, T holds the ambient value, and `supply` any prescribed inflow.
struct DiffusionView {
  Geometry geometry;
  std::array<CellView<const double>, 3> conductivity{};
  std::array<CellView<const double>, 3> cross_conductivity{};  ///< xy, xz, yz; optional as a whole
  std::array<FaceView<const double>, 3> conductance{};  ///< of low faces, boundary faces included
  std::array<CellView<const double>, 3> force{};        ///< optional as a whole
  CellView<const double> capacity{};                    ///< optional, for uniform_capacity
  double uniform_capacity = 0;
  CellView<const double> supply{};            ///< inflow that does not depend on T; optional
  CellView<const double> leak{};              ///< conductance to solids; optional
  CellView<const double> connected{};         ///< conductance to wells and exchanges; optional
  CellView<const double> held{};              ///< 1 where T is fixed inside the grid; optional
  CellView<const std::uint8_t> unconfined{};  ///< 1 where water may not fill a cell; optional
  CellView<const double> source_slope{};      ///< ∂supply/∂T; optional
  /// The part of T that is below its rounding. Behind a far worse conductor, that is all there is
  /// of its gradient. Optional.
  CellView<const double> remainder{};
  /// Beyond a side, the conductance of a turbulent film that stands for the half cell. Optional.
  CellView<const double> film{};
  bool conductivity_follows_itself = false;

  SEPTA_HD bool has_cross_terms() const { return cross_conductivity[0] != nullptr; }

  SEPTA_HD bool is_held(Index cell) const { return held != nullptr && held[cell] != 0; }

  /// Heat [J/K] that warms the cell by one degree.
  SEPTA_HD double storage(Cell cell) const {
    return (capacity == nullptr ? uniform_capacity : capacity[cell]) * geometry.volume(cell);
  }
  /// Area over distance, from the centre to one face.
  SEPTA_HD double half_shape(Cell cell, int side) const {
    return 2 * geometry.face_area(cell, side) / geometry.extent(cell, axis_of(side));
  }
  SEPTA_HD double half_conductance(Cell cell, int side) const {
    return conductivity[axis_of(side)][cell] * half_shape(cell, side);
  }

  /// The share of a face's resistance that lies in this cell, by its mean cross-section.
  SEPTA_HD double resistance_share(Cell cell, int side) const {
    const int axis = axis_of(side);
    const double own =
        2 * conductivity[axis][cell] * geometry.area(cell, axis) / geometry.extent(cell, axis);
    return own > 0 ? conductance[axis][geometry.face(cell, side)] / own : 0;
  }

  /// The rise in T from the centre to the high face that the force alone would hold.
  SEPTA_HD double half_drive(Cell cell, int axis) const {
    return force[0] == nullptr ? 0 : 0.5 * force[axis][cell] * geometry.extent(cell, axis);
  }
  /// The same across the low face, from the previous centre to this one.
  SEPTA_HD double drive(Cell cell, int axis) const {
    const Cell below = geometry.domain.shifted(cell, axis, -1);
    const double level = half_drive(below, axis) + half_drive(cell, axis);
    const LayerView& layers = geometry.layers;
    if (layers.axis <= axis || force[0] == nullptr) return level;
    return level + 0.5 * (force[layers.axis][below] + force[layers.axis][cell]) *
                       (layers.elevation[cell] - layers.elevation[below]);
  }
  /// The sum of the conductances between a cell and all that surrounds it.
  SEPTA_HD double total_conductance(Cell cell) const {
    double sum = (leak == nullptr ? 0 : leak[cell]) + (connected == nullptr ? 0 : connected[cell]);
    for (int axis = 0; axis < 3; ++axis)
      if (geometry.domain.periodic[axis] ? geometry.domain.global_cells[axis] > 1
                                         : axis < geometry.domain.dimensions)
        sum += conductance[axis][cell] + conductance[axis][cell + geometry.domain.stride[axis]];
    return sum;
  }

  /// Heat flow [W] along +axis through the low face of `cell`, without cross terms.
  SEPTA_HD double two_point_flow(CellView<const double> temperature, Cell cell, int axis) const {
    const Subdomain& domain = geometry.domain;
    const Cell below = domain.shifted(cell, axis, -1);
    double flow =
        conductance[axis][cell] * (temperature[below] - temperature[cell] + drive(cell, axis));
    if (remainder != nullptr)
      flow += conductance[axis][cell] * (remainder[below] - remainder[cell]);
    if (supply != nullptr && !domain.is_cell(axis, below.along(axis))) flow += supply[below];
    if (supply != nullptr && !domain.is_cell(axis, cell.along(axis))) flow -= supply[cell];
    return flow;
  }
};

}  // namespace septa
