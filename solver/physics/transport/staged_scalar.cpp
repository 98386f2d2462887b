#include "solver/physics/transport/staged_scalar.hpp"

#include "kernels/batch.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/finite_volume/diffusion/contacts.hpp"
#include "solver/finite_volume/diffusion/exchange_rates.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/physics/standard_fields.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {

template <class B>
StagedScalar<B>::StagedScalar(const Mesh<B>& mesh, const Problem& problem, const Unknowns& unknowns,
                              Buffer<B> initial)
    : mesh_(mesh),
      scalar_(problem.scalars[unknowns.own]),
      diffusion_(mesh, scalar_.equation,
                 {.has_wall_law = problem.flow.has_wall_law() && scalar_.is_carried()}, unknowns),
      reactions_(mesh, scalar_.reactions, unknowns.own),
      kernels_{mesh,
               {diffusion_.view(), scalar_.fluid_capacity.at({}, 0)},
               diffusion_.boundaries().laws(),
               {mesh.geometry(), problem.is_single}},
      copies_(mesh, problem.is_single, std::move(initial)),
      carries_latent_heat_(carries_latent_heat(problem, scalar_)) {
  const FieldValue& capacity = scalar_.equation.capacity;
  if (capacity.varies_in_time())
    refuse(capacity.origin, "varies in time, which a scalar in a flow does not allow. Remove t.");
  Sampler<B>(mesh.geometry(), capacity, Rule::positive, unknowns.variables)
      .at_cells(0, inverse_storage_.ensure(mesh.domain().size));
  if (!scalar_.equation.starts_steady) diffusion_.require_valid();
  if (diffusion_.storage().varies() || diffusion_.storage().melts()) gained_ = mesh.new_field();
  kernels_.view.inverse_storage = inverse_storage_.data();
  kernels_.invert_storage(inverse_storage_.data());
  if (mesh.geometry().mask != nullptr) {
    kernels_.view.smooth = smooth_.ensure(mesh.domain().size);
    kernels_.mark_smooth(smooth_.data());
  }
  if (mesh.of_fluid().has_shapes()) {
    kernels_.view.open = open_.emplace(mesh.domain()).view();
    kernels_.store_openings(open_->fields());
  }
  wall_lags_.resize(mesh.solids().size());
  if (diffusion_.view().has_cross_terms() || !reactions_.empty() || carries_latent_heat_)
    supply_ = mesh.new_field();
  tabulate_faces();
  if (const auto& medium = diffusion_.uniform()) {
    kernels_.view.is_uniform = true;
    kernels_.view.speed_ratio = kernels_.view.fluid_capacity / medium->capacity;
  }
  storage_ = kernels_.total_storage();
  begin(0);
}

template <class B>
void StagedScalar<B>::add_fields(std::vector<Field>& fields) {
  const std::size_t first = fields.size();
  add_diffusing_fields(&scalar_, diffusion_, copies_.wide_present(), fields);
  if (!copies_.is_single()) return;
  Field& own = fields[first];
  own.centred = [this] { return CentredField{values(0)}; };
  own.interpolate = [this, of_wide = own.interpolate](const PointInCell* points, int count,
                                                      double* found) {
    copies_.wide(0);
    of_wide(points, count, found);
  };
  own.stored = [this] { return copies_.wide(0).data(); };
  own.take_back = [this] { copies_.take_back(); };
}

template <class B>
void StagedScalar<B>::begin(double time) {
  diffusion_.storage().reset_content(values(0).template as<double>());
  diffusion_.storage().accept();
  stand();
  if (time == 0) range_ = {};
  range_.include(kernels_.measure(values(0), values(0))());
  monitor_.forget();
  std::ranges::fill(wall_lags_, 0);
}

template <class B>
void StagedScalar<B>::stand() {
  diffusion_.apply_boundaries(values(0));
  if (has_buoyancy()) steepest_ = kernels_.steepest_gradient(values(0));
  to_report_.reset();
}

template <class B>
void StagedScalar<B>::tabulate_faces() {
  const Subdomain& domain = mesh_.domain();
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const auto width = [&](int cell) {
      return domain.is_cell(axis, cell) ? mesh_.face(axis, cell + 1) - mesh_.face(axis, cell) : 0;
    };
    const auto inverse_reach = [&](int face) { return 2 / (width(face - 1) + width(face)); };
    const Index count = domain.cells(axis) + 1;
    std::vector<double> table(8 * count);
    for (int face = 0; face < count; ++face) {
      const double lower = width(face - 1);
      const double upper = width(face);
      table[face] = lower > 0 ? (upper > 0 ? 0.5 : 1) : 0;
      table[count + face] = inverse_reach(face);
      if (lower == 0 || upper == 0) continue;
      table[2 * count + face] = lower * inverse_reach(face - 1) / 6;
      table[3 * count + face] = upper * inverse_reach(face + 1) / 6;
      table[4 * count + face] = lower * inverse_reach(face) / 3;
      table[5 * count + face] = upper * inverse_reach(face) / 3;
    }
    if (const auto& medium = diffusion_.uniform()) {
      const std::vector<double> rates = exchange_table(*medium, axis);
      for (const int high : {0, 1})
        std::copy_n(&rates[high * domain.global_cells[axis] + domain.first[axis]], count - 1,
                    &table[(6 + high) * count]);
    }
    kernels_.tables[axis] = RealTable<B>(table);
  }
}

template <class B>
void StagedScalar<B>::require_inlet_values(const AnyVelocity& u, bool only_net) const {
  if (kernels_.view.fluid_capacity == 0) return;
  const SideFlows all = volume_flows(mesh_, u);
  const SideFlows lacking = kernels_.inflow_without_value(u);
  // Measured against a sweep of the whole box, so that rounding in sin(pi) is no inlet.
  const FlowMeasures flow = FlowProbes<B>::measure(kernels_.metric.view(), u, 0);
  const double negligible = 1e-9 * all.gross + 1e-12 * flow.advection_rate * flow.volume;
  for (int side = 0; side < 6; ++side)
    if (lacking.inward[side] > negligible &&
        (!only_net || all.inward[side] > lacking.inward[side] / 2))
      refuse_inlet(scalar_, side_names[side], lacking.inward[side]);
}

template <class B>
Stiffness StagedScalar<B>::stiffness(double advection_rate, double time) {
  if (diffusion_.matrix_varies()) diffusion_.set_time(time);
  if (std::exchange(fastest_revision_, diffusion_.revision()) != diffusion_.revision()) {
    kernels_.invert_storage(inverse_storage_.data());
    fastest_ = kernels_.fastest_rates();
    source_rate_ = diffusion_.is_nonlinear() ? diffusion_.rates().of_source : 0;
  }
  reactions_.set_time(time);
  reaction_rate_ = source_rate_ + reactions_.fastest_rates(diffusion_.view())[1];
  // Cross terms and nonlinear storage stay explicit. A semi-definite tensor is at most `dimensions`
  // times its diagonal.
  const bool has_cross_terms = diffusion_.view().has_cross_terms();
  const bool is_mixed =
      !mesh_.is_plain() || scalar_.equation.capacity.varies_in_space() ||
      std::ranges::any_of(scalar_.equation.conductivity.diagonal, &FieldValue::varies_in_space);
  const double factor = has_cross_terms ? mesh_.dimensions() : 1;
  return {small_cell_factor_ * advection_rate * kernels_.view.fluid_capacity * fastest_[3] +
              reaction_rate_,
          {factor * fastest_[0], factor * fastest_[1], factor * fastest_[2]},
          scalar_.advection == Advection::limited,
          !has_cross_terms && gained_.empty(),
          is_mixed ? 3 : 4,
          // A cell that is shown keeps half of its volume.
          (open_ ? 2 : 1) * eddy_rate_ * kernels_.view.fluid_capacity * fastest_[3] +
              (wall_transfer_ ? wall_transfer_->rate() : 0),
          false,
          reaction_rate_};
}

template <class B>
void StagedScalar<B>::follow(const AnyVelocity& u, const Mixing& mixing) {
  if (!scalar_.is_carried()) return;
  kernels_.eddy_viscosity = mixing.eddy_viscosity;
  kernels_.eddy_prandtl = mixing.prandtl;
  eddy_rate_ = mixing.rate / mixing.prandtl;
  if (!mixing.has_wall_law) return;
  if (!wall_transfer_) wall_transfer_.emplace(kernels_, diffusion_.medium());
  wall_transfer_->follow(u, mixing, diffusion_.time());
  if (diffusion_.set_films(wall_transfer_->films())) stand();
}

template <class B>
void StagedScalar<B>::watch_small_cells(const AnyVelocity& u, double advection_rate) {
  const double plain = advection_rate * kernels_.view.fluid_capacity * fastest_[3];
  if (open_) small_cell_factor_ = plain > 0 ? std::max(kernels_.flushing_rate(u) / plain, 1.0) : 1;
}

template <class B>
double StagedScalar<B>::buoyancy_strength() const {
  const VectorValue& buoyancy = scalar_.buoyancy;
  return std::hypot(buoyancy[0].at({}, 0), buoyancy[1].at({}, 0), buoyancy[2].at({}, 0));
}

template <class B>
double StagedScalar<B>::squared_buoyancy_frequency() {
  return steepest_ ? buoyancy_strength() * steepest_() : 0;
}

/// The frequency N that a source's gradient reaches in the time 1 / N.
template <class B>
double StagedScalar<B>::stirring_rate() {
  const DiffusionView& view = diffusion_.view();
  if (buoyancy_strength() == 0 || view.supply == nullptr) return 0;
  return std::cbrt(buoyancy_strength() * largest_slope(B{}, view, view.supply) /
                   mesh_.grid().finest_width());
}

template <class B>
double StagedScalar<B>::time_to_change() {
  const CellView<double> inflow = copies_.wide(2);
  diffusion_.net_inflow(copies_.wide(0), inflow);
  const double slope = largest_slope(B{}, diffusion_.view(), inflow);
  return slope > 0 ? range_.extent() / slope : HUGE_VAL;
}

template <class B>
double StagedScalar<B>::accurate_step(double tolerance) const {
  return monitor_.longest_step(storage_ * (tolerance * range_.extent() + range_.noise()));
}

template <class B>
LatentHeatLaw StagedScalar<B>::latent_law(const AnyVelocity& u) const {
  return {mesh_.geometry(), u.as<double>(), true, kernels_.view.open};
}

/// Needs the ambient values in the halo. With latent heat, the velocity is never a blend.
template <class B>
CellView<const double> StagedScalar<B>::supply(int copy, const VelocityBlend& u,
                                               const ScalarFields& all) {
  CellView<const double> plain = diffusion_.view().supply;
  if (supply_.empty()) return plain;
  if (carries_latent_heat_) {
    Assembly<B, LatentHeatLaw>::store_net_inflow(latent_law(u.end), mesh_.domain(),
                                                 diffusion_.storage().content(), supply_.data());
    if (plain != nullptr) Vectors<B>::combine(mesh_.domain(), 1, plain, 1, supply_.data());
  } else {
    plain == nullptr ? supply_.zero() : supply_.copy_from(plain);
  }
  if (diffusion_.view().has_cross_terms())
    diffusion_.add_extra_inflow(copies_.wide(copy), supply_.data(), cross_flows_.empty());
  if (!cross_flows_.empty()) {
    const Index size = mesh_.domain().size;
    store_limited_cross_flows(diffusion_.view(), copies_.wide(copy), bounds(),
                              {cross_shares_[0].ensure(size), cross_shares_[1].ensure(size)},
                              cross_flows_);
    cross_flows_.add_inflow(mesh_.domain(), supply_.data());
  }
  reactions_.add_inflow(all, supply_.data());
  return supply_.data();
}

template <class B>
auto StagedScalar<B>::boundary_flows(int copy, const VelocityBlend& u) -> BoundaryFlows {
  const AnyValues own =
      diffusion_.view().has_cross_terms() ? AnyField(copies_.wide(copy)) : values(copy);
  BoundaryFlows flows;
  side_by_side(B{}, {[&] { flows.conducted = diffusion_.inflows_later(own, cross_flows_.empty()); },
                     [&] { flows.carried = kernels_.carried_flows(u, own); }});
  return flows;
}

template <class B>
Later<Budget> StagedScalar<B>::inflow(int copy, const VelocityBlend& u, const ScalarFields& all) {
  Budget known = reactions_.budget(all);
  if (carries_latent_heat_)
    known.add(diffusion_.storage().carry_in(latent_law(u.end), kernels_.laws).total);
  const Later<Inflows> turbulent =
      wall_transfer_ ? wall_transfer_->inflows_later(values(copy)) : nullptr;
  return [known, turbulent, flows = boundary_flows(copy, u)] {
    Budget total = known;
    if (turbulent) total.add(turbulent().total);
    total.add(flows.conducted().total);
    total.add(flows.carried().budget());
    return total;
  };
}

template <class B>
void StagedScalar<B>::advance(const Step& step, const ScalarStageRule& rule,
                              const ImplicitAxes& implicit, const VelocityBlend& u,
                              const ScalarFields& all) {
  const Stage& stage = rule.stage;
  const double length = rule.length * step.length;
  const AnyField current = values(rule.input);
  stage_ = {stage, length, implicit, values(rule.base), current, values(rule.output)};
  stage_length_ = rule.length;

  diffusion_.set_time(step.at(stage.from));
  reactions_.set_time(step.at(stage.from));
  if (stage.is_first()) bookings_.clear();
  to_report_.reset();
  const auto book_inflow = [&] {
    bookings_.push_back(
        [this, rate = inflow(rule.input, u, all), duration = stage.share * stage.weight * length] {
          budget_.add(rate(), duration);
        });
  };
  const auto cross_sides = [&] { kernels_.set_crossing_values(u, current); };
  if (!supply_.empty()) diffusion_.apply_boundaries(current);
  CellView<const double> further = supply(rule.input, u, all);
  if (diffusion_.view().has_cross_terms()) {  // their flows read the halo
    book_inflow();
    cross_sides();
  } else {
    side_by_side(B{}, {book_inflow, cross_sides});
  }
  const auto take_explicit_part = [&](const ScalarStage& data) {
    kernels_.explicit_part(data, u, scalar_.advection == Advection::limited, further);
    if (wall_transfer_) wall_transfer_->add(data);
  };
  walls_ = hold_wall_laws();
  const auto follow_walls = [&](double duration) {
    if (walls_.ambient == nullptr) return;
    diffusion_.set_time(step.at(stage.to));
    kernels_.add_wall_change(walls_, duration, stage_.next);
  };
  if (gained_.empty()) {
    kernels_.view.wall_time = stage.weight * length;
    take_explicit_part(stage_);
    follow_walls(kernels_.view.wall_time);
  } else {
    // The stages then combine amounts, from which the values follow.
    kernels_.view.wall_time = 0;
    take_explicit_part({stages[0], length, {}, current, current, stage_.next, true, stage_.start});
    follow_walls(length);
    kernels_.accumulate(stage.weight, stage.is_first() ? 0 : 1, stage_.next.as<double>(),
                        gained_.data());
    diffusion_.storage().invert(stage_.start.as<double>(), gained_.data(), kernels_.view.leak,
                                stage.weight * length, stage_.next.as<double>());
  }
  if (!any(implicit)) book_walls();
}

template <class B>
void StagedScalar<B>::book(Later<Sum> rate, double duration) {
  bookings_.push_back(
      [this, rate = std::move(rate), duration] { budget_.net += duration * rate().sum(); });
}

template <class B>
void StagedScalar<B>::book_walls() {
  const double share = stage_.stage.share * stage_.stage.weight;
  bookings_.push_back([this, rates = kernels_.wall_responses(walls_, stage_.current, stage_.next),
                       fraction = share * stage_length_, duration = share * stage_.step] {
    for (std::size_t solid = 0; solid < rates.size(); ++solid) {
      const double rate = rates[solid]().sum();
      wall_lags_[solid] += fraction * rate;
      budget_.net += duration * rate;
    }
  });
}

/// The operator moves on to the end of the stage, and its laws with it.
template <class B>
WallLaws StagedScalar<B>::hold_wall_laws() {
  kernels_.view.leak = diffusion_.view().leak;
  const FaceLaws& laws = kernels_.laws;
  if (kernels_.view.leak == nullptr || !diffusion_.data_varies()) return {laws.conductance};
  const auto hold = [](Buffer<B>& copy, const double* values, Index count) {
    copy.ensure(count + 1);
    if (count > 0) B::copy(copy.data(), values, count * sizeof(double));
    return copy.data();
  };
  if (diffusion_.matrix_varies())
    kernels_.view.leak = hold(held_[0], diffusion_.view().leak, mesh_.domain().size);
  const bool changes = diffusion_.boundaries().varies() && !diffusion_.is_nonlinear();
  return {hold(held_[1], laws.conductance, mesh_.face_count()),
          changes ? hold(held_[2], laws.ambient, mesh_.face_count()) : nullptr};
}

template <class B>
bool StagedScalar<B>::has_one_matrix() const {
  return is_one(stage_.implicit) && diffusion_.uniform() && !diffusion_.boundaries().varies() &&
         FactoredLines<B>::suit(mesh_.domain(), last_of(stage_.implicit));
}

template <class B>
void StagedScalar<B>::solve_with_one_matrix(int axis) {
  const Stage& stage = stage_.stage;
  with_real(stage_.next.is_single(), [&]<class Real>(Real /*type*/) {
    factored_.solve(mesh_.domain(), axis,
                    exchange_rows(*diffusion_.uniform(), axis, stage.implicit() * stage_.step),
                    LineUpdate<Real>{stage_.start.as<Real>(), stage_.current.as<Real>(),
                                     stage_.next.as<Real>(), static_cast<Real>(stage.guess())});
  });
}

template <class B>
void StagedScalar<B>::solve_lines(const Step& step) {
  const Stage& stage = stage_.stage;
  const ImplicitAxes& implicit = stage_.implicit;
  if (!any(implicit)) return;
  const double kept = stage.share * stage_.step;
  if (!stage.is_first()) {
    for (int axis = 0; axis < 3; ++axis)
      if (implicit[axis] && !has_one_matrix()) kernels_.add_carried_conduction(stage_, axis);
    book(kernels_.side_response(stage_.start, stage_.current, stage_.start, implicit),
         kept * stage.carried());
  }
  diffusion_.set_time(step.at(stage.to));
  for (int axis = 0; axis < 3; ++axis) {
    if (!implicit[axis]) continue;
    const bool last = axis == last_of(implicit);
    if (diffusion_.boundaries().varies()) kernels_.add_ambient_change(stage_, axis);
    has_one_matrix() ? solve_with_one_matrix(axis) : kernels_.solve_axis(stage_, axis, last);
    book(kernels_.side_response(stage_.start, stage_.next, last ? stage_.start : AnyValues{},
                                {axis == 0, axis == 1, axis == 2}),
         kept * stage.implicit());
  }
  book_walls();
}

/// Samples at the stages can all miss where a source shuts off, so its bounds must show that.
template <class B>
bool StagedScalar<B>::outruns_source(const Step& step) {
  if (!scalar_.equation.source.follows_scalars())
    return !diffusion_.undefined_coefficient().empty();
  FieldRange range = range_;
  range.include(kernels_.measure(values(0), values(1))());
  const double allowed = 0.3 * std::sqrt(step.tolerance) * range.extent() + 10 * range.noise();
  const double change = diffusion_.abrupt_source_change();
  source_step_ =
      change > 0 && change < HUGE_VAL ? std::max(allowed / change, step.length / 4) : HUGE_VAL;
  return !diffusion_.undefined_coefficient().empty() || step.length * change > 2 * allowed ||
         step.length * diffusion_.rates().of_source > std::max(0.5, 2 * step.length * source_rate_);
}

template <class B>
std::string StagedScalar<B>::steepest_place() const {
  return format_point(mesh_.grid().centre(kernels_.fastest_source()), mesh_.dimensions());
}

template <class B>
FieldRange StagedScalar<B>::bounds() {
  if (!reactions_.empty() || scalar_.advection != Advection::limited) return {-HUGE_VAL, HUGE_VAL};
  DataRange data = diffusion_.boundaries().data(nullptr);
  data.include(diffusion_.sources());
  FieldRange reach = data.reach();
  reach.include(range_);
  return reach;
}

template <class B>
bool StagedScalar<B>::limit_cross_terms() {
  if (!cross_flows_.empty() || !diffusion_.view().has_cross_terms()) return false;
  const FieldChange found = kernels_.measure(values(0), values(1))();
  const FieldRange limits = bounds();
  const double excess = std::max(found.highest - limits.highest, limits.lowest - found.lowest);
  if (excess <= 1e-6 * (found.highest - found.lowest) + range_.solver_noise()) return false;
  cross_flows_ = FaceFields<B>(mesh_.domain());
  return true;
}

template <class B>
void StagedScalar<B>::close_step(const AnyVelocity& u) {
  if (!gained_.empty()) kernels_.invert_storage(inverse_storage_.data());
  side_by_side(B{}, {[&] { stand(); }, [&] { change_ = kernels_.measure(values(1), values(0)); },
                     [&] {
                       // Cross terms would read the halo, and wait.
                       if (!diffusion_.view().has_cross_terms())
                         to_report_ = boundary_flows(0, {u});
                     }});
}

template <class B>
void StagedScalar<B>::finish_step(const Step& step) {
  diffusion_.require_valid();
  FieldChange change = change_();
  change.stored.add(diffusion_.storage().accept());
  if (!change.is_finite()) throw NumericalError(scalar_.name + " has become NaN or infinite");
  range_.include(change);
  std::ranges::fill(wall_lags_, 0);
  for (const std::function<void()>& booking : std::exchange(bookings_, {})) booking();
  budget_.add({-change.stored.net, change.stored.gross});
  largest_change_ = change.largest;
  heat_ += change.stored.net;
  if (step.after_switch) monitor_.forget();
  monitor_.add(step.end, heat_);
  if (copies_.follow_range(change.lowest, change.highest)) stand();
}

template <class B>
double StagedScalar<B>::change_since(Buffer<B>& earlier) {
  const AnyField before = earlier.ensure(mesh_.domain().size);
  const double change = range_.share(kernels_.measure(before, values(0))().largest);
  earlier.copy_from(values(0).template as<double>());
  return change;
}

template <class B>
double StagedScalar<B>::drift_within(double length, const AnyVelocity& u, const ScalarFields& all) {
  const double flushing = kernels_.view.fluid_capacity * volume_flows(mesh_, u).gross / 2;
  const double response =
      storage_ / length + diffusion_.boundaries().data(nullptr).conductance + flushing;
  return range_.share(std::abs(inflow(0, {u}, all)().net) / response);
}

template <class B>
void StagedScalar<B>::report(Diagnostics& diagnostics, const AnyVelocity& u) {
  const BoundaryFlows flows = to_report_ ? *to_report_ : boundary_flows(0, {u});
  SideFlows carried = flows.carried();
  if (carries_latent_heat_) {
    const Inflows latent = diffusion_.storage().carry_in(latent_law(u), kernels_.laws);
    for (int side = 0; side < 6; ++side) carried.inward[side] += latent.through[side];
  }
  Inflows conducted = flows.conducted();
  for (std::size_t solid = 0; solid < wall_lags_.size(); ++solid)
    conducted.through[6 + solid] += wall_lags_[solid];
  if (wall_transfer_) {
    const Inflows turbulent = wall_transfer_->inflows_later(values(0))();
    for (std::size_t n = 0; n < turbulent.through.size(); ++n)
      conducted.through[n] += turbulent.through[n];
  }
  Contacts<B>::add_inflows(diffusion_, values(0),
                           {u, kernels_.view.open, kernels_.view.fluid_capacity}, conducted);
  add_boundary_fluxes(mesh_, scalar_.name, conducted, carried.inward, diagnostics);
  diagnostics.balance.emplace_back(scalar_.name, budget_.imbalance());
}

template <class B>
void StagedScalar<B>::archive(const ArchiveGroup& state) {
  copies_.archive(state["single"]);
  range_.archive(state["range"]);
  budget_.archive(state["budget"]);
  state["content"].keep("gained", heat_);
  monitor_.archive(state["content"]);
  state.keep("source_step", source_step_);
  state.keep("wall_lags", wall_lags_);
  wall_lags_.resize(mesh_.solids().size());
  bool limits = !cross_flows_.empty();
  state.keep("limits_cross_terms", limits);
  if (!state.is_loading()) return;
  diffusion_.storage().reset_content();
  if (!limits || !diffusion_.view().has_cross_terms()) return;
  cross_flows_ = FaceFields<B>(mesh_.domain());
}

SEPTA_INSTANTIATE_CLASS(StagedScalar)

}  // namespace septa
