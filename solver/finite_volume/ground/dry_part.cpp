#include "solver/finite_volume/ground/dry_part.hpp"

#include "grid/program.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/face_fields.hpp"
#include "solver/finite_volume/ground/evaporation.hpp"

namespace septa {

template <class B>
DryPart<B>::DryPart(const Mesh<B>& mesh, const Problem& problem, const Unknowns& unknowns)
    : TableStorage<B>(mesh, problem, unknowns),
      capacity_(mesh, problem.scalars[unknowns.own].dry_ground->capacity, unknowns),
      wet_(mesh.geometry(), wet_share(problem, problem.flow.pressure.saturation->unconfined),
           Rule::unchecked, unknowns.variables),
      evaporating_(problem.scalars[unknowns.own].evaporates ? -1
                                                            : evaporating_owner(problem.flow)) {
  for (Buffer<B>* field :
       {&yield_, &tangent_, &retention_, &wetted_, &crusting_, &dry_volume_, &amount_})
    *field = mesh.new_field();
  if (capacity_.value().names(unknowns.own)) this->slope_ = mesh.new_field();
  const Saturation& saturation = *problem.flow.pressure.saturation;
  Sampler<B>(mesh.geometry(), select(saturation.yielding, saturation.specific_yield, 0))
      .at_cells(0, yield_.data());
  // The daughters of a chain are made in wet ground alone, so their parents must rest here.
  const FieldValue& rate = problem.scalars[unknowns.own].dry_ground->decay;
  if (!rate.is_zero() && unknowns.coupled.size() == 1) decay_.emplace(mesh.geometry(), rate);
}

template <class B>
void DryPart<B>::sample_retention(double time) {
  CellView<double> tangent = tangent_.data();
  capacity_.sample(time, tangent);
  const Geometry geometry = this->mesh_.of_fluid().geometry();
  const PropertyView capacity = capacity_.view();
  CellView<const double> values = this->slope_.empty() ? nullptr : this->unknowns_.field().end;
  CellView<const double> yield = yield_.data();
  CellView<double> retention = retention_.data();
  const auto store = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell) || !(yield[cell] > 0)) return;
    const bool is_linear = values == nullptr || values[cell] == 0;
    const double mean = is_linear ? tangent[cell] : capacity.mean(cell, 0, values[cell]);
    retention[cell] = larger(mean - yield[cell], 0);
  };
  for_each_cell(B{}, "retention", geometry.domain, seldom(store));
}

template <class B>
void DryPart<B>::sample_evaporation(const InnerFlows& flows) {
  if (evaporating_ < 0) return;
  crusting_.zero();
  const ConnectionList list = flows.connections;
  const double* connected = flows.connected;
  const int owner = evaporating_;
  CellView<double> evaporated = crusting_.data();
  const auto add = [=] SEPTA_HD(Cell cell) {
    list.add_to_cell(cell, evaporated,
                     [&](int n) { return list.owner[n] == owner ? larger(-connected[n], 0) : 0; });
  };
  for_each_cell(B{}, "evaporating_cells", Range::flat(list.cell_count), seldom(add));
}

/// Over half the step, before it and after it: Strang's splitting.
template <class B>
void DryPart<B>::decay(const Step& step, CellView<double> amounts) {
  if (!decay_) return;
  CellView<double> rates = this->sink_.data();
  decay_->at_cells(step.at(0.5), rates);
  CellView<const double> capacity = tangent_.data();
  const double time = step.length / 2;
  const auto reduce = [=] SEPTA_HD(Cell cell) {
    if (rates[cell] < 0 && capacity[cell] > 0)
      amounts[cell] *= std::exp(time * rates[cell] / capacity[cell]);
  };
  for_each_cell(B{}, "dry_decay", this->mesh_.domain(), seldom(reduce));
}

/// At first the dry part has the value of its cell.
template <class B>
void DryPart<B>::start(const Step& step, const FluidFlows& flows, CellView<const double> values) {
  const Geometry geometry = this->mesh_.of_fluid().geometry();
  CellView<const double> retention = retention_.data();
  const bool is_first = held_.empty();
  if (std::isnan(capacity_.view().time)) sample_retention(step.start);
  CellView<double> held = held_.ensure(geometry.domain.size);
  const auto fill = [=] SEPTA_HD(Cell cell) { held[cell] = retention[cell] * values[cell]; };
  if (is_first) for_each_cell(B{}, "fill_dry_part", geometry.domain, seldom(fill));

  step_ = step;
  CellView<double> amount = amount_.data();
  amount_.copy_from(held);
  decay(step, amount);
  sample_evaporation(*flows.inner);
  CellView<double> wetted = wetted_.data();
  CellView<double> dry_volume = dry_volume_.data();
  wet_.at_cells(this->head().from, wetted);
  wet_.at_cells(this->head().to, dry_volume);
  CellView<double> crusting = crusting_.data();
  CellView<double> supply = this->supply_.data();
  CellView<const double> yield = yield_.data();
  const double rate = 1 / step.length;
  const auto share_out = [=] SEPTA_HD(Cell cell) {
    // A film that kept all its solute would grow infinitely salty.
    constexpr double film = 0.01;
    const double volume = geometry.is_unmasked(cell) ? geometry.volume(cell) : 0;
    const double wet = dry_volume[cell];
    const double before = yield[cell] > 0 ? wetted[cell] : wet;
    const double density = amount[cell];
    wetted[cell] = rate * volume * (wet - before);
    dry_volume[cell] = volume * (1 - wet);
    crusting[cell] *= larger(1 - wet / film, 0);
    supply[cell] = larger(wetted[cell], 0) * density;
    amount[cell] = volume * (1 - larger(wet, before)) * density;
    if (!(wetted[cell] > 0) || (density == 0 && retention[cell] == 0)) return Extremes{};
    return extremes_of(density / retention[cell]);
  };
  this->range_ = FieldRange::of(global_total(B{}, "dry_part", geometry.domain, seldom(share_out)));
  this->acts_ = true;
  weigh();
}

template <class B>
void DryPart<B>::weigh() {
  CellView<const double> wetted = wetted_.data();
  CellView<const double> crusting = crusting_.data();
  CellView<const double> retention = retention_.data();
  CellView<const double> tangent = tangent_.data();
  CellView<const double> yield = yield_.data();
  CellView<double> sink = this->sink_.data();
  CellView<double> slope = this->slope_.data();
  const auto store = [=] SEPTA_HD(Cell cell) {
    const double rise = retention[cell] > 0 ? larger(wetted[cell], 0) : 0;
    sink[cell] = crusting[cell] + rise * retention[cell];
    if (slope != nullptr) slope[cell] = crusting[cell] + rise * (tangent[cell] - yield[cell]);
  };
  for_each_cell(B{}, "weigh_dry_part", this->mesh_.domain(), seldom(store));
}

template <class B>
void DryPart<B>::sample(double time) {
  if (!capacity_.value().follows_scalars()) return;
  sample_retention(time);
  if (this->acts_) weigh();
}

template <class B>
void DryPart<B>::add_stage(CellView<const double> values, double weight) {
  CellView<const double> wetted = wetted_.data();
  CellView<const double> crusting = crusting_.data();
  CellView<const double> retention = retention_.data();
  CellView<double> amount = amount_.data();
  const auto add = [=] SEPTA_HD(Cell cell) {
    amount[cell] +=
        weight * (crusting[cell] + larger(-wetted[cell], 0) * retention[cell]) * values[cell];
  };
  for_each_cell(B{}, "leave_in_dry_part", this->mesh_.domain(), seldom(add));
}

template <class B>
void DryPart<B>::accept() {
  if (!std::exchange(this->acts_, false)) return;
  CellView<const double> amount = amount_.data();
  CellView<const double> dry_volume = dry_volume_.data();
  CellView<double> held = held_.data();
  const auto spread = [=] SEPTA_HD(Cell cell) {
    if (dry_volume[cell] > 0) held[cell] = amount[cell] / dry_volume[cell];
  };
  for_each_cell(B{}, "spread_in_dry_part", this->mesh_.domain(), seldom(spread));
  decay(step_, held);
}

template <class B>
void DryPart<B>::archive(const ArchiveGroup& state) {
  if (state.is_loading() ? !state.takes("dry_part") : held_.empty()) return;
  const Subdomain& domain = this->mesh_.domain();
  state.keep_cells(B{}, "dry_part", domain, held_.ensure(domain.size));
}

template class DryPart<CompiledBackend>;

}  // namespace septa
