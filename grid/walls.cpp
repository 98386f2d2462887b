#include "grid/walls.hpp"

#include "grid/cut_cells.hpp"
#include "kernels/cpu/threads.hpp"

namespace septa {
namespace {

struct CellWalls {
  std::array<Facet, 6> facets;
  std::array<WallPlane, 6> planes;
  int widest = 0;
  double lift = 0;
};

/// Nothing shows a hidden cell's value, so it can keep further off, which makes it less stiff.
double least_distance(const Geometry& geometry, Cell cell, int side, double least) {
  return (geometry.is_hidden(cell) ? std::max(least, 1e-2) : least) *
         geometry.width(cell, axis_of(side));
}

double true_area(const Geometry& geometry, Cell cell, const CellWalls& walls, int side) {
  return walls.facets[side].area * geometry.face_area(cell, side) *
         std::abs(walls.planes[side].normal[axis_of(side)]);
}

CellWalls find_walls(const CutView& cut, Cell cell, double least) {
  const Geometry& geometry = cut.geometry;
  CellWalls walls;
  for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
    const Facet& facet = walls.facets[side] = cut.facet(cell, side);
    if (facet.area == 0) continue;
    WallPlane& plane = walls.planes[side] = plane_of(cut, cell, side, facet);
    // Round an edge, a centre can be in the fluid and yet behind a facet's plane.
    if (plane.distance < -1e-3 * geometry.width(cell, axis_of(side)) && !geometry.is_hidden(cell))
      plane.distance = norm(facet.place) / 2;
    if (true_area(geometry, cell, walls, side) > true_area(geometry, cell, walls, walls.widest))
      walls.widest = side;
  }
  if (walls.facets[walls.widest].area > 0)
    walls.lift = std::max(
        least_distance(geometry, cell, walls.widest, least) - walls.planes[walls.widest].distance,
        0.0);
  return walls;
}

/// `of(cell)` gives the CellWalls of a cell, or null.
template <class WallsOf>
void add_walls(const CutView& cut, Cell cell, WallsOf of, double least, std::vector<Wall>& list) {
  const Geometry& geometry = cut.geometry;
  const CellWalls own = of(cell) != nullptr ? *of(cell) : find_walls(cut, cell, least);
  const std::size_t first = list.size();
  double gained = 0;
  double lost = 0;
  for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
    const int axis = axis_of(side);
    const Cell next = geometry.neighbour(cell, side);
    const Cell face = geometry.face(cell, side);
    const CellWalls* other = geometry.is_active(next) ? of(next) : nullptr;
    const double moved_area = !geometry.is_active(next)
                                  ? 0
                                  : cut.open(face, axis) * geometry.face_area(cell, side) *
                                        geometry.axis(axis).inverse_spacing[face.along(axis)] *
                                        ((other == nullptr ? 0 : other->lift) - own.lift);
    lost += std::max(-moved_area, 0.0);
    const double plain = true_area(geometry, cell, own, side);
    const double area = plain + std::max(moved_area, 0.0);
    if (area == 0) continue;
    // Area that comes from a neighbour has that one's wall, unless this cell has a wall too.
    const bool is_borrowed = own.facets[side].area == 0;
    const bool has_wall = own.facets[own.widest].area > 0;
    const CellWalls& source = is_borrowed && !has_wall ? *other : own;
    const int from = is_borrowed ? source.widest : side;
    WallPlane plane = source.planes[from];
    if (&source == other)
      plane.distance =
          std::max(plane.height(difference(geometry.centre(cell), geometry.centre(next))),
                   0.1 * geometry.width(cell, axis));
    if (source.facets[from].solid < 0) continue;
    gained += area;
    list.push_back({{cell, side, 6 + source.facets[from].solid},
                    {moved(geometry.centre(cell), plane.normal, -plane.distance), cell.ijk(), 0},
                    {std::max(plane.distance, least_distance(geometry, cell, own.widest, least)),
                     area, plane.normal, plane.distance, plain}});
  }
  const double kept = gained > 0 ? std::max(1 - lost / gained, 1e-9) : 0;
  double plain = 0;
  for (std::size_t n = first; n < list.size(); ++n) plain += list[n].shape.value_depth;
  for (std::size_t n = first; n < list.size(); ++n) {
    WallShape& shape = list[n].shape;
    shape.area *= kept;
    shape.value_depth =
        std::min(shape.distance * plain / (kept * gained),
                 std::max(shape.distance, geometry.width(cell, axis_of(own.widest)) / 10));
  }
}

}  // namespace

std::vector<Wall> walls_on_side(const Geometry& geometry, const CutView* cut, int side,
                                const Box& cells) {
  const Subdomain& domain = geometry.domain;
  const int axis = axis_of(side);
  std::vector<Wall> list;
  list.reserve(cells.size());
  for_each_position(cells, [&](Int3 place) {
    const Cell cell = domain.cell(place);
    const Aperture aperture = cut == nullptr ? Aperture{} : cut->aperture_on(cell, side);
    if (!geometry.is_active(cell) || aperture.open == 0) return;
    const double half = geometry.width(cell, axis) / 2;
    list.push_back({{cell, side, side},
                    {moved(geometry.face_centre(geometry.face(cell, side), axis), aperture.shift),
                     place, aperture.open < 1 ? 0 : all_axes(domain.dimensions) & ~(1U << axis)},
                    {half, 0, along_axis(axis, -outward(side)), half, half}});
  });
  return list;
}

std::vector<Wall> walls_on_solids(const CutView& cut, const Box& window,
                                  const FieldValue& thickness, double least) {
  const Geometry& geometry = cut.geometry;
  const Subdomain& domain = geometry.domain;
  std::vector<Cell> cut_cells;
  int records = 0;
  for_each_position(widened(window, 0, widened(domain.box, 1, domain.with_halo())),
                    [&](Int3 place) {
                      const Cell cell = domain.cell(place);
                      if (cut.slots[cell] > 0 && geometry.is_active(cell))
                        cut_cells.push_back(cell);
                      records = std::max(records, cut.slots[cell]);
                    });
  std::vector<CellWalls> found(records);
  cpu::share(static_cast<int>(cut_cells.size()), [&](int n) {
    found[cut.slots[cut_cells[n]] - 1] = find_walls(cut, cut_cells[n], least);
  });
  const auto walls_of = [&](Cell cell) {
    return cut.slots[cell] > 0 ? &found[cut.slots[cell] - 1] : nullptr;
  };

  std::vector<Wall> list;
  for_each_position(widened(window, 1, domain.box), [&](Int3 place) {
    const Cell cell = domain.cell(place);
    bool is_near = cut.slots[cell] != 0;
    for (int side = 0; side < 2 * domain.dimensions; ++side)
      is_near = is_near || cut.slots[geometry.neighbour(cell, side)] != 0;
    if (is_near && geometry.is_active(cell)) add_walls(cut, cell, walls_of, least, list);
  });
  for (Wall& wall : list) {
    if (!thickness.varies_in_space()) break;
    const Cell donor = geometry.donor(domain.cell(wall.location.cell));
    wall.shape.area *=
        thickness.at(moved(wall.location.position, wall.shape.normal, 1e-6 * wall.shape.distance),
                     0, domain.global(donor.ijk()));
  }
  std::ranges::stable_sort(
      list, {}, [](const Wall& wall) { return std::pair(wall.face.boundary, wall.face.side); });
  return list;
}

}  // namespace septa
