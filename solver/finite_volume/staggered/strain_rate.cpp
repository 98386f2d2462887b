#include "solver/finite_volume/staggered/strain_rate.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// The derivative of the velocity on one face of a cell, towards another of its sides.
SEPTA_HD inline double shear_towards(const WallView& walls, const AnyVelocity& u, Cell cell,
                                     int face, int side) {
  const Geometry& geometry = walls.geometry();
  const int a = axis_of(face);
  const Cell node = geometry.face(cell, face);
  const WallNode own = walls.node(node, a);
  const int axis = axis_of(side);
  const double inverse = inverse_gap(geometry, node, a, axis, is_high(side));
  // A wall is nearer than the next node, by as much as its drag is greater.
  if ((own.broken >> side & 1U) != 0 && own.drag > own.extra)
    return outward(side) * (walls.motion_of(node, a).velocity - u[a][node]) * inverse * own.drag /
           (own.drag - own.extra);
  const double plain = side_gradient(geometry, u[a], node, a, axis, is_high(side));
  const Cell next = geometry.neighbour(node, side);
  if (!walls.is_near(node) || !geometry.domain.is_cell(next.ijk())) return plain;
  // A velocity belongs to the centroid of its face's open part.
  const CutView& cut = walls.cut;
  const double apart = cut.aperture(next, a).shift[axis] - cut.aperture(node, a).shift[axis];
  return plain / std::fmax(0.25, 1 + outward(side) * apart * inverse);
}

}  // namespace

template <class B>
double StrainRate<B>::store(const WallView& walls, const AnyVelocity& u, CellView<double> rate) {
  const Subdomain& domain = walls.geometry().domain;
  const auto store_square = [=] SEPTA_HD(Cell cell) {
    const Geometry& geometry = walls.geometry();
    rate[cell] = 0;
    if (walls.is_near(cell) && walls.cut.fluid(cell) == 0) return Totals<2>{};
    double square = 0;
    for (int face = 0; face < 2 * geometry.domain.dimensions; ++face) {
      const int a = axis_of(face);
      const double stretching = side_gradient(geometry, u[a], cell, a, a, true);
      square += stretching * stretching / 4;
      for (int side = 0; side < 2 * a; ++side) {  // each of four edges has a quarter
        const double shear =
            shear_towards(walls, u, cell, face, side) + shear_towards(walls, u, cell, side, face);
        square += shear * shear / 16;
      }
    }
    rate[cell] = square;
    return Totals<2>{{square * geometry.volume(cell), geometry.volume(cell)}};
  };
  const Totals<2> sums = global_total(B{}, "strain_rate", domain, seldom(store_square));
  const double mean_square = sums.sum(0) / sums.sum(1);
  for_each_cell(B{}, "least_strain_rate", domain, [=] SEPTA_HD(Cell cell) {
    rate[cell] = std::sqrt(rate[cell] + 1e-12 * mean_square);
  });
  fill_halo(B{}, domain, rate);
  return std::sqrt(mean_square);
}

template <class B>
void StrainRate<B>::fill(const Subdomain& domain, double value, CellView<double> rate) {
  for_each_cell(B{}, "uniform_strain_rate", domain,
                [=] SEPTA_HD(Cell cell) { rate[cell] = value; });
  fill_halo(B{}, domain, rate);
}

template struct StrainRate<CompiledBackend>;

}  // namespace septa
