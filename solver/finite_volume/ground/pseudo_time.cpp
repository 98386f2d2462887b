#include "solver/finite_volume/ground/pseudo_time.hpp"

#include "grid/sampler.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/linear/vectors.hpp"

namespace septa {
namespace {

bool converges(NonlinearSystem& system, const NewtonSettings& settings) {
  try {
    return solve_by_newton(system, settings).converged;
  } catch (const SolverBreakdown&) {
    return false;
  }
}

}  // namespace

template <class B>
std::optional<double> drain_in_pseudo_time(EquationSystem<B>& system, double level,
                                           double tolerance) {
  constexpr int most_steps = 120;
  const auto steady = system.stage();
  const FluidFlows flows = system.flows();
  const Mesh<B>& mesh = system.mesh();
  DiffusionOperator<B>& ground = system[0].diffusion();
  CellView<double> heads = steady.values[0];
  Buffer<B> before = mesh.new_field();
  Sampler<B>(mesh.geometry(), level).at_cells(0, before.data());

  // The first step is the time in which a change of head would cross a few cells of full ground.
  const Grid& grid = mesh.grid();
  const double height = grid.axes[grid.up()].length();
  const double width = grid.axes[0].length() / grid.axes[0].cells();
  double length = width * width / height /
                  Vectors<B>::largest_magnitude(mesh.domain(), ground.view().conductivity[0]);
  const double shortest = 1e-6 * length;
  const double longest = 1e24 * length;

  NewtonSettings settings{.tolerance = 1e-3, .damped_iterations = 20};
  std::optional<double> at_rest;
  Buffer<B> best = mesh.new_field();
  // Once only ponds still leak, draining them is worth a few failed steps.
  int failures_left = 4;
  ground.wetting()->lend_storage(true);
  for (int n = 0; n < most_steps && failures_left > 0 && length > shortest && length < longest;
       ++n) {
    Vectors<B>::combine(mesh.domain(), 1, before.data(), 0, heads);
    system.set_stage({steady.from, steady.time, 1 / length, {before.data()}, {heads}}, flows);
    const bool stands = converges(system, settings);
    length *= stands ? 3 : 0.125;
    if (!stands && at_rest) --failures_left;
    if (!stands) continue;
    before.copy_from(heads);
    system.set_stage(steady, flows);
    const Residual left = system.evaluate();
    const double relative = left.norm > 0 ? left.norm / std::max(left.flows, left.norm) : 0;
    const bool rests = relative <= tolerance || left.norm <= 3 * ground.wetting()->trace_flows();
    if (rests && relative < at_rest.value_or(HUGE_VAL)) {
      at_rest = relative;
      best.copy_from(heads);
    }
    if (relative <= tolerance) break;
    settings.tolerance = std::clamp(0.01 * relative, 0.1 * tolerance, 1e-3);
  }
  ground.wetting()->lend_storage(false);
  if (at_rest) Vectors<B>::combine(mesh.domain(), 1, best.data(), 0, heads);
  system.set_stage(steady, flows);
  // Where nothing flows at rest, no residual is small beside the flows.
  return !at_rest && length >= longest ? 0 : at_rest;
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a type
#define SEPTA_DRAIN(B) \
  template std::optional<double> drain_in_pseudo_time(EquationSystem<B>&, double, double);
SEPTA_FOR_EACH_BACKEND(SEPTA_DRAIN)

}  // namespace septa
