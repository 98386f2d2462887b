#include "solver/physics/stokes/body_force.hpp"

#include "kernels/launch.hpp"

namespace septa {
namespace {

/// A control volume is half of two cells, or of one at a side.
template <class B>
void add_to_nodes(B backend, const Geometry& geometry, int a, CellView<const double> samples,
                  double* force) {
  for_each_cell(backend, "body_force", geometry.domain.faces(a), [=] SEPTA_HD(Cell node) {
    double sum = 0;
    double width = 0;
    for (int below = 0; below < 2; ++below) {
      const Cell cell = geometry.domain.shifted(node, a, -below);
      const double own = geometry.domain.is_cell(a, cell.along(a)) ? geometry.width(cell, a) : 0;
      sum += own * samples[cell];
      width += own;
    }
    force[node] += sum / width;
  });
}

/// Over the open part of each node that has a weight.
template <class B>
void integrate(B backend, const WallStress& view, int a, const float* weights, const double* force,
               double* load) {
  const auto store = [=] SEPTA_HD(Cell node) {
    const Subdomain& domain = view.plain.geometry.domain;
    const bool is_whole = domain.is_cell(a, node.along(a)) && domain.is_cell(a, node.along(a) - 1);
    load[node] = weights[node] == 0 ? 0
                                    : (is_whole ? 1 : 0.5) * view.walls.node(node, a).open *
                                          view.plain.volume(node, a) * force[node];
  };
  for_each_cell(backend, "body_load", view.plain.geometry.domain.faces(a), seldom(store));
}

}  // namespace

template <class B>
BodyForce<B>::BodyForce(StokesOperator<B>& stokes, const Problem& problem, const Variables& scalars)
    : stokes_(stokes), flow_(problem.flow) {
  for (int axis = 0; axis < stokes.layout().dimensions; ++axis) {
    const FieldValue value = force_with_buoyancy(problem, axis);
    if (value.is_zero()) continue;
    terms_.push_back(
        {axis, Sampler<B>(stokes.mesh().geometry(), value, Rule::any, &scalars, Taken::as_state)});
    if (!value.follows_scalars())
      terms_.back().sampler.at_cells(0, stokes.mesh().new_field().data());
  }
}

template <class B>
bool BodyForce<B>::varies() const {
  return std::ranges::any_of(terms_, [](const Term& term) {
    return term.sampler.varies_in_time() || term.sampler.value().follows_scalars();
  });
}

template <class B>
void BodyForce<B>::store(double time, double* force) {
  B::fill_bytes(force, 0, stokes_.layout().size() * sizeof(double));
  CellView<double> samples = stokes_.layout().pressure(force);
  for (const Term& term : terms_) {
    term.sampler.at_cells(time, samples);
    fill_halo(B{}, stokes_.mesh().domain(), samples);
    add_to_nodes(B{}, stokes_.view().geometry, term.axis, samples,
                 stokes_.layout().field(force, term.axis));
  }
  B::fill_bytes(samples, 0, stokes_.layout().field_size * sizeof(double));
}

template <class B>
void BodyForce<B>::sample(double time, double* load) {
  store(time, load);
  const BlockVectorLayout& layout = stokes_.layout();
  if (VelocityBoundaries<B>& boundaries = stokes_.boundaries(); boundaries.outlets_fix_pressure()) {
    Point uniform{};
    for (int a = 0; a < layout.dimensions; ++a)
      uniform[a] = flow_.force[a].varies_in_space() ? 0 : flow_.force[a].at({}, time);
    boundaries.set_ambient_force(uniform);
    boundaries.set_ambient_weight(layout.view(load), uniform);
  }
  for (int a = 0; a < layout.dimensions; ++a)
    integrate(B{}, stokes_.wall_stress(), a, layout.field(stokes_.weights(), a),
              layout.field(load, a), layout.field(load, a));
  stokes_.add_boundary_loads(load);
}

template class BodyForce<CompiledBackend>;

}  // namespace septa
