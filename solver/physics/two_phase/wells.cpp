#include "solver/physics/two_phase/wells.hpp"

#include "kernels/launch.hpp"
#include "solver/finite_volume/wells/screen_index.hpp"
#include "solver/problem/refusals.hpp"

namespace septa {
namespace {

/// Calls visit(connection, cell) for those on this rank; the connections of a cell in turn.
template <class B, class Visit>
void for_each_connection(B backend, const char* name, const ConnectionList& list, Visit visit) {
  for_each_cell(backend, name, Range::flat(list.cell_count), [=] SEPTA_HD(Cell n) {
    for (int at = list.cell_start[n]; at < list.cell_start[n + 1]; ++at)
      visit(list.by_cell[at], list.cell[list.by_cell[at]]);
  });
}

struct AddFlows {
  const double* produced;
  double* inflow;
  SEPTA_HD void operator()(Index n, Index cell) const {
    for (int phase = 0; phase < 2; ++phase) inflow[2 * cell + phase] -= produced[2 * n + phase];
  }
};

struct AddCentres {
  const ConnectionSlopes* slopes;
  BlockView matrix;
  SEPTA_HD void operator()(Index n, Index cell) const {
    for (int m = 0; m < 4; ++m) matrix.in_centre(2 * cell + m % 2, m / 2) += slopes[n].centre[m];
  }
};

struct AddBorder {
  ConnectionList list;
  const ConnectionSlopes* slopes;
  const double* terms;
  double* y;
  SEPTA_HD void operator()(Index n, Index cell) const {
    std::array<double, 2> sums{};
    for (Index m = list.first[list.owner[n]]; m < list.first[list.owner[n] + 1]; ++m)
      sums = {sums[0] + terms[2 * m], sums[1] + terms[2 * m + 1]};
    for (int phase = 0; phase < 2; ++phase)
      y[2 * cell + phase] +=
          slopes[n].column[phase] * sums[0] + slopes[n].column[2 + phase] * sums[1];
  }
};

}  // namespace

template <class B>
ReservoirWells<B>::ReservoirWells(const Mesh<B>& mesh, const Problem& problem, Rock<B>& rock,
                                  const FluidsView& fluids)
    : mesh_(mesh),
      fluids_(fluids),
      layout_(mesh, problem.flow),
      host_pairs_(2 * Index{layout_.list().count}),
      pairs_(std::ssize(host_pairs_)),
      host_slopes_(layout_.list().count),
      slopes_(layout_.list().count) {
  const Reservoir& reservoir = *problem.flow.reservoir;
  const ConnectionList& list = layout_.list();
  const std::vector<double> found = survey(rock);
  for (int number = 0; number < list.well_count; ++number) {
    const Well& well = problem.flow.wells[number];
    const WellSchedule& schedule = reservoir.schedules[number];
    std::vector<PhaseBore::Connection> connections;
    double least_radius = HUGE_VAL;
    for (Index n = list.host_first[number]; n < list.host_first[number + 1]; ++n) {
      const double* own = &found[4 * n];
      connections.push_back(
          {list.host_row[n], static_cast<int>(own[3]), reservoir.darcy * own[0], own[2]});
      if (own[1] > 0) least_radius = std::min(least_radius, own[1]);
    }
    if (well.screens.empty() && !(least_radius > well.radius && least_radius < HUGE_VAL))
      refuse_well(well, least_radius);
    const double datum = schedule.datum.value_or(connections.front().elevation);
    bores_.emplace_back(schedule, fluids, reservoir.gravity, datum, std::move(connections));
  }
}

template <class B>
std::vector<double> ReservoirWells<B>::survey(Rock<B>& rock) const {
  const ConnectionList list = layout_.list();
  const Tap* taps = layout_.taps();
  const WellShape* shapes = layout_.wells();
  const DiffusionView medium = rock.medium();
  const CellView<const double> elevation = rock.elevation();
  const CellView<const int> region = rock.region();
  Buffer<B> found(4 * Index{list.count});
  double* values = found.data();
  const auto measure = [=] SEPTA_HD(Cell n) {
    if (!list.is_here(n)) return;
    const Cell cell = medium.geometry.domain.cell(list.location[n].cell);
    const ScreenIndex screen({&medium, &medium, &medium, &medium}, cell, taps + n,
                             shapes[list.owner[n]].radius);
    values[4 * n] = screen.index;
    values[4 * n + 1] = screen.radius;
    values[4 * n + 2] = elevation[cell];
    values[4 * n + 3] = region[cell];
  };
  for_each_cell(B{}, "survey_wells", Range::flat(list.count), seldom(measure));
  sum_over_ranks(B{}, mesh_.domain(), values, found.size());
  return found.to_host();
}

template <class B>
Throughput ReservoirWells<B>::total() const {
  Throughput sum;
  for (const PhaseBore& bore : bores_) sum.add(bore.rates());
  return sum;
}

template <class B>
void ReservoirWells<B>::look_at(CellView<const double> pressure,
                                CellView<const double> saturation) {
  if (bores_.empty()) return;
  const ConnectionList list = layout_.list();
  double* pairs = pairs_.data();
  for_each_cell(B{}, "along_wells", Range::flat(list.count), [=] SEPTA_HD(Cell n) {
    pairs[2 * n] = list.is_here(n) ? pressure[list.cell[n]] : 0;
    pairs[2 * n + 1] = list.is_here(n) ? saturation[list.cell[n]] : 0;
  });
  B::download(host_pairs_.data(), pairs, pairs_.bytes());
  mesh_.ranks().sum(host_pairs_);
  for (int number = 0; PhaseBore & bore : bores_)
    bore.look_at(&host_pairs_[2 * Index{list.host_first[number++]}]);
}

template <class B>
void ReservoirWells<B>::start_step(const Step& step, double mean_pressure) {
  for (PhaseBore& bore : bores_) bore.start_step(step, mean_pressure);
}

template <class B>
void ReservoirWells<B>::settle(bool are_free) {
  for (PhaseBore& bore : bores_) bore.settle(are_free);
}

template <class B>
void ReservoirWells<B>::find_anchor(const Throughput& through_sides, double noise) {
  if (anchors() > 0) return;
  Throughput all = total();
  all.add(through_sides);
  double net = 0;
  double gross = 0;
  for (const int phase : {water, oil}) {
    const double shrinkage = fluids_.liquid(phase, 0.0)[0];
    net += all.net_inflow(phase) / shrinkage;
    gross += all.gross(phase) / shrinkage;
  }
  if (!(std::abs(net) > 1e-9 * gross + noise)) return;
  PhaseBore* first = nullptr;
  double least_gap = HUGE_VAL;
  for (PhaseBore& bore : bores_) {
    const std::optional<double> limit = bore.limit();
    const double gap = limit && bore.fixed_rate() ? (*limit - bore.pressure()) / net : -1;
    if (gap < 0 || gap >= least_gap) continue;
    least_gap = gap;
    first = &bore;
  }
  if (first != nullptr) first->hold_at_limit();
}

template <class B>
double ReservoirWells<B>::free_part_of(double shift) const {
  for (const PhaseBore& bore : bores_) {
    if (!bore.limit() || !bore.fixed_rate()) continue;
    const double gap = (1 - 1e-9) * (*bore.limit() - bore.pressure());
    if (gap * shift >= 0 && std::abs(gap) < std::abs(shift)) shift = gap;
  }
  return shift;
}

template <class B>
void ReservoirWells<B>::add_inflow(double* inflow) {
  if (bores_.empty()) return;
  auto pair = host_pairs_.begin();
  for (const PhaseBore& bore : bores_)
    for (const PhaseBore::Connection& own : bore.connections())
      for (const PhaseBore::Number& rate : own.produced) *pair++ = rate.value;
  B::upload(pairs_.data(), host_pairs_.data(), pairs_.bytes());
  for_each_connection(B{}, "well_flows", layout_.list(), AddFlows{pairs_.data(), inflow});
}

template <class B>
void ReservoirWells<B>::add_jacobian(const BlockView& matrix) {
  if (bores_.empty()) return;
  has_border_ = false;
  for (int number = 0; const PhaseBore& bore : bores_)
    has_border_ |= bore.linearise(&host_slopes_[layout_.list().host_first[number++]]);
  B::upload(slopes_.data(), host_slopes_.data(), slopes_.bytes());
  for_each_connection(B{}, "well_slopes", layout_.list(), AddCentres{slopes_.data(), matrix});
}

template <class B>
void ReservoirWells<B>::add_product(const double* x, double* y) const {
  const ConnectionList list = layout_.list();
  const ConnectionSlopes* slopes = slopes_.data();
  double* terms = pairs_.data();
  for_each_cell(B{}, "well_rows", Range::flat(list.count), [=] SEPTA_HD(Cell n) {
    const Index first = 2 * list.cell[n];
    for (int m = 0; m < 2; ++m)
      terms[2 * n + m] =
          list.is_here(n) ? slopes[n].row[m] * x[first] + slopes[n].row[2 + m] * x[first + 1] : 0;
  });
  sum_over_ranks(B{}, mesh_.domain(), terms, pairs_.size());
  for_each_connection(B{}, "well_columns", list, AddBorder{list, slopes, terms, y});
}

template class ReservoirWells<CompiledBackend>;

}  // namespace septa
