// Creeping flow: its order, its solver under a sharp contrast, and mantle convection.

#include <fmt/format.h>

#include <numbers>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

using std::numbers::pi;

Checks manufactured_flow(Device device) {
  const double k = 4 * std::numbers::ln10;
  const double m = 2 * std::numbers::ln10;
  const double mean = -k * (std::exp(k) + 1) / (k * k + pi * pi) * (std::exp(m) - 1) / m;
  const Named<ExactField> exact{
      {"u", [](Point at) { return 2 * pi * std::sin(pi * at[0]) * std::cos(2 * pi * at[1]); }},
      {"v", [](Point at) { return -pi * std::cos(pi * at[0]) * std::sin(2 * pi * at[1]); }},
      {"p",
       [=](Point at) { return std::exp(k * at[0] + m * at[1]) * std::cos(pi * at[0]) - mean; }}};
  Checks checks;
  for (const auto& [name, stretch] : Named<std::string>{
           {"uniform", "{}"}, {"stretched", "{x: {tanh: 1}, y: {ratio: 3^(-1/n)}}"}}) {
    const Solution coarse("stokes-manufactured", {with_cells(67), "grid.stretch=" + stretch},
                          device);
    const Solution fine("stokes-manufactured", {with_cells(134), "grid.stretch=" + stretch},
                        device);
    // The viscosity varies fastest. The next term is smaller by its wavenumber times h, 0.15.
    const double truncation = square(std::hypot(k, m) * fine.widest_cell()) / 8;
    checks.push_back(
        {name + ": rms error of u", fine.error("u", exact[0].second).rms, 0, 2 * pi * truncation});
    for (const auto& [field, value] : exact)
      checks.push_back(
          {fmt::format("{}: order of {}", name, field),
           observed_order(coarse.error(field, value).rms, fine.error(field, value).rms), 2, 0.15});
  }
  return checks;
}

Checks sinking_block(Device device) {
  constexpr Point centre{187.5e3, 343.75e3, 0};
  constexpr double arm = 40e3;
  constexpr double excess_weight = 100 * 9.81 * 125e3 * 125e3;
  const Solution coarsest("sinking-block", {with_cells(64)}, device);
  Checks checks;
  for (const int cells : {128, 256}) {
    const Solution block("sinking-block", {with_cells(cells)}, device);
    const auto name = [&](const char* what) { return fmt::format("{}^2: {}", cells, what); };
    const double iterations = block.solves("p").iterations;
    checks.push_back(within_share(name("gmres iterations, against 64^2"), iterations,
                                  coarsest.solves("p").iterations, 0.25));
    // Each inner solve gains a digit. A V-cycle that halves the error needs under five for that.
    checks.push_back({name("cg iterations for each of them"),
                      block.solves("velocity").iterations / iterations, 0, 5});
    // The block departs from a rigid body by about the inverse of the contrast.
    const auto beside = [&](const char* field, double dx, double dy) {
      return block.at(field, {centre[0] + dx, centre[1] + dy, 0}) - block.at(field, centre);
    };
    checks.push_back(within_share(name("dv/dx in the block, against -du/dy"),
                                  beside("v", arm, 0) / arm, -beside("u", 0, arm) / arm, 1e-4));
    checks.push_back(within_share(name("dissipation, against gravity's work"),
                                  block.final_total("dissipation") * square(500e3),
                                  -excess_weight * block.at("v", centre), 1e-5));
  }
  return checks;
}

struct ConvectionCell {
  const char* name;
  const char* rayleigh;
  int contrast;
  double nusselt;
  double rms_velocity;
  double share;
};

/// Blankenbach et al. (1989), Geophys. J. Int. 98, 23-38.
constexpr std::array<ConvectionCell, 4> convection_cells{{
    {"1a", "1e4", 1, 4.884409, 42.864947, 0.005},
    {"1b", "1e5", 1, 10.534095, 193.21454, 0.005},
    {"1c", "1e6", 1, 21.972465, 833.98977, 0.005},
    {"2a", "1e4", 1000, 10.0660, 480.4334, 0.01},
}};

Checks mantle_convection(Device device) {
  Checks checks;
  for (const auto& [name, rayleigh, contrast, nusselt, rms_velocity, share] : convection_cells) {
    const Solution mantle("mantle-convection",
                          {fmt::format("parameters.Ra={}", rayleigh),
                           fmt::format("parameters.contrast={}", contrast)},
                          device);
    checks.push_back(within_share(fmt::format("{}: Nusselt number", name),
                                  -mantle.flux("T", "ymax"), nusselt, share));
    checks.push_back(within_share(fmt::format("{}: rms velocity", name),
                                  std::sqrt(2 * mantle.final_total("kinetic_energy")), rms_velocity,
                                  share));
  }
  return checks;
}

}  // namespace

Benchmarks stokes_benchmarks() {
  return {
      {"stokes-order", "a manufactured flow with a viscosity contrast of 1e6, 67^2 and 134^2 cells",
       manufactured_flow},
      {"sinking-block", "a block 1e6 times stiffer than the mantle, 64^2 to 256^2 cells",
       sinking_block},
      {"mantle-convection", "Blankenbach's steady cells, 128^2 cells", mantle_convection}};
}

}  // namespace septa::verification
