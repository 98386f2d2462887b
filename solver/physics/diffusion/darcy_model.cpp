#include "solver/physics/diffusion/darcy_model.hpp"

#include "kernels/instantiate.hpp"
#include "solver/linear/blend.hpp"
#include "solver/physics/clock.hpp"
#include "solver/physics/diffusion/diffusion_output.hpp"

namespace septa {

namespace {

bool carries_scalars(const Problem& problem) {
  return std::ranges::any_of(problem.scalars, &Scalar::is_carried) || flow_follows_scalars(problem);
}

Fluid fluid_of(const Problem& problem, const ScalarSpan& scalars) {
  return {.viscosity = problem.flow.viscosity,
          .force = {force_with_buoyancy(problem, 0), force_with_buoyancy(problem, 1),
                    force_with_buoyancy(problem, 2)},
          .scalars = &scalars,
          .flow = &problem.flow,
          .carries_scalars = carries_scalars(problem)};
}

}  // namespace

template <class B>
DarcyModel<B>::DarcyModel(const Mesh<B>& mesh, const Problem& problem, const ScalarSpan& scalars)
    : DiffusionModel<B>(mesh, problem, problem.flow.pressure,
                        {"p", "flow", "permeability", "storage"}, fluid_of(problem, scalars)),
      mesh_(mesh),
      problem_(problem),
      carries_scalars_(carries_scalars(problem)) {
  // A steady case puts this off until its solver has given back more than these take.
  for (int axis = 0; problem.time && axis < mesh.dimensions(); ++axis)
    velocity_[axis] = mesh.new_field();
  if (const Connections<B>* connections = this->diffusion().connections())
    inner_.connections = connections->list();
  inner_.conditions = this->diffusion().boundaries().laws().kind;
  inner_.has_storage = problem.time && !problem.flow.pressure.capacity.is_zero();
  measure_flows(this->values(), present_);
}

template <class B>
void DarcyModel<B>::measure_flows(const double* pressure, Flows& flows) {
  if (!carries_scalars_) return;
  DiffusionOperator<B>& diffusion = this->diffusion();
  const Subdomain& domain = mesh_.domain();
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    diffusion.face_flows(pressure, axis, flows[axis].ensure(domain.size));
    fill_halo(B{}, domain, flows[axis].data());
  }
  const auto keep = [](Buffer<B>& copy, const double* values, Index count) {
    copy.ensure(count);
    copy.copy_from(values);
  };
  if (diffusion.recharge() != nullptr) keep(flows[3], diffusion.recharge(), domain.size);
  if (Connections<B>* connections = diffusion.connections())
    keep(flows[4], connections->measure(pressure), connections->list().count);
  inner_.throughput = diffusion.inflows(pressure).total.gross;
  ++revision_;
}

/// With the stages' own weights, the mean flows account exactly for what the step has stored.
template <class B>
void DarcyModel<B>::observe(const double* pressure, bool last) {
  measure_flows(pressure, last ? present_ : mean_);
  const Subdomain& domain = mesh_.domain();
  for (std::size_t n = 0; last && n < mean_.size(); ++n)
    if (!mean_[n].empty())
      Blends<B>::store(
          n < 4 ? domain.over(domain.with_halo()) : Range::flat(inner_.connections.count),
          {mean_[n].data(), {{{stage_time, present_[n].data()}}}}, mean_[n].data());
}

template <class B>
FluidFlows DarcyModel<B>::flows() {
  const Flows& flows = in_attempt_ ? mean_ : present_;
  inner_.recharge = flows[3].data();
  inner_.connected = flows[4].data();
  return {{flows[0].data(), flows[1].data(), flows[2].data()}, &inner_, revision_};
}

template <class B>
void DarcyModel<B>::begin() {
  DiffusionModel<B>::begin();
  if (problem_.time) measure_flows(this->values(), present_);
}

template <class B>
void DarcyModel<B>::solve_steady() {
  DiffusionModel<B>::solve_steady();
  measure_flows(this->values(), present_);
}

template <class B>
bool DarcyModel<B>::stays_as_it_is(const Step& step) const {
  return !inner_.has_storage && !flow_follows_scalars(problem_) &&
         std::ranges::none_of(values_in_time(problem_.flow), [&](const FieldValue* value) {
           return may_differ(*value, solved_at_, step.at(0)) ||
                  may_differ(*value, solved_at_, step.at(1));
         });
}

template <class B>
StepError DarcyModel<B>::attempt(const Step& step) {
  in_attempt_ = in_attempt_ || !stays_as_it_is(step);
  return in_attempt_ ? DiffusionModel<B>::attempt(step) : StepError{};
}

template <class B>
void DarcyModel<B>::accept(const Step& step) {
  if (!std::exchange(in_attempt_, false)) return this->hold(step);
  DiffusionModel<B>::accept(step);
  solved_at_ = step.at(1);
  ++revision_;
}

template <class B>
CentredField DarcyModel<B>::velocity(int axis) {
  if (axis >= mesh_.dimensions()) return {};
  velocity_[axis].ensure(mesh_.domain().size);
  const Geometry& geometry = mesh_.geometry();
  if (velocity_state_[axis] != this->state()) {
    this->diffusion().face_flows(this->values(), axis, velocity_[axis].data());
    DiffusionOutput<B>::divide_by_area(geometry, axis, velocity_[axis].data());
    velocity_state_[axis] = this->state();
  }
  return {velocity_[axis].data(), geometry.domain.stride[axis]};
}

template <class B>
void DarcyModel<B>::report(Readings& readings) {
  DiffusionModel<B>::report(readings);
  if (Connections<B>* connections = this->diffusion().connections())
    connections->report(this->values(), readings);
  readings.totals.emplace_back("kinetic_energy",
                               DiffusionOutput<B>::kinetic_energy(
                                   mesh_.geometry(), {velocity(0), velocity(1), velocity(2)}));
}

template <class B>
void DarcyModel<B>::archive(const ArchiveGroup& state) {
  this->archive_field(state["flow"], "p");
  state["flow"].keep("solved_at", solved_at_);
  if (state.is_loading()) measure_flows(this->values(), present_);
}

template <class B>
bool DarcyModel<B>::has_field(const std::string& name) const {
  return velocity_axis(name) >= 0 || name == "viscosity" || DiffusionModel<B>::has_field(name);
}

template <class B>
CentredField DarcyModel<B>::centred(const std::string& name) {
  const int axis = velocity_axis(name);
  return axis < 0 ? DiffusionModel<B>::centred(name) : velocity(axis);
}

template <class B>
void DarcyModel<B>::write(const std::string& name, const FieldSink& sink) {
  if (name != "viscosity") return DiffusionModel<B>::write(name, sink);
  write_component(B{}, {this->diffusion().medium().viscosity()}, 0, sink);
}

template <class B>
void DarcyModel<B>::interpolate(const std::string& name, const PointInCell* points, int count,
                                double* values) {
  const int axis = velocity_axis(name);
  if (axis < 0) return DiffusionModel<B>::interpolate(name, points, count, values);
  DiffusionOutput<B>::interpolate_velocity(mesh_.geometry(), axis, velocity(axis).values, points,
                                           count, values);
}

SEPTA_INSTANTIATE_CLASS(DarcyModel)

}  // namespace septa
