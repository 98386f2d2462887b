#pragma once
// The solids that have a shape, at one time. A shape is known only by a test for "inside", so its
// wall is found by bisection. Interval bounds show where there is no wall, however thin.

#include <deque>

#include "grid/sampler.hpp"
#include "grid/solid.hpp"
#include "grid/vectors.hpp"

namespace septa {

struct ShapeView {
  FormulaView inside;
  Placement placement;
  int solid = 0;
};

/// Where a ray meets a wall.
struct WallPoint {
  double share = -1;  ///< of the way; negative if it meets none
  int solid = no_solid;

  SEPTA_HD explicit operator bool() const { return share >= 0; }
};

struct ShapesView {
  static constexpr int undecided = -3;

  const ShapeView* list = nullptr;
  int count = 0;
  int dimensions = 0;
  Point origin{};
  Point period{};    ///< 0 along an axis that has none
  int halvings = 0;  ///< of a bisection

  /// Some of the shapes, by their places in the list.
  SEPTA_HD ShapesView part(int first, int end) const {
    ShapesView some = *this;
    some.list += first;
    some.count = end - first;
    return some;
  }
  /// A solid's place in the list, or -1.
  SEPTA_HD int place_of(int solid) const {
    int n = count - 1;
    while (n >= 0 && list[n].solid != solid) --n;
    return n;
  }

  /// The first solid that holds a point, or no_solid.
  SEPTA_OUT_OF_LINE SEPTA_HD int solid_at(const Point& point) const {
    for (int n = 0; n < count; ++n) {
      const Placement& place = list[n].placement;
      Point own = difference(point, place.offset);
      own = difference(own, wrapping(own));
      if (place.turns) {
        const Point arm = difference(own, place.centre);
        for (int a = 0; a < 3; ++a) own[a] = place.centre[a] + dot(place.turn_back[a], arm);
      }
      if (std::fabs(list[n].inside(Site<double>(own, 0, {}))) > 0) return list[n].solid;
    }
    return no_solid;
  }

  /// A solid that holds all of the box between two corners; no_solid; or undecided.
  SEPTA_OUT_OF_LINE SEPTA_HD int solid_over(const Point& one, const Point& other) const {
    int verdict = no_solid;
    for (int n = 0; n < count; ++n) {
      const Point from = difference(one, list[n].placement.offset);
      const Point to = difference(other, list[n].placement.offset);
      const std::array<Point, 2> wraps{wrapping(from), wrapping(to)};
      Interval found = bounds(list[n], difference(from, wraps[0]), difference(to, wraps[0]));
      // A box across a periodic seam has several images.
      for (unsigned image = 1; image < 8; ++image) {
        Point wrap{};
        bool is_new = true;
        for (int a = 0; a < 3; ++a) {
          wrap[a] = wraps[image >> a & 1U][a];
          is_new = is_new && ((image >> a & 1U) == 0 || wraps[0][a] != wraps[1][a]);
        }
        if (!is_new) continue;
        const Interval more = bounds(list[n], difference(from, wrap), difference(to, wrap));
        found = {std::fmin(found.lowest, more.lowest), std::fmax(found.highest, more.highest), 0};
      }
      if (found.lowest > 0 || found.highest < 0)
        return verdict == undecided ? undecided : list[n].solid;
      if (!(found.lowest == 0 && found.highest == 0)) verdict = undecided;
    }
    return verdict;
  }

  /// The wall between two shares of a ray, of which the first lies outside and the second within.
  SEPTA_OUT_OF_LINE SEPTA_HD WallPoint bisect(const Point& from, const Point& ray, double outside,
                                              double within) const {
    int solid = undecided;
    for (int n = 0; n < halvings; ++n) {
      const double middle = 0.5 * (outside + within);
      const int found = solid_at(moved(from, ray, middle));
      if (found != no_solid) solid = found;
      (found != no_solid ? within : outside) = middle;
    }
    return {0.5 * (outside + within),
            solid == undecided ? solid_at(moved(from, ray, within)) : solid};
  }

  /// A share of a ray at which it is solid if `is_solid` is false, and the reverse; or -1.
  SEPTA_OUT_OF_LINE SEPTA_HD double find_other(const Point& from, const Point& ray,
                                               bool is_solid) const {
    constexpr int most_looks = 100;
    double width = 1;
    std::uint64_t piece = 0;
    for (int looks = 0, depth = 0; looks < most_looks; ++looks) {
      const double start = static_cast<double>(piece) * width;
      const int verdict = solid_over(moved(from, ray, start), moved(from, ray, start + width));
      if (verdict == undecided || (verdict != no_solid) != is_solid) {
        const double middle = start + width / 2;
        if ((solid_at(moved(from, ray, middle)) != no_solid) != is_solid) return middle;
        if (depth + 8 < halvings) {
          ++depth;
          piece *= 2;
          width /= 2;
          continue;
        }
      }
      for (; piece % 2 == 1; piece /= 2, width *= 2) --depth;
      if (depth == 0) break;
      ++piece;
    }
    return -1;
  }

  /// Where a ray from the fluid meets a solid.
  SEPTA_HD WallPoint first_wall(const Point& from, const Point& ray) const {
    const double within = solid_at(moved(from, ray)) != no_solid ? 1 : find_other(from, ray, false);
    return within < 0 ? WallPoint{} : bisect(from, ray, 0, within);
  }

  /// A point's height over a tangent plane. Where the wall curves up towards the point, the plane
  /// of a secant serves better, which misses by about as much the other way.
  SEPTA_HD double clearance(const Point& point, const Point& normal, double height) const {
    const Point ray = moved({}, normal, -height);
    if (count == 0 || solid_at(moved(point, ray, 1 - 1e-6)) == no_solid) return height;
    const double share = bisect(point, ray, 0, 1).share;
    return height * share * share;
  }

  /// The unit normal, into the fluid, where `ray` has met the wall. Rays a little to each side meet
  /// it at other depths, which gives its slope. `scale` is the size of a cell.
  SEPTA_OUT_OF_LINE SEPTA_HD Point normal_at(const Point& wall, const Point& ray,
                                             double scale) const {
    const double aside = 1e-3 * scale;
    const double reach = 4 * aside;
    for (int axis = 0; axis < dimensions; ++axis) {
      const Point probe = along_axis(axis, 2 * reach);
      const Point low = moved(wall, probe, -0.5);
      const bool rises = solid_at(low) != no_solid;
      Point normal = along_axis(axis, rises ? 1 : -1);
      bool is_met = (solid_at(moved(low, probe)) != no_solid) != rises;
      for (int side = 0; side < 2 * dimensions && is_met; ++side) {
        if (axis_of(side) == axis) continue;
        const Point from = moved(low, along_axis(axis_of(side), aside), outward(side));
        is_met = (solid_at(from) != no_solid) == rises &&
                 (solid_at(moved(from, probe)) != no_solid) != rises;
        if (!is_met) break;
        const double depth = bisect(from, probe, rises ? 1 : 0, rises ? 0 : 1).share;
        normal[axis_of(side)] -= normal[axis] * outward(side) * depth * reach / aside;
      }
      if (is_met) return moved({}, normal, 1 / norm(normal));
    }
    return moved({}, ray, -1 / norm(ray));  // an edge, or a thin sheet
  }

  /// The whole periods by which a point lies beyond the grid.
  SEPTA_HD Point wrapping(const Point& point) const {
    Point wrap{};
    for (int a = 0; a < 3; ++a)
      if (period[a] > 0) wrap[a] = period[a] * std::floor((point[a] - origin[a]) / period[a]);
    return wrap;
  }

  SEPTA_HD static Interval bounds(const ShapeView& shape, const Point& from, const Point& to) {
    const Placement& place = shape.placement;
    Site<Interval> site({}, 0, {});
    for (int a = 0; a < 3; ++a) {
      site.position[a] = {from[a], to[a], 1U << a};
      if (!place.turns) continue;
      double middle = place.centre[a];
      double radius = 0;
      for (int b = 0; b < 3; ++b) {
        middle += place.turn_back[a][b] * ((from[b] + to[b]) / 2 - place.centre[b]);
        radius += std::fabs(place.turn_back[a][b] * (to[b] - from[b])) / 2;
      }
      site.position[a] = {middle - radius, middle + radius, 1U << a};
    }
    return shape.inside(site);
  }
};

/// The memory behind a ShapesView.
template <class B>
class Shapes {
 public:
  /// Takes those of `numbers` that have a shape. Keeps references to the geometry and the solids.
  Shapes(const Geometry& geometry, const Grid& grid, const std::vector<Solid>& solids,
         const std::vector<int>& numbers)
      : solids_(solids) {
    for (const int number : numbers) {
      if (!solids[number].has_shape()) continue;
      moves_ = moves_ || solids[number].motion;
      list_.push_back(
          {samplers_.emplace_back(geometry, solids[number].inside).view(0), {}, number});
    }
    view_ = {on_device_.ensure(std::ssize(list_)), static_cast<int>(list_.size()), grid.dimensions};
    view_.halvings = moves_ ? 24 : 42;
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      view_.origin[axis] = grid.axes[axis].faces.front();
      view_.period[axis] = grid.axes[axis].periodic ? grid.axes[axis].length() : 0;
    }
    move_to(0);
  }

  const ShapesView& view() const { return view_; }
  bool moves() const { return moves_; }
  void move_to(double time) {
    for (ShapeView& shape : list_) shape.placement = solids_[shape.solid].placement(time);
    if (!list_.empty()) B::upload(on_device_.data(), list_.data(), on_device_.bytes());
  }

 private:
  const std::vector<Solid>& solids_;
  std::deque<Sampler<B>> samplers_;
  std::vector<ShapeView> list_;
  Buffer<B, ShapeView> on_device_;
  ShapesView view_;
  bool moves_ = false;
};

}  // namespace septa
