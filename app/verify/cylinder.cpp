// Cylinders: in a channel, after Schäfer and Turek (1996), and oscillating, after Dütsch, Durst,
// Becker and Lienhart (1998). The steady references are the refined ones of Nabh (1998) and of
// FeatFlow; the others are the middles of the intervals in Schäfer and Turek's Table 4.

#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

constexpr double diameter = 0.1;
constexpr double cylinder_agreement = 0.02;

double coefficient(double force, double mean_inflow) {
  return 2 * force / (square(mean_inflow) * diameter);
}

double last_coefficient(const Solution& flow, int axis) {
  return coefficient(flow.force("cylinder", axis).values.back(), 0.2);
}

Checks steady_wake(Device device) {
  const Solution flow("cylinder",
                      {"parameters.peak=0.3", "time.end=8", "grid.cells=[200, 120]",
                       "grid.stretch.x={fine: [0.13, 0.3], growth: 1.04}",
                       "grid.stretch.y={fine: [0.13, 0.27], growth: 1.04}"},
                      device);
  const double drop =
      flow.probe("front", "p").values.back() - flow.probe("back", "p").values.back();
  return {within_share("drag coefficient", last_coefficient(flow, 0), 5.57954, 0.002),
          within_share("lift coefficient", last_coefficient(flow, 1), 0.010619, 0.03),
          within_share("pressure drop", drop, 0.11752, 0.01)};
}

Checks vortex_street(Device device) {
  constexpr double mean_inflow = 1;
  constexpr double developed = 4;  // leaves three periods
  const Solution flow("cylinder", {}, device);
  const double drag = flow.force("cylinder", 0).from(developed).largest();
  const Curve lift = flow.force("cylinder", 1).from(developed);
  return {
      within_share("largest drag coefficient", coefficient(drag, mean_inflow), 3.23,
                   cylinder_agreement),
      within_share("largest lift coefficient", coefficient(lift.largest(), mean_inflow), 1, 0.03),
      within_share("Strouhal number", lift.frequency() * diameter / mean_inflow, 0.3,
                   cylinder_agreement)};
}

Checks across_a_duct(Device device) {
  constexpr double span = 0.41;
  return {within_share("drag coefficient",
                       last_coefficient(Solution("cylinder-3d", {}, device), 0) / span, 6.18533,
                       cylinder_agreement)};
}

/// They fit Morison's formula to the force's first harmonic, so that is what is compared.
Checks oscillating_cylinder(Device device) {
  using std::numbers::pi;
  constexpr double pace = 2 * pi / 5;  // radians in a unit of time
  const Curve force = Solution("oscillating-cylinder", {}, device).force("cylinder", 0);
  const auto harmonic = [&](double phase) {
    const auto product = [&](double t) { return force.at(t) * std::cos(pace * t - phase); };
    return 2 * tabulate(product, 10, 15, 500).mean();
  };
  const double drag = 2.09 * 4 / (3 * pi);
  const double inertia = -1.45 * pace * pi / 4;
  const double miss = std::hypot(harmonic(0) - drag, harmonic(pi / 2) - inertia);
  return {{"error of the force, over its peak", miss / std::hypot(drag, inertia), 0, 0.05},
          within_share("drag coefficient", 2.09 * harmonic(0) / drag, 2.09, 0.05),
          within_share("inertia coefficient", 1.45 * harmonic(pi / 2) / inertia, 1.45, 0.05)};
}

}  // namespace

Benchmarks cylinder_benchmarks() {
  return {{"cylinder-steady", "Schaefer and Turek's 2D-1, at Re 20", steady_wake},
          {"cylinder-shedding", "Schaefer and Turek's 2D-2, at Re 100", vortex_street},
          {"cylinder-3d", "Schaefer and Turek's 3D-1Z, at Re 20", across_a_duct, true},
          {"cylinder-oscillating", "Duetsch's cylinder, at Re 100 and KC 5", oscillating_cylinder}};
}

}  // namespace septa::verification
