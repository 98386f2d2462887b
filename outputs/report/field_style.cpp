#include "outputs/report/field_style.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "solver/problem/field_list.hpp"

namespace septa::report {

Colouring colouring_of(const FieldInfo& field, std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  const auto is_or_averages = [&](const std::string& name) {
    return field.name == name ||
           (field.role == FieldInfo::Role::statistic && field.name == name + mean_suffix);
  };
  // A variance falls off by many decades where nothing happens.
  if (field.role == FieldInfo::Role::statistic && field.name.ends_with(variance_suffix))
    return {{std::move(values), Scale::Kind::linear}};
  const bool is_vorticity = is_or_averages("vorticity");
  const bool is_covariance =
      field.role == FieldInfo::Role::statistic && !field.name.ends_with(mean_suffix);
  if (values.empty() ||
      !(is_vorticity || is_covariance || std::ranges::any_of(velocity_names, is_or_averages)))
    return {{std::move(values), Scale::Kind::automatic}};
  const bool has_both_signs = std::ranges::min(values) < 0 && std::ranges::max(values) > 0;
  if (!has_both_signs && field.components == 1)
    return {{std::move(values), Scale::Kind::automatic}};

  for (double& value : values) value = std::abs(value);
  // Vorticity peaks in a few cells at walls and corners, which would leave the rest one colour.
  const auto peak = values.end() - 1 - (is_vorticity ? std::ssize(values) / 50 : 0);
  std::ranges::nth_element(values, peak);
  const double most = std::ranges::max(values);
  const double limit = *peak > 0 ? std::max(*peak, most / 100) : most;
  if (!has_both_signs) return {{{0, limit}, Scale::Kind::linear}};
  return {{{-limit, limit}, Scale::Kind::linear}, ColourMap::diverging};
}

std::string title_in(const Grid& grid, Cut cut, const std::string& quantity) {
  const GridAxis& axis = grid.axes[cut.normal];
  if (grid.layers && cut.normal == grid.up())
    return fmt::format("{} in layer {}", quantity, axis.cells() - cut.cell);
  if (grid.dimensions < 3) return quantity;
  return fmt::format("{} at {} = {}", quantity, axis_names.at(cut.normal),
                     short_number(axis.centre(cut.cell)));
}

}  // namespace septa::report
