#include "solver/finite_volume/diffusion/point_sources.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/conduction_profile.hpp"

namespace septa {
namespace {

/// Each takes about 150 kB. So many are a distributed source, whose cells need no such care.
constexpr std::size_t most_poles = 1000;

/// How the flux in a cell compares with that in a uniform medium, by the ratio of the cell's
/// conductivity to the source's. It is that ratio for a source on a plane between two media, and
/// levels off in a good conductor.
struct FluxFactor {
  static constexpr double knee = 2.5;
  double ratio;

  SEPTA_HD FluxFactor(const DiffusionView& view, Index cell, double at_source)
      : ratio(open_share(view, cell) * view.conductivity[0][cell] / at_source) {}
  SEPTA_HD static double open_share(const DiffusionView& view, Index cell) {
    return view.geometry.thickness == nullptr ? 1 : view.geometry.thickness[cell];
  }

  SEPTA_HD double excess() const { return ratio < knee ? 1 : ratio - knee + 1; }
  SEPTA_HD double value() const { return ratio < knee ? ratio : knee + 1 - 1 / excess(); }
  SEPTA_HD double slope() const { return 1 / (excess() * excess()); }
  /// The same for the potential.
  SEPTA_HD double of_potential() const { return ratio < knee ? 1 : value() / ratio; }
  SEPTA_HD double slope_of_potential() const {
    return ratio < knee ? 0 : (slope() - of_potential()) / ratio;
  }
};

/// The cells may lie on several ranks.
template <class B>
void share_out(B backend, const DiffusionView& view, const PointShares& shares,
               CellView<double> supply) {
  constexpr int corners = PointShares::corners;
  const auto weigh = [=] SEPTA_HD(Cell n) {
    const Geometry& geometry = view.geometry;
    for (int corner = 0; corner < corners; ++corner) {
      const Cell cell = shares.cell(geometry.domain, n, corner);
      const bool conducts =
          geometry.domain.box.contains(cell.ijk()) && geometry.is_shown(cell) &&
          (corner == 0 || view.total_conductance(cell) > 0 || view.storage(cell) > 0);
      shares.weight(n, corner) = 0;
      shares.takes(n, corner) = conducts ? 1 : 0;
    }
    if (!shares.points[n].is_here) return;
    const Neighbourhood around(geometry, shares.points[n], ConductionProfile{view, nullptr});
    for (int corner = 0; corner < corners; ++corner)
      shares.weight(n, corner) = around.weight(corner);
  };
  for_each_cell(backend, "point_shares", Range::flat(shares.count), seldom(weigh));
  sum_over_ranks(backend, view.geometry.domain, shares.table, Index{shares.count} * 2 * corners);
  // One thread, as cells may repeat.
  run_once(backend, "point_sources", [=] SEPTA_HD() {
    const Subdomain& domain = view.geometry.domain;
    for (Index n = 0; n < shares.count; ++n) {
      double weights = 0;
      for (int corner = 0; corner < corners; ++corner)
        weights += shares.weight(n, corner) * shares.takes(n, corner);
      for (int corner = 0; corner < corners; ++corner)
        if (const Cell cell = shares.cell(domain, n, corner); domain.box.contains(cell.ijk()))
          supply[cell] +=
              shares.rates[n] * shares.weight(n, corner) * shares.takes(n, corner) / weights;
    }
  });
}

template <class B>
std::vector<PointInCell> on_host(B /*backend*/, const PointInCell* points, int count) {
  std::vector<PointInCell> copy(count);
  if (count > 0) B::download(copy.data(), points, count * sizeof(PointInCell));
  return copy;
}

}  // namespace

template <class B>
PointSources<B>::PointSources(const Mesh<B>& mesh, const DiffusionEquation& equation)
    : mesh_(mesh), sources_(equation.point_sources), device_rates_(std::ssize(sources_)) {
  std::vector<Point> places;
  for (const PointSource& source : sources_) places.push_back(source.at);
  const std::vector<PointInCell> points = mesh.find(places);
  for (std::size_t n = 0; n < points.size(); ++n)
    if (!points[n].found)
      refuse(sources_[n].origin, "lies at " + format_point(places[n], mesh.dimensions()) +
                                     ", in a masked cell. Move it to an active one.");
  points_ = Buffer<B, PointInCell>(points);
  shares_ = {static_cast<int>(points.size()), points_.data(), device_rates_.data(),
             table_.ensure(points_.size() * 2 * PointShares::corners)};

  if (!equation.removes_singularities || places.size() > most_poles) return;
  std::array<bool, 6> is_held{};
  for (int side = 0; side < 6; ++side)
    for (const ScalarCondition& condition : equation.boundaries.sides[side]) {
      if (!condition.where.is_constant() || condition.where.is_zero()) continue;
      is_held[side] = condition.kind == ScalarCondition::Kind::value;
      break;
    }
  const Subdomain& domain = mesh.domain();
  for (const Point& place : places) {
    Pole& pole = poles_.emplace_back(Pole{Singularity(mesh.grid(), place, is_held)});
    std::vector<Entry> own;
    for (const auto& [cell, correction, share] : pole.singularity.entries())
      if (domain.global_box().contains(cell))
        own.push_back({domain.cell(domain.local(cell)), correction, share});
    pole.entries = Buffer<B, Entry>(own);
  }
}

template <class B>
bool PointSources<B>::vary() const {
  return std::ranges::any_of(sources_, &FieldValue::varies_in_time, &PointSource::rate);
}

template <class B>
Budget PointSources<B>::add_to(const DiffusionView& view, double time, CellView<double> supply) {
  Budget total;
  if (empty()) return total;
  rates_.clear();
  for (const PointSource& source : sources_) {
    const Int3 cell = mesh_.grid().locate(source.at);
    const double rate = rates_.emplace_back(source.rate.at(source.at, time, cell));
    if (!std::isfinite(rate))
      reject_value(source.rate, Rule::any, rate, format_point(source.at, mesh_.dimensions()), cell,
                   time);
    total.add({rate, std::abs(rate)});
  }
  shared_rates_ = rates_;
  for (int n = 0; n < std::ssize(poles_); ++n)
    if (rates_[n] != 0) shared_rates_[n] *= 1 - add_corrections(view, n, supply);
  B::upload(device_rates_.data(), shared_rates_.data(), device_rates_.bytes());
  share_out(B{}, view, shares_, supply);
  return total;
}

template <class B>
double PointSources<B>::add_corrections(const DiffusionView& view, int number,
                                        CellView<double> supply) {
  Pole& pole = poles_[number];
  const Entry* entries = pole.entries.data();
  const Range all = Range::flat(static_cast<int>(pole.entries.size()));
  const auto weigh = [=] SEPTA_HD(Cell n) {
    return Sum{{entries[n].share * FluxFactor(view, entries[n].cell, 1).ratio}};
  };
  const double mean = pole.conductivity =
      global_total(B{}, "pole_conductivity", mesh_.domain(), all, seldom(weigh)).sum();
  if (!(mean > 0)) return 0;
  const double rate = rates_[number];
  const auto add = [=] SEPTA_HD(Cell n) {
    const double part = entries[n].correction * FluxFactor(view, entries[n].cell, mean).value();
    supply[entries[n].cell] += rate * part;
    return Sum{{part}};
  };
  return global_total(B{}, "pole_corrections", mesh_.domain(), all, seldom(add)).sum();
}

template <class B>
Buffer<B> PointSources<B>::interpolation_errors(const Pole& pole,
                                                const std::vector<PointInCell>& probes) const {
  std::vector<double> errors;
  errors.reserve(probes.size());
  for (const PointInCell& probe : probes)
    errors.push_back(probe.is_here ? pole.singularity.interpolation_error(
                                         mesh_.domain().global(probe.cell.ijk()), probe.offset)
                                   : 0);
  return Buffer<B>(errors);
}

template <class B>
void PointSources<B>::correct(const DiffusionView& view, const PointInCell* points, int count,
                              double* values) const {
  if (poles_.empty()) return;
  const std::vector<PointInCell> probes = on_host(B{}, points, count);
  for (std::size_t number = 0; number < poles_.size(); ++number) {
    const double mean = poles_[number].conductivity;
    if (!(mean > 0)) continue;
    const Buffer<B> found = interpolation_errors(poles_[number], probes);
    const double* errors = found.data();
    const double strength = rates_[number] / mean;
    const auto add = [=] SEPTA_HD(Cell n) {
      if (errors[n] != 0)
        values[n] += strength * errors[n] * FluxFactor(view, points[n].cell, mean).of_potential();
    };
    for_each_cell(B{}, "correct_probes", Range::flat(count), seldom(add));
    B::synchronize();
  }
}

template <class B>
void PointSources<B>::add_slopes(const DiffusionView& view, CellView<const double> multipliers,
                                 const WeightedPoints& probes, CellView<double> slopes) const {
  const PointShares shares = shares_;
  for (int number = 0; number < std::ssize(poles_); ++number) {
    const Pole& pole = poles_[number];
    const double mean = pole.conductivity;
    if (!(mean > 0)) continue;
    const Buffer<B> found = interpolation_errors(pole, on_host(B{}, probes.points, probes.count));
    const double* errors = found.data();
    const double strength = rates_[number] / mean;
    // One thread, as probes may share a cell.
    const auto at_points = [=] SEPTA_HD(Cell /*only*/) {
      double by_mean = 0;
      for (int n = 0; n < probes.count; ++n) {
        const Cell cell = probes.points[n].cell;
        const FluxFactor factor(view, cell, mean);
        const double size = probes.weights[n] * strength * errors[n] / mean;
        slopes[cell] += size * factor.slope_of_potential() * FluxFactor::open_share(view, cell);
        by_mean -= size * factor.slope();
      }
      return Totals<2>{{by_mean, shares.mean(view.geometry, number,
                                             ConductionProfile{view, nullptr}, multipliers)}};
    };
    const auto sums = total(B{}, "probe_slopes", Range::flat(1), seldom(at_points));
    const double at_source = sums.sum(1);
    const Entry* entries = pole.entries.data();
    const Range all = Range::flat(static_cast<int>(pole.entries.size()));
    const auto add_own = [=] SEPTA_HD(Cell n) {
      const Index cell = entries[n].cell;
      const FluxFactor factor(view, cell, mean);
      const double slope =
          strength * (multipliers[cell] - at_source) * entries[n].correction * factor.slope();
      slopes[cell] += slope * FluxFactor::open_share(view, cell);
      return Sum{{-slope * factor.ratio}};
    };
    const double by_mean = sums.sum(0) + total(B{}, "pole_slopes", all, seldom(add_own)).sum();
    const auto add_shared = [=] SEPTA_HD(Cell n) {
      const Index cell = entries[n].cell;
      slopes[cell] += by_mean * entries[n].share * FluxFactor::open_share(view, cell);
    };
    for_each_cell(B{}, "pole_mean_slopes", all, seldom(add_shared));
  }
}

template class PointSources<CompiledBackend>;

}  // namespace septa
