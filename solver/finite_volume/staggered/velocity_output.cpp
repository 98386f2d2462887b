#include "solver/finite_volume/staggered/velocity_output.hpp"

#include "grid/interpolation.hpp"
#include "kernels/launch.hpp"
#include "solver/finite_volume/staggered/wall_probes.hpp"

namespace septa {
namespace {

SEPTA_HD bool is_at_wall(const WallView& walls, Cell cell) {
  return walls.is_near(cell) && walls.cut.fluid(cell) > 0;
}

/// ∂u_a/∂x_b at a cell's centre.
SEPTA_HD std::array<Point, 3> centre_gradients(const WallView& walls, const AnyVelocity& u,
                                               Cell cell) {
  const Geometry& geometry = walls.geometry();
  const int dimensions = geometry.domain.dimensions;
  std::array<Point, 3> gradient{};
  for (int a = 0; a < dimensions; ++a)
    for (int b = 0; b < dimensions; ++b)
      for (int corner = 0; corner < 4; ++corner)
        gradient[a][b] +=
            side_gradient(geometry, u[a], geometry.domain.shifted(cell, a, a == b ? 0 : corner / 2),
                          a, b, a == b || corner % 2 == 1) /
            4;
  if (!is_at_wall(walls, cell)) return gradient;
  const NearWall near(walls, cell);
  for (int a = 0; a < dimensions && near.has_wall(); ++a)
    for (int b = 0; b < dimensions; ++b) gradient[a][b] = near.gradient(u[a], a, b);
  return gradient;
}

/// A component between its nodes. Beyond a side, the halo holds the mirror image.
struct NodeProfile {
  const Geometry& geometry;
  BetweenFaces value;

  SEPTA_HD double neighbour_share(Cell cell, int side) const {
    return SmoothProfile<BetweenFaces>{geometry, value}.neighbour_share(cell, side);
  }
  SEPTA_HD double step_to_face(Cell cell, int side) const {
    const double share = neighbour_share(cell, side);
    return (share == 0 ? 0.5 : share) * (value(geometry.neighbour(cell, side)) - value(cell));
  }
};

}  // namespace

template <class B>
void VelocityOutput<B>::write_velocity(const WallView& walls, int axis, AnyValues velocity,
                                       const FieldSink& sink) {
  write_component(B{}, {velocity, walls.geometry().domain.stride[axis]}, 0, sink);
  if (walls.band == nullptr) return;
  const auto correct = [=] SEPTA_HD(Cell cell) {
    if (!is_at_wall(walls, cell) || walls.cut.at_centre(cell) != no_solid) return;
    // Whole cells have their faces' mean.
    bool is_cut = false;
    for (int side = 0; side < 2 * walls.geometry().domain.dimensions; ++side)
      is_cut = is_cut || walls.cut.aperture_on(cell, side).is_partial();
    if (!is_cut) return;
    if (const NearWall near(walls, cell); near.has_wall())
      sink.put(cell, 0, near.velocity(velocity, axis, {}));
  };
  for_each_cell(B{}, "wall_velocity", sink.cells, seldom(correct));
}

template <class B>
void VelocityOutput<B>::write_rotation(const WallView& walls, const AnyVelocity& u, bool vorticity,
                                       const FieldSink& sink) {
  const auto rotation = [=] SEPTA_HD(Cell cell) {
    const std::array<Point, 3> gradient = centre_gradients(walls, u, cell);
    if (vorticity) {
      for (int n = 0; n < sink.components; ++n) {
        const int about = sink.components == 1 ? 2 : n;
        const int a = (about + 1) % 3;
        const int b = (about + 2) % 3;
        sink.put(cell, n, gradient[b][a] - gradient[a][b]);
      }
      return;
    }
    double q = 0;  // (|Ω|² − |S|²) / 2
    for (int a = 0; a < 3; ++a)
      for (int b = 0; b < 3; ++b) q -= 0.5 * gradient[a][b] * gradient[b][a];
    sink.put(cell, 0, q);
  };
  for_each_cell(B{}, "rotation", sink.cells, seldom(rotation));
}

template <class B>
void VelocityOutput<B>::interpolate_velocity(const WallView& walls, int axis, AnyValues velocity,
                                             const PointInCell* points, int count, double* values) {
  const auto at_point = [=] SEPTA_HD(Cell n) {
    PointInCell point = points[n];
    const Geometry& geometry = walls.geometry();
    const BetweenFaces between = BetweenFaces::take_axis(geometry, velocity, axis, point);
    values[n] = interpolate(geometry, point, NodeProfile{geometry, between});
    if (!point.is_here || !is_at_wall(walls, point.cell)) return;
    if (const NearWall near(walls, point.cell); near.has_wall())
      values[n] = near.velocity(velocity, axis, points[n].offset);
  };
  for_each_cell(B{}, "interpolate_velocity", Range::flat(count), seldom(at_point));
}

template <class B>
void VelocityOutput<B>::interpolate_pressure(const Geometry& geometry,
                                             CellView<const double> pressure,
                                             const PointInCell* points, int count, double* values) {
  const auto at_point = [=] SEPTA_HD(Cell n) {
    values[n] =
        points[n].is_here && geometry.is_active(points[n].cell)
            ? interpolate(geometry, points[n], SmoothProfile<CellValues>{geometry, {pressure}})
            : NAN;
  };
  for_each_cell(B{}, "interpolate_pressure", Range::flat(count), seldom(at_point));
}

template struct VelocityOutput<CompiledBackend>;

}  // namespace septa
