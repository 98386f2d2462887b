#pragma once

#include "solver/problem/diagnostics.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// The names and roles of the fields that a simulation will have, without setting anything up.
std::vector<FieldInfo> list_fields(const Problem& problem);
/// Those whose role is `solution`.
std::vector<std::string> solution_names(const Problem& problem);
/// The solids that a field lives in too.
std::vector<int> conductors_of_field(const Problem& problem, const std::string& name);

inline constexpr const char* mean_suffix = "_mean";
inline constexpr const char* variance_suffix = "_variance";
inline std::string covariance_name(const std::array<std::string, 2>& pair) {
  return pair[0] + pair[1] + "_covariance";
}

/// The fields of Darcy flow that are formulas in its head: `saturation` under a water table, `psi`
/// and `water_content` in a soil, and p itself if results show pointwise heads.
Named<FieldValue> derived_from_head(const Problem& problem);
/// The elevation of each cell's centre.
FieldValue elevation_of_cells(const Grid& grid);

}  // namespace septa
