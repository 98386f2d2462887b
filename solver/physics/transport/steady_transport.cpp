#include "solver/physics/transport/steady_transport.hpp"

#include "kernels/launch.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {

template <class B>
SteadyTransport<B>::SteadyTransport(ScalarSet<B>& set)
    : set_(set), system_(set.system), last_correction_(set.system.rows().size) {}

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
  if (largest_residual_ == 0) require_level();
  const auto values = set_.fields();
  bool is_linear = flows_are_final && limiter_.empty();
  for (int n = 0; n < system_.size(); ++n) set_.members[n].range.include(system_[n].data().given);
  set_.set_scales();
  system_.assemble(0);
  for (int n = 0; n < system_.size(); ++n) {
    system_[n].freeze(values[n]);
    if (!limiter_.empty() && system_[n].has_cross_terms()) limit_cross_flows(n);
    is_linear = is_linear && !system_[n].advection().needs_steepening();
  }
  const double residual = system_.pose(0, values, values, Order::accurate);
  largest_residual_ = std::max(largest_residual_, residual);
  constexpr double rough = 0.02;
  const double solved = system_.solve(is_linear ? 1e-5 : rough);
  set_.residual = residual > 0 ? solved * residual / largest_residual_ : 0;
  if (!is_linear) adapt_damping();

  const std::vector<double>& corrections = system_.correct(values, damping_);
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

/// Aitken's estimate of the share that would cancel the error along the last correction.
template <class B>
void SteadyTransport<B>::adapt_damping() {
  const Subdomain& rows = system_.rows();
  double* last = last_correction_.data();
  const double turn = Vectors<B>::combine(rows, 1, system_.correction(), -1, last);
  const double norm = Vectors<B>::combine(rows, 1, system_.correction(), 0, last);
  const double shrinkage = (last_norm_ * last_norm_ + turn * turn - norm * norm) / 2;
  damping_ = last_norm_ > 0 && shrinkage > 0
                 ? std::clamp(damping_ * shrinkage / (turn * turn), 0.1, 1.0)
                 : 1;
  last_norm_ = norm;
}

template <class B>
bool SteadyTransport<B>::finish() {
  limits_.clear();
  for (int n = 0; n < system_.size(); ++n) limits_.push_back(system_[n].data().reach());
  limits_ = set_.confine(limits_);
  bool is_bounded = true;
  const ScalarFields& all = system_.prepare(set_.fields());
  for (int n = 0; n < system_.size(); ++n) {
    auto& member = set_.members[n];
    member.budget = system_[n].budget(all);
    if (system_[n].scalar().advection == Advection::central) limits_[n] = {-HUGE_VAL, HUGE_VAL};
    const double excess = std::max(member.present.highest - limits_[n].highest,
                                   limits_[n].lowest - member.present.lowest);
    is_bounded = is_bounded && !(system_[n].has_cross_terms() &&
                                 excess > 1e-7 * member.present.extent() + member.range.noise());
  }
  if (is_bounded || !limiter_.empty()) return true;
  limiter_.emplace_back(set_.mesh);
  for (int n = 0; n < system_.size(); ++n) system_[n].use_cross_terms(false);
  last_norm_ = 0;
  return false;
}

/// The cross flows may bring a cell no more than its other ties could take away again within the
/// limits. A cell at a limit then gains nothing that would push it further.
template <class B>
void SteadyTransport<B>::limit_cross_flows(int member) {
  FluxCorrection<B>& limiter = limiter_.front();
  const Subdomain& domain = set_.mesh.domain();
  const double* values = set_.members[member].values.data();
  const double* weights = system_.row_weights(member);
  const double scale = system_.assembled_scale(member);
  double* storage = limiter.storage();
  for_each_cell(B{}, "steady_storage", domain, [=] SEPTA_HD(Cell cell) {
    storage[cell] = weights[cell] > 0 ? 0.5 / (weights[cell] * scale) : 0;
  });
  system_[member].store_cross_flows(values, limiter.moved());
  limiter.start(values, limits_[member]);
  limit_together<B>(domain, limiter_, system_.scratch());
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    const double* cross = limiter.moved()[axis];
    double* frozen = system_[member].frozen_flows()[axis];
    for_each_cell(B{}, "freeze_cross_flows", domain.faces(axis),
                  [=] SEPTA_HD(Cell face) { frozen[face] += cross[face]; });
  }
}

template class SteadyTransport<CompiledBackend>;

}  // namespace septa
