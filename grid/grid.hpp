#pragma once

#include <array>
#include <memory>
#include <vector>

#include "kernels/box.hpp"

namespace septa {

inline constexpr std::array<const char*, 3> axis_names{"x", "y", "z"};
inline constexpr std::array<const char*, 3> velocity_names{"u", "v", "w"};
inline constexpr std::array<const char*, 6> side_names{"xmin", "xmax", "ymin",
                                                       "ymax", "zmin", "zmax"};

/// The cells along one axis. The default, one cell of unit width around 0, is an unused axis.
struct GridAxis {
  std::vector<double> faces{-0.5, 0.5};  ///< strictly increasing
  bool periodic = false;

  static GridAxis uniform(int cells, double origin, double length);
  /// Finer at both ends.
  static GridAxis tanh(int cells, double origin, double length, double strength);
  /// Finer in the middle.
  static GridAxis sinh(int cells, double origin, double length, double strength);
  /// Each cell is `ratio` times as wide as the one below it.
  static GridAxis geometric(int cells, double origin, double length, double ratio);
  /// Equal cells cover the span from `from` to `to`, which must meet the axis. Away from it each is
  /// `growth` times as wide as the last, across the ends too if the axis is periodic.
  static GridAxis fine_between(int cells, double origin, double length, double from, double to,
                               double growth, bool periodic);
  static GridAxis from_widths(double origin, const std::vector<double>& widths);
  /// With the same stretching, and 1 / factor of the cells, but at least one. An axis of fewer than
  /// eight cells stays as it is.
  GridAxis coarsened(double factor) const;

  int cells() const { return static_cast<int>(faces.size()) - 1; }
  double length() const { return faces.back() - faces.front(); }
  double centre(int cell) const { return 0.5 * (faces[cell] + faces[cell + 1]); }
  double width(int cell) const { return faces[cell + 1] - faces[cell]; }
  /// True if the widths differ by no more than the rounding of the faces.
  bool is_uniform() const;
  /// All widths; on a uniform axis they are exactly equal.
  std::vector<double> widths() const;
  /// True if `position` lies on the axis, ends included, give or take rounding.
  bool contains(double position) const;
  /// The cell that holds `position`; the nearest one for a position off the axis.
  int locate(double position) const;
};

class Layers;

/// The whole rectilinear grid. Every rank holds it: without layers it takes three short arrays.
struct Grid {
  /// Other than on a Cartesian grid, x is the radius.
  enum class Coordinates { cartesian, axisymmetric, spherical };

  int dimensions = 1;
  std::array<GridAxis, 3> axes;
  Coordinates coordinates = Coordinates::cartesian;
  /// If set, the last axis is nominal, and these give each column its own elevations. The points
  /// that the methods below take and give are the true ones.
  std::shared_ptr<const Layers> layers{};

  int up() const { return dimensions - 1; }
  Int3 cells() const { return {axes[0].cells(), axes[1].cells(), axes[2].cells()}; }
  Box box() const { return {{0, 0, 0}, cells()}; }
  Index cell_count() const { return box().size(); }
  double finest_width() const;
  Point centre(Int3 cell) const;
  bool contains(Point point) const;
  Int3 locate(Point point) const;
  /// The same place, on the rectilinear axes.
  Point nominal(Point point) const;
  /// Of a cell's low face along the last axis. The position along it may be one past the last.
  double elevation(Int3 cell) const;
  /// Of all its tops.
  double highest() const;
};

}  // namespace septa
