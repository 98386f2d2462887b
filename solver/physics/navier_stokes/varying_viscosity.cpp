#include "solver/physics/navier_stokes/varying_viscosity.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/staggered/strain_rate.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/physics/navier_stokes/stress_measures.hpp"

namespace septa {
namespace {

/// The share by which the strain rate is raised, to find how the stress grows with it.
constexpr double more_strain = 0.125;

template <int Dimensions, class Real, class B>
void add_stress_divergence(Form<Dimensions, Real> /*form*/, B backend, const Geometry& geometry,
                           const MomentumStage& stage, HarmonicMean viscosity) {
  const auto u = stage.current.as<Real>();
  const auto next = stage.next.as<Real>();
  const double factor = stage.stage.weight * stage.step;
  for_each_cell(backend, "viscous_stresses", geometry.domain, [=] SEPTA_HD(Cell node) {
    std::array<double, Dimensions> gain{};
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      SEPTA_UNROLL
      for (int axis = 0; axis < Dimensions; ++axis)
        gain[a] += (side_stress(geometry, u, viscosity, node, a, axis, true) -
                    side_stress(geometry, u, viscosity, node, a, axis, false)) *
                   inverse_extent(geometry, node, a, axis);
    }
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) next[a][node] += factor * gain[a];
  });
}

/// The dissipation; then the rate, the highest viscosity, and minus the lowest.
template <int Dimensions, class Real, class B>
Totals<1, 3> sum_viscous_stresses(Form<Dimensions, Real> /*form*/, B backend,
                                  const Geometry& geometry, const AnyVelocity& velocity,
                                  HarmonicMean viscosity, CellView<const double> strained) {
  const auto u = velocity.as<Real>();
  return global_total(backend, "measure_stresses", geometry.domain, [=] SEPTA_HD(Cell cell) {
    const double own = viscosity.values[cell];
    const double tangent = ((1 + more_strain) * strained[cell] - own) / more_strain;
    const double volume = geometry.flat_area(cell, 0) * geometry.width(cell, 0) * (own > 0 ? 1 : 0);
    return Totals<1, 3>{{volume * stress_dissipation<Dimensions>(geometry, u, viscosity, cell),
                         diffusion_rate<Dimensions>(geometry, cell, own, tangent),
                         larger(own, tangent), own > 0 ? -own : -HUGE_VAL}};
  });
}

}  // namespace

template <class B>
VaryingViscosity<B>::VaryingViscosity(const Mesh<B>& mesh, const Flow& flow,
                                      const Obstacles<B>& obstacles)
    : mesh_(mesh),
      obstacles_(obstacles),
      variables_(flow.strain_rate_variable + 1),
      sampler_(mesh.geometry(), flow.viscosity, Rule::positive, &variables_),
      values_(mesh.new_field()),
      widened_(flow.strain_rate_variable) {
  if (!flow.viscosity.names(flow.strain_rate_variable)) return;
  strain_rate_ = mesh.new_field();
  strained_ = mesh.new_field();
  variables_.set(flow.strain_rate_variable, {strain_rate_.data(), strain_rate_.data()});
}

template <class B>
void VaryingViscosity<B>::sample(double time, const AnyVelocity& u, Buoyancy scalars) {
  const FieldValue& formula = sampler_.value();
  if (time_ && !formula.follows_scalars() && !obstacles_.move() &&
      (time_ == time || !formula.varies_in_time()))
    return;
  for (int n = 0; n < std::ssize(scalars); ++n) {
    if (!formula.names(n)) continue;
    const double* values = scalars[n].values.as<double>();
    if (values == nullptr) {
      values = widened_[n].ensure(mesh_.domain().size);
      convert(B{}, mesh_.domain(), scalars[n].values, widened_[n].data());
    }
    variables_.set(n, {values, values});
  }
  if (!strain_rate_.empty()) StrainRate<B>::store(obstacles_.view(), u, strain_rate_.data());
  sample_again(time);
}

template <class B>
void VaryingViscosity<B>::sample_again(double time) {
  time_ = time;
  sampler_.at_cells(time, values_.data());
  fill_halo(B{}, mesh_.domain(), values_.data());
}

template <class B>
void VaryingViscosity<B>::measure(const AnyVelocity& u) {
  const Subdomain& domain = mesh_.domain();
  if (!strained_.empty()) {
    const int number = static_cast<int>(widened_.size());
    Vectors<B>::combine(domain, 1 + more_strain, strain_rate_.data(), 0, strained_.data());
    variables_.set(number, {strained_.data(), strained_.data()});
    sampler_.at_cells(time_.value_or(0), strained_.data());
    variables_.set(number, {strain_rate_.data(), strain_rate_.data()});
  }
  const Totals<1, 3> found = with_form(domain.dimensions, u.is_single(), [&](auto form) {
    return sum_viscous_stresses(form, B{}, mesh_.geometry(), u, {values()},
                                (strained_.empty() ? values_ : strained_).data());
  });
  measures_ = {found.sum(), found.max(0)};
  highest_ = found.max(1);
  lowest_ = std::isfinite(found.max(2)) ? -found.max(2) : 0;
}

template <class B>
void VaryingViscosity<B>::add_stresses(const MomentumStage& stage) const {
  with_form(mesh_.dimensions(), stage.next.is_single(), [&](auto form) {
    add_stress_divergence(form, B{}, mesh_.geometry(), stage, {values()});
  });
}

template class VaryingViscosity<CompiledBackend>;

}  // namespace septa
