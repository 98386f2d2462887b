#include "solver/finite_volume/wells/bores.hpp"

#include <algorithm>

#include "grid/sampler.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/wells/along_wells.hpp"
#include "solver/finite_volume/wells/screen_index.hpp"
#include "solver/nonlinear/root.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

/// What the rank that holds a screen tells the others, beside the arrays of the BoreView.
struct ScreenData {
  double* radius;  ///< the equivalent one, with the skin; 0 in an impermeable cell
  double* force;
  double* elevation;
};
constexpr int shared_arrays = 6;

SEPTA_HD inline void index_screen(const DiffusionView& view, const BoreView& bores,
                                  const ScreenData& data, int first) {
  const Geometry& geometry = view.geometry;
  const Cell cell = geometry.domain.cell(bores.list.location[first].cell);
  const Tap* taps = bores.taps + first;
  const ScreenIndex screen({&view, &view, &view, &view}, cell, taps,
                           bores.wells[bores.list.owner[first]].radius);
  data.radius[first] = screen.radius;
  for (int n = 0; n < taps->count; ++n) {
    bores.weight[first + n] = screen.weights[taps[n].corner];
    bores.index[first + n] = screen.weights[taps[n].corner] * screen.index;
    bores.drains[first + n] = view.unconfined != nullptr && view.unconfined[cell] != 0 ? 1 : 0;
    data.elevation[first + n] = geometry.position(screen.cells[taps[n].corner], 2);
  }
  if (view.force[2] != nullptr) data.force[first] = view.force[2][cell];
}

/// One well, with its pressures counted from that of its first cell, so that the datum drops out.
struct Bore {
  const BoreView& bores;
  Index well;
  const double* along;
  const double* unseen;
  double datum = along[bores.list.first[well]];

  SEPTA_HD Dual<2> flow(int n, double pressure) const {
    const auto in_ground = [&](int m) {
      return along[m] - datum + (unseen == nullptr ? 0 : unseen[m]);
    };
    return bores.flow(n, pressure + bores.rise[n], bores.at_screen(n, in_ground), datum);
  }
  SEPTA_HD Dual<1> rate(double pressure) const {
    Dual<2> sum(0);
    for (int n = bores.list.first[well]; n < bores.list.first[well + 1]; ++n)
      sum = sum + flow(n, pressure);
    return {sum.value, 0, sum.derivative[0]};
  }
  /// The pressure at which it is empty.
  SEPTA_HD double lowest() const {
    double least = HUGE_VAL;
    for (int n = bores.list.first[well]; n < bores.list.first[well + 1]; ++n)
      if (bores.index[n] > 0)
        least = std::fmin(
            least, bores.drains[n] == 0 ? -HUGE_VAL : bores.taps[n].low - datum - bores.rise[n]);
    return least;
  }

  /// A limit cuts the rate back as far as 0, and never reverses it.
  SEPTA_HD BoreState settle(bool is_nonlinear) const {
    double target = bores.targets[2 * well];
    if (!bores.wells[well].at_rate) return {target - datum, rate(target - datum).value};
    if (!is_nonlinear) {
      const Dual<1> at_datum = rate(0);
      return {(target - at_datum.value) / at_datum.derivative[0], target, true};
    }
    const double empty = lowest();
    if (bores.wells[well].has_limit && target != 0) {
      const double limit = std::fmax(bores.targets[2 * well + 1] - datum, empty);
      const double most = rate(limit).value;
      if (most / target <= 0)
        target = 0;
      else if (most / target < 1)
        return {limit, most};
    }
    if (empty > -HUGE_VAL && rate(empty).value >= target)
      return {empty, rate(empty).value, false, rate(empty).value > target};
    const auto excess = [&](double pressure) { return rate(pressure) - Dual<1>(target); };
    return {increasing_root(excess, std::fmax(0.0, empty)), target, true};
  }
};

}  // namespace

template <class B>
Bores<B>::Bores(const Mesh<B>& mesh, const Flow& flow, const ConnectionLayout<B>& layout)
    : mesh_(mesh),
      flow_(flow),
      layout_(layout),
      is_nonlinear_(std::ranges::any_of(
          flow.wells, [&](const Well& well) { return well.limit || flow.pressure.saturation; })),
      targets_(2 * std::ssize(flow.wells)),
      by_well_(std::ssize(flow.wells)) {
  std::vector<BoreState> states;
  for (const WellShape& well : layout.host_wells()) states.push_back({.at_rate = well.at_rate});
  states_ = Buffer<B, BoreState>(states);
  const Index count = layout.list().host_first[layout.list().well_count];
  double* arrays = arrays_.ensure((shared_arrays + 3) * count);
  const std::optional<Saturation>& saturation = flow.pressure.saturation;
  view_ = {layout.list(),      layout.wells(),
           layout.taps(),      targets_.data(),
           states_.data(),     saturation ? saturation->weighting : Saturation::Weighting::central,
           arrays + 3 * count, arrays + 4 * count,
           arrays + 5 * count, arrays + 6 * count,
           arrays + 7 * count, arrays + 8 * count};
}

template <class B>
bool Bores<B>::alter_matrix() const {
  return is_nonlinear_ || std::ranges::any_of(layout_.host_wells(), [](const WellShape& well) {
           return !well.at_rate || well.has_several_screens;
         });
}

template <class B>
bool Bores<B>::have_border() const {
  return std::ranges::any_of(layout_.host_wells(), [&](const WellShape& well) {
    return (well.at_rate && well.has_several_screens) ||
           (well.is_off_centre && (!well.at_rate || is_nonlinear_));
  });
}

template <class B>
void Bores<B>::sample(double time, const DiffusionView& medium) {
  if (flow_.wells.empty()) return;
  host_targets_.clear();
  for (const Well& well : flow_.wells)
    for (const FieldValue* value : {&well.target, well.limit ? &*well.limit : &well.target})
      if (!std::isfinite(host_targets_.emplace_back(value->at({}, time))))
        reject_value(*value, Rule::any, host_targets_.back(), "", {}, time);
  B::upload(targets_.data(), host_targets_.data(), targets_.bytes());

  const BoreView bores = view_;
  const Range connections = bores.list.of_owners(0, bores.list.well_count);
  const Index count = connections.box.size();
  arrays_.zero();
  const ScreenData data{arrays_.data(), arrays_.data() + count, arrays_.data() + 2 * count};
  const auto index = [=] SEPTA_HD(Cell n) {
    if (bores.taps[n].corner == 0 && bores.list.is_here(n)) index_screen(medium, bores, data, n.i);
  };
  for_each_cell(B{}, "well_indices", connections, seldom(index));
  sum_over_ranks(B{}, mesh_.domain(), arrays_.data(), shared_arrays * count);

  double* widest = by_well_.data();
  const auto level = [=] SEPTA_HD(Cell well) {
    double least_radius = HUGE_VAL;
    double reached = bores.wells[well].from;
    double rise = 0;
    for (int n = bores.list.first[well]; n < bores.list.first[well + 1]; ++n) {
      bores.conductance[n] = bores.bore_slope[n] = bores.index[n];
      if (bores.taps[n].corner != 0) {
        bores.rise[n] = bores.rise[n - 1];
        continue;
      }
      if (data.radius[n] > 0) least_radius = std::fmin(least_radius, data.radius[n]);
      // Each cell's force acts from where the last one ended, so it bridges inactive cells.
      const double centre = bores.at_screen(n, [&](int m) { return data.elevation[m]; });
      bores.rise[n] = rise + data.force[n] * (centre - reached);
      reached = bores.taps[n].exit;
      rise = bores.rise[n] + data.force[n] * (reached - centre);
    }
    widest[well] = least_radius;
    const bool is_valid = least_radius > bores.wells[well].radius && least_radius < HUGE_VAL;
    return is_valid ? Maximum{} : Maximum{{-static_cast<double>(well.i)}};
  };
  const Maximum first_bad =
      total(B{}, "bore_levels", Range::flat(bores.list.well_count), seldom(level));
  if (!std::isfinite(first_bad.max())) return;
  const int well = static_cast<int>(-first_bad.max());
  refuse_well(flow_.wells[well], by_well_.read(well));
}

template <class B>
void Bores<B>::measure(CellView<const double> p, CellView<const double> remainder, double* flows) {
  const BoreView bores = view_;
  const double* along = along_wells(mesh_.domain(), bores.list, p, along_wells_);
  const double* unseen = remainder == nullptr
                             ? nullptr
                             : along_wells(mesh_.domain(), bores.list, remainder, remainders_);
  const bool is_nonlinear = is_nonlinear_;
  const auto settle = [=] SEPTA_HD(Cell well) {
    const Bore bore{bores, well, along, unseen};
    BoreState state = bore.settle(is_nonlinear);
    for (int n = bores.list.first[well]; n < bores.list.first[well + 1]; ++n) {
      const Dual<2> flow = bore.flow(n, state.pressure);
      flows[n] = flow.value;
      bores.bore_slope[n] = flow.derivative[0];
      bores.conductance[n] = -flow.derivative[1];
    }
    state.pressure =
        bores.wells[well].at_rate ? bore.datum + state.pressure : bores.targets[2 * well];
    bores.states[well] = state;
  };
  for_each_cell(B{}, "well_flows", Range::flat(bores.list.well_count), seldom(settle));
}

template <class B>
void Bores<B>::add_product(const double* x, CellView<const double> held, double* y) const {
  const BoreView bores = view_;
  double* means = by_well_.data();
  const double* into_bore = is_transposed_ ? bores.bore_slope : bores.conductance;
  const double* from_bore = is_transposed_ ? bores.conductance : bores.bore_slope;
  // This runs in every iteration, and one rank has nothing to gather.
  const bool is_split = mesh_.domain().is_split();
  const double* along =
      is_split ? along_wells(mesh_.domain(), bores.list, x, along_wells_) : nullptr;
  for_each_cell(B{}, "bore_means", Range::flat(bores.list.well_count), [=] SEPTA_HD(Cell well) {
    const auto value = [&](int m) { return is_split ? along[m] : x[bores.list.cell[m]]; };
    double sum = 0;
    for (int n = bores.list.first[well]; n < bores.list.first[well + 1]; ++n)
      sum += into_bore[n] * value(n);
    const double slope = bores.total_of(bores.bore_slope, well);
    means[well] = bores.states[well].at_rate && slope > 0 ? sum / slope : 0;
  });
  for_each_cell(B{}, "bore_product", Range::flat(bores.list.cell_count), [=] SEPTA_HD(Cell cell) {
    const auto value = [&](int m) { return is_split ? along[m] : x[bores.list.cell[m]]; };
    bores.list.add_to_cell(cell, y, [&](int n) {
      const int well = bores.list.owner[n];
      if (well >= bores.list.well_count || !bores.is_in_matrix(well) ||
          (held != nullptr && held[bores.list.cell[n]] != 0))
        return 0.0;
      return bores.conductance[n] * (bores.at_screen(n, value) - value(n)) -
             from_bore[n] * means[well];
    });
  });
}

template <class B>
void Bores<B>::require_yield() const {
  if (!is_nonlinear_) return;
  const std::vector<BoreState> found = states();
  for (std::size_t well = 0; well < found.size(); ++well)
    if (found[well].is_starved)
      fail_to_yield(flow_.wells[well], host_targets_[2 * well], found[well].rate);
}

template class Bores<CompiledBackend>;

}  // namespace septa
