#pragma once

#include "grid/interpolation.hpp"
#include "solver/physics/diffusion/cross_terms.hpp"

namespace septa {

/// The Profile of a conducted field: kinked where the material changes, so that the flux is
/// continuous, and true to the boundary conditions. Towards a solid it is extrapolated.
struct ConductionProfile {
  const DiffusionView& view;
  const double* temperature;

  SEPTA_HD double value(Cell cell) const { return temperature[cell]; }

  SEPTA_HD double neighbour_share(Cell cell, int side) const {
    if (view.conductivity[axis_of(side)][cell] == 0) return smooth().neighbour_share(cell, side);
    const bool has_neighbour = view.geometry.is_active(view.geometry.neighbour(cell, side));
    return has_neighbour ? view.resistance_share(cell, side) : 0;
  }

  SEPTA_HD double step_to_face(Cell cell, int side) const {
    const Geometry& geometry = view.geometry;
    const int axis = axis_of(side);
    const Cell next = geometry.neighbour(cell, side);
    const double own = view.half_conductance(cell, axis);
    const bool is_masked = geometry.domain.is_cell(next.ijk()) && !geometry.is_active(next);
    if (own == 0 || (is_masked && view.leak != nullptr)) return smooth().step_to_face(cell, side);

    double conducted = view.two_point_flow(temperature, geometry.face(cell, side), axis);
    if (view.has_cross_terms() && view.conductivity[axis][next] == 0)
      conducted += (1 - view.resistance_share(cell, side)) * geometry.area(cell, axis) *
                   cross_gradient(view, FlowOf{view, temperature}, cell, side);
    return (is_high(side) ? 1 : -1) * (view.half_drive(cell, axis) - conducted / own);
  }

  SEPTA_HD SmoothProfile<CellValues> smooth() const { return {view.geometry, {temperature}}; }
};

}  // namespace septa
