// A cylinder in a channel: benchmarks 2D-1 and 2D-2 of Schäfer and Turek (1996). The references are
// the middles of the intervals in their Tables 3 and 4.

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

constexpr double diameter = 0.1;
constexpr double cylinder_agreement = 0.02;

double coefficient(double force, double mean_inflow) {
  return 2 * force / (square(mean_inflow) * diameter);
}

Checks steady_wake(Device device) {
  const Solution flow("cylinder", {"parameters.peak=0.3", "time.end=8"}, device);
  const double drag = flow.force("cylinder", 0).values.back();
  return {within_share("drag coefficient", coefficient(drag, 0.2), 5.58, cylinder_agreement)};
}

Checks vortex_street(Device device) {
  constexpr double mean_inflow = 1;
  constexpr double developed = 4;  // leaves three periods
  const Solution flow("cylinder", {}, device);
  const double drag = flow.force("cylinder", 0).from(developed).largest();
  const std::vector<double> starts = flow.force("cylinder", 1).from(developed).rises_through(0);
  const double frequency =
      starts.size() < 2 ? NAN
                        : static_cast<double>(starts.size() - 1) / (starts.back() - starts.front());
  return {
      within_share("largest drag coefficient", coefficient(drag, mean_inflow), 3.23,
                   cylinder_agreement),
      within_share("Strouhal number", frequency * diameter / mean_inflow, 0.3, cylinder_agreement)};
}

}  // namespace

Benchmarks cylinder_benchmarks() {
  return {{"cylinder-steady", "Schaefer and Turek's 2D-1, at Re 20", steady_wake},
          {"cylinder-shedding", "Schaefer and Turek's 2D-2, at Re 100", vortex_street}};
}

}  // namespace septa::verification
