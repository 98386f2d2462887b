#pragma once
// The grids of the velocity's multigrid. A level joins neighbouring cells in pairs wherever they
// are narrower than a limit, which doubles from level to level. So wide cells wait until the narrow
// ones have caught up, and a point smoother serves on any stretching. No pair spans two ranks.

#include <deque>

#include "grid/mesh.hpp"
#include "solver/physics/stokes/stress.hpp"

namespace septa {

/// The weights of some consecutive positions along an axis of another level.
template <int Count>
struct Taps {
  int first = 0;
  std::array<double, Count> weight{};
};

/// From the finer level and back to it, by local position. Velocities are interpolated linearly, so
/// the coarse level has every rigid motion, and its strains interpolate to the fine ones.
struct AxisTransfer {
  const Taps<2>* up_to_faces = nullptr;
  const Taps<2>* up_to_centres = nullptr;
  const Taps<4>* from_faces = nullptr;  ///< this and the next are their transposes
  const Taps<4>* from_centres = nullptr;
  const Taps<4>* from_nodes = nullptr;  ///< as from faces, but a side of the grid keeps to itself
  const Taps<4>* from_edges = nullptr;  ///< likewise, but only a side along which the fluid slides
  const Taps<4>* from_cells = nullptr;  ///< a cell's own parts
};

/// The viscous forces on one level, in scaled units. Beyond a side lies a cell of no width that is
/// at rest, and the viscosity on the side's edges is zero as far as the fluid slides there.
struct ViscousView {
  Stresses<float> stresses;
  std::array<const float*, 3> drag{};        ///< optional as a whole
  std::array<const float*, 3> relaxation{};  ///< 1 / Σ |the row's entries|; 0 if a node is not free

  template <int Dimensions, class Velocity>
  SEPTA_HD double force(const Velocity& u, Cell node, int a) const {
    return stresses.template force<Dimensions>(u, node, a) -
           (drag[0] == nullptr ? 0 : drag[a][node] * u[a][node]);
  }
};

template <class B>
struct ViscousLevel {
  using Coefficients = std::array<float*, 3>;

  Geometry geometry;
  Range nodes;   ///< the cells, and the last faces of open sides
  Range places;  ///< the cells, and the last faces of all sides
  /// What this rank's part of the finer level reaches of those two. It is less on the level where
  /// every rank takes the whole grid.
  Range own_nodes;
  Range own_places;
  std::array<AxisTransfer, 3> transfer;
  Coefficients normal{};
  Coefficients edges{};
  Coefficients drag{};
  Coefficients relaxation{};
  /// Velocities as in a block vector. The finest level uses its caller's.
  Buffer<B> rhs;
  Buffer<B> x;
  Buffer<B> work;

  std::vector<Buffer<B, std::byte>> memory;

  const Subdomain& domain() const { return geometry.domain; }
  ViscousView view() const {
    const auto read = [](Coefficients c) { return std::array<const float*, 3>{c[0], c[1], c[2]}; };
    return {{geometry, read(normal), read(edges)}, read(drag), read(relaxation)};
  }
};

struct SideKinds {
  std::array<bool, 6> slides{};   ///< somewhere
  std::array<bool, 6> is_open{};  ///< likewise
};

template <class B>
using ViscousLevels = std::deque<ViscousLevel<B>>;

/// The finest first, with lengths in units of `length`. All ranks call it together.
template <class B>
ViscousLevels<B> lay_out_levels(const Mesh<B>& mesh, double length, const SideKinds& sides,
                                bool has_drag);

/// A field of a level, with room for the taps and stencils of the last faces to read past it.
inline Index padded_size(const Layout& layout, int fields) {
  return fields * layout.size + 2 * layout.stride[layout.dimensions - 1];
}

}  // namespace septa
