#include "app/verify/curve.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace septa::verification {

void Curve::add(double place, double value) {
  places.push_back(place);
  values.push_back(value);
}

double Curve::at(double place) const {
  for (std::size_t n = 1; n < places.size(); ++n)
    if (places[n - 1] <= place && place <= places[n])
      return std::lerp(values[n - 1], values[n],
                       (place - places[n - 1]) / (places[n] - places[n - 1]));
  return NAN;
}

Curve Curve::from(double start) const {
  const auto skipped = std::ranges::lower_bound(places, start) - places.begin();
  return {{places.begin() + skipped, places.end()}, {values.begin() + skipped, values.end()}};
}

double Curve::mean() const {
  double area = 0;
  double length = 0;
  for (std::size_t n = 1; n < places.size(); ++n) {
    const double spacing = places[n] - places[n - 1];
    area += spacing * (values[n - 1] + values[n]) / 2;
    length += spacing;
  }
  return area / length;
}

double Curve::largest() const {
  const auto is_nan = [](double value) { return std::isnan(value); };
  return values.empty() || std::ranges::any_of(values, is_nan) ? NAN : std::ranges::max(values);
}

std::vector<double> Curve::rises_through(double level) const {
  std::vector<double> crossings;
  for (std::size_t n = 1; n < places.size(); ++n)
    if (values[n - 1] < level && level <= values[n])
      crossings.push_back(std::lerp(places[n - 1], places[n],
                                    (level - values[n - 1]) / (values[n] - values[n - 1])));
  return crossings;
}

double Curve::frequency() const {
  const std::vector<double> starts = rises_through(mean());
  if (starts.size() < 2) return NAN;
  return static_cast<double>(starts.size() - 1) / (starts.back() - starts.front());
}

Curve tabulate(const std::function<double(double)>& value, double from, double to, int count) {
  Curve curve;
  for (int n = 0; n < count; ++n) {
    const double place = std::lerp(from, to, n / (count - 1.0));
    curve.add(place, value(place));
  }
  return curve;
}

Comparison beside_formula(std::string quantity, std::string place, const Curve& computed,
                          const std::function<double(double)>& exact) {
  return {std::move(quantity), std::move(place), computed, "exact",
          tabulate(exact, computed.places.front(), computed.places.back(), 25)};
}

}  // namespace septa::verification
