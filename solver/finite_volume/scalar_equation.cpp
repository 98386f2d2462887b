#include "solver/finite_volume/scalar_equation.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/contacts.hpp"
#include "solver/finite_volume/diffusion/cross_terms.hpp"
#include "solver/finite_volume/ground/evaporation.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

/// Flow along the axes disperses without cross terms, but for the noise of its solve.
template <class B>
bool has_real_cross_terms(B backend, const DiffusionView& view) {
  const int dimensions = view.geometry.domain.dimensions;
  const auto largest =
      global_total(backend, "cross_sizes", view.geometry.domain, [=] SEPTA_HD(Cell cell) {
        double cross = 0;
        double diagonal = 0;
        for (int b = 0; b < dimensions; ++b) {
          diagonal += view.conductivity[b][cell];
          for (int a = 0; a < b; ++a) cross += std::fabs(view.cross_conductivity[a + b - 1][cell]);
        }
        return Maximum{{cross - 1e-8 * diagonal}};
      });
  return largest.max() > 0;
}

template <class B>
double largest_flow(B backend, const Subdomain& domain,
                    std::array<FaceView<const double>, 3> through) {
  const int dimensions = domain.dimensions;
  const Maximum largest = global_total(backend, "largest_flow", domain, [=] SEPTA_HD(Cell cell) {
    double sum = 0;
    for (int axis = 0; axis < dimensions; ++axis) sum += std::fabs(through[axis][cell]);
    return Maximum{{sum}};
  });
  return largest.max();
}

template <class B>
double largest_capacity(B backend, const DiffusionView& view) {
  return global_total(backend, "largest_capacity", view.geometry.domain,
                      [=] SEPTA_HD(Cell cell) { return Maximum{{view.capacity[cell]}}; })
      .max();
}

Fluid fluid_of(const Problem& problem, const Scalar* scalar, const FluidFlows& flows) {
  if (scalar != nullptr) return {.carried = scalar, .through = &flows.through};
  return {.viscosity = problem.flow.viscosity,
          .force = {force_with_buoyancy(problem, 0), force_with_buoyancy(problem, 1),
                    force_with_buoyancy(problem, 2)},
          .flow = &problem.flow,
          .carries_scalars = std::ranges::any_of(problem.scalars, &Scalar::is_carried),
          .freezes = freezes(problem)};
}

const std::vector<Reaction> no_reactions;

}  // namespace

template <class B>
ScalarEquation<B>::ScalarEquation(const Mesh<B>& mesh, const Problem& problem,
                                  const Unknowns& unknowns)
    : mesh_(mesh),
      scalar_(unknowns.own == pressure_variable(problem) ? nullptr
                                                         : &problem.scalars[unknowns.own]),
      number_(unknowns.own),
      variables_(unknowns.variables),
      diffusion_(mesh, equation_of(problem, number_), fluid_of(problem, scalar_, flows_), unknowns),
      reactions_(mesh, scalar_ == nullptr ? no_reactions : scalar_->reactions, number_),
      data_varies_(diffusion_.data_varies() || (scalar_ != nullptr && scalar_->is_carried())),
      carries_latent_heat_(scalar_ != nullptr && septa::carries_latent_heat(problem, *scalar_)),
      has_cross_terms_(diffusion_.view().has_cross_terms()) {
  if (scalar_ == nullptr || !scalar_->is_carried()) return;
  advection_.emplace(diffusion_, *scalar_);
  injection_.emplace(mesh, problem, number_);
  table_storage_ = make_table_storage(mesh, problem, unknowns);
  concentrates_ = !scalar_->evaporates &&
                  (evaporating_owner(problem.flow) >= 0 || has_evaporating_sides(problem));
  lagged_ = FaceFields<B>(mesh.domain());
}

template <class B>
void ScalarEquation<B>::start_step(const Step& step, const FluidFlows& flows,
                                   CellView<const double> values) {
  if (!table_storage_) return;
  table_storage_->start(step, flows, values);
  ++revision_;
}

template <class B>
void ScalarEquation<B>::end_step() {
  if (!table_storage_) return;
  table_storage_->accept();
  ++revision_;
}

/// Fluid that just swirls in and out of a side is backflow, not an inlet.
template <class B>
void ScalarEquation<B>::check_inlets(const FluidFlows& flows, bool solved) {
  if (!is_carried()) return;
  injection_->follow(flows, solved);
  if (injection_->lacks_a_value())
    remark(
        "fluid enters through an exchange whose `inflow` has no value for it, and so takes that of "
        "the cell");
  for (const int boundary : mesh_.boundaries()) {
    const Entering fluid = advection_->entering(flows, boundary);
    if (fluid.without_value == 0) continue;
    const bool is_darcy = flows.inner != nullptr;
    const double negligible = is_darcy ? 1e-6 * flows.inner->throughput
                                       : 1e-9 * largest_flow(B{}, mesh_.domain(), flows.through);
    if (fluid.prescribed_without_value > (is_darcy ? 1e-12 * fluid.gross : negligible) &&
        (is_darcy || fluid.net > fluid.without_value / 2))
      refuse_inlet(*scalar_, mesh_.boundary_name(boundary), fluid.prescribed_without_value);
    if (solved && fluid.without_value > negligible && fluid.net > fluid.without_value / 2)
      remark("fluid enters through " + mesh_.boundary_name(boundary) +
             ", which has no value for it, and so takes that of the cell");
  }
}

template <class B>
void ScalarEquation<B>::remark(const std::string& text) {
  if (std::ranges::find(remarks_, text) == remarks_.end()) remarks_.push_back(text);
}

template <class B>
void ScalarEquation<B>::update(const FluidFlows& flows, double time) {
  const bool has_new_flows = flows.revision != flows_.revision && is_carried();
  flows_ = flows;
  diffusion_.set_time(time);
  if (has_new_flows) check_inlets(flows, true);
  if (has_new_flows && scalar_->dispersivity) diffusion_.resample();
  if (injection_) injection_->sample(time);
  if (table_storage_) table_storage_->sample(time);
  if (reactions_.set_time(time)) ++revision_;
  if (data_varies_) data_.reset();
  if (std::exchange(diffusion_revision_, diffusion_.revision()) == diffusion_.revision() &&
      !has_new_flows)
    return;
  ++revision_;
  if (!is_carried()) return;
  if (diffusion_.view().has_cross_terms())
    has_cross_terms_ = has_real_cross_terms(B{}, diffusion_.view());
  advection_->weigh(flows);
}

template <class B>
LatentHeatLaw ScalarEquation<B>::latent_law() const {
  return {mesh_.geometry(), carries_latent_heat_ ? flows_.through : decltype(flows_.through){}};
}

template <class B>
void ScalarEquation<B>::apply_boundaries(CellView<double> values) {
  diffusion_.apply_boundaries(values);
  if (carries_latent_heat_)
    latent_through_sides_ =
        diffusion_.storage().carry_in(latent_law(), diffusion_.boundaries().laws());
}

template <class B>
void ScalarEquation<B>::limit_cross_terms() {
  cross_matrix_.reset();
  limits_cross_terms_ = true;
  if (lagged_.empty()) lagged_ = FaceFields<B>(mesh_.domain());
}

template <class B>
bool ScalarEquation<B>::lag(CellView<double> values, FieldRange limits,
                            std::array<CellView<double>, 2> work, CellView<const double> restored) {
  if (lagged_.empty()) return false;
  diffusion_.apply_boundaries(values);
  const bool is_steepened = advection_ && advection_->needs_antidiffusion();
  const bool is_crossed = limits_cross_terms_ && has_cross_terms_;
  if (is_crossed)
    store_limited_cross_flows(diffusion_.view(), values, limits, work, lagged_, restored);
  if (is_steepened) advection_->store_antidiffusion(values, is_crossed, lagged_);
  if (!is_steepened && !is_crossed) lagged_.zero();
  return is_steepened || is_crossed;
}

template <class B>
void ScalarEquation<B>::net_inflow(const ScalarFields& values, Order order,
                                   CellView<double> inflow) {
  CellView<const double> own = values[number_];
  const Subdomain domain = mesh_.domain();
  if (is_carried()) {
    Assembly<B, ScalarLaw<true>>::store_net_inflow(carried_law(), domain, own, inflow);
    advection_->add_boundary_inflow(own, inflow);
    injection_->add_inflow(own, inflow);
    if (table_storage_) table_storage_->add_inflow(own, inflow);
  } else {
    Assembly<B, ScalarLaw<false>>::store_net_inflow({diffusion_.view()}, domain, own, inflow);
  }
  if (carries_latent_heat_) {
    Assembly<B, LatentHeatLaw>::store_net_inflow(
        latent_law(), domain, diffusion_.storage().content(), latent_inflow_.ensure(domain.size));
    Vectors<B>::combine(domain, 1, latent_inflow_.data(), 1, inflow);
  }
  reactions_.add_inflow(values, inflow);
  diffusion_.add_extra_inflow(own, inflow, crosses(order));
  if (order == Order::accurate && !lagged_.empty()) lagged_.add_inflow(domain, inflow);
  if (Connections<B>* connections = diffusion_.connections()) connections->add_inflow(own, inflow);
}

template <class B>
void ScalarEquation<B>::measure_held(CellView<const double> values) {
  if (diffusion_.view().held == nullptr) return;
  ScalarFields fields(number_ + 1);
  fields.back() = values;
  net_inflow(fields, Order::accurate, held_inflow_.ensure(mesh_.domain().size));
}

template <class B>
void ScalarEquation<B>::store_jacobian(CellView<const double> values, int variable,
                                       const Argument& argument, double rate,
                                       const JacobianBlock& block, CellView<double> scratch) {
  const Subdomain& domain = mesh_.domain();
  const bool is_own = variable == number_;
  if (is_own && is_carried())
    Assembly<B, ScalarLaw<true>>::add_jacobian(carried_law(), domain, argument, rate, false, block);
  if (is_own && !is_carried())
    Assembly<B, ScalarLaw<false>>::add_jacobian({diffusion_.view()}, domain, argument, rate, false,
                                                block);
  if (is_own && argument.slopes != nullptr)
    Assembly<B, LatentHeatLaw>::add_jacobian(
        latent_law(), domain, diffusion_.storage().arguments(values)[1], rate, true, block);

  B::fill_bytes(scratch, 0, domain.size * sizeof(double));
  Linearisation terms = diffusion_.linearised(variable, rate, scratch);
  terms.in_cell = scratch;
  reactions_.add_slopes(variable, scratch);
  if (is_own && is_carried()) {
    advection_->add_boundary_slopes(scratch);
    injection_->add_slopes(scratch);
    if (table_storage_) table_storage_->add_slopes(scratch);
  }
  JacobianBlock reached = block;
  if (is_own && terms.by_below == decltype(terms.by_below){}) reached.lower = reached.upper = {};
  Assembly<B, Linearisation>::add_jacobian(terms, domain, argument, rate, is_own, reached);
}

template <class B>
bool ScalarEquation<B>::has_border(Order order) const {
  const Connections<B>* connections = diffusion_.connections();
  return crosses(order) || (injection_ && injection_->has_cross_flow()) ||
         (connections != nullptr && !connections->is_empty());
}

template <class B>
const StencilMatrix<B>& ScalarEquation<B>::cross_matrix() {
  if (std::exchange(cross_revision_, diffusion_.revision()) == diffusion_.revision())
    return *cross_matrix_;
  if (!cross_matrix_)
    cross_matrix_.emplace(mesh_.domain(), edge_stencil(mesh_.dimensions()), Symmetry::symmetric);
  const StencilView& matrix = cross_matrix_->view();
  for (int band = -1; band < matrix.bands; ++band)
    B::fill_bytes(band < 0 ? matrix.centre : matrix.lower[band], 0,
                  mesh_.domain().size * sizeof(double));
  CrossTerms<B>::add_entries(diffusion_.view(), matrix);
  if (const Connections<B>* connections = diffusion_.connections()) connections->decouple(matrix);
  cross_matrix_->share_rows();
  return *cross_matrix_;
}

/// A carried scalar's early steps do without the matrix of the cross terms, which is large and slow
/// to form. Most fronts show in those steps that the terms must be limited, and so lagged.
template <class B>
void ScalarEquation<B>::multiply_border(CellView<double> values, Order order, bool is_early,
                                        CellView<double> outflow) {
  const Subdomain& domain = mesh_.domain();
  if (crosses(order) && !(is_early && is_carried())) {
    cross_matrix().multiply(values, outflow);
  } else {
    B::fill_bytes(outflow, 0, domain.size * sizeof(double));
    if (crosses(order)) {
      fill_halo(B{}, domain, values);
      diffusion_.add_extra_inflow(values, outflow);
      Vectors<B>::combine(domain, -1, outflow, 0, outflow);
    }
  }
  if (injection_ && injection_->has_cross_flow()) injection_->subtract_cross_flow(values, outflow);
  if (const Connections<B>* connections = diffusion_.connections();
      connections != nullptr && !connections->is_empty())
    connections->add_product(values, outflow);
}

template <class B>
void ScalarEquation<B>::add_face_flows(CellView<const double> values, CellView<const double> datum,
                                       Order order, double weight, const FaceFields<B>& flows,
                                       FaceView<double> scratch) const {
  const Geometry geometry = mesh_.geometry();
  if (is_carried())
    Assembly<B, ScalarLaw<true>>::add_fluxes(carried_law(), geometry, values, datum, weight,
                                             flows.fields());
  else
    Assembly<B, ScalarLaw<false>>::add_fluxes({diffusion_.view()}, geometry, values, datum, weight,
                                              flows.fields());
  for (int axis = 0; order == Order::accurate && axis < mesh_.dimensions(); ++axis) {
    FaceView<const double> cross = crosses(order) ? scratch : nullptr;
    FaceView<const double> lagged = lagged_[axis];
    if (cross != nullptr) CrossTerms<B>::face_flows(diffusion_.view(), values, axis, scratch);
    FaceView<double> sum = flows[axis];
    for_each_cell(B{}, "add_accurate_flows", mesh_.domain(), [=] SEPTA_HD(Cell face) {
      if (lies_between_cells(geometry, face, axis))
        sum[face] += weight * ((cross == nullptr ? 0 : cross[face]) +
                               (lagged == nullptr ? 0 : lagged[face]));
    });
  }
}

template <class B>
void ScalarEquation<B>::store_conducted_flows(CellView<const double> values, int axis,
                                              FaceView<double> flows) const {
  diffusion_.face_flows(values, axis, flows, !limits_cross_terms_);
  if (!limits_cross_terms_) return;
  FaceView<const double> lagged = lagged_[axis];
  for_each_cell(B{}, "add_limited_flows", mesh_.domain().faces(axis),
                [=] SEPTA_HD(Cell face) { flows[face] += lagged[face]; });
}

template <class B>
Budget ScalarEquation<B>::budget(const ScalarFields& values) {
  CellView<const double> own = values[number_];
  measure_held(own);
  Budget total = diffusion_.inflows(own, crosses(Order::accurate)).total;
  total.add(reactions_.budget(values));
  if (!is_carried()) return total;
  total.add(advection_->carried_in(flows_, own).total);
  total.add(injection_->budget(own));
  if (table_storage_) total.add(table_storage_->budget(own));
  total.add(latent_through_sides_.total);
  return total;
}

template <class B>
const DataRange& ScalarEquation<B>::data() {
  if (data_) return *data_;
  DataRange& data = data_.emplace(
      diffusion_.boundaries().data(advection_ ? advection_->boundary_weights() : nullptr));
  if (injection_) data.given.include(injection_->range());
  if (table_storage_) data.given.include(table_storage_->range());
  if (concentrates_) {  // away from 0
    CellView<const double> values = (*variables_)[number_].start;
    FieldRange held = data.given;
    held.include(measure_change(B{}, diffusion_.view(), values, values));
    data.pushes_up = true;
    data.pushes_down = data.pushes_down || held.lowest < -1e-3 * held.highest;
  }
  // SourceBounds judges a source that names scalars.
  data.include(diffusion_.equation().source.follows_scalars() ? diffusion_.sources_at_points()
                                                              : diffusion_.sources());
  if (diffusion_.connections() != nullptr || diffusion_.view().force[0] != nullptr)
    data.pushes_up = data.pushes_down = true;
  return data;
}

template <class B>
auto ScalarEquation<B>::fastest_rates() const -> Rates {
  const auto own = diffusion_.rates();
  Rates rates{own.fastest, own.of_source + reactions_.fastest_rates(diffusion_.view())[1]};
  if (!is_carried() || flows_.through[0] == nullptr) return rates;
  const DiffusionView view = diffusion_.view();
  const std::array<FaceView<const double>, 3> through = flows_.through;
  // A cell that has all but drained holds whatever flows through it, and must not set the pace.
  const bool may_drain = scalar_->equation.capacity.follows_scalars();
  const double least = may_drain ? 0.01 * largest_capacity(B{}, view) : 0;
  const auto flushing = [=] SEPTA_HD(Cell cell) {
    const double storage = view.storage(cell);
    if (!(storage > least * view.geometry.volume(cell))) return Totals<0, 2>{{0, 0}};
    double sum = 0;
    for (int axis = 0; axis < view.geometry.domain.dimensions; ++axis)
      sum += std::fabs(through[axis][cell]);
    return Totals<0, 2>{{sum / storage, view.total_conductance(cell) / storage}};
  };
  const auto found = global_total(B{}, "flushing_rate", mesh_.domain(), seldom(flushing));
  rates.advection = scalar_->fluid_capacity.at({}, 0) * found.max(0);
  if (may_drain) rates.conduction = std::min(rates.conduction, mesh_.dimensions() * found.max(1));
  return rates;
}

template <class B>
void ScalarEquation<B>::report(CellView<const double> values, Diagnostics& diagnostics) {
  measure_held(values);
  std::vector<double> carried =
      is_carried() ? advection_->carried_in(flows_, values).through : std::vector<double>{};
  for (std::size_t n = 0; n < latent_through_sides_.through.size(); ++n)
    carried[n] += latent_through_sides_.through[n];
  Inflows conducted = diffusion_.inflows(values, crosses(Order::accurate));
  Contacts<B>::add_inflows(
      diffusion_, values,
      {flows_.through, {}, is_carried() ? scalar_->fluid_capacity.at({}, 0) : 0}, conducted);
  add_boundary_fluxes(mesh_, scalar_ == nullptr ? "flow" : scalar_->name, conducted, carried,
                      diagnostics);
  if (scalar_ == nullptr) diagnostics.diffusive_flux.pop_back();
  if (Connections<B>* connections = diffusion_.connections())
    connections->report(values, diagnostics);
  if (!is_carried() || diagnostics.wells.empty()) return;
  const std::vector<double> bores = injection_->bore_values(*flows_.inner, values);
  for (std::size_t n = 0; n < bores.size(); ++n)
    diagnostics.wells[n].second.emplace_back(scalar_->name, bores[n]);
}

template class ScalarEquation<CompiledBackend>;

}  // namespace septa
