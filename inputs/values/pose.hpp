#pragma once

#include "grid/solid.hpp"
#include "grid/surface_mesh.hpp"

namespace septa::inputs {

/// Where a motion has taken a shape at one time: x goes to centre + R (x − centre) + offset.
class Pose {
 public:
  Pose() = default;
  Pose(const Motion& motion, Point centre, double time);

  Point applied_to(Point point) const;
  /// The formula of the shape in its new place.
  FieldValue applied_to(const FieldValue& shape) const;
  void apply_to(TriangleMesh& mesh) const { mesh.transform(centre_, rotation_, moved_centre_); }

 private:
  std::array<Point, 3> rotation_{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};  ///< by rows
  Point centre_{};
  Point moved_centre_{};
};

}  // namespace septa::inputs
