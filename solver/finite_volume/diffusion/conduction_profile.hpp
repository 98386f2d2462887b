#pragma once

#include "grid/interpolation.hpp"
#include "solver/finite_volume/diffusion/cross_terms.hpp"

namespace septa {

/// The Profile of a conducted field: kinked where the material changes, so that the flux is
/// continuous, and true to the boundary conditions. Towards a solid it is extrapolated.
struct ConductionProfile {
  const DiffusionView& view;
  CellView<const double> temperature;

  SEPTA_HD double value(Cell cell) const { return temperature[cell]; }

  SEPTA_HD double neighbour_share(Cell cell, int side) const {
    if (view.conductivity[axis_of(side)][cell] == 0) return smooth().neighbour_share(cell, side);
    const Cell next = view.geometry.neighbour(cell, side);
    if (!view.geometry.continues(cell, next)) return 0;
    const double own = view.half_conductance(cell, side);
    const double other = view.half_conductance(next, side ^ 1);
    if (own == 0) return smooth().neighbour_share(cell, side);
    if (view.conductivity_follows_itself) return other / (own + other);
    return std::fmin(view.conductance[axis_of(side)][view.geometry.face(cell, side)] / own, 1.0);
  }

  SEPTA_HD double step_to_face(Cell cell, int side) const {
    const Geometry& geometry = view.geometry;
    const int axis = axis_of(side);
    const Cell next = geometry.neighbour(cell, side);
    const double own = conductance_to_face(cell, side);
    const bool is_masked = geometry.domain.is_cell(next.ijk()) && !geometry.continues(cell, next);
    if (view.conductivity_follows_itself && !is_masked && own > 0) return secant_step(cell, side);
    if (own == 0 || (is_masked && view.leak != nullptr)) return smooth().step_to_face(cell, side);

    double conducted = view.two_point_flow(temperature, geometry.face(cell, side), axis);
    if (view.has_cross_terms() && view.conductivity[axis][next] == 0)
      conducted += (1 - view.resistance_share(cell, side)) * geometry.area(cell, axis) *
                   cross_gradient(view, FlowOf{view, temperature}, cell, side);
    return (is_high(side) ? 1 : -1) * (view.half_drive(cell, axis) - conducted / own);
  }

  /// The conductance is then a mean over the face's drop, which may be far from the cell's own.
  SEPTA_HD double secant_step(Cell cell, int side) const {
    const Cell next = view.geometry.neighbour(cell, side);
    const double drop = temperature[next] - temperature[cell];
    if (view.geometry.is_active(next)) return neighbour_share(cell, side) * drop;
    // The halo holds a fixed value, or else the cell's own and the inflow.
    const bool is_fixed = view.conductance[axis_of(side)][view.geometry.face(cell, side)] > 0;
    const double inflow = view.supply == nullptr ? 0 : view.supply[next];
    return (is_fixed ? drop : 0) + inflow / conductance_to_face(cell, side);
  }

  SEPTA_HD double conductance_to_face(Cell cell, int side) const {
    const double film = view.film == nullptr ? 0 : view.film[view.geometry.neighbour(cell, side)];
    return film > 0 ? film : view.half_conductance(cell, side);
  }

  SEPTA_HD SmoothProfile<CellValues> smooth() const { return {view.geometry, {temperature}}; }
};

}  // namespace septa
