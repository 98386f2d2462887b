// Published benchmarks of creeping flow that its own scalars drive.

#include <fmt/format.h>

#include "app/verify/benchmark.hpp"
#include "app/verify/solution.hpp"

namespace septa::verification {
namespace {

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

void check_cell(const std::string& name, const Solution& mantle, double nusselt,
                double rms_velocity, double share, Checks& checks) {
  checks.push_back(
      within_share(name + ": Nusselt number", -mantle.flux("T", "ymax"), nusselt, share));
  checks.push_back(within_share(name + ": rms velocity",
                                std::sqrt(2 * mantle.final_total("kinetic_energy")), rms_velocity,
                                share));
}

Checks mantle_convection(Device device) {
  Checks checks;
  for (const auto& [name, rayleigh, contrast, nusselt, rms_velocity, share] : convection_cells) {
    const Solution mantle("mantle-convection",
                          {fmt::format("parameters.Ra={}", rayleigh),
                           fmt::format("parameters.contrast={}", contrast)},
                          device);
    check_cell(name, mantle, nusselt, rms_velocity, share, checks);
  }
  return checks;
}

/// Tosi et al. (2015), Geochem. Geophys. Geosyst. 16, 2175-2196: the middles of the codes' ranges
/// in Table 2.
Checks viscoplastic_mantle(Device device) {
  constexpr std::array nusselt{3.4198, 8.6346, 3.0586, 6.6197};
  constexpr std::array rms_velocity{250.51, 142.02, 100.41, 79.143};
  Checks checks;
  for (int n = 0; n < 4; ++n) {
    Overrides overrides{with_cells(128),
                        fmt::format("parameters.depth_contrast={}", n < 2 ? 1 : 10)};
    if (n % 2 == 0) overrides.emplace_back("flow.viscosity=creep");
    check_cell(std::to_string(n + 1), {"viscoplastic-mantle", overrides, device}, nusselt[n],
               rms_velocity[n], 0.01, checks);
  }
  return checks;
}

/// van Keken et al. (1997), J. Geophys. Res. 102, 22477-22495, case 1a.
Checks overturn(Device device) {
  const Curve energy = Solution("overturn", {}, device).total("kinetic_energy");
  return {within_share("first peak of the rms velocity", std::sqrt(2 * energy.largest()), 3.0916e-3,
                       0.02)};
}

}  // namespace

Benchmarks mantle_benchmarks() {
  return {{"mantle-convection", "Blankenbach's steady cells, 128^2 cells", mantle_convection},
          {"tosi", "steady cells under a lid that stays or yields, 128^2 cells",
           viscoplastic_mantle, true},
          {"van-keken", "the overturn of a light layer, 96^2 cells", overturn, true}};
}

}  // namespace septa::verification
