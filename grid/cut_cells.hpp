#pragma once
// What solids leave of each cell and face. Every model takes its walls from here.
//
// Only cells that a wall may cut have a record. Each rank works out its halo for itself, to the
// same bits as the owner; beyond a side of the grid, cells repeat the last one.

#include "grid/shapes.hpp"

namespace septa {

/// The open part of a face.
struct Aperture {
  double open = 1;
  Point shift{};  ///< of its centroid, from the face's centre
  /// If it is partly open: the plane of the nearest wall, and the centroid's distance from it.
  Point normal{};
  double distance = 0;
  int solid = no_solid;

  SEPTA_HD bool is_partial() const { return open > 0 && open < 1; }
};

struct CutCell {
  Cell cell;
  double fluid = 1;  ///< its share of the volume
  Point centroid{};  ///< of that, from the centre
  int at_centre = no_solid;
  int nearest = no_solid;  ///< some solid in it
  bool has_sheet = false;
  std::array<bool, 6> is_screened{};  ///< by side: a sheet hides a neighbour that is all fluid
  std::array<Aperture, 3> faces{};    ///< the low ones, towards cells that have a record too
};

/// The part of a cell's wall that faces one of its sides.
struct Facet {
  double area = 0;  ///< as seen along the axis, and as a share of the face
  Point place{};    ///< its centroid, seen so, from the cell's centre
  int solid = no_solid;
};

struct CutView {
  Geometry geometry;  ///< uncut
  /// 0 in the fluid; the number of a record, from 1; or the slot_of() what fills the whole cell.
  CellView<const int> slots{};
  const CutCell* records = nullptr;
  ShapesView shapes{};
  CellView<const double> liquid{};  ///< a cell is frozen, and blocked, below a half; optional

  SEPTA_HD static int slot_of(int filling) { return filling == inactive ? -1 : -2 - filling; }
  SEPTA_HD static int filling_of(int slot) { return slot == -1 ? inactive : -2 - slot; }

  /// The nearest cell that is not beyond a side.
  SEPTA_HD Cell within_sides(Cell cell) const {
    const Subdomain& domain = geometry.domain;
    for (int a = 0; a < domain.dimensions; ++a)
      if (const int place = cell.along(a); !domain.is_cell(a, place))
        cell = domain.shifted(cell, a, (place < 0 ? 0 : domain.cells(a) - 1) - place);
    return cell;
  }
  SEPTA_HD int slot(Cell cell) const {
    if (liquid == nullptr || slots[cell] < 0 || liquid[within_sides(cell)] >= 0.5)
      return slots[cell];
    return slot_of(at_centre(cell) >= 0 ? at_centre(cell) : inactive);
  }
  /// What fills a cell's centre.
  SEPTA_HD int at_centre(Cell cell) const {
    const int own = slots[cell];
    return own > 0 ? records[own - 1].at_centre : (own == 0 ? no_solid : filling_of(own));
  }
  SEPTA_HD double fluid(Cell cell) const {
    const int own = slot(cell);
    return own > 0 ? records[own - 1].fluid : (own == 0 ? 1 : 0);
  }
  /// The same as aperture().open.
  SEPTA_HD double open(Cell face, int axis) const {
    const int above = slot(face);
    const int below = slot(geometry.domain.shifted(face, axis, -1));
    if (above < 0 || below < 0) return 0;
    if (above > 0 && below > 0) return records[above - 1].faces[axis].open;
    return is_screened(above, below, axis) ? 0 : 1;
  }
  SEPTA_HD Aperture aperture(Cell face, int axis) const {
    const int above = slot(face);
    const int below = slot(geometry.domain.shifted(face, axis, -1));
    if (above > 0 && below > 0) return records[above - 1].faces[axis];
    if (above < 0 || below < 0) return {.open = 0, .solid = filling_of(above < 0 ? above : below)};
    if (!is_screened(above, below, axis)) return {};
    return {.open = 0, .solid = records[above + below - 1].nearest};
  }
  /// For the slots on both sides of a face, of which one at least is 0.
  SEPTA_HD bool is_screened(int above, int below, int axis) const {
    return above + below > 0 && records[above + below - 1].is_screened[side_of(axis, below > 0)];
  }
  SEPTA_HD Aperture aperture_on(Cell cell, int side) const {
    return aperture(geometry.face(cell, side), axis_of(side));
  }

  /// By the divergence theorem, the wall closes what the opposite face leaves open.
  SEPTA_OUT_OF_LINE SEPTA_HD Facet facet(Cell cell, int side) const {
    const Aperture own = aperture_on(cell, side);
    const Aperture other = aperture_on(cell, side ^ 1);
    const double share = fluid(cell);
    double widest = std::fmax(own.open, other.open);
    if (share > widest + 1e-6) widest = widest > 0 ? share : 1;  // walls on both sides
    Facet found{widest - own.open, {}, own.solid};
    if (share == 0 || found.area < 1e-10) return {};
    const int axis = axis_of(side);
    if (widest == other.open)
      found.place =
          moved(moved({}, other.shift, other.open / found.area), own.shift, -own.open / found.area);
    for (int a = 0; a < 3; ++a) {
      const double half = geometry.width(cell, a) / 2;
      found.place[a] = a == axis
                           ? outward(side) * half
                           : std::fmax(-0.999 * half, std::fmin(found.place[a], 0.999 * half));
    }
    if (slot(cell) <= 0) return found;
    if (shapes.count > 1 || found.solid == no_solid) {
      const Point beyond = moved(found.place, along_axis(axis, found.place[axis]), 1e-6);
      const int there = shapes.solid_at(moved(geometry.centre(cell), beyond));
      if (there != no_solid) found.solid = there;
    }
    if (found.solid == no_solid) found.solid = records[slot(cell) - 1].nearest;
    return found;
  }
};

/// A plane wall near a cell.
struct WallPlane {
  Point normal{};       ///< into the fluid
  double distance = 0;  ///< of the cell's centre, which is negative behind it

  /// `offset` is from the cell's centre.
  SEPTA_HD double height(const Point& offset) const { return distance + dot(normal, offset); }
};

/// The plane that touches a facet at its centroid.
SEPTA_OUT_OF_LINE SEPTA_HD inline WallPlane plane_of(const CutView& cut, Cell cell, int side,
                                                     const Facet& facet) {
  const int axis = axis_of(side);
  const double width = cut.geometry.width(cell, axis);
  const WallPlane on_face{along_axis(axis, -outward(side)), width / 2};
  if (cut.slot(cell) <= 0) return on_face;
  const Point centre = cut.geometry.centre(cell);
  Point from = facet.place;
  from[axis] *= -(1 - 1e-9);
  if (cut.shapes.solid_at(moved(centre, from)) != no_solid)
    from[axis] = cut.records[cut.slot(cell) - 1].centroid[axis];
  if (cut.shapes.solid_at(moved(centre, from)) != no_solid) return on_face;
  const Point ray = difference(facet.place, from);
  const WallPoint met = cut.shapes.first_wall(moved(centre, from), ray);
  if (!met) return on_face;
  const Point wall = moved(from, ray, met.share);
  const Point normal = cut.shapes.normal_at(moved(centre, wall), ray, width);
  return {normal, -dot(normal, wall)};
}

/// A copy of the cuts on the host, for lists that are made once.
struct HostCuts {
  Shapes<Cpu> shapes;
  std::vector<int> slots;
  std::vector<CutCell> records;
  CutView view;
};

template <class B>
class CutCells {
 public:
  /// For the solids of `numbers`. `blocks` has the slots of whatever fills whole cells, with its
  /// halo, or is null. Keeps references to all.
  CutCells(const Geometry& geometry, const Grid& grid, const std::vector<Solid>& solids,
           const std::vector<int>& numbers, const int* blocks);
  CutCells(const CutCells&) = delete;
  CutCells& operator=(const CutCells&) = delete;

  const CutView& view() const { return view_; }
  bool has_shapes() const { return view_.shapes.count > 0; }
  bool moves() const { return shapes_.moves(); }
  /// Holds every cell, in the halo too, that is not wholly fluid.
  const Box& window() const { return window_; }
  void move_to(double time);

  /// `geometry` has its tables on the host.
  std::unique_ptr<HostCuts> on_host(const Geometry& geometry) const {
    std::unique_ptr<HostCuts> copy(new HostCuts{
        {geometry, grid_, solids_, numbers_}, slots_.to_host(), records_.to_host(), {geometry}});
    copy->view = {geometry, copy->slots.data(), copy->records.data(), copy->shapes.view()};
    return copy;
  }

  Box bound_shapes() const;
  Extent classify(const Box& cells);
  void measure(int count);

 private:
  Geometry geometry_;
  const Grid& grid_;
  const std::vector<Solid>& solids_;
  std::vector<int> numbers_;
  Shapes<B> shapes_;
  const int* blocks_;
  Buffer<B, int> slots_;
  Buffer<B, CutCell> records_;
  Buffer<B, int> counter_{1};
  Box window_;
  CutView view_;
};

}  // namespace septa
