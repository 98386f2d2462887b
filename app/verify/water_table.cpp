// Water tables, layers, soils and the paths of particles.

#include <fmt/format.h>

#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

Checks dupuit_mound(Device device) {
  const Solution mound("dupuit", {}, device);
  const auto head = [](Point point) {
    const double x = point[0];
    return std::sqrt(100 - 0.084 * x + 2e-4 * x * (1000 - x));
  };
  Checks checks;
  for (const double x : {110.0, 290.0, 710.0, 910.0})
    checks.push_back(within_share(fmt::format("head at {} m", x), mound.at("p", {x, 0.5, 15}),
                                  head({x}), 0.002));
  checks.back().comparison = mound.beside("p", head, 0, {0, 0.5, 15});
  checks.push_back(
      within_share("flow into the lower canal", -mound.flux("flow", "xmax"), 1.42, 0.002));
  return checks;
}

/// Across the dip the layer is thinner than upright, and along it longer, each by cos(dip).
Checks dipping_layer(Device device) {
  const Solution layer("dipping-layer", {}, device);
  return {
      within_share("flow", layer.flux("flow", "xmin"), 20 * 10 * 0.005 / (1 + square(0.05)), 0.01)};
}

/// Neuman (1974), Water Resour. Res. 10, 303-312, for S/Sy = 0.01, from its Laplace transform: the
/// mean drawdown 4πTs/Q over the thickness, against Tt/(Sr²).
Checks delayed_yield(Device device) {
  constexpr int depths = 20;
  constexpr std::array times{1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0};
  constexpr std::array<std::array<double, 7>, 2> drawdowns{
      {{0.7923, 1.2886, 1.552, 1.6301, 1.821, 2.2674, 3.1707},
       {0.3046, 0.3404, 0.4069, 0.5906, 1.1264, 1.9926, 3.1279}}};
  constexpr std::array betas{0.1, 1.0};
  Overrides probes;
  for (int n = 0; n < 2 * depths; ++n)
    probes.push_back(fmt::format("output.probes.at{}=[{}, {}]", n,
                                 10 * std::sqrt(betas[n / depths]),
                                 10 * (n % depths + 0.5) / depths));
  const Solution aquifer("neuman", probes, device);
  Checks checks;
  for (int place = 0; place < 2; ++place) {
    Checks at_place;
    for (std::size_t n = 0; n < times.size(); ++n) {
      double drawdown = 0;
      for (int level = 0; level < depths; ++level)
        drawdown += 10 - aquifer.probe(fmt::format("at{}", place * depths + level), "p")
                             .at(times[n] * betas[place] / 50);
      at_place.push_back(within_share(
          fmt::format("drawdown, beta {}, worst at time {}", betas[place], times[n]),
          4 * std::numbers::pi * 10 / 0.002 * drawdown / depths, drawdowns[place][n], 0.02));
    }
    checks.push_back(worst(at_place));
  }
  return checks;
}

/// Henry (1964), for a = 0.263 and b = 0.1. The toes are from Chebyshev collocation.
Checks salt_wedge(Device device) {
  const Solution wedge("henry", {}, device);
  Checks checks;
  for (const auto& [salt, toe] : {std::pair{0.25, 1.1769}, {0.5, 1.3735}, {0.75, 1.5855}}) {
    const auto excess = [&, level = salt](double x) { return wedge.at("salt", {x, 0, 0}) - level; };
    checks.push_back(within_share(fmt::format("toe of the isochlor {}", salt),
                                  root_between(0, 2, excess), toe, 0.02));
  }
  return checks;
}

/// Celia, Bouloutas and Zarba (1990), Water Resour. Res. 26, 1483-1496. The values are from the
/// method of lines on 4000 intervals.
Checks infiltration(Device device) {
  const Solution column("celia", {}, device);
  const double at_first = 0.075 + 1.611e6 * 0.212 / (1.611e6 + std::pow(61.5, 3.96));
  const double front = root_between(0, 40, [&](double x) { return column.at("psi", {x}) + 40; });
  return {
      within_share("water taken up", 40 * (column.mean("water_content") - at_first), 2.3680, 0.01),
      within_share("depth of the front", 40 - front, 15.522, 0.01),
      within_share("pressure head at a depth of 10", column.at("psi", {30}), -25.075, 0.01),
      {"imbalance of mass", column.balance("flow"), 0, 1e-8}};
}

/// Tracy (2006), Water Resour. Res. 42, W08503, with closed sides.
Checks gardner_soil(Device device) {
  constexpr double side = 15.24;
  constexpr double a = 0.164;
  constexpr double wavenumber = 2 * std::numbers::pi / side;
  const auto pressure_head = [=](Point point) {
    const auto mode = [&](double k) {
      const double b = std::hypot(a / 2, k);
      return std::exp(a * (side - point[1]) / 2) * std::sinh(b * point[1]) / std::sinh(b * side);
    };
    const double dry = std::exp(-a * side);
    const double wet = (mode(0) - std::cos(wavenumber * point[0]) * mode(wavenumber)) / 2;
    return std::log(dry + (1 - dry) * wet) / a;
  };
  const Solution coarse("tracy", {"parameters.n=64"}, device);
  const Solution fine("tracy", {"parameters.n=128"}, device);
  const Solution early("tracy", {"parameters.n=48", "time={end: 5}"}, device);
  const double error = fine.error("psi", pressure_head).rms;
  return {illustrated({"rms error of the steady state", error, 0, 1e-3 * side},
                      fine.beside("psi", pressure_head, 1, {side / 2})),
          {"order", observed_order(coarse.error("psi", pressure_head).rms, error), 2, 0.2},
          within_share("pressure head on day 5", early.at("psi", {7.62, 11.43}), -4.9871651, 0.01)};
}

/// Vauclin, Khanji and Vachaud (1979), Water Resour. Res. 15, 1089-1101, digitised to about 1 cm.
/// Richards' equation itself, solved independently on cells of 2.5 cm, misses them by up to 4.2 cm.
Checks recharged_slab(Device device) {
  struct Height {
    double x;
    double measured;
    double computed;
  };
  constexpr std::array<Height, 6> heights{{{11.2, 120.3, 121.6},
                                           {49.6, 117.5, 116.1},
                                           {69.8, 114.6, 111.8},
                                           {99.3, 109.7, 105.5},
                                           {130.1, 102.9, 99.4},
                                           {160.1, 95.8, 93.7}}};
  const Solution slab("vauclin", {}, device);
  Checks checks;
  Checks beside_computed;
  for (const Height& height : heights) {
    const double found = root_between(0, 190, [&](double y) {
      return -slab.at("psi", {height.x, y});
    });
    checks.push_back({fmt::format("water table at {} cm after 8 h, as measured", height.x), found,
                      height.measured, 5});
    beside_computed.push_back(
        {"the worst of them, as computed independently", found, height.computed, 1});
  }
  checks.push_back(worst(beside_computed));
  return checks;
}

/// Bear and Jacobs (1965), J. Hydrol. 3, 37-57. Lengths are in units of the distance from the well
/// to its stagnation point, and are taken where the paths leave the grid.
Checks capture_zone(Device device) {
  constexpr double unit = 500 / (2 * std::numbers::pi);
  constexpr double speed = 10 * 0.005 / 0.25;
  const Table paths = Solution("capture-zone", {}, device).paths("capture");
  const std::vector<double>& particles = paths[0].second;
  double half_width = 0;
  double upstream = 0;
  Checks times;
  for (std::size_t row = 0; row < particles.size(); ++row) {
    if (row + 1 < particles.size() && particles[row + 1] == particles[row]) continue;
    upstream = -paths[2].second[row] / unit;
    const double y = std::abs(paths[3].second[row]) / unit;
    half_width = std::max(half_width, y);
    // Past the stagnation point, the time depends on the path ever more finely.
    const double angle = std::atan2(y, upstream);
    if (y + angle > 0.95 * std::numbers::pi) continue;
    times.push_back(within_share(
        "travel time, the worst of the inner 95% of the zone", paths[1].second[row],
        unit / speed * (upstream + std::log(std::sin(angle) / std::sin(y + angle))), 0.01));
  }
  const double exact = root_between(0, std::numbers::pi, [&](double y) {
    return y + std::atan2(y, upstream) - std::numbers::pi;
  });
  return {within_share("width", 2 * unit * half_width, 2 * unit * exact, 0.01), worst(times)};
}

}  // namespace

Benchmarks water_table_benchmarks() {
  return {
      {"dupuit", "a mound of recharge between two canals, 50 cells", dupuit_mound},
      {"dipping-layer", "flow along a thin layer that dips", dipping_layer},
      {"neuman", "a pumping test with delayed yield, 120 x 24 cells", delayed_yield},
      {"henry", "a wedge of sea water, 80 x 40 cells", salt_wedge},
      {"celia", "infiltration into sand, 160 cells", infiltration},
      {"tracy", "Richards' equation against an exact solution, up to 128^2 cells", gardner_soil},
      {"vauclin", "a water table that recharge raises, against measurements", recharged_slab},
      {"capture-zone", "paths back from a well in uniform flow", capture_zone}};
}

}  // namespace septa::verification
