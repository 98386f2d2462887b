#include "solver/physics/diffusion/medium.hpp"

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

/// A tensor with a negative principal minor would conduct heat uphill.
template <class B>
void require_semi_definite(B backend, const DiffusionView& view, const Origin& origin) {
  const Subdomain& domain = view.geometry.domain;
  const Box box = domain.box;
  const Maximum first_bad = total(backend, "check_tensor", domain, [=] SEPTA_HD(Cell cell) {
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
    return Maximum{{-static_cast<double>(box.packed_index(cell.ijk()))}};
  });
  if (!std::isfinite(first_bad.max())) return;
  const auto number = static_cast<Index>(-first_bad.max());
  const Index row = number / box.extent(0);
  const Point cell{static_cast<double>(number % box.extent(0)),
                   static_cast<double>(row % box.extent(1)),
                   std::floor(static_cast<double>(row) / box.extent(1))};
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
  for (int axis = 0; axis < 3; ++axis) {
    // An unused axis borrows x's arrays; its differences vanish anyway.
    const int used = axis < dimensions ? axis : 0;
    conductance_[used].ensure(mesh.domain().size);
    view.conductance[axis] = conductance_[used].data();
    view.conductivity[axis] = add_conductivity(tensor.diagonal[used], Rule::not_negative);
  }
  if (tensor.is_full() && dimensions > 1)
    for (int pair = 0; pair < (dimensions == 2 ? 1 : 3); ++pair)
      view.cross_conductivity[pair] = add_conductivity(tensor.off_diagonal[pair], Rule::any);
  if (!fluid.viscosity.same_as(1)) viscosity_.emplace(mesh, fluid.viscosity, Rule::positive);
  if (!(fluid.force[0].is_zero() && fluid.force[1].is_zero() && fluid.force[2].is_zero()))
    for (int axis = 0; axis < dimensions; ++axis)
      view.force[axis] = forces_.emplace_back(mesh, fluid.force[axis], Rule::any).values.data();
  if (equation.capacity.is_constant() && mesh.geometry().mask == nullptr) {
    view.uniform_capacity = equation.capacity.at({}, 0);
  } else {
    view.capacity = capacity_.emplace(mesh, equation.capacity, Rule::not_negative).values.data();
  }

  varies_in_time_ = fluid.viscosity.varies_in_time() || equation.capacity.varies_in_time();
  for (const auto* fields : {&conductivities_, &forces_})
    for (const SampledField<B>& field : *fields)
      varies_in_time_ = varies_in_time_ || field.sampler.varies_in_time();
}

template <class B>
const double* Medium<B>::add_conductivity(const FieldValue& value, Rule rule) {
  for (const SampledField<B>& known : conductivities_)
    if (known.sampler.value().same_as(value)) return known.values.data();
  return conductivities_.emplace_back(mesh_, value, rule).values.data();
}

template <class B>
void Medium<B>::sample(double time) {
  const Subdomain& domain = mesh_.domain();
  if (viscosity_) viscosity_->sample(domain, time);
  if (capacity_) capacity_->sample(domain, time);
  for (SampledField<B>& force : forces_) force.sample(domain, time);
  for (SampledField<B>& component : conductivities_) {
    component.sample(domain, time);
    if (viscosity_) divide(B{}, domain, viscosity(), component.values.data());
  }
  if (view_.has_cross_terms())
    for (const FieldValue& cross : equation_.conductivity.off_diagonal)
      if (!cross.is_zero()) require_semi_definite(B{}, view_, cross.origin);
  for (int axis = 0; axis < domain.dimensions; ++axis)
    join_half_cells(B{}, view_, axis, conductance(axis));
}

template class Medium<CompiledBackend>;

}  // namespace septa
