#pragma once
// The velocity between the nodes near a wall.

#include "solver/finite_volume/staggered/wall_view.hpp"

namespace septa {

/// Relative to the wall, the velocity over the distance from it is smooth, so that is what is
/// interpolated. Without viscosity the fluid slips, and the open nodes are simply averaged.
class NearWall {
 public:
  SEPTA_OUT_OF_LINE SEPTA_HD NearWall(const WallView& walls, Cell cell)
      : walls_(walls), cell_(cell) {
    const Geometry& geometry = walls.geometry();
    double widest = 0;
    for (int n = -1; n < 2 * geometry.domain.dimensions && !(n == 0 && widest > 0); ++n) {
      const Cell other = n < 0 ? cell : geometry.neighbour(cell, n);
      if (!geometry.domain.is_cell(other.ijk()) ||
          (n >= 0 && (walls.cut.fluid(other) == 1 || walls.cut.aperture_on(cell, n).open == 0)))
        continue;
      for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
        const Facet facet = walls.cut.facet(other, side);
        if (facet.area <= widest * (1 + 1e-6)) continue;
        widest = facet.area;
        solid_ = facet.solid;
        plane_ = plane_of(walls.cut, other, side, facet);
        plane_.distance = plane_.height(difference(geometry.centre(cell), geometry.centre(other)));
      }
    }
  }

  SEPTA_HD bool has_wall() const { return norm(plane_.normal) > 0; }

  /// Component a, at an offset from the cell's centre.
  SEPTA_OUT_OF_LINE SEPTA_HD double velocity(const AnyValues& u, int a, const Point& offset) const {
    const Geometry& geometry = walls_.geometry();
    const Point centre = geometry.centre(cell_);
    double relative = 0;
    double heights = 0;
    double weights = 0;
    for (int corner = 0; corner < 1 << geometry.domain.dimensions; ++corner) {
      Cell node = cell_;
      double weight = 1;
      for (int b = 0; b < geometry.domain.dimensions; ++b) {
        const int side = side_of(b, b == a || offset[b] > 0);
        const double share =
            b == a ? 0.5 + offset[b] / geometry.width(cell_, b)
                   : std::fabs(offset[b]) * inverse_gap(geometry, cell_, a, b, is_high(side));
        if ((corner >> b & 1) != 0) node = geometry.neighbour(node, side);
        weight *= std::fmax((corner >> b & 1) != 0 ? share : 1 - share, 1e-9);
      }
      const Aperture face = walls_.cut.aperture(node, a);
      const Point place = moved(geometry.face_centre(node, a), face.shift);
      const double height = plane_.height(difference(place, centre));
      if (face.open == 0 || height < 0) continue;
      weight *= face.open;
      relative += weight * (u[node] - walls_.wall_velocity(solid_, place, cell_, a));
      heights += weight * height;
      weights += weight;
    }
    const double own = walls_.wall_velocity(solid_, moved(centre, offset), cell_, a);
    if (!(heights > 0)) return own;
    const bool slips = walls_.viscosity == 0 && std::fabs(plane_.normal[a]) < 0.999;
    return own + relative * (slips ? 1 / weights
                                   : std::fmin(plane_.height(offset) / heights, 4 / weights));
  }

  /// ∂u_a/∂x_b at the centre.
  SEPTA_HD double gradient(const AnyValues& u, int a, int b) const {
    const double width = walls_.geometry().width(cell_, b);
    return (velocity(u, a, along_axis(b, width / 2)) - velocity(u, a, along_axis(b, -width / 2))) /
           width;
  }

 private:
  const WallView& walls_;
  Cell cell_;
  WallPlane plane_;
  int solid_ = no_solid;
};

}  // namespace septa
