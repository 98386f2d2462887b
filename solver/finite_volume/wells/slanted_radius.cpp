// The axes are scaled so that the ground is isotropic. A steady pressure is then the integral over
// time of the heat kernel, which on a lattice is a product of Bessel functions. Up to a long time
// T, a line source gives (ln(4T/r²) − γ)/4π at the distance r.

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

}  // namespace

double slanted_radius(Point widths, Point permeability, Point offset, Point direction) {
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

}  // namespace septa
