#include "solver/physics/diffusion/medium.hpp"

#include "grid/cell_numbers.hpp"
#include "kernels/global_sum.hpp"

namespace septa {
namespace {

template <class B>
void divide(B backend, const Subdomain& domain, const double* viscosity, double* conductivity) {
  for_each_cell(backend, "mobility", domain.over(domain.with_halo()), [=] SEPTA_HD(Cell cell) {
    if (viscosity[cell] > 0) conductivity[cell] /= viscosity[cell];
  });
}

/// Two half cells in series: the harmonic mean, exact for layers.
template <class B>
void join_half_cells(B backend, const DiffusionView& view, int axis, double* conductance) {
  const Subdomain& domain = view.geometry.domain;
  for_each_cell(backend, "face_conductance", domain.faces(axis), [=] SEPTA_HD(Cell cell) {
    const double below = view.half_conductance(view.geometry.domain.shifted(cell, axis, -1), axis);
    const double above = view.half_conductance(cell, axis);
    conductance[cell] = below > 0 && above > 0 ? below * (above / (below + above)) : 0;
  });
}

/// Bear's tensor, from the velocity at the centre. `components` are the diagonal ones, then as many
/// of xy, xz and yz as there are.
template <class B>
void add_dispersion(B backend, const Geometry& geometry, std::array<const double*, 3> through,
                    double fluid_capacity, const double* longitudinal, const double* transverse,
                    std::array<double*, 6> components) {
  const int dimensions = geometry.domain.dimensions;
  for_each_cell(backend, "dispersion", geometry.domain, [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return;
    Point u{};
    for (int a = 0; a < dimensions; ++a)
      u[a] = (through[a][cell] + through[a][cell + geometry.domain.step(a)]) /
             (2 * geometry.area(cell, a));
    const double speed = std::sqrt(u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    if (speed == 0) return;
    const double along = fluid_capacity * (longitudinal[cell] - transverse[cell]) / speed;
    for (int b = 0; b < dimensions; ++b) {
      components[b][cell] +=
          std::fmax(0.0, fluid_capacity * transverse[cell] * speed + along * u[b] * u[b]);
      for (int a = 0; a < b; ++a)
        if (double* cross = components[dimensions + a + b - 1]; cross != nullptr)
          cross[cell] += along * u[a] * u[b];
    }
  });
  for (double* component : components)
    if (component != nullptr) fill_halo(backend, geometry.domain, component);
}

/// A tensor with a negative principal minor would conduct heat uphill.
template <class B>
void require_semi_definite(B backend, const DiffusionView& view, const Origin& origin) {
  const Subdomain& domain = view.geometry.domain;
  const Maximum first_bad = global_total(backend, "check_tensor", domain, [=] SEPTA_HD(Cell cell) {
    Point cosine{};  // each off-diagonal entry over the root of its two diagonal entries
    for (int b = 1; b < view.geometry.domain.dimensions; ++b)
      for (int a = 0; a < b; ++a)
        if (const double cross = view.cross_conductivity[a + b - 1][cell]; cross != 0)
          cosine[a + b - 1] = cross / (std::sqrt(view.conductivity[a][cell]) *
                                       std::sqrt(view.conductivity[b][cell]));
    constexpr double slack = 1e-12;
    double determinant = 1 + 2 * cosine[0] * cosine[1] * cosine[2];
    bool valid = true;
    for (const double value : cosine) {
      determinant -= value * value;
      valid = valid && std::fabs(value) <= 1 + slack;
    }
    if (valid && determinant >= -slack) return Maximum{};
    return Maximum{{-cell_number(view.geometry.domain, cell)}};
  });
  if (!std::isfinite(first_bad.max())) return;
  const auto [i, j, k] = cell_with_number(domain, -first_bad.max());
  const Point cell{1.0 * i, 1.0 * j, 1.0 * k};
  refuse(origin, "makes the tensor indefinite in cell " + format_point(cell, domain.dimensions) +
                     ", counting from 0. Make the off-diagonal entries smaller: xy^2 cannot "
                     "exceed xx*yy, nor the determinant be negative.");
}

}  // namespace

template <class B>
Medium<B>::Medium(const Mesh<B>& mesh, const DiffusionEquation& equation, const Fluid& fluid,
                  DiffusionView& view)
    : mesh_(mesh), equation_(equation), view_(view) {
  const int dimensions = mesh.dimensions();
  const TensorValue& tensor = equation.conductivity;
  view.geometry = mesh.geometry();
  bool is_full = tensor.is_full();
  if (fluid.carried != nullptr && fluid.carried->dispersivity) {
    const auto& [longitudinal, transverse] = *fluid.carried->dispersivity;
    for (const FieldValue* length : {&longitudinal, &transverse})
      dispersivities_.emplace_back(mesh, *length, Rule::not_negative).sample(mesh.domain(), 0);
    fluid_capacity_ = fluid.carried->fluid_capacity.at({}, 0);
    through_ = fluid.through;
    is_full = is_full || !longitudinal.same_as(transverse);
  }
  for (int axis = 0; axis < 3; ++axis) {
    // An unused axis borrows x's arrays; its differences vanish anyway.
    const int used = axis < dimensions ? axis : 0;
    conductance_[used].ensure(mesh.domain().size);
    view.conductance[axis] = conductance_[used].data();
    view.conductivity[axis] = axis == used
                                  ? add_conductivity(tensor.diagonal[axis], Rule::not_negative)
                                  : view.conductivity[0];
  }
  if (is_full && dimensions > 1)
    for (int pair = 0; pair < (dimensions == 2 ? 1 : 3); ++pair)
      view.cross_conductivity[pair] = add_conductivity(tensor.off_diagonal[pair], Rule::any);
  if (!fluid.viscosity.same_as(1))
    viscosity_.emplace(mesh, fluid.viscosity, Rule::positive, fluid.scalars);
  if (!(fluid.force[0].is_zero() && fluid.force[1].is_zero() && fluid.force[2].is_zero()))
    for (int axis = 0; axis < dimensions; ++axis)
      view.force[axis] =
          forces_.emplace_back(mesh, fluid.force[axis], Rule::any, fluid.scalars).values.data();
  if (equation.capacity.is_constant() && mesh.geometry().mask == nullptr) {
    view.uniform_capacity = equation.capacity.at({}, 0);
  } else {
    view.capacity = capacity_.emplace(mesh, equation.capacity, Rule::not_negative).values.data();
  }

  follows_scalars_ = fluid.viscosity.follows_scalars();
  varies_in_time_ =
      follows_scalars_ || fluid.viscosity.varies_in_time() || equation.capacity.varies_in_time();
  for (const SampledField<B>& component : conductivities_)
    varies_in_time_ = varies_in_time_ || component.sampler.varies_in_time();
  for (const FieldValue& force : fluid.force) {
    follows_scalars_ = follows_scalars_ || force.follows_scalars();
    force_varies_ = force_varies_ || force.follows_scalars() || force.varies_in_time();
  }
  sample_force(0);
}

template <class B>
const double* Medium<B>::add_conductivity(const FieldValue& value, Rule rule) {
  for (const SampledField<B>& known : conductivities_)
    if (dispersivities_.empty() && known.sampler.value().same_as(value)) return known.values.data();
  return conductivities_.emplace_back(mesh_, value, rule).values.data();
}

template <class B>
void Medium<B>::sample_force(double time) {
  for (SampledField<B>& force : forces_) force.sample(mesh_.domain(), time);
}

template <class B>
void Medium<B>::sample(double time) {
  const Subdomain& domain = mesh_.domain();
  if (viscosity_) viscosity_->sample(domain, time);
  if (capacity_) capacity_->sample(domain, time);

  for (SampledField<B>& component : conductivities_) {
    component.sample(domain, time);
    if (viscosity_) divide(B{}, domain, viscosity(), component.values.data());
  }
  if (view_.has_cross_terms())
    for (const FieldValue& cross : equation_.conductivity.off_diagonal)
      if (!cross.is_zero()) require_semi_definite(B{}, view_, cross.origin);
  if (through_ != nullptr && (*through_)[0] != nullptr) {
    std::array<double*, 6> components{};
    for (std::size_t n = 0; n < conductivities_.size(); ++n)
      components[n] = conductivities_[n].values.data();
    add_dispersion(B{}, view_.geometry, *through_, fluid_capacity_,
                   dispersivities_[0].values.data(), dispersivities_[1].values.data(), components);
  }
  for (int axis = 0; axis < domain.dimensions; ++axis)
    join_half_cells(B{}, view_, axis, conductance(axis));
}

template class Medium<CompiledBackend>;

}  // namespace septa
