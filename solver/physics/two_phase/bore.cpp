#include "solver/physics/two_phase/bore.hpp"

#include <algorithm>
#include <utility>

#include "grid/sampler.hpp"
#include "solver/nonlinear/root.hpp"

namespace septa {
namespace {

double scheduled(const FieldValue& value, double time, Rule rule) {
  const double found = value.at({}, time);
  if (!std::isfinite(found) || (rule == Rule::not_negative && found < 0))
    reject_value(value, rule, found, "", {}, time);
  return found;
}

/// The reservoir volume of a unit of the mixture.
template <class T>
T swelling(const PhaseBore::Weights& shrinkage, const T& oil_share) {
  return 1 / shrinkage[water] * (T(1) - oil_share) + 1 / shrinkage[oil] * oil_share;
}

}  // namespace

PhaseBore::PhaseBore(const WellSchedule& schedule, const FluidsView& fluids, double gravity,
                     double datum, std::vector<Connection> connections)
    : schedule_(schedule),
      fluids_(fluids),
      gravity_(gravity),
      datum_(datum),
      connections_(std::move(connections)),
      densities_(connections_.size()) {
  most_rates_.reserve(rate_keys.size());
}

void PhaseBore::look_at(const double* unknowns) {
  for (Connection& own : connections_) {
    own.cell = fluids_.phases(own.region, Number(unknowns[0], 0), Number(unknowns[1], 1));
    for (const int phase : {water, oil})
      own.shrinkage[phase] = fluids_.liquid(phase, own.cell.pressure[phase].value)[0];
    unknowns += 2;
  }
}

void PhaseBore::start_step(const Step& step, double mean) {
  const double time = step.at(1);
  is_open_ = scheduled(schedule_.is_open, time, Rule::any) != 0;
  direction_ = scheduled(schedule_.injects, time, Rule::any) != 0 ? -1 : 1;
  if (schedule_.pressure) limit_ = scheduled(*schedule_.pressure, time, Rule::any);
  const std::array<Weights, rate_keys.size()> weights{
      {{1, 1},
       {0, 1},
       {1, 0},
       {1 / fluids_.liquid(water, mean)[0], 1 / fluids_.liquid(oil, mean)[0]}}};
  most_rates_.clear();
  for (std::size_t kind = 0; kind < weights.size(); ++kind)
    if (const std::optional<FieldValue>& rate = schedule_.rates[kind])
      most_rates_.emplace_back(weights[kind], scheduled(*rate, step.at(0.5), Rule::not_negative));
  if (!schedule_.indices.empty())
    for (Connection& own : connections_)
      own.index = scheduled(schedule_.indices[own.place], time, Rule::not_negative);
  weigh_fluid(false);
  settle(true);
  weigh_fluid(true);
}

/// Each stretch of a producer holds what enters further on. Before its drawdowns are known, or
/// where nothing enters, the mobilities alone give the shares.
void PhaseBore::weigh_fluid(bool is_settled) {
  Weights entering{};
  Weights mobile{};
  for (std::size_t n = connections_.size(); n-- > 0;) {
    const Connection& own = connections_[n];
    const double pressure = is_settled ? pressure_ + own.head : own.cell.pressure[oil].value;
    for (const int phase : {water, oil}) {
      entering[phase] += is_settled ? std::max(own.produced[phase].value, 0.0) : 0;
      mobile[phase] += own.index * own.cell.mobility[phase].value;
    }
    const Weights& mixture = entering[water] + entering[oil] > 0 ? entering : mobile;
    const double oil_share =
        direction_ > 0 && mixture[oil] > 0 ? mixture[oil] / (mixture[water] + mixture[oil]) : 0;
    densities_[n] =
        std::lerp(fluids_.constants[water].density, fluids_.constants[oil].density, oil_share) /
        swelling({fluids_.liquid(water, pressure)[0], fluids_.liquid(oil, pressure)[0]}, oil_share);
  }
  double reached = datum_;
  double head = 0;
  for (std::size_t n = 0; Connection & own : connections_) {
    own.head = head += gravity_ * densities_[n++] * (reached - own.elevation);
    reached = own.elevation;
  }
}

/// All the oil that a bore gives back to some layers has come from others. On entry, an injecting
/// connection holds its reservoir volume in place of its water.
void PhaseBore::mix() {
  Weights entering{};
  for (const Connection& own : connections_)
    for (const int phase : {water, oil})
      entering[phase] += own.is_inward ? own.produced[phase].value : 0;
  const double all = entering[water] + entering[oil];
  oil_share_ = all > 0 ? entering[oil] / all : 0;
  for (int pass = 0; pass < 20 && all > 0; ++pass) {
    double leaving = 0;
    for (const Connection& own : connections_)
      leaving -=
          own.is_inward ? 0 : own.produced[water].value / swelling(own.shrinkage, oil_share_);
    crosses_ = leaving > 0;
    is_diluted_ = leaving > all;
    const double before = std::exchange(oil_share_, entering[oil] / std::max(all, leaving));
    if (std::abs(oil_share_ - before) <= 1e-14 * before) break;
  }
  const Number share(oil_share_, by_mixture);
  for (Connection& own : connections_) {
    if (own.is_inward) continue;
    const Number mixture = own.produced[water] / swelling(own.shrinkage, share);
    own.produced = {(Number(1) - share) * mixture, share * mixture};
  }
}

void PhaseBore::flow_at(double pressure, bool allows_crossflow) {
  pressure_ = pressure;
  crosses_ = false;
  for (Connection& own : connections_) {
    const Number drawdown = own.cell.pressure[oil] - Number(pressure + own.head, by_bore);
    const bool flows = allows_crossflow || direction_ * drawdown.value >= 0;
    const Number drive = (flows ? own.index : 0) * drawdown;
    own.is_inward = drawdown.value == 0 ? direction_ > 0 : drawdown.value > 0;
    own.produced = {own.cell.mobility[water] * drive, own.cell.mobility[oil] * drive};
    if (!own.is_inward)
      own.produced[water] = 1 / own.shrinkage[water] * own.produced[water] +
                            1 / own.shrinkage[oil] * own.produced[oil];
  }
  if (!std::ranges::all_of(connections_, &Connection::is_inward)) mix();
}

/// A connection's terms in the bore's two equations: that of its rate, and that of its oil.
auto PhaseBore::constraints(const Connection& own) const -> std::array<Number, 2> {
  const Weights weights = fixed_rate_.value_or(Weights{});
  const Number rate = weights[water] * own.produced[water] + weights[oil] * own.produced[oil];
  if (!crosses_ || (!is_diluted_ && !own.is_inward)) return {rate, Number(0)};
  const Number share = is_diluted_ ? Number(0) : Number(oil_share_, by_mixture);
  return {rate, own.produced[oil] - share * (own.produced[water] + own.produced[oil])};
}

/// An unknown without an equation stays as it is.
bool PhaseBore::linearise(ConnectionSlopes* slopes) const {
  std::array<Number, 2> sums{Number(0, by_bore, fixed_rate_ ? 0 : 1),
                             Number(0, by_mixture, crosses_ ? 0 : 1)};
  for (const Connection& own : connections_)
    for (int n = 0; const Number& term : constraints(own)) {
      sums[n] = sums[n] + term;
      ++n;
    }
  const auto entry = [&](int row, int column) { return sums[row].derivative[by_bore + column]; };
  const double determinant = entry(0, 0) * entry(1, 1) - entry(0, 1) * entry(1, 0);
  const double scale = determinant == 0 ? 0 : -1 / determinant;
  for (const Connection& own : connections_) {
    const std::array<Number, 2> terms = constraints(own);
    for (int n = 0; n < 2; ++n) {
      const std::array<double, 4>& by = own.produced[n].derivative;
      slopes->column[n] = scale * (by[by_bore] * entry(1, 1) - by[by_mixture] * entry(1, 0));
      slopes->column[2 + n] = scale * (by[by_mixture] * entry(0, 0) - by[by_bore] * entry(0, 1));
      for (int unknown = 0; unknown < 2; ++unknown) {
        slopes->centre[2 * unknown + n] = by[unknown];
        slopes->row[2 * unknown + n] = terms[n].derivative[unknown];
      }
    }
    ++slopes;
  }
  return fixed_rate_ || crosses_;
}

Dual<1> PhaseBore::produced(const Weights& weights) const {
  Dual<1> sum(0);
  for (const Connection& own : connections_)
    for (const int phase : {water, oil}) {
      sum.value += weights[phase] * own.produced[phase].value;
      sum.derivative[0] += weights[phase] * own.produced[phase].derivative[by_bore];
    }
  return sum;
}

void PhaseBore::stand_idle() {
  crosses_ = false;
  pressure_ = connections_.front().cell.pressure[oil].value - connections_.front().head;
  for (Connection& own : connections_) own.produced = {Number(0), Number(0)};
}

/// Works with the back pressure, direction × pressure, against which every rate falls.
void PhaseBore::settle(bool is_free) {
  is_held_ = false;
  fixed_rate_.reset();
  double all_flow = HUGE_VAL;
  double none_flows = -HUGE_VAL;
  for (const Connection& own : connections_) {
    if (own.index == 0) continue;
    const double balance = direction_ * (own.cell.pressure[oil].value - own.head);
    all_flow = std::min(all_flow, balance);
    none_flows = std::max(none_flows, balance);
  }
  if (!is_open_ || all_flow == HUGE_VAL) return stand_idle();

  const auto room_at = [&](double back, const Weights& weights, double most) {
    flow_at(direction_ * back, schedule_.has_crossflow);
    const Dual<1> rate = produced(weights);
    return Dual<1>(most - direction_ * rate.value, 0, -rate.derivative[0]);
  };
  double back = limit_ ? direction_ * *limit_ : -HUGE_VAL;
  const auto meet = [&](const Weights& weights, double most) {
    back = increasing_root([&](double at) { return room_at(at, weights, most); },
                           std::clamp(back, all_flow, none_flows));
    fixed_rate_ = weights;
  };
  for (const auto& [weights, most] : most_rates_)
    if (back > -HUGE_VAL ? room_at(back, weights, most).value < 0
                         : room_at(all_flow, weights, most).derivative[0] > 0)
      meet(most > 0 ? weights : Weights{1, 1}, most);  // a limit of 0 stops both phases
  if (back == -HUGE_VAL) return stand_idle();
  // It stops rather than run backwards.
  Regime regime = fixed_rate_ ? Regime::at_rate : Regime::at_pressure;
  if (!fixed_rate_ && (back > none_flows || room_at(back, {1, 1}, 0).value > 0)) {
    meet({1, 1}, 0);
    regime = Regime::stalled;
  }
  if (!is_free && limit_ && regime != regime_ && regime != Regime::at_pressure)
    return hold_at_limit();
  regime_ = regime;
  flow_at(direction_ * back, schedule_.has_crossflow);
  if (fixed_rate_ && produced(*fixed_rate_).derivative[0] == 0) fixed_rate_.reset();
}

void PhaseBore::hold_at_limit() {
  fixed_rate_.reset();
  regime_ = Regime::at_pressure;
  is_held_ = true;
  flow_at(limit_.value(), true);
  // The drawdown may be far from the solution's, and would then magnify these slopes.
  for (Connection& own : connections_)
    for (Number& rate : own.produced) rate.derivative[1] = 0;
}

Throughput PhaseBore::rates() const {
  const Weights net{produced({1, 0}).value, produced({0, 1}).value};
  if (direction_ > 0) return {.produced = net};
  return {.injected = {0 - net[water], 0 - net[oil]}};
}

}  // namespace septa
