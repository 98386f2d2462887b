#include "solver/physics/stokes/block_preconditioner.hpp"

#include <numbers>

#include "kernels/launch.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

/// A node moves at least as it would with its neighbours held, whatever one V-cycle says.
template <class B>
void store_darcy_band(B backend, const WallStress& near, int a, const double* weights,
                      const double* mobility, double* band) {
  const bool is_own_neighbour = near.plain.geometry.domain.global_cells[a] == 1;
  for_each_cell(backend, "darcy_band", near.plain.geometry.domain, [=] SEPTA_HD(Cell node) {
    const Geometry& geometry = near.plain.geometry;
    const double open = near.walls.node(node, a).open;
    const double least = open * near.plain.volume(node, a) * weights[node] * weights[node];
    const double conductance = std::fmax(mobility[node], least) * open *
                               geometry.flat_area(node, a) * inverse_extent(geometry, node, a, a);
    band[node] = !near.is_inner(node, a) || is_own_neighbour ? 0 : -conductance;
  });
}

template <class B>
void sum_bands(B backend, const Subdomain& domain, const StencilView& matrix) {
  for_each_cell(backend, "darcy_centre", domain, [=] SEPTA_HD(Cell cell) {
    double centre = 0;
    for (int a = 0; a < matrix.bands; ++a) centre -= matrix.lower[a][cell] + matrix.upper[a][cell];
    matrix.centre[cell] = centre;
  });
}

/// Adds the short waves to the long ones, and gives the sum its sign.
template <class B>
void add_local_pressure(B backend, const Subdomain& domain, const double* weights, const double* r,
                        CellView<double> pressure) {
  for_each_cell(backend, "schur_pressure", domain, [=] SEPTA_HD(Cell cell) {
    const double sum = weights[cell] * r[cell] + pressure[cell];
    pressure[cell] = weights[cell] == 0 ? 0 : -sum;
  });
  fill_halo(backend, domain, pressure);
}

}  // namespace

template <class B>
BlockPreconditioner<B>::BlockPreconditioner(const StokesOperator<B>& stokes,
                                            const NullSpaces<B>& null_spaces)
    : stokes_(stokes),
      regions_(null_spaces.regions()),
      viscous_(stokes, null_spaces),
      darcy_(stokes.mesh().domain()),
      cg_(make_cg<B>(stokes.mesh().domain())),
      load_(stokes.layout().size()) {}

template <class B>
std::string BlockPreconditioner<B>::refresh() {
  const BlockVectorLayout& layout = stokes_.layout();
  const StencilView& darcy = darcy_.matrix.view();
  double longest = 0;
  for (int a = 0; a < layout.dimensions; ++a)
    longest = std::max(longest, stokes_.mesh().grid().axes[a].length());
  viscous_.set_up(std::pow(std::numbers::pi / longest, 2));
  for (int a = 0; a < layout.dimensions; ++a)
    store_darcy_band(B{}, stokes_.wall_stress(), a, layout.field(stokes_.weights(), a),
                     viscous_.mobility(a), darcy.lower[a]);
  darcy_.matrix.share_rows();
  sum_bands(B{}, stokes_.mesh().domain(), darcy);
  stokes_.open_sides().anchor(darcy);
  regions_.pin(darcy);
  regions_.fill_empty_rows(darcy);
  darcy_.refresh();
  viscous_.set_up(0);
  return {};
}

template <class B>
void BlockPreconditioner<B>::apply(double* r, double* z, double* dot) {
  const BlockVectorLayout& layout = stokes_.layout();
  double* load = load_.data();
  CellView<double> pressure = layout.pressure(z);
  BlockVectors<B>::divide(stokes_.entries(), stokes_.weights(), r, load);
  B::fill_bytes(z, 0, load_.bytes());
  solve_darcy(layout.pressure(load), pressure);
  add_local_pressure(B{}, stokes_.mesh().domain(), layout.pressure(stokes_.weights()),
                     layout.pressure(r), pressure);
  for (int a = 0; a < layout.dimensions; ++a)
    stokes_.net_force(a, layout.view(z), pressure, layout.field(load, a), layout.field(load, a));
  viscous_.solve(load, z);
  Vectors<B>::dot(stokes_.entries(), r, z, dot);
}

/// One V-cycle is nearly always enough, but not in a maze of masked cells.
template <class B>
void BlockPreconditioner<B>::solve_darcy(CellView<double> inflow, CellView<double> pressure) {
  constexpr double reduction = 0.3;
  constexpr int most_iterations = 50;
  const double norm = Vectors<B>::combine(stokes_.mesh().domain(), 1, inflow, 0, inflow);
  if (norm == 0) return;
  cg_->improve(MatrixOperator<B, StencilMatrix<B>>(darcy_.matrix), *darcy_.cycle, inflow, pressure,
               reduction * norm, most_iterations);
}

template class BlockPreconditioner<CompiledBackend>;

}  // namespace septa
