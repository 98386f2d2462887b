#pragma once

#include "grid/mesh.hpp"
#include "solver/finite_volume/staggered/staggered.hpp"

namespace septa {

struct SideFaces;

/// The fluid at rest beyond the outlets, whose hydrostatic pressure they stand at.
template <class B>
struct AmbientFluid {
  const Mesh<B>& mesh;
  std::array<bool, 3> spans{};  ///< by axis: whether an outlet extends along it
  Point centre{};               ///< of the outlets, where the pressure is 0
  Point uniform_force{};
  std::array<Buffer<B>, 3> columns{};  ///< the pressure along each axis, by cell and at its ends
  Buffer<B> on_faces{};

  /// Adds up the mean of `force` less `beside` along the outlets, level by level.
  void weigh(const SideFaces& faces, const AnyVelocity& force, const Point& beside,
             bool has_side_nodes);
  /// Into the entries of each side's outlets.
  void store_pressures(const SideFaces& faces, const std::array<double*, 6>& pressures) const;
};

}  // namespace septa
