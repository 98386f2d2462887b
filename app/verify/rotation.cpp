// Rotating flows with exact answers.

#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

constexpr double share_of_speed = 0.01;

Checks ekman(Device device) {
  const Solution layer("ekman", {}, device);
  const ExactField along = [](Point at) { return 1 - std::exp(-at[2]) * std::cos(at[2]); };
  const ExactField across = [](Point at) { return std::exp(-at[2]) * std::sin(at[2]); };
  return {{"largest error in u", layer.error("u", along).largest, 0, share_of_speed},
          illustrated({"largest error in v", layer.error("v", across).largest, 0,
                       share_of_speed * across({0, 0, std::numbers::pi / 4})},
                      layer.beside("v", across, 2, {5, 5, 0}))};
}

Checks inertial_wave(Device device) {
  constexpr double amplitude = 0.2;
  const auto error = [&](int cells) {
    const ExactField after_a_period = [](Point at) { return amplitude * std::sin(at[0] + at[2]); };
    return Solution("inertial-wave", {with_cells(cells)}, device)
        .error("v", after_a_period)
        .largest;
  };
  const double fine = error(128);
  return {{"largest error in v after a period", fine, 0, share_of_speed * amplitude},
          {"its order in space", observed_order(error(64), fine), 2, 0.1}};
}

}  // namespace

Benchmarks rotation_benchmarks() {
  return {{.name = "ekman", .summary = "the Ekman spiral above a wall", .run = ekman},
          {.name = "inertial-wave",
           .summary = "a plane wave in a rotating fluid",
           .run = inertial_wave}};
}

}  // namespace septa::verification
