#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

#include "kernels/block_matrix.hpp"
#include "kernels/error.hpp"
#include "kernels/global_sum.hpp"
#include "kernels/later_total.hpp"
#include "solver/finite_volume/diffusion/cross_terms.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

template <class B>
Budget integrate_source(B backend, const Geometry& geometry, CellView<double> source) {
  const auto sums = global_total(backend, "source", geometry.domain, [=] SEPTA_HD(Cell cell) {
    const double rate = source[cell] *= geometry.volume(cell);
    return Totals<2>{{rate, std::fabs(rate)}};
  });
  return {sums.sum(0), sums.sum(1)};
}

}  // namespace

template <class B>
DiffusionOperator<B>::DiffusionOperator(const Mesh<B>& mesh, const DiffusionEquation& equation,
                                        const Fluid& fluid, Unknowns unknowns)
    : mesh_(mesh),
      equation_(equation),
      unknowns_(std::move(unknowns)),
      medium_(mesh, equation, fluid, unknowns_, view_),
      storage_(mesh, equation, unknowns_, view_),
      boundaries_(mesh, equation.boundaries, unknowns_, view_, equation.saturation.has_value(),
                  fluid.has_wall_law),
      uniform_(find_uniform_medium(mesh.grid(), mesh.is_plain(), equation, fluid.viscosity)),
      source_(mesh.geometry(), equation.source, Rule::any, unknowns_.variables, Taken::as_mean),
      points_(mesh, equation),
      sources_vary_(source_.varies_in_time() || equation.source.follows_scalars() ||
                    points_.vary()) {
  const Index size = mesh.domain().size;
  if (!equation.source.is_zero() || !points_.empty() || boundaries_.needs_supply())
    view_.supply = supply_.ensure(size);
  if (fluid.carries_scalars && (!equation.source.is_zero() || !points_.empty()))
    recharge_.ensure(size);
  if (fluid.flow != nullptr && !(fluid.flow->wells.empty() && fluid.flow->exchanges.empty()) &&
      connections_.emplace(mesh, *fluid.flow, unknowns_.variables, view_).alter_matrix()) {
    view_.connected = connected_.ensure(size);
    uniform_.reset();
  }
  if (fluid.flow != nullptr && !fluid.flow->barriers.empty())
    barriers_.emplace(mesh, fluid.flow->barriers);
  if (equation.saturation) wetting_.emplace(mesh, *equation.saturation, unknowns_, view_);
  if (barriers_ && wetting_) wetting_->set_walls(barriers_->resistances());
  if (barriers_ || wetting_ || boundaries_.conductance_varies()) uniform_.reset();
  if (fluid.has_wall_law && boundaries_.has_free_faces()) view_.film = films_beyond_.ensure(size);
  if (view_.held != nullptr && !wetting_ && equation.stores())
    whole_capacity_ = std::exchange(view_.capacity, unheld_capacity_.ensure(size));
  holds_pointwise_heads_ = fluid.flow != nullptr && fluid.flow->has_pointwise_heads;
  if (!mesh.solids().empty() && mesh.shape().has_wall_faces) view_.leak = leak_.ensure(size);
  if (view_.has_cross_terms()) cross_flows_.ensure(size);
  for (const int variable : unknowns_.coupled) {
    source_slopes_.emplace_back(equation.source.names(variable) ? size : 0);
    if (variable == unknowns_.own) view_.source_slope = source_slopes_.back().data();
  }

  DataList data = fluid.flow == nullptr ? data_of(equation) : data_of(*fluid.flow);
  for (const FieldValue& force : fluid.force) data.in_cells.push_back(&force);
  for (int n = 0; unknowns_.variables != nullptr && n < std::ssize(unknowns_.variables->list());
       ++n) {
    const bool spans_the_step =
        n == unknowns_.own &&
        (wetting_ || storage_.varies() || storage_.melts() || boundaries_.is_nonlinear());
    if (data.names(n) || spans_the_step) named_.push_back(n);
  }
  const std::vector<const FieldValue*> values = data.all();
  data_varies_ = !named_.empty() || std::ranges::any_of(values, &FieldValue::varies_in_time);
  is_nonlinear_ =
      has_kinks() || storage_.melts() || boundaries_.is_nonlinear() ||
      std::ranges::any_of(values, [&](const FieldValue* value) { return unknowns_.enter(*value); });
  named_revision_ = revision_of_variables();
  resample();
}

template <class B>
Index DiffusionOperator<B>::revision_of_variables() const {
  Index sum = 0;
  for (const int number : named_) sum += unknowns_.variables->revision(number);
  return sum;
}

template <class B>
void DiffusionOperator<B>::resample() {
  sample_matrix_data();
  clear_held_capacity();
  sample_supply();
}

template <class B>
void DiffusionOperator<B>::hold(double time, CellView<double> values) {
  if (view_.held == nullptr) return;
  if (holds_pointwise_heads_) medium_.sample_force(time);
  connections_->hold(time, values);
}

template <class B>
void DiffusionOperator<B>::clear_held_capacity() {
  if (unheld_capacity_.empty()) return;
  CellView<const double> whole = whole_capacity_;
  CellView<const double> held = view_.held;
  CellView<double> capacity = unheld_capacity_.data();
  const double uniform = view_.uniform_capacity;
  for_each_cell(B{}, "unheld_capacity", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    capacity[cell] = (1 - held[cell]) * (whole == nullptr ? uniform : whole[cell]);
  });
}

template <class B>
WallMedium DiffusionOperator<B>::at_walls() const {
  WallMedium medium = medium_.at_walls();
  if (wetting_) medium.wetting = &wetting_->view();
  medium.films = boundaries_.films();
  return medium;
}

template <class B>
bool DiffusionOperator<B>::set_films(const double* films) {
  if (films_beyond_.empty()) return false;
  boundaries_.set_films(films, films_beyond_.data());
  if (!boundaries_.conductance_varies()) return false;
  sample_matrix_data(false);
  sample_supply();
  return true;
}

template <class B>
void DiffusionOperator<B>::set_time(double time) {
  const Index named = revision_of_variables();
  const bool keeps_medium = std::exchange(keeps_medium_, false) && time == time_;
  if (time == time_ && named == named_revision_) return;
  time_ = time;
  named_revision_ = named;
  if (medium_.force_varies()) medium_.sample_force(time);
  if (storage_.varies()) storage_.sample(time);
  if (storage_.varies() || is_nonlinear_) ++revision_;
  if (matrix_varies()) {
    sample_matrix_data(!keeps_medium);
  } else {
    if (boundaries_.varies()) boundaries_.sample(time, at_walls());
    if (connections_) connections_->sample(time, medium_.force_varies());
  }
  clear_held_capacity();
  const bool boundary_supply_varies =
      boundaries_.needs_supply() &&
      (boundaries_.varies() || medium_.varies() || medium_.force_varies());
  if (sources_vary_ || boundary_supply_varies) sample_supply();
}

template <class B>
std::string DiffusionOperator<B>::undefined_coefficient() const {
  std::vector<const Property<B>*> properties = medium_.properties();
  properties.push_back(storage_.property());
  for (const Property<B>* property : properties)
    if (property != nullptr && !property->is_finite()) return property->value().origin.key;
  return std::isfinite(sources_.gross) ? "" : equation_.source.origin.key;
}

template <class B>
void DiffusionOperator<B>::require_valid() const {
  for (const Property<B>* property : medium_.properties()) property->require_valid();
  if (storage_.property() != nullptr) storage_.property()->require_valid();
  if (connections_) connections_->bores().require_yield();
  if (!std::isfinite(sources_.gross)) source_.at_cells(time_, mesh_.new_field().data());
}

template <class B>
void DiffusionOperator<B>::sample_matrix_data(bool with_medium) {
  const bool has_new_heads = with_medium;
  with_medium = with_medium && (revision_ == 0 || medium_.varies() || medium_.disperses());
  if (with_medium) {
    medium_.sample(time_);
    if (barriers_) barriers_->apply(medium_.conductances());
    if (wetting_) wetting_->keep_saturated();
  }
  if (wetting_) wetting_->weigh_force();
  if (connections_) connections_->sample(time_, with_medium || medium_.force_varies());
  if (wetting_) wetting_->sample_cells();
  if (wetting_ && has_new_heads) wetting_->weigh_faces(medium_.conductances());
  boundaries_.sample(time_, at_walls());
  boundaries_.store_conductances(medium_.conductances(), leak_.data());
  store_connected();
}

template <class B>
void DiffusionOperator<B>::store_connected() {
  connected_.zero();
  if (!connected_.empty()) connections_->add_conductances(connected_.data());
  ++revision_;
}

template <class B>
void DiffusionOperator<B>::reconnect(CellView<const double> pressure) {
  if (connections_ && connections_->can_be_cut_off() && connections_->reconnect(pressure))
    store_connected();
}

template <class B>
void DiffusionOperator<B>::set_conductances(
    const std::function<void(int, FaceView<double>)>& write) {
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    write(axis, medium_.conductance(axis));
    fill_halo(B{}, mesh_.domain(), medium_.conductance(axis));
  }
  uniform_.reset();
  ++revision_;
}

/// One pass in dual numbers for each unknown that the source names.
template <class B>
void DiffusionOperator<B>::sample_nonlinear_source() {
  const Geometry geometry = mesh_.geometry();
  const FormulaView formula = source_.view(time_);
  const unsigned spans = source_.spans();
  const int open_pieces = source_.open_pieces();
  const double time = time_;
  CellView<double> supply = supply_.data();
  source_may_grow_ = false;
  for (const int variable : unknowns_.coupled) {
    CellView<double> slopes = source_slopes_[unknowns_.place_of(variable)].data();
    if (slopes == nullptr) continue;
    const auto store = [=] SEPTA_HD(Cell cell) {
      Site<Dual<1>> site(geometry.centre(cell), time, cell);
      site.seed = variable;
      const Dual<1> source = geometry.is_unmasked(cell)
                                 ? mean_over_cell(formula, geometry, site, spans, open_pieces)
                                 : Dual<1>(0);
      supply[cell] = source.value;
      slopes[cell] = geometry.volume(cell) * finite_slope(source.derivative[0]);
      return Totals<1, 1>{{std::fabs(slopes[cell]), slopes[cell]}};
    };
    const auto found = global_total(B{}, "nonlinear_source", geometry.domain, seldom(store));
    if (variable == unknowns_.own) source_conductance_ = found.sum();
    source_may_grow_ = source_may_grow_ || variable != unknowns_.own || found.max() > 0;
  }
}

template <class B>
void DiffusionOperator<B>::sample_supply() {
  if (supply_.empty()) return;
  unknowns_.enter(equation_.source) ? sample_nonlinear_source()
                                    : source_.at_cells(time_, supply_.data());
  sources_ = integrate_source(B{}, mesh_.geometry(), supply_.data());
  at_points_ = points_.add_to(view_, time_, supply_.data());
  sources_.add(at_points_);
  if (!recharge_.empty()) recharge_.copy_from(supply_.data());
  if (boundaries_.needs_supply()) boundaries_.add_supply(supply_.data());
  fill_halo(B{}, mesh_.domain(), supply_.data());
}

template <class B>
void DiffusionOperator<B>::net_inflow(CellView<const double> temperature, CellView<double> inflow,
                                      const FieldSet& stale) {
  Assembly<B, ScalarLaw<false>>::store_net_inflow({view_}, mesh_.domain(), temperature, inflow,
                                                  stale);
  add_extra_inflow(temperature, inflow);
  if (connections_) connections_->add_inflow(temperature, inflow);
}

template <class B>
void DiffusionOperator<B>::add_extra_inflow(CellView<const double> temperature,
                                            CellView<double> inflow, bool with_cross_terms) {
  const DiffusionView view = view_;
  FaceView<double> cross = with_cross_terms ? cross_flows_.data() : nullptr;
  if (view.force[0] == nullptr && cross == nullptr) return;
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    if (cross != nullptr) CrossTerms<B>::face_flows(view, temperature, axis, cross);
    for_each_cell(B{}, "extra_inflow", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      const auto flow = [&](Cell face) {
        return view.conductance[axis][face] * view.drive(face, axis) +
               (cross == nullptr ? 0 : cross[face]);
      };
      inflow[cell] += flow(cell) - flow(view.geometry.domain.shifted(cell, axis, 1));
    });
  }
}

template <class B>
void DiffusionOperator<B>::face_flows(CellView<const double> temperature, int axis,
                                      FaceView<double> flows, bool with_cross_terms) const {
  const DiffusionView view = view_;
  const bool crosses = with_cross_terms && view.has_cross_terms();
  if (crosses) CrossTerms<B>::face_flows(view, temperature, axis, flows);
  for_each_cell(B{}, "face_flows", mesh_.domain().faces(axis), [=] SEPTA_HD(Cell cell) {
    flows[cell] = view.two_point_flow(temperature, cell, axis) + (crosses ? flows[cell] : 0);
  });
}

template <class B>
Later<Inflows> DiffusionOperator<B>::inflows_later(AnyValues temperature, bool with_cross_terms) {
  Inflows result{std::vector<double>(6 + mesh_.solids().size()), sources_};
  if (connections_) result.total.add(connections_->budget(temperature.as<double>()));
  const DiffusionView view = view_;
  const FaceLaws laws = boundaries_.laws();
  std::vector<std::pair<int, Later<SideTotals>>> runs;
  for (const FaceGroup& run : mesh_.face_runs()) {
    Later<SideTotals> totals = global_total_later(
        B{}, "boundary_flows", mesh_.domain(), run.range(), [=] SEPTA_HD(Cell n) {
          const BoundaryFace face = laws.faces[n];
          const double driven = laws.driven_inflow(n, view);
          const double unseen = view.remainder == nullptr ? 0 : view.remainder[face.cell];
          const double inflow =
              laws.inflow(n, temperature[face.cell]) + driven - laws.conductance[n] * unseen;
          // Counting the drive and the rounding keeps the balance meaningful for a fluid at rest.
          const double rounding = 1e-16 * std::fabs(laws.conductance[n] * laws.ambient[n]);
          return on_side(face.side, inflow, std::fabs(inflow) + std::fabs(driven) + rounding);
        });
    runs.emplace_back(run.boundary, std::move(totals));
  }
  if (with_cross_terms && view.has_cross_terms())
    add_totals(result, 0, CrossTerms<B>::side_flows(mesh_, view, temperature.as<double>()));
  return [result = std::move(result), runs = std::move(runs)] {
    Inflows all = result;
    for (const auto& [boundary, totals] : runs) add_totals(all, boundary, totals());
    return all;
  };
}

template <class B>
double DiffusionOperator<B>::flow_norm(CellView<const double> temperature) const {
  const DiffusionView view = view_;
  const auto squares = [=] SEPTA_HD(Cell cell) {
    double sum = 0;
    SEPTA_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const double drop = temperature[cell - view.geometry.domain.step(axis)] - temperature[cell];
      sum += view.conductance[axis][cell] * drop * view.conductance[axis][cell] * drop;
    }
    return Sum{{sum}};
  };
  return std::sqrt(global_total(B{}, "flow_norm", mesh_.domain(), squares).sum());
}

template <class B>
Linearisation DiffusionOperator<B>::linearised(int variable, double rate,
                                               CellView<double> in_cell) {
  if (const Buffer<B>& slopes = source_slopes_[unknowns_.place_of(variable)]; !slopes.empty())
    Vectors<B>::combine(mesh_.domain(), 1, slopes.data(), 1, in_cell);
  boundaries_.add_slopes(variable, in_cell);
  for (int axis = 0; axis < mesh_.dimensions(); ++axis)
    if (const auto& k = medium_.property(axis); k && k->value().names(variable))
      boundaries_.add_slopes(variable, axis, k->view(), medium_.at_walls(),
                             medium_.wall_factor_slopes(variable, axis), in_cell);
  if (rate > 0) storage_.subtract_slopes(variable, rate, in_cell);
  return wetting_ ? wetting_->linearised(rate, in_cell) : medium_.linearised(variable);
}

template <class B>
void DiffusionOperator<B>::complete(const StencilView& matrix, bool with_cross_terms) const {
  for (int band = mesh_.dimensions(); band < matrix.bands; ++band)
    B::fill_bytes(matrix.lower[band], 0, mesh_.domain().size * sizeof(double));
  if (with_cross_terms && view_.has_cross_terms()) CrossTerms<B>::add_entries(view_, matrix);
  if (!connections_) return;
  connections_->add_bores(matrix.centre);
  connections_->decouple(matrix);
}

template <class B>
auto DiffusionOperator<B>::rates() const -> Rates {
  const DiffusionView view = view_;
  std::array<const double*, max_block_size> slopes{};
  int count = 0;
  for (const Buffer<B>& field : source_slopes_)
    if (!field.empty()) slopes[count++] = field.data();
  const auto gather = [=] SEPTA_HD(Cell cell) {
    if (!view.geometry.is_unmasked(cell)) return Totals<0, 3>{{0, 0, 0}};
    const double storage = view.storage(cell);
    if (!(storage > 0)) return Totals<0, 3>{{0, 0, 1}};
    double steepness = 0;
    for (int n = 0; n < count; ++n) steepness += std::fabs(slopes[n][cell]);
    return Totals<0, 3>{{view.total_conductance(cell) / storage, steepness / storage, 0}};
  };
  const auto found = global_total(B{}, "fastest_rates", mesh_.domain(), seldom(gather));
  // A semi-definite tensor is at most `dimensions` times its diagonal.
  return {found.max(0) * (view.has_cross_terms() ? mesh_.dimensions() : 1), found.max(1),
          found.max(2) == 0};
}

template <class B>
double DiffusionOperator<B>::abrupt_source_change() const {
  if (!equation_.source.follows_scalars()) return 0;
  const DiffusionView view = view_;
  const FormulaView formula = source_.view(time_);
  const double time = time_;
  const auto bound = [=] SEPTA_HD(Cell cell) {
    if (!(view.storage(cell) > 0)) return Maximum{{0}};
    Site<Interval> site(view.geometry.centre(cell), time, cell);
    site.spans_stretch = true;
    const Interval source = formula(site);
    const bool is_smooth = source.switches == 0 && source.roughness < 0.25;
    return Maximum{
        {is_smooth ? 0 : source.width() * view.geometry.volume(cell) / view.storage(cell)}};
  };
  return global_total(B{}, "abrupt_source", mesh_.domain(), seldom(bound)).max();
}

/// From the conductances, which know of thin zones, as the conductivity that each implies.
template <class B>
double DiffusionOperator<B>::contrast(double rate) const {
  if (uniform_) return 1;
  if (rate == 0 && contrast_revision_ == revision_) return steady_contrast_;
  const DiffusionView view = view_;
  const auto gather = [=] SEPTA_HD(Cell cell) {
    Extremes found;
    const Geometry& geometry = view.geometry;
    for (int axis = 0; axis < geometry.domain.dimensions; ++axis) {
      const double conductance = view.conductance[axis][cell];
      if (!(conductance > 0) || !lies_between_cells(geometry, cell, axis) ||
          geometry.is_cut(cell) || geometry.is_cut(cell - geometry.domain.step(axis)))
        continue;
      const double shape =
          geometry.area(cell, axis) * geometry.axis(axis).inverse_spacing[cell.along(axis)];
      found.include({{-(conductance + rate * view.storage(cell)) / shape, conductance / shape}});
    }
    return found;
  };
  const FieldRange range =
      FieldRange::of(global_total(B{}, "contrast", mesh_.domain(), seldom(gather)));
  const double ratio = range.highest > range.lowest ? range.highest / range.lowest : 1;
  if (rate != 0) return ratio;
  contrast_revision_ = revision_;
  return steady_contrast_ = ratio;
}

template class DiffusionOperator<CompiledBackend>;

}  // namespace septa
