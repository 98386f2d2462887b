#include "solver/finite_volume/storage.hpp"

#include "kernels/global_sum.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/nonlinear/root.hpp"

namespace septa {
namespace {

using Phase = MeltingView::Phase;

/// What a cell gains per volume when its unknown changes, and the slope of that.
struct Gain {
  MeltingView melting;
  PropertyView property;
  bool is_nonlinear;
  CellView<const double> capacity;
  double uniform_capacity;

  SEPTA_HD Dual<1> operator()(Cell cell, Phase from, double change, double more_capacity) const {
    const Phase to = melting.shifted(cell, from, change);
    const double linear = capacity == nullptr ? uniform_capacity : capacity[cell];
    const double secant =
        is_nonlinear ? property.mean(cell, from.temperature, to.temperature) : linear;
    const double tangent = is_nonlinear ? property.at(cell, to.temperature) : linear;
    const double slope = melting.slope(cell, to);
    return {(secant + more_capacity) * (to.temperature - from.temperature) +
                (to.content - from.content),
            0, (tangent + more_capacity) * slope + melting.capacity * (1 - slope)};
  }
  /// The change that gains this much.
  SEPTA_HD double inverse(Cell cell, Phase from, double gained, double more_capacity) const {
    return increasing_root(
        [&](double change) { return (*this)(cell, from, change, more_capacity) - Dual<1>(gained); },
        0);
  }
};

template <class B>
double mean_capacity(B backend, const DiffusionView& view) {
  const auto sums =
      global_total(backend, "mean_capacity", view.geometry.domain, [=] SEPTA_HD(Cell cell) {
        return Totals<2>{
            {view.storage(cell), view.storage(cell) > 0 ? view.geometry.volume(cell) : 0}};
      });
  return sums.sum(0) > 0 ? sums.sum(0) / sums.sum(1) : 1;
}

}  // namespace

template <class B>
Storage<B>::Storage(const Mesh<B>& mesh, const DiffusionEquation& equation,
                    const Unknowns& unknowns, DiffusionView& view)
    : mesh_(mesh),
      capacity_(equation.capacity),
      unknowns_(unknowns),
      view_(view),
      follows_itself_(capacity_.names(unknowns.own)) {
  const Geometry& geometry = mesh.geometry();
  if (capacity_.is_constant() && geometry.mask == nullptr) {
    view.uniform_capacity = capacity_.at({}, 0);
  } else {
    view.capacity = secant_.ensure(geometry.domain.size);
    if (capacity_.follows_scalars())
      property_.emplace(mesh, capacity_, unknowns);
    else
      sampler_.emplace(geometry, capacity_, Rule::not_negative, nullptr, Taken::as_mean);
    sample(0);
  }
  if (!equation.melting) return;
  for (Buffer<B>* field : {&melting_point_, &latent_, &liquid_, &content_, &gain_})
    *field = mesh.new_field();
  Sampler<B>(geometry, equation.melting->at).at_cells(0, melting_point_.data());
  Sampler<B>(geometry, equation.melting->latent, Rule::not_negative, nullptr, Taken::as_mean)
      .at_cells(0, latent_.data());
  melting_ = {melting_point_.data(), latent_.data(), equation.melting->range,
              mean_capacity(B{}, view)};
  reset_content(unknowns.field().end);
  accept();
}

/// Time and the other variables stand at the middle of the stretch, which is of second order.
template <class B>
void Storage<B>::sample(double time) {
  const Variable own = unknowns_.variables == nullptr ? Variable{} : unknowns_.field();
  const double middle = own.to > own.from ? (own.from + own.to) / 2 : time;
  CellView<double> secant = secant_.data();
  if (sampler_) {
    sampler_->at_cells(middle, secant);
    return fill_halo(B{}, mesh_.domain(), secant);
  }
  const Subdomain& domain = mesh_.domain();
  const auto tangent_in = [&](Buffer<B>& field) {
    return follows_itself_ ? field.ensure(domain.size) : nullptr;
  };
  if (!between_) return sample_property(middle, secant, tangent_in(tangent_));
  const auto [from, to, share] = *between_;
  sample_property(share == 0 ? from : to, secant, tangent_in(tangent_));
  if (share == 0) return;
  sample_property(from, at_start_[0].ensure(domain.size), tangent_in(at_start_[1]));
  Vectors<B>::combine(domain, 1 - share, at_start_[0].data(), share, secant);
  fill_halo(B{}, domain, secant);
  if (follows_itself_)
    Vectors<B>::combine(domain, 1 - share, at_start_[1].data(), share, tangent_.data());
}

template <class B>
void Storage<B>::sample_property(double time, CellView<double> secant, CellView<double> tangent) {
  property_->sample(time, secant);
  if (!follows_itself_) return;
  const Variable own = unknowns_.field();
  const Geometry geometry = mesh_.geometry();
  const PropertyView capacity = property_->view();
  const auto store = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return;
    tangent[cell] = secant[cell] = capacity.at(cell, own.end[cell]);
    if (own.end[cell] != own.start[cell])
      secant[cell] = capacity.mean(cell, own.start[cell], own.end[cell]);
  };
  for_each_cell(B{}, "secant_capacity", geometry.domain, seldom(store));
}

/// By Leibniz's rule, the slope of ∫ capacity dT is the capacity at the upper limit.
template <class B>
void Storage<B>::subtract_slopes(int variable, double rate, CellView<double> in_cell) const {
  if (!capacity_.names(variable)) return;
  const Geometry geometry = mesh_.geometry();
  const PropertyView capacity = property_->view();
  const Variable own = unknowns_.field();
  CellView<const double> secant = secant_.data();
  CellView<const double> tangent = tangent_.data();
  const auto subtract = [=] SEPTA_HD(Cell cell) {
    if (!geometry.is_unmasked(cell)) return;
    const double slope =
        variable == capacity.own
            ? tangent[cell] - secant[cell]
            : (own.end[cell] - own.start[cell]) *
                  capacity.mean<Dual<1>>(cell, own.start[cell], own.end[cell], variable)
                      .derivative[0];
    in_cell[cell] -= rate * geometry.volume(cell) * slope;
  };
  for_each_cell(B{}, "capacity_slopes", geometry.domain, seldom(subtract));
}

template <class B>
void Storage<B>::shorten(CellView<const double> values, Corrections corrections) const {
  if (!follows_itself_) return;
  const Geometry geometry = mesh_.geometry();
  const Gain gain{melting_, property_->view(), true, nullptr, 0};
  CellView<const double> content = content_.data();
  const auto shorten_one = [=] SEPTA_HD(Cell cell) {
    const double change = corrections[cell];
    if (!geometry.is_unmasked(cell) || change == 0) return;
    const Phase phase{values[cell], content == nullptr ? 0 : content[cell]};
    const double secant = gain(cell, phase, change, 0).value / change;
    const double tangent = std::fmax(gain(cell, phase, 0, 0).derivative[0], 1e-3 * secant);
    if (secant > 2 * tangent) corrections[cell] = gain.inverse(cell, phase, tangent * change, 0);
  };
  for_each_cell(B{}, "shorten_corrections", geometry.domain, seldom(shorten_one));
}

template <class B>
void Storage<B>::invert(CellView<const double> start, CellView<double> gained,
                        CellView<const double> leak, double step, CellView<double> values) {
  const Geometry geometry = mesh_.geometry();
  const Gain gain{melting_, follows_itself_ ? property_->view() : PropertyView{}, follows_itself_,
                  view_.capacity, view_.uniform_capacity};
  CellView<const double> liquid = liquid_.data();
  CellView<double> content = content_.data();
  CellView<double> latent_gain = gain_.data();
  const auto invert_one = [=] SEPTA_HD(Cell cell) {
    values[cell] = start[cell];
    if (!geometry.is_unmasked(cell)) return;
    const double volume = geometry.volume(cell);
    const Phase from{start[cell], liquid == nullptr ? 0 : liquid[cell] * gain.melting.latent[cell]};
    const double more = leak == nullptr ? 0 : step * leak[cell] / volume;
    const Phase to =
        gain.melting.shifted(cell, from, gain.inverse(cell, from, gained[cell] / volume, more));
    values[cell] = to.temperature + 0 * gained[cell];  // NaN must show
    gained[cell] -= more * volume * (to.temperature - from.temperature);
    if (liquid == nullptr) return;
    content[cell] = to.content;
    latent_gain[cell] = volume * (to.content - from.content);
  };
  for_each_cell(B{}, "invert_storage", geometry.domain, seldom(invert_one));
}

template <class B>
void Storage<B>::reset_content(CellView<const double> values) {
  if (!melts()) return;
  const Geometry geometry = mesh_.geometry();
  const MeltingView melting = melting_;
  CellView<const double> liquid = liquid_.data();
  CellView<double> content = content_.data();
  CellView<double> gain = gain_.data();
  const auto reset = [=] SEPTA_HD(Cell cell) {
    const double before = melting.latent[cell] * liquid[cell];
    const bool stays =
        values == nullptr || (melting.range == 0 && values[cell] == melting.at[cell]);
    content[cell] = stays ? before : melting.latent[cell] * melting.liquid_at(cell, values[cell]);
    gain[cell] = geometry.volume(cell) * (content[cell] - before);
  };
  for_each_cell(B{}, "reset_latent_heat", geometry.domain, seldom(reset));
}

template <class B>
void Storage<B>::advance(Corrections corrections, double share, CellView<double> values) {
  const Geometry geometry = mesh_.geometry();
  const MeltingView melting = melting_;
  CellView<const double> liquid = liquid_.data();
  CellView<double> content = content_.data();
  CellView<double> gain = gain_.data();
  const auto advance_one = [=] SEPTA_HD(Cell cell) {
    if (corrections[cell] == 0) return;
    const Phase phase =
        melting.shifted(cell, {values[cell], content[cell]}, share * corrections[cell]);
    values[cell] = phase.temperature;
    content[cell] = phase.content;
    gain[cell] = geometry.volume(cell) * (phase.content - melting.latent[cell] * liquid[cell]);
  };
  for_each_cell(B{}, "advance_enthalpy", geometry.domain, seldom(advance_one));
}

template <class B>
std::array<Argument, 2> Storage<B>::arguments(CellView<const double> values) {
  const Subdomain& domain = mesh_.domain();
  const MeltingView melting = melting_;
  CellView<const double> content = content_.data();
  CellView<double> of_temperature = slopes_[0].ensure(domain.size);
  CellView<double> of_content = slopes_[1].ensure(domain.size);
  const auto store = [=] SEPTA_HD(Cell cell) {
    of_temperature[cell] = melting.slope(cell, {values[cell], content[cell]});
    of_content[cell] = melting.capacity * (1 - of_temperature[cell]);
  };
  for_each_cell(B{}, "enthalpy_slopes", domain, seldom(store));
  fill_halos(B{}, domain, {of_temperature, of_content});
  return {{{values, of_temperature}, {content, of_content}}};
}

template <class B>
Inflows Storage<B>::carry_in(const LatentHeatLaw& law, const FaceLaws& faces) {
  const MeltingView melting = melting_;
  const Location* locations = mesh_.face_locations();
  CellView<double> content = content_.data();
  const auto carry = [=] SEPTA_HD(Cell n) {
    const BoundaryFace face = faces.faces[n];
    const Cell stored = law.geometry.face(cell_of(face, locations[n]), face.side);
    const double inward =
        (is_high(face.side) ? -1 : 1) * law.volume_flow({stored, axis_of(face.side)});
    const bool is_given = inward > 0 && gives_a_value(faces.kind[n]);
    const double carried =
        is_given ? melting.latent[face.cell] * melting.liquid_at(face.cell, faces.carried[n])
                 : content[face.cell];
    content[beyond(law.geometry.domain, face)] = carried;
    return on_side(face.side, inward * carried, std::fabs(inward * carried));
  };
  Inflows result{std::vector<double>(6 + mesh_.solids().size()), {}};
  add_totals(result, 0,
             global_total(B{}, "carried_latent_heat", mesh_.domain(),
                          mesh_.face_runs().front().range(), seldom(carry)));
  fill_halo(B{}, mesh_.domain(), content);
  return result;
}

template <class B>
Budget Storage<B>::accept() {
  if (!melts()) return {};
  CellView<const double> latent = latent_.data();
  CellView<const double> content = content_.data();
  CellView<const double> gain = gain_.data();
  CellView<double> liquid = liquid_.data();
  const auto sums = global_total(B{}, "liquid_fraction", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    liquid[cell] = content[cell] / (latent[cell] > 0 ? latent[cell] : 1);
    return Totals<2>{{gain[cell], std::fabs(gain[cell])}};
  });
  fill_halo(B{}, mesh_.domain(), liquid);
  reset_content();
  return {sums.sum(0), sums.sum(1)};
}

template class Storage<CompiledBackend>;

}  // namespace septa
