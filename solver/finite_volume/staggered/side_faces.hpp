#pragma once
// The faces on the sides of the grid, for kernels of a viscous flow.

#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/finite_volume/staggered/velocity_boundaries.hpp"

namespace septa {

struct FaceOnSide {
  int side;
  int axis;
  double inward;  ///< +1 on a low side, −1 on a high one
  Cell cell;
  Cell face;
  Index entry;
  double area;  ///< that is open
  VelocityCondition::Kind kind;
};

struct SideFaces {
  WallView walls;
  std::array<SideView, 6> sides;
  const BoundaryFace* faces;
  const Location* locations;
  Range range;

  template <class B>
  SideFaces(const Mesh<B>& mesh, const WallView& inner_walls, const std::array<SideView, 6>& views)
      : walls(inner_walls),
        sides(views),
        faces(mesh.faces()),
        locations(mesh.face_locations()),
        range(mesh.face_runs().front().range()) {}

  SEPTA_HD const Geometry& geometry() const { return walls.geometry(); }
  SEPTA_HD const SideView& side(Index n) const { return sides[faces[n].side]; }
  SEPTA_HD FaceOnSide operator[](Index n) const {
    const int number = faces[n].side;
    const int axis = axis_of(number);
    const Cell cell = cell_of(faces[n], locations[n]);
    const Cell face = geometry().face(cell, number);
    Int3 place = cell.ijk();
    place[axis] = 0;
    const Index entry = sides[number].entries.cell(place);
    const double open = walls.open(face, axis);
    return {number,
            axis,
            is_high(number) ? -1.0 : 1.0,
            cell,
            face,
            entry,
            open * geometry().flat_area(cell, axis),
            open > 0 ? sides[number].kind[entry] : VelocityCondition::Kind::wall};
  }
};

}  // namespace septa
