#include "solver/finite_volume/adjoint/lagrangian.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/conduction_profile.hpp"
#include "solver/finite_volume/wells/screen_index.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

/// The profile as it would be if just one of a trial's cells were perturbed. It is counted from a
/// datum, whose rounding would hide the change.
struct SplicedProfile {
  ConductionProfile base;
  ConductionProfile trial;
  const Colouring& colouring;
  Int3 perturbed;
  double datum;

  SEPTA_HD bool is_reached(Cell cell) const { return colouring.reaches(perturbed, cell.ijk()); }
  /// Towards a mask, a profile is extrapolated from the other side.
  SEPTA_HD const ConductionProfile& at_face(Cell cell, int side) const {
    const Geometry& geometry = base.view.geometry;
    const Cell next = geometry.neighbour(cell, side);
    const Cell other = geometry.continues(cell, next) ? next : geometry.neighbour(cell, side ^ 1);
    return is_reached(cell) || is_reached(other) ? trial : base;
  }

  SEPTA_HD double value(Cell cell) const {
    return (is_reached(cell) ? trial : base).value(cell) - datum;
  }
  SEPTA_OUT_OF_LINE SEPTA_HD double neighbour_share(Cell cell, int side) const {
    return at_face(cell, side).neighbour_share(cell, side);
  }
  SEPTA_OUT_OF_LINE SEPTA_HD double step_to_face(Cell cell, int side) const {
    return at_face(cell, side).step_to_face(cell, side);
  }
};

/// The n-th position of a box of offsets, from a cell.
SEPTA_HD inline Int3 offset_by(Int3 cell, const Box& offsets, Index n) {
  for (int axis = 0; axis < 3; ++axis) {
    cell[axis] += offsets.begin[axis] + static_cast<int>(n % offsets.extent(axis));
    n /= offsets.extent(axis);
  }
  return cell;
}

bool has_weight(const std::vector<double>& weights) {
  return std::ranges::any_of(weights, [](double weight) { return weight != 0; });
}

/// The wells in a medium, at some pressures.
struct WellSetting {
  DiffusionView medium;
  BoreView bores;
  CellView<const double> pressures;
};

/// The flows through the screen of connection n, by corner, if just that connection's cell were the
/// trial's. The bore keeps its pressure.
SEPTA_HD inline std::array<double, 4> spliced_flows(const WellSetting& base,
                                                    const WellSetting& trial, int n, double bore) {
  const BoreView& bores = base.bores;
  const Geometry& geometry = base.medium.geometry;
  const int first = bores.taps[n].first;
  if (bores.index[first] == 0) return {};
  const Cell cell = geometry.domain.cell(bores.list.location[first].cell);
  const BoreView& own = n == first ? trial.bores : bores;
  ScreenIndex::Media media{&base.medium, &base.medium, &base.medium, &base.medium};
  media[bores.taps[n].corner] = &trial.medium;
  const ScreenIndex screen(media, cell, own.taps + first, own.wells[bores.list.owner[n]].radius);

  const double datum = base.pressures[cell];
  const double force = base.medium.force[2] == nullptr ? 0 : base.medium.force[2][cell];
  double ground = 0;
  double rise = bores.rise[first];
  for (int m = first; m < first + bores.taps[first].count; ++m) {
    const int corner = bores.taps[m].corner;
    ground +=
        screen.weights[corner] * ((m == n ? trial : base).pressures[bores.list.cell[m]] - datum);
    rise += force * (screen.weights[corner] - bores.weight[m]) *
            (geometry.position(screen.cells[corner], 2) - geometry.position(cell, 2));
  }
  const double whole = screen.index / bores.index[first] *
                       bores.flow(first, bore - datum + rise, ground, datum).value;
  std::array<double, 4> flows = screen.weights;
  for (double& flow : flows) flow *= whole;
  return flows;
}

}  // namespace

template <class B>
Lagrangian<B>::Lagrangian(ScalarEquation<B>& equation, CellView<const double> values,
                          Readings<B> readings)
    : equation_(equation),
      mesh_(equation.diffusion().mesh()),
      values_(values),
      readings_(std::move(readings)),
      multipliers_(mesh_.new_field()),
      inflow_(mesh_.new_field()),
      flows_(mesh_.domain()) {
  Connections<B>* connections = equation.diffusion().connections();
  if (connections == nullptr) return;
  connections->measure(values);
  wells_ = Buffer<B, BoreState>(connections->bores().states());
  if (equation.diffusion().view().held != nullptr && has_weight(readings_.rates.to_host()))
    weigh_held_cells();
}

/// A fixed head brings minus all else that enters its cell. So its weight, negated, stands in for
/// the multiplier there.
template <class B>
void Lagrangian<B>::weigh_held_cells() {
  const auto laws = equation_.diffusion().connections()->laws();
  const double* of_rates = readings_.rates.data();
  CellView<double> multipliers = multipliers_.data();
  const auto weigh = [=] SEPTA_HD(Cell n) {
    if (laws.holds(n)) multipliers[laws.list.cell[n]] = -of_rates[laws.list.owner[n]];
  };
  for_each_cell(B{}, "held_multipliers", Range::flat(laws.list.count), seldom(weigh));
  fill_halo(B{}, mesh_.domain(), multipliers);
  has_multipliers_ = true;
}

template <class B>
void Lagrangian<B>::correct(CellView<const double> change) {
  has_multipliers_ = true;
  Vectors<B>::combine(mesh_.domain(), 1, change, 1, multipliers_.data());
  fill_halo(B{}, mesh_.domain(), multipliers_.data());
  const DiffusionOperator<B>& diffusion = equation_.diffusion();
  if (!diffusion.equation().removes_singularities) return;
  by_conductivity_ = mesh_.new_field();
  diffusion.point_sources().add_slopes(diffusion.view(), multipliers_.data(), readings_.probes(),
                                       by_conductivity_.data());
}

template <class B>
void Lagrangian<B>::store_flows(const Trial& trial) {
  if (has_multipliers_) trial.equation.net_inflow(trial.values, Order::accurate, inflow_.data());
  for (int axis = 0; axis < mesh_.dimensions(); ++axis)
    trial.equation.store_conducted_flows(trial.values[equation_.number()], axis, flows_[axis]);
}

template <class B>
Budget Lagrangian<B>::value(const Trial& trial) {
  store_flows(trial);
  const Subdomain domain = mesh_.domain();
  const auto flows = flows_.view();
  CellView<const double> inflow = inflow_.data();
  CellView<const double> multipliers = multipliers_.data();
  const auto weigh = [=] SEPTA_HD(Cell cell) {
    double size = std::fabs(inflow[cell]);
    for (int axis = 0; axis < domain.dimensions; ++axis)
      size += std::fabs(flows[axis][cell]) + std::fabs(flows[axis][cell + domain.step(axis)]);
    size *= multipliers[cell];
    return Totals<2>{{multipliers[cell] * inflow[cell], size * size}};
  };
  const auto sums = total(B{}, "lagrangian", domain, seldom(weigh));
  Budget sum = readings_.sum(trial.equation, trial.values[equation_.number()]);
  sum.add({sums.sum(0), std::sqrt(sums.sum(1))});
  return sum;
}

template <class B>
void Lagrangian<B>::add_terms(const Trial& trial, const Colouring& colouring, double sign,
                              CellView<double> terms, CellView<double> sizes) {
  const Sink sink{sign, terms, sizes};
  if (has_multipliers_ || has_weight(readings_.boundaries)) {
    store_flows(trial);
    add_flows(trial, colouring, sink);
    add_solids(trial, sink);
  }
  if (equation_.diffusion().connections() != nullptr) add_connections(trial, sink);
  add_points(trial, colouring, sink);
}

template <class B>
void Lagrangian<B>::add_flows(const Trial& trial, const Colouring& colouring, const Sink& sink) {
  const Subdomain domain = mesh_.domain();
  const auto flows = flows_.view();
  CellView<const double> inflow = inflow_.data();
  CellView<const double> multipliers = multipliers_.data();
  CellView<const double> slopes = by_conductivity_.data();
  CellView<const double> conductivity = trial.equation.diffusion().view().conductivity[0];
  CellView<const double> leak = trial.equation.diffusion().view().leak;
  CellView<const double> values = values_;
  std::array<double, 6> of_sides{};
  std::copy_n(readings_.boundaries.begin(), 6, of_sides.begin());
  const auto add = [=] SEPTA_HD(Cell cell) {
    const bool is_reached = colouring.reaches(cell.ijk());
    const double own = multipliers[cell];
    double term = slopes == nullptr ? 0 : slopes[cell] * conductivity[cell];
    double size = std::fabs(own) * (std::fabs(inflow[cell]) +
                                    (leak == nullptr ? 0 : std::fabs(leak[cell] * values[cell])));
    double within = inflow[cell];
    SEPTA_UNROLL
    for (int side = 0; side < 6; ++side) {
      const int axis = axis_of(side);
      if (axis >= domain.dimensions) break;
      const Cell next = domain.shifted(cell, axis, is_high(side) ? 1 : -1);
      const double entering = is_high(side) ? -flows[axis][next] : flows[axis][cell];
      within -= entering;
      const bool is_inner = domain.is_cell(axis, next.along(axis));
      const double weight = own + (is_inner ? -multipliers[next] : of_sides[side]);
      size += std::fabs(entering) * (std::fabs(own) + std::fabs(weight));
      // A face goes with the cell that is reached; if both are or neither is, with the upper one.
      if (!is_inner || (colouring.reaches(next.ijk()) == is_reached ? !is_high(side) : is_reached))
        term += weight * entering;
    }
    sink.add(cell, term + own * within, size);
  };
  for_each_cell(B{}, "flow_terms", domain, seldom(add));
}

template <class B>
void Lagrangian<B>::add_solids(const Trial& trial, const Sink& sink) {
  if (mesh_.solids().empty()) return;
  double* inflows = list_.ensure(mesh_.face_count() + 1);
  trial.equation.diffusion().boundaries().store_inflows(trial.values[equation_.number()], inflows);
  const BoundaryFace* faces = mesh_.faces();
  for (const FaceGroup& group : mesh_.face_groups()) {
    const double weight = group.boundary < 6 ? 0 : readings_.boundaries[group.boundary];
    if (weight == 0) continue;
    for_each_cell(B{}, "solid_terms", group.range(), [=] SEPTA_HD(Cell n) {
      sink.add(faces[n].cell, weight * inflows[n], std::fabs(weight * inflows[n]));
    });
  }
}

/// The pressure in a well at a set rate couples its cells. It counts as one more unknown, held
/// fixed here, with a multiplier for its equation. Even so a screen ties up to four cells together,
/// so what add_flows() has counted of its flows is replaced by the effect of each cell alone.
template <class B>
void Lagrangian<B>::add_connections(const Trial& trial, const Sink& sink) {
  const auto laws = equation_.diffusion().connections()->laws();
  Connections<B>& connections = *trial.equation.diffusion().connections();
  const WellSetting base{equation_.diffusion().view(), laws.bores, values_};
  const WellSetting perturbed{trial.equation.diffusion().view(), connections.bores().view(),
                              trial.values[equation_.number()]};
  const double* flows = connections.measure(perturbed.pressures);
  const BoreState* wells = wells_.data();
  const double* of_rates = readings_.rates.data();
  const double* of_pressures = readings_.pressures.data();
  CellView<const double> multipliers = multipliers_.data();
  double* of_owners = list_.ensure(readings_.rates.size());
  const auto weigh = [=] SEPTA_HD(Cell owner) {
    const ConnectionList& list = laws.list;
    of_owners[owner] = of_rates[owner];
    if (owner.i >= list.well_count || !wells[owner].at_rate) return;
    double sum = of_pressures[owner];
    for (int n = list.first[owner]; n < list.first[owner + 1]; ++n)
      sum += laws.bores.bore_slope[n] * multipliers[list.cell[n]];
    const double slope = laws.bores.total_of(laws.bores.bore_slope, owner);
    of_owners[owner] = slope > 0 ? -sum / slope : 0;
  };
  for_each_cell(B{}, "owner_weights", Range::flat(static_cast<int>(readings_.rates.size())),
                seldom(weigh));
  const auto add = [=] SEPTA_HD(Cell number) {
    const ConnectionList& list = laws.list;
    for (int at = list.cell_start[number]; at < list.cell_start[number + 1]; ++at) {
      const int n = list.by_cell[at];
      const double weight = of_owners[list.owner[n]];
      const double own = multipliers[list.cell[n]];
      const double size = std::fabs(weight) + std::fabs(own);
      if (!laws.is_well(n)) {
        sink.add(list.cell[n], weight * flows[n], size * std::fabs(flows[n]));
        continue;
      }
      const Tap& tap = laws.bores.taps[n];
      const auto spliced = spliced_flows(base, perturbed, n, wells[list.owner[n]].pressure);
      sink.add(list.cell[n], -own * flows[n], std::fabs(own * flows[n]));
      for (int m = tap.first; m < tap.first + tap.count; ++m) {
        const double flow = spliced[laws.bores.taps[m].corner];
        sink.add(list.cell[n], (weight + multipliers[list.cell[m]]) * flow, size * std::fabs(flow));
      }
    }
  };
  for_each_cell(B{}, "connection_terms", Range::flat(laws.list.cell_count), seldom(add));
}

/// A probe, and the shares of a point source, depend on several cells of one colour.
template <class B>
void Lagrangian<B>::add_points(const Trial& trial, const Colouring& colouring, const Sink& sink) {
  const DiffusionView view = equation_.diffusion().view();
  const DiffusionView perturbed = trial.equation.diffusion().view();
  CellView<const double> values = values_;
  CellView<const double> trial_values = trial.values[equation_.number()];
  CellView<const double> multipliers = multipliers_.data();
  const WeightedPoints probes = readings_.probes();
  const PointShares sources = equation_.diffusion().point_sources().shares();
  const Box offsets = colouring.offsets(1);
  const auto count = static_cast<int>((probes.count + sources.count) * offsets.size());
  double* found = list_.ensure(count);
  const auto evaluate = [=] SEPTA_HD(Cell entry) {
    const Index n = entry.at / offsets.size();
    const Index source = n - probes.count;
    const PointInCell point = source < 0 ? probes.points[n] : sources.points[source];
    const Int3 cell = offset_by(point.cell.ijk(), offsets, entry);
    found[entry] = 0;
    if (!colouring.is_cell(cell) || !colouring.has(cell) || !point.is_here) return;
    const SplicedProfile profile{
        {view, values}, {perturbed, trial_values}, colouring, cell, values[point.cell]};
    found[entry] = source < 0 ? probes.weights[n] * interpolate(view.geometry, point, profile)
                              : sources.rates[source] *
                                    sources.mean(view.geometry, source, profile, multipliers);
  };
  for_each_cell(B{}, "point_terms", Range::flat(count), seldom(evaluate));
  const Range layout = mesh_.domain();
  // One thread, as cells may repeat.
  run_once(B{}, "add_point_terms", [=] SEPTA_HD() {
    for (int entry = 0; entry < count; ++entry) {
      if (found[entry] == 0) continue;
      const Index n = entry / offsets.size();
      const Cell home =
          (n < probes.count ? probes.points[n] : sources.points[n - probes.count]).cell;
      sink.add(layout.cell(colouring.wrapped(offset_by(home.ijk(), offsets, entry))), found[entry],
               std::fabs(found[entry]));
    }
  });
}

template <class B>
void Lagrangian<B>::perturb(const Range& cells, const Colouring& colouring, const double* base,
                            double sign, const double* steps, double* field) {
  if (colouring.is_chequered() && base != nullptr)
    return for_each_cell(B{}, "perturb_squares", cells, [=] SEPTA_HD(Cell cell) {
      const double step = steps == nullptr ? 1 : steps[cell];
      field[cell] = base[cell] + (colouring.has_square(cell.ijk()) ? sign : 0) * step;
    });
  const auto store = [=] SEPTA_HD(Cell cell) {
    const double step = steps == nullptr ? 1 : steps[cell];
    field[cell] =
        (base == nullptr ? 0 : base[cell]) + (colouring.has(cell.ijk()) ? sign * step : 0);
  };
  for_each_cell(B{}, "perturb", cells, seldom(store));
}

template <class B>
bool Lagrangian<B>::gather(const Subdomain& domain, const Colouring& colouring,
                           CellView<const double> terms, CellView<const double> sizes,
                           const Range& cells, double* changes, double* gathered_sizes) {
  const Range layout = domain;
  const Box offsets = colouring.offsets(0);
  const auto sum = [=] SEPTA_HD(Cell cell) {
    if (!colouring.has(cell.ijk()))
      return Totals<3>{
          {colouring.reaches(cell.ijk()) ? 0 : std::fabs(terms[cell]), 0, sizes[cell]}};
    double change = offsets.size() == 1 ? terms[cell] : 0;
    double size = offsets.size() == 1 ? sizes[cell] : 0;
    for (Index n = 0; offsets.size() > 1 && n < offsets.size(); ++n) {
      const Int3 near = offset_by(cell.ijk(), offsets, n);
      if (!colouring.is_cell(near)) continue;
      change += terms[layout.cell(colouring.wrapped(near))];
      size += sizes[layout.cell(colouring.wrapped(near))];
    }
    changes[cells.cell(cell.ijk())] = change;
    if (gathered_sizes != nullptr) gathered_sizes[cells.cell(cell.ijk())] = size;
    return Totals<3>{{0, std::fabs(change), sizes[cell]}};
  };
  const auto take = [=] SEPTA_HD(Cell cell) {
    const double own = colouring.has_square(cell.ijk()) ? 1 : 0;
    const Index at = cells.cell(cell.i, cell.j, cell.k);
    if (own != 0) changes[at] = terms[cell];
    if (own != 0 && gathered_sizes != nullptr) gathered_sizes[at] = sizes[cell];
    return Totals<3>{
        {(1 - own) * std::fabs(terms[cell]), own * std::fabs(terms[cell]), sizes[cell]}};
  };
  const auto found = colouring.is_chequered() && offsets.size() == 1
                         ? total(B{}, "gather_squares", layout, take)
                         : total(B{}, "gather_terms", layout, seldom(sum));
  return found.sum(0) <= 1e-7 * found.sum(1) + 1e-13 * found.sum(2);
}

template class Lagrangian<CompiledBackend>;

}  // namespace septa
