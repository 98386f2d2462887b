#include "solver/physics/flow/carried_scalar.hpp"

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/physics/text.hpp"

namespace septa {

template <class B>
CarriedScalar<B>::CarriedScalar(const Mesh<B>& mesh, const Problem& problem, int number)
    : mesh_(mesh),
      scalar_(problem.scalars[number]),
      diffusion_(mesh, scalar_.equation),
      reactions_(mesh, problem, number),
      kernels_{mesh,
               {diffusion_.view(), {}, scalar_.fluid_capacity.at({}, 0)},
               diffusion_.boundaries().laws()},
      states_{mesh.new_field(), mesh.new_field(), mesh.new_field()} {
  const FieldValue& capacity = scalar_.equation.capacity;
  if (capacity.varies_in_time())
    refuse(capacity.origin, "varies in time, which a scalar in a flow does not allow. Remove t.");
  Sampler<B>(mesh.geometry(), capacity, Rule::positive).at_cells(0, states_.first.data());
  kernels_.view.inverse_storage = inverse_storage_.ensure(mesh.domain().size);
  kernels_.invert_storage(0, inverse_storage_.data());
  if (diffusion_.view().has_cross_terms() || !reactions_.empty()) supply_ = mesh.new_field();
  tabulate_faces();

  Sampler<B>(mesh.geometry(), 1).at_cells(0, states_.first.data());
  storage_ = kernels_.measure(states_.second.data(), states_.first.data()).stored.net;
  Sampler<B>(mesh.geometry(), scalar_.equation.initial).at_cells(0, states_.start.data());
  diffusion_.apply_boundaries(states_.start.data());
  range_.include(kernels_.measure(values(0), values(0)));
}

template <class B>
void CarriedScalar<B>::tabulate_faces() {
  const Subdomain& domain = mesh_.domain();
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const int count = domain.cells(axis) + 3;  // one face past each end
    std::vector<double> table(std::size_t{2} * count);
    for (int face = -1; face < count - 1; ++face) {
      const bool has_lower = domain.is_cell(axis, face - 1);
      const bool has_upper = domain.is_cell(axis, face);
      const double lower = has_lower ? mesh_.face(axis, face) - mesh_.face(axis, face - 1) : 0;
      const double upper = has_upper ? mesh_.face(axis, face + 1) - mesh_.face(axis, face) : 0;
      table[face + 1] = has_lower ? (has_upper ? 0.5 : 1) : 0;
      table[count + face + 1] = has_lower || has_upper ? 2 / (lower + upper) : 0;
    }
    face_tables_[axis] = Buffer<B>(table);
    const double* first = face_tables_[axis].data() + 1;
    kernels_.view.faces[axis] = {first, first + count};
  }
}

template <class B>
void CarriedScalar<B>::require_inlet_values(const VelocityView& u, bool only_net) const {
  if (kernels_.view.fluid_capacity == 0) return;
  const CarriedFlows all = volume_flows(mesh_, u);
  const CarriedFlows lacking = kernels_.inflow_without_value(u);
  // Measured against a sweep of the whole box, so that rounding in sin(pi) is no inlet.
  const FlowMeasures flow = FlowProbes<B>::measure(mesh_.geometry(), u, 0, {});
  const double negligible = 1e-9 * all.gross + 1e-12 * flow.advection_rate * flow.volume;
  for (int side = 0; side < 6; ++side)
    if (lacking.inward[side] > negligible &&
        (!only_net || all.inward[side] > lacking.inward[side] / 2))
      refuse_inlet(scalar_, side_names[side], lacking.inward[side]);
}

template <class B>
Stiffness CarriedScalar<B>::stiffness(double advection_rate, double time) {
  if (diffusion_.matrix_varies_in_time()) diffusion_.set_time(time);
  if (std::exchange(fastest_revision_, diffusion_.revision()) != diffusion_.revision()) {
    kernels_.invert_storage(0, inverse_storage_.data());
    fastest_ = kernels_.fastest_rates();
  }
  reactions_.set_time(time);
  reaction_rate_ = reactions_.fastest_rates(diffusion_.view())[1];
  // Cross terms stay explicit. A semi-definite tensor is at most `dimensions` times its diagonal.
  const bool has_cross_terms = diffusion_.view().has_cross_terms();
  const double factor = has_cross_terms ? mesh_.dimensions() : 1;
  return {advection_rate * kernels_.view.fluid_capacity * fastest_[3] + reaction_rate_,
          {factor * fastest_[0], factor * fastest_[1], factor * fastest_[2]},
          scalar_.advection == Advection::limited,
          !has_cross_terms};
}

template <class B>
double CarriedScalar<B>::squared_buoyancy_frequency() {
  const VectorValue& buoyancy = scalar_.buoyancy;
  const double strength =
      std::hypot(buoyancy[0].at({}, 0), buoyancy[1].at({}, 0), buoyancy[2].at({}, 0));
  return strength == 0 ? 0 : strength * kernels_.steepest_gradient(values(0));
}

template <class B>
double CarriedScalar<B>::accurate_step(double tolerance) const {
  return monitor_.longest_step(storage_ * (tolerance * range_.extent() + range_.noise()));
}

/// Needs the ambient values in the halo.
template <class B>
const double* CarriedScalar<B>::supply(const double* values, const ScalarFields& all) {
  const double* plain = diffusion_.view().supply;
  if (supply_.empty()) return plain;
  plain == nullptr ? supply_.zero() : supply_.copy_from(plain);
  diffusion_.add_extra_inflow(values, supply_.data());
  reactions_.add_inflow(all, supply_.data());
  return supply_.data();
}

template <class B>
void CarriedScalar<B>::advance(const Step& step, int number, const ImplicitAxes& implicit,
                               const VelocityView& u, const ScalarFields& all) {
  const Stage& stage = stages[number];
  double* current = states_.input(number).data();
  const TransportStage data{stage,     step.length, implicit,
                            values(0), current,     states_.output(number).data()};
  const double kept = stage.share * step.length;

  diffusion_.set_time(step.at(stage.from));
  reactions_.set_time(step.at(stage.from));
  if (stage.is_first() && diffusion_.view().leak != nullptr)
    kernels_.invert_storage(step.length, inverse_storage_.data());
  // A few sweeps, as such cells can feed each other.
  for (int sweep = 0; sweep < 2 && !mesh_.solids().empty(); ++sweep) {
    if (sweep == 0) fill_halo(B{}, mesh_.domain(), current);
    kernels_.mix_cut_cells(u, step.length, current, data.next);
    kernels_.mix_cut_cells(u, step.length, data.next, current);
  }
  if (!supply_.empty()) diffusion_.apply_boundaries(current);
  const double* further = supply(current, all);
  budget_.add(reactions_.budget(all), kept * stage.weight);
  const CarriedFlows carried = kernels_.carried_flows(u, current);
  budget_.add(diffusion_.inflows(current).total, kept * stage.weight);
  budget_.add({carried.net(), carried.gross}, kept * stage.weight);
  kernels_.set_crossing_values(u, current);
  kernels_.explicit_part(data, u, scalar_.advection == Advection::limited, further);
  if (!any(implicit)) return;

  for (int axis = 0; axis < 3 && !stage.is_first(); ++axis) {
    if (!implicit[axis]) continue;
    kernels_.add_carried_conduction(data, axis);
    budget_.net +=
        kept * stage.carried() * kernels_.side_response(data.start, current, data.start, axis);
  }
  diffusion_.set_time(step.at(stage.to));
  for (int axis = 0; axis < 3; ++axis) {
    if (!implicit[axis]) continue;
    const bool last = axis == last_of(implicit);
    if (diffusion_.boundaries().varies_in_time()) kernels_.add_ambient_change(data, axis);
    kernels_.solve_axis(data, axis, last);
    budget_.net += kept * stage.implicit() *
                   kernels_.side_response(data.start, data.next, last ? data.start : nullptr, axis);
  }
}

template <class B>
void CarriedScalar<B>::finish_step(const Step& step) {
  states_.finish_step();
  diffusion_.set_time(step.at(1));
  diffusion_.apply_boundaries(states_.start.data());
  const FieldChange change = kernels_.measure(states_.first.data(), values(0));
  if (!change.is_finite()) throw NumericalError(scalar_.name + " has become NaN or infinite");
  range_.include(change);
  budget_.add({-change.stored.net, change.stored.gross});
  largest_change_ = change.largest;
  heat_ += change.stored.net;
  if (step.after_jump) monitor_.forget();
  monitor_.add(step.end, heat_);
}

template <class B>
void CarriedScalar<B>::report(Readings& readings, const VelocityView& u) {
  add_boundary_fluxes(mesh_, scalar_.name, diffusion_.inflows(values(0)),
                      kernels_.carried_flows(u, values(0)).inward, readings);
  readings.balance.emplace_back(scalar_.name, budget_.imbalance());
}

template <class B>
void CarriedScalar<B>::archive(const ArchiveGroup& state) {
  state.keep_cells(B{}, "values", mesh_.domain(), states_.start.data());
  diffusion_.archive(state);
  range_.archive(state["range"]);
  budget_.archive(state["budget"]);
  state["content"].keep("gained", heat_);
  monitor_.archive(state["content"]);
  if (state.is_loading()) diffusion_.apply_boundaries(states_.start.data());
}

SEPTA_INSTANTIATE_CLASS(CarriedScalar)

}  // namespace septa
