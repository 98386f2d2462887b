#pragma once
// Peaceman's well model: the flow into a cell is index × (the bore's pressure − the cell's), with
// index = 2π √det K × length / (ln(r₀/radius) + skin). The equivalent radius r₀ follows from G, the
// Green's function of the difference equations on an infinite lattice.

#include <numbers>

#include "kernels/box.hpp"

namespace septa {

/// The cells in the plane across a bore, and their permeability.
struct CrossSection {
  double kx;
  double ky;
  double kxy;
  double dx;
  double dy;

  SEPTA_HD bool conducts() const { return kx > 0 && ky > 0 && correlation() < 1; }
  SEPTA_HD double correlation() const { return (kxy / kx) * (kxy / ky); }
  SEPTA_HD double mean() const { return std::sqrt(kx) * std::sqrt(ky * (1 - correlation())); }

  /// Peaceman's (1983) for kxy = 0.
  SEPTA_HD double equivalent_radius() const {
    return 0.28 * std::sqrt((kx * dy * dy + ky * dx * dx) /
                            ((1 - correlation()) * (kx + ky + 2 * mean())));
  }

  /// What ln r₀ gains when the cells at the corners of a square share the flow by these weights,
  /// and the bore sees their mean: 2π √det K Σ wᵢ wⱼ (G(0) − G(i − j)).
  SEPTA_HD double spread(const std::array<double, 4>& w) const {
    if (w[0] == 1) return 0;
    // In cells as units of length, and scaled so that ab − c² = 1.
    const double a = kx * dy / (dx * mean());
    const double b = ky * dx / (dy * mean());
    const double c = kxy / mean();
    const auto beside = [&](double along) {
      const double size = std::sqrt(along * along + c * c);
      return 2 * std::atan(size) / size;
    };
    return 2 * ((w[0] * w[1] + w[2] * w[3]) * beside(a) + (w[0] * w[2] + w[1] * w[3]) * beside(b) +
                (w[0] * w[3] + w[1] * w[2]) * diagonal(std::fmin(a, b), std::fmax(a, b), c));
  }

 private:
  /// The mean over both diagonals. Fourier's integral is done exactly along the stronger axis.
  SEPTA_HD static double diagonal(double a, double b, double c) {
    constexpr int points = 32;
    double sum = 0;
    for (int n = 0; n < points; ++n) {
      const double s = std::sin(std::numbers::pi / 2 * (n + 0.5) / points);
      const double root = 4 * s * std::sqrt(1 + (a * a + c * c) * s * s);
      sum += (1 - (1 - 2 * s * s) * 2 * b / (4 * a * s * s + 2 * b + root)) / root;
    }
    return 2 * std::numbers::pi * sum / points;
  }
};

}  // namespace septa
