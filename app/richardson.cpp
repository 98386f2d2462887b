#include "app/richardson.hpp"

#include <array>
#include <cmath>

namespace septa {
namespace {

/// That of the schemes, on smooth solutions.
constexpr double formal_order = 2;
constexpr double least_order = 0.4;

/// The p for which three values follow a + b hᵖ, by bisection. NaN if they do not run one way.
double observed_order(std::span<const Sample> three) {
  const double ratio = (three[2].value - three[1].value) / (three[1].value - three[0].value);
  if (!(ratio > 0)) return NAN;
  double low = -10.1;
  double high = 20;
  for (int n = 0; n < 60; ++n) {
    const double p = (low + high) / 2;
    const auto term = [&](int level) { return std::pow(three[level].width, p); };
    ((term(2) - term(1)) / (term(1) - term(0)) < ratio ? low : high) = p;
  }
  return low;
}

}  // namespace

Estimate extrapolate(std::span<const Sample> samples, std::optional<Sample> between, double noise) {
  const double value = samples[0].value;
  const double change = value - samples[1].value;
  const double earlier_change = samples[1].value - samples[2].value;
  if (std::abs(change) <= noise && std::abs(earlier_change) <= 4 * noise)
    return {value, value, std::abs(change), NAN, "exact"};

  double order = observed_order(samples.first(3));
  // An order above the formal one is more often a chance cancellation than true.
  bool is_confirmed =
      samples.size() > 3 && std::abs(observed_order(samples.subspan(1)) - order) < 0.15 * order;
  if (between && !is_confirmed && !(std::abs(order - formal_order) < 0.3)) {
    const double nearer = observed_order(std::array{samples[0], *between, samples[1]});
    is_confirmed = std::abs(nearer - order) < 0.15 * order;
    if (is_confirmed || std::abs(nearer - formal_order) < 1) order = nearer;
  }
  if (std::isnan(order)) return {value, NAN, NAN, NAN, "oscillates"};
  if (order < least_order) return {value, NAN, NAN, order, "diverges"};
  const double used = is_confirmed ? order : std::min(order, formal_order);
  const auto correction_by = [&](const Sample& other) {
    return (value - other.value) / (std::pow(other.width / samples[0].width, used) - 1);
  };
  double correction = correction_by(samples[1]);
  if (used < order - 1) {  // the two finest grids may agree by chance, as cut cells make them do
    for (const Sample& other : {samples[2], between.value_or(samples[2])})
      if (std::abs(correction_by(other)) > std::abs(correction)) correction = correction_by(other);
  }
  return {value, value + correction, std::abs(correction), order, "converges"};
}

}  // namespace septa
