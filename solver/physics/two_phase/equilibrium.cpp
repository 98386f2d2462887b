#include "solver/physics/two_phase/equilibrium.hpp"

#include <algorithm>

namespace septa {

RestingColumn::RestingColumn(const Equilibrium& given, const FluidsView& fluids, double gravity,
                             double low, double high)
    : fluids_(fluids), gravity_(gravity), slices_(given.slices), low_(low), pressures_(257) {
  constexpr int many = 200;
  spacing_ = (high - low) / static_cast<double>(pressures_.size() - 1);
  const int known = given.at > given.contact ? oil : water;
  const double at_contact = carried(known, given.pressure, given.at, given.contact, many);
  const double of_other = at_contact + (known == oil ? -given.capillary : given.capillary);
  pressures_[0][known] = carried(known, given.pressure, given.at, low, many);
  pressures_[0][1 - known] = carried(1 - known, of_other, given.contact, low, many);
  for (std::size_t n = 1; n < pressures_.size(); ++n)
    for (const int phase : {water, oil})
      pressures_[n][phase] = carried(phase, pressures_[n - 1][phase], 0, spacing_, 1);
}

/// By the midpoint rule, on dp/dz = −ρ g.
double RestingColumn::carried(int phase, double pressure, double from, double to, int steps) const {
  const double fall = gravity_ * fluids_.constants[phase].density * (to - from) / steps;
  for (int n = 0; n < steps; ++n)
    pressure -=
        fall * fluids_.liquid(phase, pressure - fall / 2 * fluids_.liquid(phase, pressure)[0])[0];
  return pressure;
}

std::array<double, 2> RestingColumn::between(double bottom, double top,
                                             const PropertyTable& curves) const {
  std::array<double, 2> mean{};
  for (int n = 0; n < slices_; ++n) {
    const std::array<double, 2> own = at(std::lerp(bottom, top, (n + 0.5) / slices_), curves);
    for (int unknown = 0; unknown < 2; ++unknown)
      mean[unknown] += (own[unknown] - mean[unknown]) / (n + 1);
  }
  return mean;
}

std::array<double, 2> RestingColumn::at(double elevation, const PropertyTable& curves) const {
  const auto last = static_cast<double>(pressures_.size() - 1);
  const double place = spacing_ > 0 ? std::clamp((elevation - low_) / spacing_, 0.0, last) : 0;
  const auto node = static_cast<std::size_t>(place);
  const double from = low_ + static_cast<double>(node) * spacing_;
  const double of_water = carried(water, pressures_[node][water], from, elevation, 1);
  const double of_oil = carried(oil, pressures_[node][oil], from, elevation, 1);

  // Beyond the ends of the curve only one phase is mobile, and it alone sets the pressure.
  const double capillary = of_oil - of_water;
  const auto after = std::ranges::partition_point(
      curves.rows, [=](const std::array<double, 3>& row) { return row[2] > capillary; });
  if (after == curves.rows.begin()) return {of_oil, curves.arguments.front()};
  if (after == curves.rows.end())
    return {of_water + curves.rows.back()[2], curves.arguments.back()};
  const auto n = after - curves.rows.begin();
  const double share = (curves.rows[n - 1][2] - capillary) / (curves.rows[n - 1][2] - (*after)[2]);
  return {of_oil, std::lerp(curves.arguments[n - 1], curves.arguments[n], share)};
}

}  // namespace septa
