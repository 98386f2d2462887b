#pragma once
// Where the water of Darcy flow leaves as vapour, and so without its solutes.

#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"

namespace septa {

/// The number of evapotranspiration among the owners of connections, or −1.
inline int evaporating_owner(const Flow& flow) {
  const auto found = std::ranges::find_if(flow.exchanges, &Exchange::is_evaporation);
  if (found == flow.exchanges.end()) return -1;
  return static_cast<int>(std::ssize(flow.wells) + (found - flow.exchanges.begin()));
}

/// A soil evaporates by the negative flux of a seepage face, or of its top.
inline bool may_evaporate(const Problem& problem, int boundary, const ScalarCondition& condition) {
  const bool is_top = boundary == side_of(problem.grid.up(), true);
  const bool takes_flux = condition.kind == ScalarCondition::Kind::seepage ||
                          (condition.kind == ScalarCondition::Kind::flux && is_top);
  return takes_flux && !(condition.value.is_constant() && condition.value.at({}, 0) >= 0);
}

inline bool has_evaporating_sides(const Problem& problem) {
  const DiffusionEquation& ground = problem.flow.pressure;
  if (!ground.saturation || !ground.saturation->soil) return false;
  const auto& [sides, solids, openings] = ground.boundaries;
  for (int boundary = 0; boundary < 6 + std::ssize(solids); ++boundary)
    for (const ScalarCondition& condition : boundary < 6 ? sides[boundary] : solids[boundary - 6])
      if (may_evaporate(problem, boundary, condition)) return true;
  return false;
}

template <class B>
class EvaporatingSides {
 public:
  EvaporatingSides(const Mesh<B>& mesh, const Problem& problem);

  /// Writes what evaporates through each boundary face, under these laws of the head.
  void store(const FaceLaws& laws, double* evaporated) const;

 private:
  Buffer<B, std::uint8_t> may_evaporate_;
};

}  // namespace septa
