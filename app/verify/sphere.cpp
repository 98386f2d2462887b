// Spheres: in a stream, against Johnson and Patel (1999), and in a cubic array, against Table 2 of
// Zick and Homsy (1982).

#include <fmt/format.h>

#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

using std::numbers::pi;

/// Their plot gives a drag coefficient of 1.10, and others quote 1.087 from them.
Checks steady_sphere(Device device) {
  const Solution flow("sphere", {"parameters.Re=100", "flow.initial=[1, 0, 0]", "time.end=30"},
                      device);
  const std::vector<double> ends = flow.along("u", 0).from(0.6).rises_through(0);
  return {
      within_share("drag coefficient", 8 / pi * flow.force("sphere", 0).values.back(), 1.087, 0.02),
      within_share("length of the wake", ends.empty() ? NAN : ends.front() - 0.5, 0.87, 0.03)};
}

Checks shedding_sphere(Device device) {
  constexpr double developed = 75;
  const Solution flow("sphere", {}, device);
  const Curve lift = flow.force("sphere", 1).from(developed);
  return {within_share("mean drag coefficient",
                       8 / pi * flow.force("sphere", 0).from(developed).mean(), 0.656, 0.02),
          within_share("Strouhal number", lift.frequency(), 0.137, 0.03)};
}

/// The drag over Stokes's, for the mean velocity of the whole cube.
Check array_drag(double fraction, double drag, int cells, Device device) {
  const Solution flow("sphere-array",
                      {with_cells(cells), fmt::format("parameters.fraction={}", fraction)}, device);
  const double radius = std::cbrt(3 * fraction / (4 * pi));
  return within_share(fmt::format("drag at a solid fraction of {}", fraction),
                      1 / (6 * pi * radius * (1 - fraction) * flow.mean("u")), drag, 0.01);
}

Checks all_arrays(Device device) {
  Checks checks;
  for (const auto& [fraction, drag] : {std::pair(0.027, 2.008),
                                       {0.064, 2.810},
                                       {0.125, 4.292},
                                       {0.216, 7.442},
                                       {0.343, 15.4},
                                       {0.45, 28.1},
                                       {0.5236, 42.1}})
    checks.push_back(array_drag(fraction, drag, 72, device));
  return checks;
}

}  // namespace

Benchmarks sphere_benchmarks() {
  return {{"sphere-array", "Zick and Homsy's cubic array, 48^3 cells",
           [](Device device) { return Checks{array_drag(0.125, 4.292, 48, device)}; }},
          {"sphere-arrays", "all seven of their solid fractions, 72^3 cells", all_arrays, true},
          {"sphere-steady", "a sphere in a stream at Re 100", steady_sphere, true},
          {"sphere-shedding", "and at Re 300", shedding_sphere, true}};
}

}  // namespace septa::verification
