#pragma once

#include "grid/surface_mesh.hpp"

namespace septa {

/// The solid that closed shells bound: their union, less the cavities. A cavity is a shell that
/// lies within larger ones and was not given facing the same way as the largest.
class Surface {
 public:
  /// Takes a mesh of at least one triangle, with no open edge, as close_shells() leaves it.
  Surface(TriangleMesh mesh, Shells shells);

  const std::vector<Point>& vertices() const { return mesh_.vertices; }
  const std::vector<Int3>& triangles() const { return mesh_.triangles; }
  const std::vector<SurfaceNode>& nodes() const { return nodes_; }
  /// Over the host's memory.
  const SurfaceView& view() const { return view_; }
  const Bounds& bounds() const { return view_.bounds; }

  // Here, so that unoptimised callers do not compile the view's queries for themselves.
  bool contains(const Point& point) const;
  Interval over(const std::array<Interval, 3>& box) const;

  Surface(const Surface&) = delete;
  Surface& operator=(const Surface&) = delete;

 private:
  void add_nodes(const std::vector<std::uint64_t>& codes, int first, int last);
  void hollow_cavities(const Shells& shells);

  TriangleMesh mesh_;
  std::vector<SurfaceNode> nodes_;
  SurfaceView view_;
};

}  // namespace septa
