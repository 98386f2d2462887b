#pragma once
// A closed surface of triangles, as kernels see it. A point is inside where the winding number, the
// signed count of the triangles that a ray from it crosses, is not zero.

#include "grid/interval.hpp"

namespace septa {

struct Bounds {
  Point low{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  Point high{-HUGE_VAL, -HUGE_VAL, -HUGE_VAL};

  SEPTA_HD void include(const Point& point) {
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = point[axis] < low[axis] ? point[axis] : low[axis];
      high[axis] = point[axis] > high[axis] ? point[axis] : high[axis];
    }
  }
};

/// A box of the bounding volume hierarchy. Nodes are stored depth first, so a walk needs no stack.
struct SurfaceNode {
  std::array<float, 3> low;
  std::array<float, 3> high;
  int after;  ///< the first node that is not below this one
  int first;  ///< its own triangles run from here to the next node's `first`; only leaves have any
};

namespace triangle {

using Corners = std::array<Point, 3>;

/// The exact sign of a × b in the plane of the axes u < v. A tie is broken as if the origin lay at
/// (ε, ε²), so a ray through an edge or a vertex meets just one triangle of a sheet.
SEPTA_HD inline int turn(const Point& a, const Point& b, int u, int v) {
  double left = a[u] * b[v];
  double right = a[v] * b[u];
  if (left == right) {  // their rounding errors decide
    left = std::fma(a[u], b[v], -left);
    right = std::fma(a[v], b[u], -right);
  }
  if (left != right) return left > right ? 1 : -1;
  if (a[v] != b[v]) return a[v] > b[v] ? 1 : -1;
  if (a[u] != b[u]) return b[u] > a[u] ? 1 : -1;
  return 0;
}

/// For a ray from the origin, up or down an axis: 1 if it leaves through the triangle, −1 if it
/// enters, and 0 if it misses. The origin counts as just above a triangle that holds it.
SEPTA_HD inline int crossing(const Corners& corners, int axis, bool upward) {
  const int u = axis == 0 ? 1 : 0;
  const int v = axis == 2 ? 1 : 2;
  const int sign = turn(corners[0], corners[1], u, v);
  if (sign == 0 || turn(corners[1], corners[2], u, v) != sign ||
      turn(corners[2], corners[0], u, v) != sign)
    return 0;
  double height = 0;  // by barycentric weights, which are not negative here
  for (int n = 0; n < 3; ++n) {
    const Point& a = corners[(n + 1) % 3];
    const Point& b = corners[(n + 2) % 3];
    height += std::fabs(a[u] * b[v] - a[v] * b[u]) * corners[n][axis];
  }
  if ((height > 0) != upward) return 0;
  return upward == (axis != 1) ? sign : -sign;  // x, z, y is a left-handed order
}

SEPTA_HD inline Point difference(const Point& a, const Point& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

SEPTA_HD inline Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

SEPTA_HD inline double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

/// Whether it touches the box from −half to half, by the separating axis theorem.
SEPTA_HD inline bool touches(const Corners& corners, const Point& half) {
  const auto separates = [&](const Point& direction) {
    const double reach = half[0] * std::fabs(direction[0]) + half[1] * std::fabs(direction[1]) +
                         half[2] * std::fabs(direction[2]);
    const double a = dot(corners[0], direction);
    const double b = dot(corners[1], direction);
    const double c = dot(corners[2], direction);
    return (a > reach && b > reach && c > reach) || (a < -reach && b < -reach && c < -reach);
  };
  if (separates({1, 0, 0}) || separates({0, 1, 0}) || separates({0, 0, 1}) ||
      separates(cross(difference(corners[1], corners[0]), difference(corners[2], corners[0]))))
    return false;
  for (int n = 0; n < 3; ++n) {
    const Point edge = difference(corners[(n + 1) % 3], corners[n]);
    if (separates({0, -edge[2], edge[1]}) || separates({edge[2], 0, -edge[0]}) ||
        separates({-edge[1], edge[0], 0}))
      return false;
  }
  return true;
}

}  // namespace triangle

struct SurfaceView {
  const Point* vertices;
  const Int3* triangles;
  const SurfaceNode* nodes;  ///< the root first, and a spare one last
  Bounds bounds;
  bool by_parity;  ///< the triangles cannot be oriented, so an odd count means inside

  /// In the nodes' coordinates. The map is monotone, so its rounding hides no overlap.
  SEPTA_HD std::array<float, 3> coarse(const Point& point) const {
    return {static_cast<float>(point[0] - bounds.low[0]),
            static_cast<float>(point[1] - bounds.low[1]),
            static_cast<float>(point[2] - bounds.low[2])};
  }

  SEPTA_HD triangle::Corners corners(int number, const Point& origin) const {
    const Int3& at = triangles[number];
    return {triangle::difference(vertices[at[0]], origin),
            triangle::difference(vertices[at[1]], origin),
            triangle::difference(vertices[at[2]], origin)};
  }

  /// Whether `test(number)` holds for a triangle of some leaf that meets the box.
  template <class Test>
  SEPTA_HD bool any_near(const Bounds& box, Test test) const {
    const std::array<float, 3> low = coarse(box.low);
    const std::array<float, 3> high = coarse(box.high);
    for (int n = 0, end = nodes[0].after; n < end;) {
      const SurfaceNode& node = nodes[n];
      if (node.low[0] > high[0] || node.high[0] < low[0] || node.low[1] > high[1] ||
          node.high[1] < low[1] || node.low[2] > high[2] || node.high[2] < low[2]) {
        n = node.after;
        continue;
      }
      ++n;
      for (int number = node.first; number < nodes[n].first; ++number)
        if (test(number)) return true;
    }
    return false;
  }

  /// Σ weight(number) × crossing, along the ray to the nearest side of the bounds.
  template <class Weight>
  SEPTA_HD int winding_number(const Point& point, Weight weight) const {
    int axis = 0;
    bool upward = false;
    double shortest = HUGE_VAL;
    for (int along = 0; along < 3; ++along) {
      const double below = point[along] - bounds.low[along];
      const double above = bounds.high[along] - point[along];
      if (!(below >= 0 && above > 0)) return 0;
      if (below >= shortest && above >= shortest) continue;
      axis = along;
      upward = above < below;
      shortest = upward ? above : below;
    }
    Bounds ray{point, point};
    if (upward)
      ray.high[axis] = bounds.high[axis];
    else
      ray.low[axis] = bounds.low[axis];
    int winding = 0;
    any_near(ray, [&](int number) {
      winding += weight(number) * triangle::crossing(corners(number, point), axis, upward);
      return false;
    });
    return winding;
  }

  SEPTA_OUT_OF_LINE SEPTA_HD bool contains(Point point) const {
    const int winding = winding_number(point, [](int /*number*/) { return 1; });
    return (by_parity ? winding % 2 : winding) != 0;
  }

  /// True if a triangle touches the box, or comes within rounding of it.
  SEPTA_OUT_OF_LINE SEPTA_HD bool touches(Bounds box) const {
    Point middle{};
    Point half{};
    for (int axis = 0; axis < 3; ++axis) {
      const double slack = 1e-14 * (std::fabs(bounds.low[axis]) + std::fabs(bounds.high[axis]));
      box.low[axis] = std::fmax(box.low[axis], bounds.low[axis]) - slack;
      box.high[axis] = std::fmin(box.high[axis], bounds.high[axis]) + slack;
      if (box.low[axis] > box.high[axis]) return false;
      middle[axis] = (box.low[axis] + box.high[axis]) / 2;
      half[axis] = (box.high[axis] - box.low[axis]) / 2;
    }
    return any_near(box,
                    [&](int number) { return triangle::touches(corners(number, middle), half); });
  }

  /// 1 inside and 0 outside; over intervals, both if the surface passes through their box.
  template <class T>
  SEPTA_HD T operator()(const std::array<T, 3>& at) const {
    const Point corner{value_of(at[0]), value_of(at[1]), value_of(at[2])};
    if constexpr (std::is_same_v<T, Interval>) {
      const unsigned inputs = at[0].inputs | at[1].inputs | at[2].inputs;
      const bool is_point = at[0].is_constant() && at[1].is_constant() && at[2].is_constant();
      const Point opposite{at[0].highest, at[1].highest, at[2].highest};
      if (!is_point && touches(Bounds{corner, opposite}))
        return Interval(0, 1, inputs).switching(inputs);
    }
    return T(contains(corner) ? 1.0 : 0.0);
  }
};

}  // namespace septa
