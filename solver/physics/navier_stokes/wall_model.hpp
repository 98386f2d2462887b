#pragma once

#include "solver/physics/navier_stokes/eddy_viscosity.hpp"
#include "solver/physics/navier_stokes/momentum.hpp"

namespace septa {

/// Where a node lies in the layer beside a solid that follows the law of the wall.
struct LayerNode {
  int solid = no_solid;
  double weight = 0;  ///< the wall's area per volume, as this node's share
  double distance = 0;
  Point normal{};  ///< into the fluid
};

/// Stresses on walls that the grid does not resolve, as forces on the nodes beside them.
///
/// On a side of the grid the fluid slips, and its first layer takes the whole stress: that of
/// wall_law.hpp, or one that the case gives. A solid keeps its molecular friction. What the law
/// adds to that is spread over a layer one cell deep, wherever the wall cuts the cells.
template <class B>
class WallModel {
 public:
  /// Keeps all references. Sides with a `stress` take part if the boundaries leave it as a force.
  WallModel(const Mesh<B>& mesh, const Flow& flow, const VelocityBoundaries<B>& boundaries,
            const Obstacles<B>& obstacles, bool takes_stresses);

  /// As in Mixing.
  const double* roughness_of_faces() const { return of_faces_.data(); }

  /// After WallMomentum. `walls` are as the stage starts.
  void add_forces(const MomentumStage& stage, const WallView& walls,
                  const WallViscosity& viscosity);
  Later<StressMeasures> measure_later(const AnyVelocity& u, const WallViscosity& viscosity);
  /// Adds what the law adds to the load on each solid.
  void add_loads(const AnyVelocity& u, const WallViscosity& viscosity,
                 std::vector<SolidLoad>& loads);

  void list_faces();
  void follow_obstacles();

 private:
  const Mesh<B>& mesh_;
  const VelocityBoundaries<B>& boundaries_;
  const Obstacles<B>& obstacles_;
  std::vector<int> sides_;  ///< those that take part, on this rank
  bool takes_stresses_;
  Buffer<B> of_solids_;  ///< the roughness, or −1; empty if no solid follows the law
  Buffer<B> of_faces_;
  Buffer<B, LayerNode> layer_;  ///< three for each record of the band
  Index revision_ = -1;
};

}  // namespace septa
