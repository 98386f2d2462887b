#pragma once

#include <string_view>

#include "grid/grid.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

using NameParts = std::initializer_list<std::string_view>;

/// Such as "balance.T".
inline std::string joined(NameParts parts) {
  std::string name;
  for (const std::string_view part : parts) name.append(part).push_back('.');
  name.pop_back();
  return name;
}

/// Calls `visit(name parts, value)` for each column. The parts are joined for the header only, so
/// a row builds no names.
template <class Visit>
void for_each_reading(const Diagnostics& diagnostics, Visit visit) {
  for (const auto& [probe, fields] : diagnostics.probes)
    for (const auto& [field, value] : fields) visit(NameParts{probe, field}, value);
  for (const auto& [name, value] : diagnostics.totals) visit(NameParts{name}, value);
  for (const auto& [field, sides] : diagnostics.boundary_flux)
    for (const auto& [side, value] : sides) visit(NameParts{"boundary_flux", field, side}, value);
  for (const auto& [field, sides] : diagnostics.diffusive_flux)
    for (const auto& [side, value] : sides) visit(NameParts{"diffusive_flux", field, side}, value);
  for (const auto& [solid, force] : diagnostics.forces)
    for (std::size_t axis = 0; axis < force.size(); ++axis)
      visit(NameParts{"forces", solid, axis_names.at(axis)}, force[axis]);
  for (const auto& [group, values] : diagnostics.groups)
    for (const auto& [quantity, value] : values) visit(NameParts{group, quantity}, value);
  for (const auto& [well, values] : diagnostics.wells)
    for (const auto& [quantity, value] : values) visit(NameParts{"wells", well, quantity}, value);
  for (const auto& [exchange, values] : diagnostics.exchanges)
    for (const auto& [quantity, value] : values)
      visit(NameParts{"exchanges", exchange, quantity}, value);
  for (const auto& [zone, terms] : diagnostics.budgets)
    for (const auto& [term, value] : terms) visit(NameParts{"budgets", zone, term}, value);
  for (const auto& [field, value] : diagnostics.balance) visit(NameParts{"balance", field}, value);
  for (const auto& [solid, torque] : diagnostics.torques) {
    if (torque.size() == 1) visit(NameParts{"torques", solid}, torque[0]);
    for (std::size_t axis = 0; torque.size() > 1 && axis < torque.size(); ++axis)
      visit(NameParts{"torques", solid, axis_names.at(axis)}, torque[axis]);
  }
  for (const auto& [name, value] : diagnostics.integrals)
    visit(NameParts{"integrals", name}, value);
}

}  // namespace septa
