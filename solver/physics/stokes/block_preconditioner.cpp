#include "solver/physics/stokes/block_preconditioner.hpp"

#include "kernels/launch.hpp"
#include "solver/linear/multigrid/multigrid.hpp"

namespace septa {
namespace {

/// A node moves at least as it would with its neighbours held, whatever one V-cycle says. Unless
/// `by_face`, a cell has one mobility, the largest of its faces', which suits the cheaper V-cycle.
template <class B>
void store_darcy_band(B backend, const WallStress& near, int a, const float* weights,
                      VelocityView mobility, bool by_face, double* band) {
  const bool is_own_neighbour = near.plain.geometry.domain.global_cells[a] == 1;
  const auto store = [=] SEPTA_HD(Cell node) {
    const Geometry& geometry = near.plain.geometry;
    band[node] = 0;
    if (!near.is_inner(node, a) || is_own_neighbour) return;
    const auto in_cell = [&](Cell cell) {
      double largest = 0;
      for (int side = 0; side < 2 * geometry.domain.dimensions; ++side)
        largest = std::fmax(largest, mobility[axis_of(side)][geometry.face(cell, side)]);
      return largest;
    };
    const double found =
        by_face ? mobility[a][node]
                : std::fmin(in_cell(node), in_cell(geometry.domain.shifted(node, a, -1)));
    const double open = near.walls.node(node, a).open;
    const double least = open * near.plain.volume(node, a) * weights[node] * weights[node];
    band[node] = -std::fmax(found, least) * open * geometry.flat_area(node, a) *
                 inverse_extent(geometry, node, a, a);
  };
  for_each_cell(backend, "darcy_band", near.plain.geometry.domain, seldom(store));
}

template <class B>
void sum_bands(B backend, const Subdomain& domain, const StencilView& matrix) {
  for_each_cell(backend, "darcy_centre", domain, [=] SEPTA_HD(Cell cell) {
    double centre = 0;
    for (int a = 0; a < matrix.bands; ++a) centre -= matrix.lower[a][cell] + matrix.upper[a][cell];
    matrix.centre[cell] = centre;
  });
}

template <class B>
void store_unit_force(B backend, const WallStress& view, int a, const float* weights,
                      double* force) {
  const auto store = [=] SEPTA_HD(Cell node) {
    force[node] =
        weights[node] == 0 ? 0 : view.walls.node(node, a).open * view.plain.volume(node, a);
  };
  for_each_cell(backend, "unit_force", view.plain.geometry.domain, seldom(store));
}

/// In a plain, compact box of mild viscosities, no wave of pressure meets much more than that.
template <class B>
bool has_long_waves(const StokesOperator<B>& stokes) {
  double longest = 0;
  double narrowest = HUGE_VAL;
  for (int a = 0; a < stokes.layout().dimensions; ++a) {
    const GridAxis& axis = stokes.mesh().grid().axes[a];
    longest = std::max(longest, axis.length());
    if (!axis.periodic) narrowest = std::min(narrowest, axis.length());
  }
  return stokes.obstacles().exist() || longest > 3 * narrowest ||
         !stokes.viscosity().spread().is_mild();
}

/// Adds the short waves to the long ones, if the pressure holds any.
template <class B>
void add_local_pressure(B backend, const Subdomain& domain, const float* weights, const double* r,
                        bool has_long_waves, CellView<double> pressure) {
  for_each_cell(backend, "schur_pressure", domain, [=] SEPTA_HD(Cell cell) {
    const double weight = weights[cell];
    const double sum = weight * weight * r[cell] + (has_long_waves ? pressure[cell] : 0);
    pressure[cell] = weight == 0 ? 0 : sum;
  });
}

}  // namespace

template <class B>
BlockPreconditioner<B>::BlockPreconditioner(const StokesOperator<B>& stokes,
                                            const NullSpaces<B>& null_spaces, double* room)
    : stokes_(stokes), regions_(null_spaces.regions()), room_(room), viscous_(stokes, room) {}

template <class B>
std::string BlockPreconditioner<B>::refresh() {
  viscous_.set_up();
  has_long_waves_ = has_long_waves(stokes_);
  if (has_long_waves_) set_up_darcy();
  return {};
}

template <class B>
void BlockPreconditioner<B>::set_up_darcy() {
  const BlockVectorLayout& layout = stokes_.layout();
  const Subdomain& domain = stokes_.mesh().domain();
  double* force = room_ + layout.size();
  double* mobility = force + layout.size();
  B::fill_bytes(force, 0, layout.size() * sizeof(double));
  for (int a = 0; a < layout.dimensions; ++a)
    store_unit_force(B{}, stokes_.wall_stress(), a, layout.field(stokes_.weights(), a),
                     layout.field(force, a));
  viscous_.apply(force, mobility, /*freedom=*/1e-3);
  const VelocityFields u = layout.velocity(mobility);
  fill_halos(B{}, domain, {u[0], u[1], u[2]});

  // The cycle keeps a rounded copy of the bands, so they can lie where the force did.
  const VelocityFields bands = layout.velocity(force);
  B::fill_bytes(force, 0, layout.size() * sizeof(double));
  if (!darcy_)
    darcy_.emplace(domain, star_stencil(layout.dimensions), Symmetry::symmetric,
                   std::array<double*, 3>{bands[0], bands[1], bands[2]});
  const StencilView& darcy = darcy_->view();
  for (int a = 0; a < layout.dimensions; ++a)
    store_darcy_band(B{}, stokes_.wall_stress(), a, layout.field(stokes_.weights(), a),
                     layout.view(mobility), stokes_.obstacles().exist() || viscous_.is_rough(),
                     bands[a]);
  fill_halos(B{}, domain, {bands[0], bands[1], bands[2]});
  sum_bands(B{}, domain, darcy);
  stokes_.open_sides().anchor(layout.velocity(stokes_.weights()), darcy);
  regions_.pin(darcy);
  regions_.fill_empty_rows(darcy);
  darcy_->share_rows();
  if (!darcy_cycle_) darcy_cycle_ = make_multigrid(*darcy_);
  darcy_cycle_->refresh();
}

template <class B>
void BlockPreconditioner<B>::apply(double* r, double* z, double* dot) {
  const BlockVectorLayout& layout = stokes_.layout();
  viscous_.apply(r, z);
  if (has_long_waves_) darcy_cycle_->apply(layout.pressure(r), layout.pressure(z), nullptr);
  add_local_pressure(B{}, stokes_.mesh().domain(), layout.pressure(stokes_.weights()),
                     layout.pressure(r), has_long_waves_, layout.pressure(z));
  stokes_.dot(r, z, dot);
}

template class BlockPreconditioner<CompiledBackend>;

}  // namespace septa
