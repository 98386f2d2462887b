#include "solver/physics/two_phase/two_phase_system.hpp"

#include "kernels/error.hpp"
#include "kernels/global_sum.hpp"
#include "solver/finite_volume/assembly.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

template <class B>
std::array<Buffer<B>, 2> new_pair(const Mesh<B>& mesh) {
  return {mesh.new_field(), mesh.new_field()};
}

template <class B>
std::array<double*, 2> pointers_to(std::array<Buffer<B>, 2>& pair) {
  return {pair[0].data(), pair[1].data()};
}
template <class B>
std::array<const double*, 2> pointers_to(const std::array<Buffer<B>, 2>& pair) {
  return {pair[0].data(), pair[1].data()};
}

/// Keeps a saturation within the bounds that the step's solution has: a phase that cannot flow
/// holds no less than it did at the start.
SEPTA_HD inline double within_bounds(const FluidsView& fluids, int region, double p, double s,
                                     double held_water, double held_oil) {
  const CurvesView& curves = fluids.curves[region];
  if (s >= curves.least_mobile && s <= curves.most_mobile) return s;
  const bool is_dry = s < curves.least_mobile;
  const double pressure = is_dry ? p - curves.table.at(s, false)[2] : p;
  const double room = expansion(fluids.rock_compressibility, fluids.rock_reference, p) *
                      (is_dry ? fluids.liquid(water, pressure) : fluids.liquid(oil, pressure))[0];
  return is_dry ? larger(s, smaller(curves.least_mobile, held_water / room))
                : smaller(s, larger(curves.most_mobile, 1 - held_oil / room));
}

}  // namespace

template <class B>
TwoPhaseSystem<B>::TwoPhaseSystem(const Mesh<B>& mesh, const Problem& problem)
    : mesh_(mesh),
      host_fluids_(*problem.flow.reservoir),
      fluids_(*problem.flow.reservoir),
      rock_(mesh, problem),
      sides_(mesh, *problem.flow.reservoir, rock_),
      wells_(mesh, problem, rock_, host_fluids_.view()),
      may_float_(!problem.flow.reservoir->is_compressible() && !sides_.hold_pressure()),
      state_(new_pair(mesh)),
      trend_(new_pair(mesh)),
      starting_pressure_(mesh.new_field()),
      iterate_(new_pair(mesh)),
      contents_(new_pair(mesh)),
      samples_(PhaseFields::count * mesh.domain().size),
      phases_{samples_.data(), mesh.domain().size},
      jacobian_(mesh.domain(), 2, Neighbours::dense),
      residual_(jacobian_.rows().size),
      correction_(jacobian_.rows().size),
      weights_(jacobian_.rows().size),
      stage_{mesh.domain(), weights_.data()},
      solver_(jacobian_, problem.solver, &wells_, stage_),
      record_(solver_.record()) {
  if (record_.preconditioner == name_of(Preconditioning::multigrid)) record_.preconditioner = "cpr";
}

template <class B>
void TwoPhaseSystem<B>::take_stock() {
  const FluidsView fluids = fluids_.view();
  const TwoPhaseLaw law = rock_.law();
  const CellView<const int> region = rock_.region();
  const std::array<double*, 2> state = pointers_to(state_);
  const std::array<double*, 2> contents = pointers_to(contents_);
  const auto count = [=] SEPTA_HD(Cell cell) {
    const double pores = law.pore_volume[cell];
    if (pores == 0) {
      state[0][cell] = state[1][cell] = 0;
      return Totals<6, 3>{};
    }
    const double p = state[0][cell];
    const double s = state[1][cell];
    const Phases<double> own = fluids.phases(region[cell], p, s);
    contents[water][cell] = own.content[water];
    contents[oil][cell] = own.content[oil];
    const double drive = law.openness(cell) * (std::fabs(p) + std::fabs(own.pressure[water]));
    const double weight = pores * (1 - s + 1e-30);
    return Totals<6, 3>{{pores * own.content[water], pores * own.content[oil], weight * p, weight,
                         drive * own.mobility[water], drive * own.mobility[oil], std::fabs(p), -s,
                         s}};
  };
  const Totals<6, 3> sums = global_total(B{}, "take_stock", mesh_.domain(), seldom(count));
  fill_halos(B{}, mesh_.domain(), {state[0], state[1]});
  stock_ = {.in_place = {sums.sum(0), sums.sum(1)},
            .mean_pressure = sums.sum(2) / sums.sum(3),
            .largest_pressure = sums.max(0),
            .saturation_range = {-sums.max(1), sums.max(2)}};
  for (const int phase : {water, oil}) {
    stock_.volume_factors[phase] = 1 / host_fluids().liquid(phase, stock_.mean_pressure)[0];
    stock_.rounding_flow += 1e-15 * stock_.volume_factors[phase] * sums.sum(4 + phase);
  }
}

template <class B>
void TwoPhaseSystem<B>::start_step(const Step& step, double foresight, double negligible) {
  rate_ = 1 / step.length;
  negligible_ = negligible;
  solves_in_step_ = 0;
  fronts_move_ = false;
  relaxation_ = 1;
  for (int n = 0; n < 2; ++n) iterate_[n].copy_from(state_[n].data());
  sides_.start_step(step, iterate_[0].data(), iterate_[1].data());
  wells_.look_at(state_[0].data(), state_[1].data());
  wells_.start_step(step, stock_.mean_pressure);
  if (foresight == 0) return;
  const std::array<double*, 2> trend = pointers_to(trend_);
  double* correction = correction_.data();
  for_each_cell(B{}, "follow_trend", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    correction[2 * cell] = trend[0][cell];
    correction[2 * cell + 1] = trend[1][cell];
  });
  advance(foresight);
}

template <class B>
Residual TwoPhaseSystem<B>::evaluate() {
  const Subdomain& domain = mesh_.domain();
  FluidsView fluids = fluids_.view();
  fluids.margin = fronts_move_ && relaxation_ == 1 ? 0.02 : 0;
  const PhaseFields phases = phases_;
  const CellView<const int> region = rock_.region();
  const std::array<double*, 2> u = pointers_to(iterate_);
  fill_halos(B{}, domain, {u[0], u[1]});
  wells_.look_at(u[0], u[1]);
  for_each_cell(B{}, "sample_phases", domain.over(domain.with_halo()), [=] SEPTA_HD(Cell cell) {
    if (region[cell] < 0) return;
    phases.store(cell, fluids.phases(region[cell], Dual<2>(u[0][cell], 0), Dual<2>(u[1][cell], 1)));
  });
  balance(false);
  // Only an iterate that nearly balances can tell whether a well should leave its limit.
  if (wells_.are_any_held() && relative_residual() < 0.05) balance(true);
  return last_;
}

template <class B>
void TwoPhaseSystem<B>::balance(bool are_wells_free) {
  const Subdomain& domain = mesh_.domain();
  const TwoPhaseLaw law = rock_.law();
  const PhaseFields phases = phases_;
  double* residual = residual_.data();
  Assembly<B, TwoPhaseLaw>::store_net_inflow(law, domain, phases, residual);
  sides_.add_inflow(phases, residual);
  wells_.settle(are_wells_free);
  if (may_float_) wells_.find_anchor(sides_.total(), noise());
  wells_.add_inflow(residual);

  const std::array<double*, 2> contents = pointers_to(contents_);
  const double rate = rate_;
  const Totals<8> sums = global_total(B{}, "balance_phases", domain, [=] SEPTA_HD(Cell cell) {
    const Phases<double> own = phases[cell];
    Totals<8> terms;
    SEPTA_UNROLL
    for (int phase = 0; phase < 2; ++phase) {
      const double gain = law.pore_volume[cell] * (own.content[phase] - contents[phase][cell]);
      const double left = residual[2 * cell + phase] -= rate * gain;
      terms.sum(4 * phase) = left;
      terms.sum(4 * phase + 1) = std::fabs(left);
      terms.sum(4 * phase + 2) = gain;
      terms.sum(4 * phase + 3) = std::fabs(gain);
    }
    return terms;
  });
  const Throughput through = throughput();
  last_ = {.flows = rate * negligible_ + 1e4 * stock_.rounding_flow};
  for (const int phase : {water, oil}) {
    const double factor = stock_.volume_factors[phase];
    net_residuals_[phase] = sums.sum(4 * phase);
    stored_[phase] = {sums.sum(4 * phase + 2), sums.sum(4 * phase + 3)};
    last_.norm += factor * sums.sum(4 * phase + 1);
    last_.accumulation += factor * rate * stored_[phase].gross;
    last_.flows += factor * (through.gross(phase) + 1e-11 * rate * stock_.in_place[phase]);
    turnovers_[phase] = rate * stored_[phase].gross + through.gross(phase);
  }
}

template <class B>
void TwoPhaseSystem<B>::assemble() {
  const BlockView matrix = jacobian_.view();
  const PhaseFields phases = phases_;
  using Kernels = Assembly<B, TwoPhaseLaw>;
  constexpr std::array by_dimensions{Kernels::template store_jacobian<1>,
                                     Kernels::template store_jacobian<2>,
                                     Kernels::template store_jacobian<3>};
  by_dimensions[mesh_.dimensions() - 1](
      rock_.law(), mesh_.domain(), phases, rate_,
      {matrix.centre, matrix.lower, matrix.upper, 2, matrix.size});
  wells_.add_jacobian(matrix);
  double* weights = weights_.data();
  for_each_cell(B{}, "weigh_phases", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    // With these, the saturation drops out of the accumulation: the weights of true IMPES.
    const Phases<Dual<4>> own = phases.seeded(cell, 0);
    const Index row = 2 * cell;
    SEPTA_UNROLL
    for (int phase = 0; phase < 2; ++phase) {
      const double room = std::fabs(own.content[phase].derivative[1]);
      weights[row + phase] = 1 / (room > 0 ? room : 1);
    }
    // A trace of storage fixes the level of incompressible fluids that are shut in.
    const double of_water = matrix.in_centre(row + water, 0);
    const double of_oil = matrix.in_centre(row + oil, 0);
    const bool is_alone = of_water == 0 && of_oil == 0;
    matrix.in_centre(row + water, 0) = (1 + 1e-12) * of_water;
    matrix.in_centre(row + oil, 0) =
        is_alone ? std::fabs(matrix.in_centre(row + water, 1)) : (1 + 1e-12) * of_oil;
  });
}

template <class B>
double TwoPhaseSystem<B>::solve(double tolerance, bool /*checked*/) {
  if (solves_in_step_ == 0) first_norm_ = last_.norm + last_.flows;
  if (last_.norm > 1e5 * first_norm_) throw SolverBreakdown("its iterates diverge");
  // Kinks can trap the iterates in a cycle, which shorter corrections break.
  const bool cycles = solves_in_step_ > 4 && last_.norm > 0.9 * earlier_norms_[0];
  relaxation_ = cycles ? std::max(0.7 * relaxation_, 0.3) : std::min(1.2 * relaxation_, 1.0);
  earlier_norms_ = {earlier_norms_[1], last_.norm};
  if (relative_residual() > 2) tolerance = std::min(tolerance, 0.01);
  assemble();
  // A step starts with a new hierarchy, so that a resumed run takes the same course. It
  // serves for as long as the solves are short.
  const bool wells_agree = std::exchange(last_anchors_, wells_.anchors()) == wells_.anchors();
  stage_.is_kept = solves_in_step_++ > 0 && last_iterations_ < 15 && wells_agree;
  solver_.invalidate();
  const double reached = solve_linear(tolerance);
  record_.residual = std::max(record_.residual, reached);
  iterations_[0] += 1;
  if (!(reached < 0.99)) throw SolverBreakdown("its linear solver made no progress");
  if (relaxation_ < 1)
    Vectors<B>::combine(jacobian_.rows(), relaxation_, correction_.data(), 0, correction_.data());
  if (has_free_level()) keep_mean_pressure();
  return reached;
}

template <class B>
double TwoPhaseSystem<B>::solve_linear(double tolerance) {
  solver_.clear_record();
  const double reached = solver_.solve_unchecked(residual_.data(), correction_.data(), tolerance);
  const SolveRecord& found = solver_.record();
  last_iterations_ = found.iterations;
  record_.iterations = std::max(record_.iterations, found.iterations);
  record_.setup_seconds += found.setup_seconds;
  record_.solve_seconds += found.solve_seconds;
  iterations_[1] += found.iterations;
  return reached;
}

template <class B>
void TwoPhaseSystem<B>::keep_mean_pressure() {
  const CellView<const double> pores = rock_.law().pore_volume;
  double* correction = correction_.data();
  const Totals<2> sums =
      global_total(B{}, "mean_correction", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
        return Totals<2>{{pores[cell] * correction[2 * cell], pores[cell]}};
      });
  const double mean = sums.sum(0) / sums.sum(1);
  for_each_cell(B{}, "keep_mean_pressure", mesh_.domain(),
                [=] SEPTA_HD(Cell cell) { correction[2 * cell] -= mean; });
}

/// A well that is held at its limit moves the level, and an inexact solve may carry it past that.
template <class B>
void TwoPhaseSystem<B>::restore_level() {
  if (!has_free_level()) return;
  const CellView<const double> pores = rock_.law().pore_volume;
  const double* before = state_[0].data();
  const double* after = iterate_[0].data();
  const Totals<2> sums = global_total(B{}, "mean_fall", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    return Totals<2>{{pores[cell] * (before[cell] - after[cell]), pores[cell]}};
  });
  const double shift = wells_.free_part_of(sums.sum(0) / sums.sum(1));
  if (!(std::abs(shift) > 1e-9 * stock_.largest_pressure)) return;
  set_direction(shift, 0);
  advance(1);
  evaluate();
}

/// Each cell's saturation moves by a limited amount (Appleyard's chop), since the fractional flow
/// bends both ways.
template <class B>
double TwoPhaseSystem<B>::advance(double share) {
  constexpr double chop = 0.2;
  const FluidsView fluids = fluids_.view();
  const CellView<const double> pores = rock_.law().pore_volume;
  const CellView<const int> region = rock_.region();
  const std::array<double*, 2> u = pointers_to(iterate_);
  const std::array<double*, 2> contents = pointers_to(contents_);
  const double* correction = correction_.data();
  const auto move = [=] SEPTA_HD(Cell cell) {
    if (pores[cell] == 0) return Totals<0, 2>{};
    const double rise = share * correction[2 * cell];
    const double wetting = share * correction[2 * cell + 1];
    const double p = u[0][cell] += rise;
    u[1][cell] =
        within_bounds(fluids, region[cell], p, u[1][cell] + smaller(larger(wetting, -chop), chop),
                      contents[water][cell], contents[oil][cell]);
    return Totals<0, 2>{{std::fabs(rise), std::fabs(wetting)}};
  };
  const Totals<0, 2> largest = global_total(B{}, "advance_phases", mesh_.domain(), seldom(move));
  fronts_move_ = largest.max(1) > chop / 4;
  return std::max(largest.max(0) > 0 ? largest.max(0) / stock_.largest_pressure : 0,
                  largest.max(1));
}

template <class B>
void TwoPhaseSystem<B>::set_direction(double of_pressure, double of_change) {
  const double* before = state_[1].data();
  const double* after = iterate_[1].data();
  double* correction = correction_.data();
  for_each_cell(B{}, "closing_direction", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    correction[2 * cell] = of_pressure;
    correction[2 * cell + 1] = of_change * std::fabs(after[cell] - before[cell]);
  });
}

/// How a move in that direction lowers the net residuals, by the last Jacobian.
template <class B>
std::array<double, 2> TwoPhaseSystem<B>::budget_slopes(double of_pressure, double of_change) {
  set_direction(of_pressure, of_change);
  double* product = residual_.data();
  jacobian_.multiply_dot(correction_.data(), product, nullptr, nullptr);
  if (!wells_.is_empty()) wells_.add_product(correction_.data(), product);
  return global_total(B{}, "budget_slopes", mesh_.domain(),
                      [=] SEPTA_HD(Cell cell) {
                        return Totals<2>{{product[2 * cell], product[2 * cell + 1]}};
                      })
      .values;
}

/// Petrov-Galerkin steps with a constant test function for each phase. They shift all pressures
/// alike, and each saturation by a share of its change in the step.
template <class B>
bool TwoPhaseSystem<B>::close_budgets(double tolerance, double most_residual) {
  const std::array<double, 2>& factors = stock_.volume_factors;
  const std::array<double, 2>& net = net_residuals_;
  const auto is_closed = [&] {
    const double trace = 0.01 * tolerance * (last_.accumulation + last_.flows) + noise();
    return factors[0] * (std::abs(net[0]) - tolerance * turnovers_[0]) <= trace &&
           factors[1] * (std::abs(net[1]) - tolerance * turnovers_[1]) <= trace;
  };
  if (is_closed()) return true;
  if (solves_in_step_ == 0) assemble();
  const bool is_free = has_free_level();
  const std::array<double, 2> a =
      is_free ? std::array{1 / factors[0], 1 / factors[1]} : budget_slopes(1, 0);
  const std::array<double, 2> b = budget_slopes(0, 1);
  for (int pass = 0; pass < 3 && !is_closed(); ++pass) {
    constexpr double most_share = 0.05;
    double share = (a[0] * net[1] - a[1] * net[0]) / (a[0] * b[1] - a[1] * b[0]);
    if (!(std::abs(share) < most_share)) share = 0;
    const double shift =
        (factors[0] * (net[0] - share * b[0]) + factors[1] * (net[1] - share * b[1])) /
        (factors[0] * a[0] + factors[1] * a[1]);
    set_direction(is_free || !std::isfinite(shift) ? 0 : shift, share);
    advance(1);
    evaluate();
  }
  return is_closed() && relative_residual() <= most_residual;
}

template <class B>
double TwoPhaseSystem<B>::turnover_time() const {
  if (!(last_.norm > 1e3 * noise())) return HUGE_VAL;
  const CellView<const double> pores = rock_.law().pore_volume;
  const double* residual = residual_.data();
  const std::array<double, 2> factors = stock_.volume_factors;
  const Sum squares = global_total(B{}, "turnover", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const double flow =
        factors[0] * std::fabs(residual[2 * cell]) + factors[1] * std::fabs(residual[2 * cell + 1]);
    return Sum{{pores[cell] > 0 ? flow * flow / pores[cell] : 0}};
  });
  return last_.norm / squares.sum();
}

template <class B>
Throughput TwoPhaseSystem<B>::throughput() const {
  Throughput sum = wells_.total();
  sum.add(sides_.total());
  return sum;
}

template <class B>
StepChanges TwoPhaseSystem<B>::changes() const {
  const TwoPhaseLaw law = rock_.law();
  const CellView<const double> pores = law.pore_volume;
  const PhaseFields phases = phases_;
  const std::array<const double*, 2> before = pointers_to(state_);
  const std::array<const double*, 2> after = pointers_to(iterate_);
  const std::array<const double*, 2> trend = pointers_to(trend_);
  const std::array<double, 2> factors = stock_.volume_factors;
  const double length = 1 / rate_;
  const double* start = starting_pressure_.data();
  const Totals<6, 2> sums =
      global_total(B{}, "step_changes", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
        const Phases<Dual<4>> own = phases.seeded(cell, 0);
        const double rise = after[0][cell] - before[0][cell];
        const double wetting = after[1][cell] - before[1][cell];
        const double unforeseen = rise - length * trend[0][cell];
        double surprise = 0;
        double storage = 0;
        double mobility = 0;
        SEPTA_UNROLL
        for (int phase = 0; phase < 2; ++phase) {
          const std::array<double, 4>& by = own.content[phase].derivative;
          surprise += factors[phase] *
                      std::fabs(by[0] * unforeseen + by[1] * (wetting - length * trend[1][cell]));
          storage += factors[phase] * by[0];
          mobility += factors[phase] * own.mobility[phase].value;
        }
        const double swept = pores[cell] * std::fabs(wetting);
        const double compressed = std::fabs(rise) * pores[cell] * storage;
        const double swing = pores[cell] > 0 ? std::fabs(after[0][cell] - start[cell]) : 0;
        return Totals<6, 2>{{pores[cell] * surprise, swept, swept * std::fabs(wetting), compressed,
                             std::fabs(rise) * law.openness(cell) * mobility,
                             compressed * std::fabs(unforeseen), std::fabs(wetting), swing}};
      });
  return {.moved = factors[water] * stored_[water].gross + factors[oil] * stored_[oil].gross,
          .surprise = sums.sum(0),
          .typical = sums.sum(1) > 0 ? sums.sum(2) / sums.sum(1) : 0,
          .largest = sums.max(0),
          .response = sums.sum(3) > 0 ? sums.sum(3) / sums.sum(4) : HUGE_VAL,
          .pressure_surprise = sums.sum(3) > 0 ? sums.sum(5) / sums.sum(3) : 0,
          .swing = sums.max(1)};
}

template <class B>
double TwoPhaseSystem<B>::filtered_surprise() {
  if (solves_in_step_ == 0) {
    assemble();
    stage_.is_kept = false;
    solver_.invalidate();
  }
  const CellView<const double> pores = rock_.law().pore_volume;
  const PhaseFields phases = phases_;
  const double* before = state_[0].data();
  const double* after = iterate_[0].data();
  const double* trend = trend_[0].data();
  const double rate = rate_;
  double* source = residual_.data();
  for_each_cell(B{}, "unforeseen_storage", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
    const Phases<Dual<4>> own = phases.seeded(cell, 0);
    const double unforeseen = rate * (after[cell] - before[cell]) - trend[cell];
    SEPTA_UNROLL
    for (int phase = 0; phase < 2; ++phase)
      source[2 * cell + phase] = pores[cell] * own.content[phase].derivative[0] * unforeseen;
  });
  try {
    constexpr double enough = 0.5;
    if (!(solve_linear(enough) <= enough)) return HUGE_VAL;
  } catch (const SolverBreakdown&) {
    return HUGE_VAL;
  }
  const double* filtered = correction_.data();
  const std::array<double, 2> factors = stock_.volume_factors;
  const Totals<2> sums =
      global_total(B{}, "filtered_surprise", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
        const Phases<Dual<4>> own = phases.seeded(cell, 0);
        const double storage = factors[water] * own.content[water].derivative[0] +
                               factors[oil] * own.content[oil].derivative[0];
        const double compressed = std::fabs(after[cell] - before[cell]) * pores[cell] * storage;
        return Totals<2>{{compressed * std::fabs(filtered[2 * cell]), compressed}};
      });
  return sums.sum(0) / sums.sum(1);
}

template <class B>
void TwoPhaseSystem<B>::accept() {
  const double rate = rate_;
  for (int n = 0; n < 2; ++n) {
    const double* after = iterate_[n].data();
    double* state = state_[n].data();
    double* trend = trend_[n].data();
    for_each_cell(B{}, "accept_phases", mesh_.domain(), [=] SEPTA_HD(Cell cell) {
      trend[cell] = rate * (after[cell] - state[cell]);
      state[cell] = after[cell];
    });
  }
  take_stock();
}

template class TwoPhaseSystem<CompiledBackend>;

}  // namespace septa
