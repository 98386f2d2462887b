#include "solver/physics/porous/darcy_flow.hpp"

#include "kernels/instantiate.hpp"
#include "solver/physics/standard_fields.hpp"
#include "solver/problem/field_list.hpp"

namespace septa {
namespace {

/// As a water table crosses a face, the flow through that jumps, and the ends of a step do not
/// tell its mean.
bool tracks_under_moving_table(const Problem& problem) {
  const std::optional<Saturation>& saturation = problem.flow.pressure.saturation;
  return !problem.swarms.empty() && saturation && !saturation->soil && problem.time &&
         problem.time->listed.empty() && problem.flow.pressure.stores();
}

}  // namespace

template <class B>
DarcyFlow<B>::DarcyFlow(const Mesh<B>& mesh, const Problem& problem, Variables& variables)
    : mesh_(mesh),
      problem_(problem),
      keeps_flows_(std::ranges::any_of(problem.scalars, &Scalar::is_carried) ||
                   tracks_under_moving_table(problem)),
      follows_scalars_(flow_follows_scalars(problem) || freezes(problem)),
      pressure_(mesh, problem, {pressure_variable(problem)}, variables,
                keeps_flows_ || follows_scalars_
                    ? [this](CellView<const double> p, bool last) { observe(p, last); }
                    : typename EquationSet<B>::Observer{}),
      forcing_(data_of(problem.flow)) {
  DiffusionOperator<B>& diffusion = pressure_[0].diffusion();
  if (const Connections<B>* connections = diffusion.connections())
    inner_.connections = connections->list();
  inner_.conditions = diffusion.boundaries().laws().kind;
  if (keeps_flows_ && has_evaporating_sides(problem)) evaporation_.emplace(mesh, problem);
  inner_.has_storage = problem.time && problem.flow.pressure.stores();
  marches_ = inner_.has_storage || (diffusion.is_nonlinear() && problem.flow.pressure.stores());
  measure_flows(pressure_.state(0).values.data(), present_);

  plan_ = pressure_.plan();
  add_diffusing_fields<B>(nullptr, diffusion, pressure_.state(0).values, fields_);
  add_slipping_velocity(
      mesh, [this](int axis) { return velocity(axis); }, fields_);
  fields_.push_back({.name = "viscosity", .write = [&](const FieldSink& sink) {
                       write_component(B{}, {diffusion.medium().viscosity()}, 0, sink);
                     }});
  for (const auto& [name, formula] : derived_from_head(problem))
    add_derived_field(name, formula, variables);
  if (!problem.zones.empty()) zones_.emplace(mesh, problem);
}

template <class B>
void DarcyFlow<B>::add_derived_field(const std::string& name, const FieldValue& formula,
                                     Variables& variables) {
  // A steady case has given back its solver's memory by the time that this is wanted.
  const auto values = [this, formula, &variables, &samples = derived_.emplace_back()] {
    if (!samples) samples.emplace(mesh_, formula, Rule::unchecked, &variables);
    samples->sample(mesh_.domain(), pressure_[0].diffusion().time());
    return samples->values.data();
  };
  auto field = std::ranges::find(fields_, name, &Field::name);
  if (field == fields_.end()) field = fields_.insert(field, {.name = name});
  field->centred = [=] { return CentredField{values()}; };
  const bool is_fraction = name == "saturation" || name == "water_content";
  field->interpolate = [=, this](const PointInCell* points, int count, CellView<double> found) {
    DiffusionOutput<B>::interpolate_smooth(mesh_.geometry(), values(), is_fraction, points, count,
                                           found);
  };
}

template <class B>
void DarcyFlow<B>::measure_flows(CellView<const double> pressure, Flows& flows) {
  knows_velocity_ = {};
  if (!keeps_flows_) return;
  DiffusionOperator<B>& diffusion = pressure_[0].diffusion();
  const Subdomain& domain = mesh_.domain();
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    pressure_[0].store_conducted_flows(pressure, axis, flows[axis].ensure(domain.size));
    fill_halo(B{}, domain, flows[axis].data());
  }
  const auto keep = [](Buffer<B>& copy, CellView<const double> values, Index count) {
    copy.ensure(count);
    copy.copy_from(values);
  };
  if (diffusion.recharge() != nullptr) keep(flows[3], diffusion.recharge(), domain.size);
  pressure_[0].measure_held(pressure);
  if (Connections<B>* connections = diffusion.connections())
    keep(flows[4], connections->measure(pressure), connections->list().count);
  if (!mesh_.solids().empty())
    diffusion.boundaries().store_inflows(pressure, flows[5].ensure(mesh_.face_count() + 1));
  if (evaporation_)
    evaporation_->store(diffusion.boundaries().laws(), flows[6].ensure(mesh_.face_count() + 1));
  inner_.throughput = diffusion.inflows(pressure).total.gross;
  ++revision_;
}

/// With the stages' own weights, the mean flows account exactly for what the step has stored.
template <class B>
void DarcyFlow<B>::observe(CellView<const double> pressure, bool last) {
  measure_flows(pressure, last ? present_ : mean_);
  const Subdomain& domain = mesh_.domain();
  for (std::size_t n = 0; last && n < mean_.size(); ++n)
    if (!mean_[n].empty())
      Blends<B>::store(
          n < 4 ? domain.over(domain.with_halo()) : Range::flat(static_cast<int>(mean_[n].size())),
          {mean_[n].data(), {{{sdirk_gamma, present_[n].data()}}}}, mean_[n].data());
}

template <class B>
FluidFlows DarcyFlow<B>::flows() {
  const Flows& flows =
      in_attempt_ && problem_.time && problem_.time->listed.empty() ? mean_ : present_;
  inner_.recharge = flows[3].data();
  inner_.connected = flows[4].data();
  inner_.at_walls = flows[5].data();
  inner_.evaporated = flows[6].data();
  return {{flows[0].data(), flows[1].data(), flows[2].data()}, &inner_, revision_};
}

template <class B>
const double* DarcyFlow<B>::mean_rise() {
  const int up = mesh_.grid().up();
  if (!tracks_under_moving_table(problem_) || mean_[up].empty()) return nullptr;
  mean_rise_.ensure(mesh_.domain().size);
  mean_rise_.copy_from(mean_[up].data());
  DiffusionOutput<B>::divide_by_area(mesh_.geometry(), up, mean_rise_.data());
  return mean_rise_.data();
}

template <class B>
void DarcyFlow<B>::begin(double time) {
  pressure_.begin(FluidFlows{}, time);
  if (!problem_.time) return;
  solved_at_ = time;
  // Only now, since the solver of a steady flow has given back more than these take.
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) velocity_[axis].ensure(mesh_.domain().size);
  measure_flows(pressure_.state(0).values.data(), present_);
}

/// Without storage, the error of a step says only how well its ends describe the time between.
template <class B>
StepLimits DarcyFlow<B>::limits(const Step& ahead) {
  return marches_ ? pressure_.limits(ahead) : StepLimits{.estimates_error = forcing_.varies()};
}

template <class B>
Step DarcyFlow<B>::own_step(const Step& step) const {
  Step own = problem_.time || marches_ ? step : Step::steady(step.end);
  own.estimates = own.estimates && (marches_ || !follows_scalars_);
  return own;
}

template <class B>
StepError DarcyFlow<B>::attempt(const Step& step) {
  const bool is_held =
      solved_at_ && !marches_ && !follows_scalars_ && forcing_.is_constant(*solved_at_, step.at(1));
  in_attempt_ = in_attempt_ || !is_held;
  if (!in_attempt_) return {};
  StepError error = pressure_.attempt(own_step(step), {});
  if (problem_.time || !error.failure.empty()) return error;
  measure_flows(pressure_.state(0).next.data(), present_);
  return marches_ ? error : StepError{};
}

template <class B>
double DarcyFlow<B>::accept(const Step& step) {
  if (!std::exchange(in_attempt_, false)) {
    if (problem_.time) pressure_.hold(step);
    return 0;
  }
  const double change = pressure_.accept(own_step(step), {});
  solved_at_ = step.at(1);
  knows_velocity_ = {};
  ++revision_;
  return problem_.time || marches_ ? change : 0;
}

template <class B>
FaceView<const double> DarcyFlow<B>::velocity(int axis) {
  FaceView<double> component = velocity_[axis].ensure(mesh_.domain().size);
  if (std::exchange(knows_velocity_[axis], true)) return component;
  pressure_[0].store_conducted_flows(pressure_.state(0).values.data(), axis, component);
  if (!mesh_.solids().empty())
    pressure_[0].diffusion().boundaries().write_solid_flows(pressure_.state(0).values.data(), axis,
                                                            component);
  DiffusionOutput<B>::divide_by_area(mesh_.geometry(), axis, component);
  return component;
}

template <class B>
void DarcyFlow<B>::report(Diagnostics& diagnostics) {
  pressure_.report(diagnostics);
  if (zones_) zones_->report(pressure_[0], pressure_.state(0).values.data(), diagnostics);
  std::array<CentredField, 3> centred{};
  for (int axis = 0; axis < mesh_.dimensions(); ++axis)
    centred[axis] = {velocity(axis), mesh_.domain().stride[axis]};
  diagnostics.totals.emplace_back("kinetic_energy",
                                  DiffusionOutput<B>::kinetic_energy(mesh_.geometry(), centred));
}

template <class B>
void DarcyFlow<B>::archive(const ArchiveGroup& state) {
  pressure_.archive({state["flow"]}, {}, 0);
  state["flow"].keep("solved_at", solved_at_.value());
  if (state.is_loading()) measure_flows(pressure_.state(0).values.data(), present_);
}

SEPTA_INSTANTIATE_CLASS(DarcyFlow)

}  // namespace septa
