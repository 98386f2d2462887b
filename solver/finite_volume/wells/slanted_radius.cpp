// The axes are scaled so that the ground is isotropic. A steady pressure is then the integral over
// time of the heat kernel, which on a lattice is a product of Bessel functions. Up to a long time
// T, a line source gives (ln(4T/r²) − γ)/4π at the distance r. Entries off the tensor's
// diagonal spoil that product, so they scale r₀ as they scale its mean over all offsets.

#include "solver/finite_volume/wells/slanted_radius.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "grid/vectors.hpp"

namespace septa {
namespace {

using std::numbers::pi;

/// exp(−x) Iₙ(x): by its power series, or by Debye's expansion.
double scaled_bessel(double n, double x) {
  const double size = std::hypot(n, x);
  if (size > 20)
    return std::exp(size - x - n * std::asinh(n / x)) / std::sqrt(2 * pi * size) *
           (1 + (3 - 5 * n * n / (size * size)) / (24 * size));
  double sum = 0;
  double term = std::exp(-x) * std::pow(x / 2, n) / std::tgamma(n + 1);
  for (int m = 1; term > 1e-9 * sum; ++m) {
    sum += term;
    term *= x * x / (4 * m * (m + n));
  }
  return sum;
}

/// What reaches the cell at the origin in this time, from a pulse along the line.
double kernel_along_line(Point widths, Point offset, Point tangent, double time) {
  constexpr int points = 400;
  double reach = HUGE_VAL;
  for (int a = 0; a < 3; ++a)
    if (tangent[a] != 0)
      reach = std::min(reach, (6 * std::sqrt(time) + 3 * widths[a]) / std::abs(tangent[a]));
  Point cells{-1, -1, -1};
  Point factors{};
  double sum = 0;
  for (int n = 0; n < points; ++n) {
    const Point at = moved(offset, tangent, reach * ((2.0 * n + 1) / points - 1));
    for (int a = 0; a < 3; ++a)
      if (const double away = std::abs(std::round(at[a] / widths[a])); away != cells[a]) {
        cells[a] = away;
        factors[a] = scaled_bessel(away, 2 * time / (widths[a] * widths[a])) / widths[a];
      }
    sum += factors[0] * factors[1] * factors[2];
  }
  return sum * 2 * reach / points;
}

double radius_in_diagonal_tensor(Point widths, Point permeability, Point offset, Point direction) {
  const double length = std::sqrt(dot(direction, direction));
  Point scales{};
  for (int a = 0; a < 3; ++a) {
    scales[a] = std::sqrt(permeability[0] / permeability[a]);
    for (Point* vector : {&widths, &offset, &direction}) (*vector)[a] *= scales[a];
  }
  const double scaled_length = std::sqrt(dot(direction, direction));
  const Point tangent = moved({}, direction, 1 / scaled_length);

  const auto [least, most] = std::ranges::minmax(widths);
  const double longest = 30 * most * most;
  constexpr double step = 0.5;  // of the midpoint rule, in the logarithm of time
  const int steps = static_cast<int>(std::log(1e4 * longest / (least * least)) / step);
  double pressure = 0;
  for (int n = 0; n < steps; ++n) {
    const double time = longest * std::exp(-(n + 0.5) * step);
    pressure += step * time * kernel_along_line(widths, offset, tangent, time);
  }

  // The scaled bore is an ellipse, which acts as a circle with the mean of its semi-axes.
  const double product = scales[0] * scales[1] * scales[2] * length / scaled_length;
  double squares = 0;
  for (int a = 0; a < 3; ++a) squares += scales[a] * scales[a] * (1 - tangent[a] * tangent[a]);
  return std::sqrt(4 * longest * std::exp(-std::numbers::egamma - 4 * pi * pressure)) /
         (std::sqrt(squares + 2 * product) / 2);
}

/// The geometric mean of r₀ over all offsets, but for a constant factor. Fourier's integral for the
/// pressure runs over the waves that are constant along the bore, in coordinates in which k·Kk is
/// the square of the radius. Each wave is weighed by its mean over a cell, for source and reading.
double mean_radius(Point widths, Point permeability, Point cross_terms, Point direction) {
  const auto form = [&](Point squares, Point one, Point other) {
    double sum = dot(permeability, squares);
    for (int a = 0; a < 3; ++a)
      for (int b = 0; b < 3; ++b)
        if (a != b) sum += cross_terms[a + b - 1] * one[a] * other[b];
    return sum;
  };
  const auto product = [&](Point one, Point other) {
    return form({one[0] * other[0], one[1] * other[1], one[2] * other[2]}, one, other);
  };
  const auto unit = [&](Point k) { return moved({}, k, 1 / std::sqrt(product(k, k))); };
  const Point first = unit(cross(direction, {0, 0, 1}));
  const Point across = cross(direction, first);
  const Point second = unit(moved(across, first, -product(across, first)));

  double widest = 0;
  for (int a = 0; a < 3; ++a)
    widest = std::max(widest, widths[a] * std::hypot(first[a], second[a]));
  const double least = 0.1 / widest;
  constexpr int rays = 96;
  constexpr int rings = 48;
  constexpr double step = 0.18;  // of the midpoint rule, in the logarithm of the radius
  double pressure = 0;
  for (int ray = 0; ray < rays; ++ray) {
    const double angle = pi * (ray + 0.5) / rays;
    const Point wave = moved(moved({}, first, std::cos(angle)), second, std::sin(angle));
    for (int ring = 0; ring < rings; ++ring) {
      const double radius = least * std::exp((ring + 0.5) * step);
      double weight = radius * radius;
      Point squares{};  // what the second differences make of k², and the central ones of k
      Point slopes{};
      for (int a = 0; a < 3; ++a) {
        const double half = radius * wave[a] * widths[a] / 2;
        const double sine = std::sin(half);
        if (half != 0) weight *= (sine / half) * (sine / half);
        squares[a] = 4 * sine * sine / (widths[a] * widths[a]);
        slopes[a] = 2 * sine * std::cos(half) / widths[a];
      }
      pressure += step / rays * weight / form(squares, slopes, slopes);
    }
  }
  const double semi_axes =
      std::sqrt(dot(first, first) + dot(second, second) + 2 * norm(cross(first, second)));
  return std::exp(-pressure) / (least * semi_axes);
}

}  // namespace

double slanted_radius(Point widths, Point permeability, Point cross_terms, Point offset,
                      Point direction) {
  const double radius = radius_in_diagonal_tensor(widths, permeability, offset, direction);
  if (cross_terms == Point{}) return radius;
  const double factor = mean_radius(widths, permeability, cross_terms, direction) /
                        mean_radius(widths, permeability, {}, direction);
  return std::isnormal(factor) ? radius * factor : 0;
}

}  // namespace septa
