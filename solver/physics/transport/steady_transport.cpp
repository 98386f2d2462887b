#include "solver/physics/transport/steady_transport.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

[[noreturn]] void refuse_free_level(const DiffusionEquation& equation) {
  refuse(
      equation.origin,
      "has nothing to fix its level in the steady state, in all or part of the grid: no boundary "
      "or entering fluid with a value, and no loss. Give it one, or add time: {end: ...} with "
      "steady: 1e-6.");
}

}  // namespace

template <class B>
void SteadyTransport<B>::require_level() const {
  for (int n = 0; n < system_.size(); ++n) {
    if (system_[n].data().given.extent() >= 0 || system_[n].reactions().fix_level()) return;
  }
  refuse_free_level(system_[0].scalar().equation);
}

template <class B>
double SteadyTransport<B>::improve(const FluidFlows& flows, bool flows_are_final) {
  system_.update(flows, 0);
  if (is_first_) require_level();
  const auto values = set_.fields();
  set_.set_scales();
  const bool is_linear = !system_.freeze(values, limits()) && flows_are_final;
  const double residual = system_.pose(0, values, values, Order::accurate);
  largest_residual_ = std::max(largest_residual_, residual);
  const double solved = system_.solve(is_linear ? 1e-5 : rough_tolerance);
  set_.residual = residual > 0 ? solved * residual / largest_residual_ : 0;

  const std::vector<double>& corrections =
      system_.correct(values, system_.damping(std::exchange(is_first_, false) || is_linear));
  double largest = 0;
  for (int n = 0; n < system_.size(); ++n) {
    auto& member = set_.members[n];
    // Where a source feeds cells that nothing ties down, only the matrix's trace of storage answers
    // it. A flow that follows the scalar could then settle on the nonsense that results.
    constexpr double largest_response = 1e11;
    if (corrections[n] > std::max(largest_response * residual, 1.0) * system_.scale(n))
      refuse_free_level(system_[n].scalar().equation);
    const FieldChange state = set_.measure(n, values[n]);
    member.present = {state.lowest, state.highest};
    const double scale = member.present.extent() + 1e-4 * member.range.extent();
    if (corrections[n] > 10 * member.range.noise())
      largest = std::max(largest, corrections[n] / scale);
  }
  system_.prepare(values);
  return largest;
}

template <class B>
std::vector<FieldRange> SteadyTransport<B>::limits() const {
  std::vector<FieldRange> reached(system_.size());
  for (int n = 0; n < system_.size(); ++n) reached[n] = system_[n].data().reach();
  return set_.confine(reached);
}

template <class B>
bool SteadyTransport<B>::finish() {
  const std::vector<FieldRange> bounds = limits();
  const ScalarFields& all = system_.prepare(set_.fields());
  bool is_bounded = true;
  for (int n = 0; n < system_.size(); ++n) {
    auto& member = set_.members[n];
    member.budget = set_.budget(n, all);
    is_bounded =
        is_bounded && set_.excess(n, set_.measure(n, member.values.data()), bounds[n]) < 1e-7;
  }
  is_first_ = true;
  return is_bounded || !system_.limit_cross_terms();
}

/// A state that the equations fix comes back when it is shifted. One that does not may stand where
/// it began, as a pocket does that nothing has reached; anywhere else it would be arbitrary.
template <class B>
void SteadyTransport<B>::require_meaning() {
  const Subdomain& domain = set_.mesh.domain();
  const Geometry geometry = set_.mesh.geometry();
  std::vector<Buffer<B>> copies;
  typename TransportSystem<B>::Fields shifted;
  double scale = 0;
  for (const auto& member : set_.members) scale = std::max(scale, member.range.extent());
  if (scale == 0) return;
  for (int n = 0; n < system_.size(); ++n) {
    const double* values = set_.members[n].values.data();
    double* copy = shifted.emplace_back(copies.emplace_back(domain.size).data());
    const double shift = scale * std::sqrt(2.0 + n);  // at no special angle to what is conserved
    for_each_cell(B{}, "shift_state", domain,
                  [=] SEPTA_HD(Cell cell) { copy[cell] = values[cell] + shift; });
  }
  for (int solves = 0; solves < 2; ++solves) {
    system_.pose(0, shifted, shifted, Order::accurate);
    system_.solve(1e-6);
    system_.correct(shifted);
  }
  for (int n = 0; n < system_.size(); ++n) {
    const DiffusionEquation& equation = system_[n].scalar().equation;
    const double* values = set_.members[n].values.data();
    const double* returned = shifted[n];
    const double* initial = system_.scratch();
    Sampler<B>(geometry, equation.initial).at_cells(0, system_.scratch());
    const Maximum drift = global_total(B{}, "arbitrary_level", domain, [=] SEPTA_HD(Cell cell) {
      const bool is_free =
          geometry.is_unmasked(cell) && std::fabs(returned[cell] - values[cell]) > 0.01 * scale;
      return Maximum{{is_free ? std::fabs(values[cell] - initial[cell]) : 0}};
    });
    if (drift.max() > 1e-6 * scale) refuse_free_level(equation);
  }
  if (set_.may_grow() && !system_.is_monotone(0))
    throw NumericalError("its reactions make it grow without end, so it has no steady state");
}

template class SteadyTransport<CompiledBackend>;

}  // namespace septa
