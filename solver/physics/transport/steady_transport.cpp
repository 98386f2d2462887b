#include "solver/physics/transport/steady_transport.hpp"

#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
void SteadyTransport<B>::require_level() const {
  for (int n = 0; n < system_.size(); ++n) {
    if (system_[n].data().given.extent() >= 0 || system_[n].reactions().fix_level()) return;
  }
  refuse(system_[0].scalar().equation.origin,
         "has nothing to fix its level in the steady state: no boundary or entering fluid with a "
         "value, and no decay. Give it one, or add time: {end: ...} with steady: 1e-6.");
}

template <class B>
double SteadyTransport<B>::improve(const FluidFlows<B>& flows, bool flows_are_final) {
  system_.update(flows, 0);
  if (is_first_) require_level();
  const auto values = set_.fields();
  for (int n = 0; n < system_.size(); ++n) set_.members[n].range.include(system_[n].data().given);
  set_.set_scales();
  const bool is_linear = !system_.freeze(0, values, limits()) && flows_are_final;
  const double residual = system_.pose(0, values, values, Order::accurate);
  largest_residual_ = std::max(largest_residual_, residual);
  const double solved = system_.solve(is_linear ? 1e-5 : rough_tolerance);
  set_.residual = residual > 0 ? solved * residual / largest_residual_ : 0;

  const std::vector<double>& corrections =
      system_.correct(values, system_.damping(std::exchange(is_first_, false) || is_linear));
  double largest = 0;
  for (int n = 0; n < system_.size(); ++n) {
    auto& member = set_.members[n];
    const FieldChange state = set_.measure(n, values[n]);
    member.present = {state.lowest, state.highest};
    FieldRange scale = member.present;
    scale.include(system_[n].data().given);
    if (corrections[n] > 10 * member.range.noise())
      largest = std::max(largest, corrections[n] / scale.extent());
  }
  system_.prepare(values);
  return largest;
}

template <class B>
std::vector<FieldRange> SteadyTransport<B>::limits() const {
  std::vector<FieldRange> reached;
  for (int n = 0; n < system_.size(); ++n) reached.push_back(system_[n].data().reach());
  return set_.confine(reached);
}

template <class B>
bool SteadyTransport<B>::finish() {
  const std::vector<FieldRange> bounds = limits();
  const ScalarFields& all = system_.prepare(set_.fields());
  bool is_bounded = true;
  for (int n = 0; n < system_.size(); ++n) {
    auto& member = set_.members[n];
    member.budget = system_[n].budget(all);
    is_bounded =
        is_bounded && set_.excess(n, set_.measure(n, member.values.data()), bounds[n]) < 1e-7;
  }
  is_first_ = true;
  return is_bounded || !system_.limit_cross_terms();
}

SEPTA_INSTANTIATE_CLASS(SteadyTransport)

}  // namespace septa
