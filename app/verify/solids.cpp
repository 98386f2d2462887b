// Solids whose flow or heat is known exactly: they slide, conduct and move.

#include <fmt/format.h>

#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

using std::numbers::pi;

/// A wall cuts each grid differently, so orders are taken over two doublings, and waver a little.
Check order_over_two_doublings(std::string quantity, double coarse, double fine) {
  return {std::move(quantity), observed_order(std::abs(coarse), std::abs(fine)) / 2, 2, 0.25, true};
}

Checks couette_flow(Device device) {
  constexpr double torque = -4 * pi / 3;
  const ExactField exact = [](Point at) {
    return -at[1] * (1 / (square(at[0]) + square(at[1])) - 1) / 3;
  };
  const Solution coarse("couette", {with_cells(32)}, device);
  const Solution usual("couette", {}, device);
  const Solution fine("couette", {with_cells(128)}, device);
  const Solution inertial("couette", {"flow.model=navier-stokes"}, device);
  return {within_share("torque at 64^2, Stokes", usual.torque("rod"), torque, 0.01),
          within_share("torque at 64^2, Navier-Stokes", inertial.torque("rod"), torque, 0.01),
          order_over_two_doublings("order of the torque", coarse.torque("rod") - torque,
                                   fine.torque("rod") - torque),
          order_over_two_doublings("order of u", coarse.error("u", exact).rms,
                                   fine.error("u", exact).rms)};
}

Checks heated_core(Device device) {
  constexpr double radius = 0.4;
  constexpr double flux = radius / 2;
  const ExactField exact = [=](Point at) {
    const double r = std::hypot(at[0], at[1]);
    const double outside = -flux * radius * std::log(std::max(r, radius));
    return r > radius ? outside : outside + 0.1 * flux + (square(radius) - square(r)) / 40;
  };
  const Solution coarse("heated-core", {}, device);
  const Solution fine("heated-core", {with_cells(256)}, device);
  return {illustrated(within_share("T at the centre, 64^2", coarse.at("T", {}), exact({}), 0.01),
                      coarse.beside("T", exact)),
          within_share("heat into the fluid", coarse.flux("T", "core"), pi * square(radius), 1e-4),
          order_over_two_doublings("order of T", coarse.error("T", exact).rms,
                                   fine.error("T", exact).rms)};
}

Checks pipe_friction(Device device) {
  const auto friction = [&](int cells) {
    return Solution("pipe", {with_cells(cells)}, device).final_total("driving_force_x");
  };
  return {within_share("pressure gradient, 32^2", friction(32), 4, 0.002),
          order_over_two_doublings("its order", friction(16) - 4, friction(64) - 4)};
}

Checks added_mass(Device device) {
  constexpr double mass = pi * 0.25 * (4 + 0.25) / (4 - 0.25);
  Checks checks;
  for (const double force : Solution("added-mass", {}, device).force("rod", 0).values)
    checks.push_back(within_share("added mass, at its worst", -force, mass, 0.02));
  return {worst(checks)};
}

}  // namespace

Benchmarks solid_benchmarks() {
  return {{"couette", "flow between cylinders, one of them turning", couette_flow},
          {"heated-core", "a conducting core with a contact resistance", heated_core},
          {"pipe", "Hagen and Poiseuille's friction", pipe_friction},
          {"added-mass", "a cylinder accelerated in an inviscid annulus", added_mass}};
}

}  // namespace septa::verification
