#include "solver/physics/navier_stokes/body_forces.hpp"

#include "grid/program.hpp"
#include "kernels/launch.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

FieldValue with_variables_at(FieldValue value, double number) {
  for (Instruction& step : value.code)
    if (step.op == Op::scalar) step = {Op::constant, 0, number};
  return value;
}

}  // namespace

template <class B>
BodyForces<B>::BodyForces(const Geometry& geometry, const Flow& flow)
    : geometry_(geometry), flow_(flow), variables_(flow.velocity_variable(3)) {
  const Subdomain& domain = geometry.domain;
  for (int a = 0; a < domain.dimensions; ++a) {
    const FieldValue& force = flow.force[a];
    if (!force.varies_in_space()) continue;
    Component& own = components_[a];
    own.values.ensure(domain.size);
    if (names(a, a) && !force.varies_in_time() && is_affine(force, flow.velocity_variable(a))) {
      Sampler<B>(geometry, with_variables_at(force, 0))
          .at_faces(a, 0, own.at_rest.ensure(domain.size));
      Sampler<B>(geometry, with_variables_at(force, 1))
          .at_faces(a, 0, own.slope.ensure(domain.size));
      Vectors<B>::combine(domain, -1, own.at_rest.data(), 1, own.slope.data());
      own.steepest = Vectors<B>::largest_magnitude(domain, own.slope.data());
      continue;
    }
    own.sampler.emplace(geometry, force, Rule::any, &variables_);
    if (!force.follows_scalars()) own.sampler->at_faces(a, 0, own.values.data());
    for (int b = 0; b < domain.dimensions; ++b) {
      if (!names(a, b)) continue;
      trial_.ensure(domain.size);
      const double* shown = shown_[b].ensure(domain.size);
      variables_.set(flow.velocity_variable(b), {shown, shown});
    }
  }
}

template <class B>
Point BodyForces<B>::uniform(double time) const {
  Point force{};
  for (int a = 0; a < geometry_.domain.dimensions; ++a)
    if (components_[a].values.empty()) force[a] = flow_.force[a].at({}, time);
  return force;
}

template <class B>
void BodyForces<B>::show(const AnyVelocity& u, int a, int b, double boost) {
  const Geometry geometry = geometry_;
  const FaceView<double> shown = shown_[b].data();
  const auto store = [=] SEPTA_HD(Cell node) {
    const double value = velocity_at_node(geometry, u, node, a, b);
    shown[node] = value + std::copysign(boost, value);
  };
  for_each_cell(B{}, "velocity_at_nodes", geometry.domain.faces(a), seldom(store));
}

template <class B>
FaceView<const double> BodyForces<B>::field(int a, double time, const AnyVelocity& u) {
  Component& own = components_[a];
  const FaceView<double> values = own.values.data();
  if (!own.slope.empty()) {
    const FaceView<const double> at_rest = own.at_rest.data();
    const FaceView<const double> slope = own.slope.data();
    const AnyValues velocity = u[a];
    for_each_cell(B{}, "linear_force", geometry_.domain, [=] SEPTA_HD(Cell node) {
      values[node] = at_rest[node] + slope[node] * velocity[node];
    });
    fill_halo(B{}, geometry_.domain, values);
  } else if (own.sampler) {
    const bool is_new = std::exchange(own.time, time) != time && own.sampler->varies_in_time();
    for (int b = 0; b < geometry_.domain.dimensions; ++b)
      if (names(a, b)) show(u, a, b, 0);
    if (is_new || flow_.force[a].follows_scalars()) own.sampler->at_faces(a, time, values);
  }
  return values;
}

template <class B>
VelocityView BodyForces<B>::fields(double time, const AnyVelocity& u) {
  return {field(0, time, u), field(1, time, u), field(2, time, u)};
}

template <class B>
double BodyForces<B>::largest_varying(double time, const AnyVelocity& u) {
  double largest = 0;
  for (int a = 0; a < geometry_.domain.dimensions; ++a)
    if (flow_.force[a].varies_in_time())
      largest = std::max(largest, components_[a].sampler ? Vectors<B>::largest_magnitude(
                                                               geometry_.domain, field(a, time, u))
                                                         : std::abs(flow_.force[a].at({}, time)));
  return largest;
}

/// From secants, which also see a drag that is zero at rest.
template <class B>
auto BodyForces<B>::rates(double time, const AnyVelocity& u, double reach) -> Rates {
  const Subdomain& domain = geometry_.domain;
  Rates rates;
  for (int a = 0; a < domain.dimensions; ++a) {
    Component& own = components_[a];
    double along = own.steepest;
    double across = 0;
    if (own.sampler && flow_.force[a].follows_scalars()) field(a, time, u);
    for (int b = 0; own.sampler && b < domain.dimensions; ++b) {
      if (!names(a, b)) continue;
      show(u, a, b, reach);
      own.sampler->at_faces(a, time, trial_.data());
      Vectors<B>::combine(domain, -1, own.values.data(), 1, trial_.data());
      (a == b ? along : across) += Vectors<B>::largest_magnitude(domain, trial_.data()) / reach;
      show(u, a, b, 0);
    }
    rates.drag = std::max(rates.drag, along + std::min(across, along));
    rates.turning = std::max(rates.turning, across - along);
  }
  return rates;
}

template class BodyForces<CompiledBackend>;

}  // namespace septa
