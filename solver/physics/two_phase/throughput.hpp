#pragma once

#include <array>
#include <cmath>

namespace septa {

/// Rates or volumes at the surface, by phase.
struct Throughput {
  std::array<double, 2> produced{};
  std::array<double, 2> injected{};

  double net_inflow(int phase) const { return injected[phase] - produced[phase]; }
  double gross(int phase) const { return std::abs(injected[phase]) + std::abs(produced[phase]); }
  void add(const Throughput& other, double weight = 1) {
    for (int phase = 0; phase < 2; ++phase) {
      produced[phase] += weight * other.produced[phase];
      injected[phase] += weight * other.injected[phase];
    }
  }
};

}  // namespace septa
