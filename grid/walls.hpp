#pragma once
// The boundary faces of a field that diffuses.
//
// A cut cell's value belongs to its centre, unless that lies behind the wall: it is then *lifted*
// along the normal to just in front. The wall's area is shared among the cells so that the fluxes
// of a linear field still balance in each. That is exact for such fields under every kind of
// condition, and keeps the matrix symmetric and monotone.

#include <vector>

#include "grid/field_value.hpp"
#include "grid/geometry.hpp"

namespace septa {

struct CutView;

/// A face of an active cell, on a side of the grid or against a solid.
struct BoundaryFace {
  Index cell = 0;
  int side = 0;      ///< of that cell
  int boundary = 0;  ///< a side's number, or 6 + a solid's

  SEPTA_HD bool is_on_solid() const { return boundary >= 6; }
};

/// The true wall behind a boundary face.
struct WallShape {
  double distance = 0;  ///< from where the cell's value belongs
  double area = 0;      ///< on a solid; on a side it is the face's
  Point normal{};       ///< inward
  /// How far back from the centre, along the normal, conditions are taken. A fixed value has a
  /// place of its own, at which any linear field that it is written as comes out exact.
  double depth = 0;
  double value_depth = 0;
};

/// A face between a cell and one of another material.
struct Contact {
  Cell cell;
  int side = 0;
  double area = 0;  ///< of the true wall
};

/// A low face within a slender solid, which an oblique wall leaves too narrow or too wide.
struct Widening {
  Cell face;
  int axis = 0;
  Cell beyond;  ///< on the other side of that wall
  double share = 0;
};

struct Wall {
  BoundaryFace face;
  Location location;
  WallShape shape;
};

// These two work on the host, and sort by boundary, then by side, then as in memory.
/// For some of the cells on a side of the grid. `cut` is null without shapes.
std::vector<Wall> walls_on_side(const Geometry& geometry, const CutView* cut, int side,
                                const Box& cells);
std::vector<Wall> walls_on_solids(const CutView& cut, const Box& window,
                                  const FieldValue& thickness, double least);

}  // namespace septa
