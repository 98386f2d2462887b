#pragma once
// Joins loose triangles into closed shells.

#include <optional>
#include <span>
#include <vector>

#include "grid/surface_view.hpp"

namespace septa {

struct TriangleMesh {
  std::vector<Point> vertices;
  std::vector<Int3> triangles;

  /// From nine coordinates a triangle. Equal corners become one vertex, and triangles with two such
  /// corners are dropped. Gives nothing if a coordinate is not finite.
  static std::optional<TriangleMesh> welded(std::span<const float> coordinates);

  Bounds bounds() const;
  /// True if the plane at `level` along an axis, or one just above it, cuts a triangle.
  bool is_cut_at(int axis, double level) const;
  /// Takes each vertex x to `to` + matrix (x − `from`). The matrix is given by rows.
  void transform(const Point& from, const std::array<Point, 3>& matrix, const Point& to);
};

/// Triangles that hang together by their edges.
struct Shell {
  double volume = 0;
  bool faced_inward = false;  ///< as it was given
  bool was_mixed = false;     ///< its triangles faced both ways, so `faced_inward` says little
};

struct Shells {
  std::vector<Shell> list;
  std::vector<int> of_triangle;
  bool are_oriented = true;
  /// The ends of an edge with an odd number of triangles. If there is one, nothing else is set.
  std::optional<std::array<Point, 2>> open_edge;
};

/// Closes cracks that are no wider than rounding, and turns each shell's triangles to face outward.
Shells close_shells(TriangleMesh& mesh);

}  // namespace septa
