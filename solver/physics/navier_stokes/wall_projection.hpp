#pragma once
// What walls change in a projection. These kernels run over the window around the solids.

#include "kernels/launch.hpp"
#include "solver/physics/navier_stokes/potential.hpp"
#include "solver/physics/navier_stokes/projection.hpp"

namespace septa {

/// A field of the window's cells, in some layout.
struct Placed {
  Range layout;
  AnyField values{};

  SEPTA_HD double operator[](Cell cell) const { return values[layout.cell(cell.ijk())]; }
  SEPTA_HD void set(Cell cell, double value) const { values.set(layout.cell(cell.ijk()), value); }
};

/// Puts the band's cells right, per volume or not, and adds any `charge`. Sums the squares of
/// what enters them, and of what passes them.
template <class B>
Totals<2> store_near_walls(B backend, const Range& window, const WallView& walls,
                           AnyVelocityFields u, bool per_volume, Placed charge, Placed result) {
  const auto store = [=] SEPTA_HD(Cell cell) {
    if (walls.band[cell] == 0) return Totals<2>{};
    const Geometry& geometry = walls.geometry();
    const double own = walls.convergence(
        u, cell, [&](int a) { return upper_face(geometry.domain, u[a], cell, a); });
    const double volume = geometry.volume(cell);
    if (result.values != nullptr)
      result.set(cell,
                 (per_volume ? own : own * volume) + (charge.values == nullptr ? 0 : charge[cell]));
    const double passing = std::fabs(u[0][cell]) * geometry.flat_area(cell, 0);
    return Totals<2>{{volume * own * volume * own, passing * passing}};
  };
  return total(backend, "wall_divergence", window, seldom(store));
}

/// Takes back what the plain gradient has given to nodes that follow less, or not at all.
template <class B>
void correct_near_walls(B backend, const Range& window, const WallView& walls,
                        Potential<> potential, AnyVelocityFields u, PressureUpdate update) {
  const auto take_back = [=] SEPTA_HD(Cell cell) {
    if (walls.band[cell] == 0) return;
    const Geometry& geometry = walls.geometry();
    const double own = potential.values[potential.layout.cell(cell.ijk())];
    double change = 0;
    for (int a = 0; a < geometry.domain.dimensions; ++a) {
      const AxisGeometry& line = geometry.axis(a);
      const int position = cell.along(a);
      const double response = walls.response(cell, a);
      const double below = (own - potential.beside(cell, a, -1)) * line.inverse_spacing[position];
      u[a].set(cell, response == 0 ? walls.motion_of(cell, a).velocity
                                   : u[a][cell] + (1 - response) * below);
      if (update.viscous[a] == 0) continue;
      const Cell next = geometry.domain.shifted(cell, a, 1);
      const double above =
          (potential.beside(cell, a, 1) - own) * line.inverse_spacing[position + 1];
      change += update.viscous[a] * line.inverse_width[position] *
                ((1 - walls.cut.open(next, a) * walls.response(next, a)) * above -
                 (1 - walls.cut.open(cell, a) * response) * below);
    }
    if (update.pressure != nullptr)
      update.pressure.set(
          cell, walls.cut.fluid(cell) == 0 ? 0 : update.pressure[cell] + update.scale * change);
  };
  for_each_cell(backend, "correct_near_walls", window, seldom(take_back));
}

template <class B>
void store_losses(B backend, const Range& window, const WallView& walls,
                  std::array<Placed, 3> losses) {
  const auto store = [=] SEPTA_HD(Cell cell) {
    const Subdomain& domain = walls.geometry().domain;
    for (int a = 0; walls.band[cell] != 0 && a < domain.dimensions; ++a)
      if (domain.is_cell(a, cell.along(a) - 1))
        losses[a].set(cell, 1 - walls.node(cell, a).open * walls.response(cell, a));
  };
  for_each_cell(backend, "face_losses", window, seldom(store));
}

template <class B>
void copy_cells(B backend, const Range& cells, Placed from, Placed to) {
  for_each_cell(backend, "copy_window", cells,
                [=] SEPTA_HD(Cell cell) { to.set(cell, from[cell]); });
}

}  // namespace septa
