#include "grid/cut_cells.hpp"

#include "grid/open_share.hpp"
#include "kernels/counter.hpp"
#include "kernels/launch.hpp"

namespace septa {
namespace {

/// Of a cell's width: a wall this near a face lies on it. It exceeds the rounding of STL files.
constexpr double hair = 1e-6;

/// A cell as the rank that owns it has it, without periodic images.
struct CellBox {
  Point low{};
  Point size{};

  SEPTA_HD CellBox(const Geometry& geometry, Cell cell) {
    const Subdomain& domain = geometry.domain;
    for (int a = 0; a < domain.dimensions; ++a) {
      const int cells = domain.global_cells[a];
      int place = domain.first[a] + cell.along(a);
      if (domain.periodic[a]) place = (place + 2 * cells) % cells;
      place = (place < 0 ? 0 : (place < cells ? place : cells - 1)) - domain.first[a];
      low[a] = geometry.axis(a).face[place];
      size[a] = geometry.axis(a).face[place + 1] - low[a];
    }
  }
  SEPTA_HD Point centre() const { return moved(low, size, 0.5); }
};

/// The low face of a cell.
struct FaceBox : CellBox {
  Point step;  ///< a hair along the axis
  bool is_on_side;

  SEPTA_HD FaceBox(const Geometry& geometry, Cell cell, int axis)
      : CellBox(geometry, cell),
        step(along_axis(axis, hair * size[axis])),
        is_on_side(!geometry.domain.is_cell(axis, cell.along(axis)) ||
                   !geometry.domain.is_cell(axis, cell.along(axis) - 1)) {
    if (is_on_side)
      low[axis] += cell.along(axis) > 0 ? size[axis] - 1e-3 * step[axis] : 1e-3 * step[axis];
    size[axis] = 0;
  }
};

SEPTA_HD double snapped(double share, double least) {
  return share < least ? 0 : (share > 1 - 1e-10 ? 1 : share);
}

SEPTA_HD Point centroid_of(const OpenShare& found, const CellBox& box) {
  return moved(moved({}, found.moment, 1 / found.share), box.size, -0.5);
}

/// A face that a wall lies in is as open as its more closed side.
SEPTA_HD Aperture measure_face(const ShapesView& shapes, const FaceBox& box) {
  bool has_wall = false;
  for (int n = 0; n < 8 && !box.is_on_side; ++n) {
    Point point = box.low;
    bool is_new = true;
    for (int a = 0; a < 3; ++a) {
      point[a] += ((n >> a & 1) != 0 ? 0.871 : 0.113) * box.size[a];
      is_new = is_new && ((n >> a & 1) == 0 || box.size[a] > 0);
    }
    has_wall = has_wall || (is_new && shapes.solid_at(moved(point, box.step)) !=
                                          shapes.solid_at(moved(point, box.step, -1)));
  }
  OpenShare found = open_share(shapes, moved(box.low, box.step, has_wall ? 1 : 0), box.size);
  if (has_wall) {
    const OpenShare below = open_share(shapes, moved(box.low, box.step, -1), box.size);
    if (below.share < found.share) found = below;
  }
  Aperture face{snapped(found.share, 1e-10)};
  if (face.is_partial()) face.shift = centroid_of(found, box);
  return face;
}

SEPTA_HD void measure_cell(const ShapesView& shapes, const CellBox& box, CutCell& record) {
  const OpenShare found = open_share(shapes, box.low, box.size);
  record.fluid = snapped(found.share, hair);
  record.has_sheet = found.has_sheet;
  record.centroid = record.fluid > 0 && record.fluid < 1 ? centroid_of(found, box) : Point{};
  record.nearest = record.at_centre = shapes.solid_at(box.centre());
  for (int n = 0; n < 8 && record.nearest == no_solid; ++n) {
    Point corner = box.low;
    for (int a = 0; a < 3; ++a) corner[a] += ((n >> a & 1) != 0 ? 1 + hair : -hair) * box.size[a];
    const Point ray = difference(corner, box.centre());
    record.nearest = shapes.solid_at(corner);
    if (record.nearest == no_solid && found.has_sheet)
      record.nearest = shapes.first_wall(box.centre(), ray).solid;
  }
  if (record.nearest == no_solid && found.has_sheet) record.nearest = shapes.list[0].solid;
}

/// Candidates for a point of the fluid in a box: its centre, its centroid, then near its corners.
constexpr int candidates = 10;

SEPTA_HD Point candidate(const Point& size, const Point& centroid, int number) {
  if (number < 2) return number == 0 ? Point{} : centroid;
  Point corner{};
  for (int a = 0; a < 3; ++a)
    corner[a] = (((number - 2) >> a & 1) != 0 ? 0.4999 : -0.4999) * size[a];
  return corner;
}

/// Fluid on both sides of a sheet cannot share a cell. Each cell stands for the fluid at one point,
/// and a face stays open only if straight lines lead from both such points to it.
SEPTA_HD bool joins(const CutView& cut, Cell above, int axis, const Aperture& face) {
  const ShapesView& shapes = cut.shapes;
  const FaceBox box(cut.geometry, above, axis);
  std::array<Point, 2> anchors{};
  for (int below = 0; below < 2; ++below) {
    const Cell cell = cut.geometry.domain.shifted(above, axis, -below);
    const CellBox own(cut.geometry, cell);
    const Point centre = moved(box.centre(), along_axis(axis, own.size[axis]), 0.5 - below);
    const Point centroid =
        cut.slots[cell] > 0 ? cut.records[cut.slots[cell] - 1].centroid : Point{};
    for (int n = 0; n < candidates; ++n) {
      anchors[below] = moved(centre, candidate(own.size, centroid, n));
      if (shapes.solid_at(anchors[below]) == no_solid) break;
    }
  }
  for (int n = 0; n < candidates; ++n) {
    const Point door = moved(box.centre(), candidate(box.size, face.shift, n));
    if (shapes.solid_at(door) == no_solid &&
        shapes.find_other(door, difference(anchors[0], door), false) < 0 &&
        shapes.find_other(door, difference(anchors[1], door), false) < 0)
      return true;
  }
  return false;
}

/// Looks along the face from the centroid, first away from the open side.
SEPTA_HD void find_plane(const ShapesView& shapes, const FaceBox& box, Aperture& face) {
  const Point from = moved(box.centre(), face.shift);
  int first = 0;
  for (int a = 1; a < 3; ++a)
    if (std::fabs(face.shift[a]) * box.size[first] > std::fabs(face.shift[first]) * box.size[a] ||
        box.size[first] == 0)
      first = a;
  const double least = 1e-6 * box.size[first];
  face.distance = 1e3 * least;  // a wall that only bulges through the face is all but in it
  face.solid = shapes.solid_at(from);
  for (int n = 0; n < 6 && face.solid == no_solid; ++n) {
    const int a = (first + n) % 3;
    if (box.size[a] == 0) continue;
    const Point ray = along_axis(a, ((face.shift[a] > 0) == (n < 3) ? -1 : 1) * box.size[a]);
    Point end = ray;
    WallPoint met = shapes.first_wall(from, end);
    if (!met && n == 0 && norm(face.shift) > 0) {
      end = moved({}, face.shift, -norm(box.size) / norm(face.shift));
      met = shapes.first_wall(from, end);
    }
    if (!met) continue;
    face.solid = met.solid;
    face.normal = shapes.normal_at(moved(from, end, met.share), end, box.size[a]);
    face.distance =
        std::fmax(shapes.clearance(from, face.normal, -met.share * dot(face.normal, end)), least);
  }
}

SEPTA_HD void finish_face(const CutView& cut, const CutCell& own, int axis, Aperture& face) {
  const int slot = cut.slots[cut.geometry.domain.shifted(own.cell, axis, -1)];
  if (slot <= 0) return;
  const CutCell& below = cut.records[slot - 1];
  const FaceBox box(cut.geometry, own.cell, axis);
  const bool may_leak = (own.has_sheet || below.has_sheet) && !box.is_on_side && face.open > 0;
  if (own.fluid == 0 || below.fluid == 0 || (may_leak && !joins(cut, own.cell, axis, face)))
    face = {0};
  if (face.is_partial()) find_plane(cut.shapes, box, face);
  if (face.open == 0) face.solid = cut.shapes.solid_at(box.centre());
  if (face.open == 1 || face.solid != no_solid) return;
  const bool is_mine =
      below.nearest == no_solid || (own.nearest != no_solid && own.fluid < below.fluid);
  face.solid = is_mine ? own.nearest : below.nearest;
  if (face.solid == no_solid) face.solid = cut.shapes.list[0].solid;
}

SEPTA_HD bool is_screened(const CutView& cut, const CutCell& own, int side) {
  const Subdomain& domain = cut.geometry.domain;
  const int axis = axis_of(side);
  const Cell next = cut.geometry.neighbour(own.cell, side);
  const int place = next.along(axis);
  return own.has_sheet && place >= -domain.halo[axis] &&
         place < domain.cells(axis) + domain.halo[axis] && domain.is_cell(axis, place) &&
         domain.is_cell(axis, own.cell.along(axis)) && cut.slots[next] == 0 &&
         !joins(cut, cut.geometry.face(own.cell, side), axis, {});
}

}  // namespace

template <class B>
CutCells<B>::CutCells(const Geometry& geometry, const Grid& grid, const std::vector<Solid>& solids,
                      const std::vector<int>& numbers, const int* blocks)
    : geometry_{geometry.domain, geometry.axes},
      grid_(grid),
      solids_(solids),
      numbers_(numbers),
      shapes_(geometry_, grid, solids, numbers),
      blocks_(blocks),
      slots_(geometry.domain.size),
      window_(blocks == nullptr ? Box{} : geometry.domain.with_halo()),
      view_{geometry_, slots_.data(), nullptr, shapes_.view()} {
  move_to(0);
}

template <class B>
void CutCells<B>::move_to(double time) {
  shapes_.move_to(time);
  const Extent found = classify(hull(window_, bound_shapes()));
  window_ = box_of(found);
  measure(static_cast<int>(found.sum()));
}

/// By tiles, which spares the cells far from any solid their own bounds.
template <class B>
Box CutCells<B>::bound_shapes() const {
  constexpr int edge = 8;
  const Subdomain& domain = geometry_.domain;
  Box tiles;
  for (int a = 0; a < 3; ++a) tiles.end[a] = (domain.cells(a) + edge - 1) / edge;
  const CutView cut = view_;
  const auto bound = [=] SEPTA_HD(Cell tile) {
    Point low{};
    Point high{};
    for (int a = 0; a < cut.geometry.domain.dimensions; ++a) {
      const AxisGeometry& line = cut.geometry.axis(a);
      const int cells = cut.geometry.domain.cells(a);
      const int end = edge * tile.along(a) + edge < cells ? edge * tile.along(a) + edge : cells;
      low[a] = line.centre[edge * tile.along(a) - 3];
      high[a] = line.centre[end + 2];
      if (const double period = cut.shapes.period[a]; period > 0 && high[a] - low[a] > period)
        high[a] = low[a] + period;
    }
    return cut.shapes.solid_over(low, high) == no_solid ? Extent{} : extent_of(tile.ijk());
  };
  Box cells = box_of(total(B{}, "bound_shapes", Range::packed(tiles), seldom(bound)));
  for (int a = 0; a < 3; ++a) cells = cells.with(a, edge * cells.begin[a], edge * cells.end[a]);
  return widened(cells, 2, domain.with_halo());
}

/// Numbers the cells that need a record.
template <class B>
Extent CutCells<B>::classify(const Box& cells) {
  const CutView cut = view_;
  const int* blocks = blocks_;
  int* slots = slots_.data();
  int* counter = counter_.data();
  counter_.zero();
  const auto sort = [=] SEPTA_HD(Cell cell) {
    int slot = blocks == nullptr ? 0 : blocks[cut.within_sides(cell)];
    if (slot == 0 && cut.shapes.count > 0) {
      const CellBox box(cut.geometry, cell);
      const int verdict = cut.shapes.solid_over(moved(box.low, box.size, -2 * hair),
                                                moved(box.low, box.size, 1 + 2 * hair));
      if (verdict != no_solid)
        slot =
            verdict == ShapesView::undecided ? take_next(counter) + 1 : CutView::slot_of(verdict);
    }
    slots[cell] = slot;
    return slot == 0 ? Extent{} : extent_of(cell.ijk(), slot > 0 ? 1 : 0);
  };
  return total(B{}, "classify_cells", geometry_.domain.over(cells), seldom(sort));
}

template <class B>
void CutCells<B>::measure(int count) {
  if (count > records_.size()) records_.ensure(moves() ? count + count / 4 : count);
  CutCell* records = records_.data();
  view_.records = records;
  if (count == 0) return;
  const CutView cut = view_;
  const int dimensions = geometry_.domain.dimensions;
  for_each_cell(B{}, "place_records", geometry_.domain.over(window_), [=] SEPTA_HD(Cell cell) {
    if (cut.slots[cell] > 0) records[cut.slots[cell] - 1].cell = cell;
  });
  const auto measure_part = [=] SEPTA_HD(Cell task) {
    CutCell& record = records[task.i];
    if (task.j == dimensions)
      measure_cell(cut.shapes, {cut.geometry, record.cell}, record);
    else
      record.faces[task.j] = measure_face(cut.shapes, {cut.geometry, record.cell, task.j});
  };
  for_each_cell(B{}, "measure_cuts", Range::packed({{}, {count, dimensions + 1, 1}}),
                seldom(measure_part));
  const auto finish = [=] SEPTA_HD(Cell task) {
    CutCell& record = records[task.i];
    if (record.cell.along(task.j) > -cut.geometry.domain.halo[task.j])
      finish_face(cut, record, task.j, record.faces[task.j]);
    for (int side = 2 * task.j; side < 2 * task.j + 2; ++side)
      record.is_screened[side] = is_screened(cut, record, side);
  };
  for_each_cell(B{}, "finish_faces", Range::packed({{}, {count, dimensions, 1}}), seldom(finish));
}

template class CutCells<CompiledBackend>;

}  // namespace septa
