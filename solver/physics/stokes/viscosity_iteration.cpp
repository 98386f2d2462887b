#include "solver/physics/stokes/viscosity_iteration.hpp"

#include <fmt/format.h>

#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/finite_volume/staggered/strain_rate.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {

template <class B>
ViscosityIteration<B>::ViscosityIteration(StokesSolver<B>& solver)
    : solver_(solver),
      stokes_(solver.stokes()),
      anderson_(as_one_vector(stokes_.mesh().domain(), 1), 8),
      change_(stokes_.viscosity().follows_flow() ? stokes_.layout().size() : 0) {}

template <class B>
double ViscosityIteration<B>::store_strain_rate(const double* state) {
  return StrainRate<B>::store(stokes_.wall_stress().walls, stokes_.layout().view(state),
                              stokes_.viscosity().strain_rate());
}

template <class B>
bool ViscosityIteration<B>::show(const double* state) {
  if (change_.empty()) return false;
  const Subdomain& domain = stokes_.mesh().domain();
  B::copy(stokes_.viscosity().pressure(), stokes_.layout().pressure(state),
          domain.size * sizeof(double));
  if (store_strain_rate(state) > 0) return true;
  StrainRate<B>::fill(domain, 1, stokes_.viscosity().strain_rate());
  return false;
}

/// Finds the uniform strain rate whose viscosity gives a flow of about that rate, in whatever
/// units, by secants of the logarithms.
template <class B>
void ViscosityIteration<B>::guess(double time, double* state) {
  constexpr int most_tries = 12;
  double assumed = 0;
  double step = 0;
  double last_miss = 0;
  for (int n = 0; n < most_tries; ++n) {
    StrainRate<B>::fill(stokes_.mesh().domain(), std::exp(assumed),
                        stokes_.viscosity().strain_rate());
    solver_.solve(time, {1e-2}, state);
    solver_.forget_residual();
    const double miss = std::log(store_strain_rate(state)) - assumed;
    if (!std::isfinite(miss) || std::abs(miss) < 0.2) return;
    step = miss / (n == 0 ? 1 : std::clamp((last_miss - miss) / step, 0.2, 5.0));
    assumed += step;
    last_miss = miss;
  }
}

/// Returns how far the state was from what the tolerance allows.
template <class B>
double ViscosityIteration<B>::improve(double time, double tolerance, double* state) {
  const BlockVectorLayout& layout = stokes_.layout();
  const Subdomain velocities = as_one_vector(stokes_.mesh().domain(), layout.dimensions);
  show(state);
  change_.copy_from(state);
  const double miss = solver_.solve(time, {.tolerance = tolerance, .gain = 0.1}, state);
  Vectors<B>::combine(stokes_.entries(), 1, state, -1, change_.data());
  const double change = std::sqrt(Vectors<B>::inner(velocities, change_.data(), change_.data()));
  const double speed = std::sqrt(Vectors<B>::inner(velocities, state, state));
  // In a stiff plug, the rounding of the velocity alone can exceed the tolerance.
  if (miss <= 1 || speed == 0 || change <= 1e-3 * tolerance * speed) return 0;

  std::vector<typename Anderson<B>::Part> parts;
  for (int field = 0; field <= layout.dimensions; ++field)
    parts.push_back({layout.field(change_.data(), field), field < layout.dimensions ? 1.0 : 0});
  Vectors<B>::combine(stokes_.entries(), -1, change_.data(), 1, state);
  anderson_.accelerate(parts);
  Vectors<B>::combine(stokes_.entries(), 1, change_.data(), 1, state);
  return miss;
}

template <class B>
void ViscosityIteration<B>::solve(double time, const StokesGoal& goal, double* state) {
  if (change_.empty()) {
    solver_.solve(time, goal, state);
    return;
  }
  stokes_.apply_boundaries(state);
  if (!show(state)) guess(time, state);
  anderson_.restart();
  double miss = 0;
  const auto pass = [&](int /*number*/) { return miss = improve(time, goal.tolerance, state); };
  if (!solve_by_picard(pass, {.most_iterations = 3000, .patience = 200}))
    throw NumericalError(fmt::format(
        "p: the flow and its viscosity do not come to agree: the residual stays at {:.2g} times "
        "the "
        "tolerance. The stress must rise with the strain rate; give flow.viscosity a lower bound",
        miss));
}

SEPTA_INSTANTIATE_CLASS(ViscosityIteration)

}  // namespace septa
