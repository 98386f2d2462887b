// Immiscible flow of water and oil.

#include <fmt/format.h>

#include <algorithm>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

/// Where the saturation along x first falls to a level.
double front_of(const Solution& solution, double level) {
  Curve dryness = solution.along("saturation", 0);
  for (double& value : dryness.values) value = -value;
  const std::vector<double> places = dryness.rises_through(-level);
  return places.empty() ? NAN : places.front();
}

Check budgets_of(const Solution& solution) {
  return {"error of the budgets", std::max(solution.balance("water"), solution.balance("oil")), 0,
          1e-7};
}

/// Buckley and Leverett (1942), Trans. AIME 146, 107-116. In the share e of the mobile range, the
/// fractional flow is e²/(e² + (1 − e)²/2), and Welge's tangent touches it at e = 1/√3.
Checks buckley_leverett(Device device) {
  constexpr double reach = 0.3 / 0.6;  // the pore volumes injected, over the mobile range
  const auto speed = [](double e) { return e * (1 - e) / square(square(e) + square(1 - e) / 2); };
  const double at_shock = 1 / std::sqrt(3.0);
  const double front = reach * speed(at_shock);
  const ExactField exact = [&](Point point) {
    if (point[0] > front) return 0.2;
    return 0.2 +
           0.6 * root_between(at_shock, 1, [&](double e) { return point[0] - reach * speed(e); });
  };
  const Solution core("buckley-leverett", {}, device, {"saturation"});
  const FieldStatistics range = core.extremes("saturation");
  return {illustrated(
              within_share("place of the front", front_of(core, 0.2 + 0.3 * at_shock), front, 0.01),
              core.beside("saturation", exact)),
          within_share("saturation halfway to it", core.at("saturation", {front / 2, 0, 0}),
                       exact({front / 2, 0, 0}), 0.01),
          {"least saturation", range.min, 0.2, 1e-12},
          {"saturation above 0.8", std::max(range.max - 0.8, 0.0), 0, 1e-12},
          budgets_of(core)};
}

/// The water sinks at the rate s (1 − s), so the fronts are shocks of the speeds s and 1 − s.
Checks segregation(Device device) {
  const Solution column("segregation", {}, device, {"saturation"});
  const ExactField exact = [](Point point) {
    return point[0] < 0.2 ? 1 : (point[0] < 0.7 ? 0.4 : 0);
  };
  const Solution parted("segregation", {"time.end=20"}, device);
  const FieldStatistics range = column.extremes("saturation");
  return {illustrated(within_share("height of the pure water", front_of(column, 0.7), 0.2, 0.01),
                      column.beside("saturation", exact)),
          within_share("depth of the pure oil", 1 - front_of(column, 0.2), 0.3, 0.01),
          within_share("height of the contact at rest", front_of(parted, 0.5), 0.4, 0.01),
          {"saturation outside 0 to 1", std::max({-range.min, range.max - 1, 0.0}), 0, 1e-12},
          budgets_of(parted)};
}

/// At rest 0.3 (1 − s)² is the height above the free water, and the transition zone holds 0.1.
Checks capillary_equilibrium(Device device) {
  const ExactField exact = [](Point point) {
    return 1 - std::sqrt(std::clamp((point[0] - 0.3) / 0.3, 0.0, 1.0));
  };
  const Solution settled("segregation", {"parameters.pc=0.3", "time.end=200"}, device);
  Overrides at_rest{"parameters.pc=0.3",
                    "flow.initial={equilibrium: {pressure: 0, at: 1, contact: 0.3}}"};
  at_rest.emplace_back("time.end=1000");
  const Solution rested("segregation", at_rest, device);
  at_rest.back() = "time.end=1e-12";
  const Solution started("segregation", at_rest, device);
  Checks checks;
  for (const double height : {0.35, 0.45, 0.55})
    checks.push_back(within_share(fmt::format("saturation at {}", height),
                                  settled.at("saturation", {height, 0, 0}), exact({height, 0, 0}),
                                  0.01));
  checks.back().comparison = settled.beside("saturation", exact);
  checks.push_back(
      {"rms change after a start at rest", rested.distance("saturation", started), 0, 1e-10});
  return checks;
}

/// McWhorter and Sunada (1990), Water Resour. Res. 26, 399-413: the water that has entered is
/// 2 A √t. Their integral equation for the fractional flow F(s) is solved by iteration.
Checks imbibition(Device device) {
  constexpr int pieces = 2000;
  constexpr double inlet = 0.9;
  constexpr double porosity = 0.25;
  constexpr double width = inlet / pieces;
  const auto saturation = [](int n) { return (n + 0.5) * width; };
  std::vector<double> flow(pieces, 1);
  Curve places;  // x/√t, against 1 − s
  double moment = 0;
  for (int pass = 0; pass < 50; ++pass) {
    std::vector<double> weights(pieces);
    moment = 0;
    for (int n = 0; n < pieces; ++n) {
      const double s = saturation(n);
      weights[n] = width * square(s * (1 - s)) / (square(s) + square(1 - s)) / flow[n];
      moment += s * weights[n];
    }
    places = {};
    double beyond = 0;
    double moment_beyond = 0;
    for (int n = pieces - 1; n >= 0; --n) {
      flow[n] = 1 - (moment_beyond - saturation(n) * beyond) / moment;
      places.add(1 - saturation(n), (beyond + weights[n] / 2) * std::sqrt(2 / (porosity * moment)));
      beyond += weights[n];
      moment_beyond += saturation(n) * weights[n];
    }
  }
  const Solution core("imbibition", {}, device);
  const double root = std::sqrt(0.25);  // of the time
  Checks checks{within_share("water taken up", porosity * core.mean("saturation"),
                             std::sqrt(2 * porosity * moment) * root, 0.01)};
  for (const double level : {0.6, 0.4, 0.2})
    checks.push_back(within_share(fmt::format("place of the saturation {}", level),
                                  front_of(core, level), places.at(1 - level) * root, 0.01));
  checks.push_back(budgets_of(core));
  return checks;
}

}  // namespace

Benchmarks two_phase_benchmarks() {
  return {{"buckley-leverett", "water displaces oil behind a shock, 2,000 cells", buckley_leverett},
          {"segregation", "oil and water part under gravity, 400 cells", segregation},
          {"capillary-equilibrium", "a transition zone at rest, 400 cells", capillary_equilibrium},
          {"imbibition", "counter-current imbibition, against McWhorter and Sunada", imbibition}};
}

}  // namespace septa::verification
