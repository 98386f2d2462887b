#include "grid/grid.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "grid/layers.hpp"
#include "grid/vectors.hpp"

namespace septa {
namespace {

/// `fraction(i)` places face i between 0 and 1. The end faces are set exactly.
template <class Fraction>
GridAxis place_faces(int cells, double origin, double length, Fraction fraction) {
  GridAxis axis;
  axis.faces.resize(static_cast<std::size_t>(cells) + 1);
  for (int i = 1; i < cells; ++i) axis.faces[i] = origin + length * fraction(i);
  axis.faces.front() = origin;
  axis.faces.back() = origin + length;
  return axis;
}

double rounding_of(const GridAxis& axis) {
  const double reach = std::max(std::abs(axis.faces.front()), std::abs(axis.faces.back()));
  return 8 * std::numeric_limits<double>::epsilon() * reach;
}

/// Counts cells from the middle of a fine span: ξ(x) = ∫ dx/w. The width w is uniform until one
/// cell beyond the span and then rises with the slope ln(growth), which makes a geometric
/// progression.
struct CellCount {
  double half_span;
  double slope;
  double period;  ///< 0 for none
  double width;

  double plateau() const { return half_span + width; }
  double within(double distance) const {
    const double beyond = std::max(distance - plateau(), 0.0);
    return (distance - beyond) / width + std::log1p(slope * beyond / width) / slope;
  }
  double per_period() const { return 2 * within(period / 2); }

  double at(double x) const {
    const double turns = period > 0 ? std::round(x / period) : 0;
    x -= turns * period;
    return turns * per_period() + std::copysign(within(std::abs(x)), x);
  }
  double position_of(double count) const {
    const double turns = period > 0 ? std::round(count / per_period()) : 0;
    count -= turns * per_period();
    const double beyond = std::max(std::abs(count) - plateau() / width, 0.0);
    const double widths = std::abs(count) - beyond + std::expm1(slope * beyond) / slope;
    return turns * period + std::copysign(width * widths, count);
  }
};

}  // namespace

GridAxis GridAxis::uniform(int cells, double origin, double length) {
  return place_faces(cells, origin, length, [=](int i) { return static_cast<double>(i) / cells; });
}

GridAxis GridAxis::tanh(int cells, double origin, double length, double strength) {
  if (strength == 0) return uniform(cells, origin, length);
  return place_faces(cells, origin, length, [=](int i) {
    return 0.5 * (1 + std::tanh(strength * (2.0 * i / cells - 1)) / std::tanh(strength));
  });
}

GridAxis GridAxis::sinh(int cells, double origin, double length, double strength) {
  if (strength == 0) return uniform(cells, origin, length);
  return place_faces(cells, origin, length, [=](int i) {
    return 0.5 * (1 + std::sinh(strength * (2.0 * i / cells - 1)) / std::sinh(strength));
  });
}

GridAxis GridAxis::geometric(int cells, double origin, double length, double ratio) {
  if (ratio == 1) return uniform(cells, origin, length);
  const double rate = std::log(ratio);
  return place_faces(cells, origin, length,
                     [=](int i) { return std::expm1(rate * i) / std::expm1(rate * cells); });
}

GridAxis GridAxis::fine_between(int cells, double origin, double length, double from, double to,
                                double growth, bool periodic) {
  if (!periodic) {
    from = std::max(from, origin);
    to = std::min(to, origin + length);
  }
  const double start = origin - (from + to) / 2;
  CellCount count{(to - from) / 2, std::log(growth), periodic ? length : 0, length / cells};
  const double farthest = periodic ? length / 2 : std::max(-start, start + length);
  if (growth == 1 || count.plateau() >= farthest) return uniform(cells, origin, length);

  constexpr int halvings = 128;
  double narrow = 0;
  double wide = count.width;
  for (int n = 0; n < halvings; ++n) {
    count.width = (narrow + wide) / 2;
    (count.at(start + length) - count.at(start) > cells ? narrow : wide) = count.width;
  }
  return place_faces(cells, origin, length, [&](int i) {
    return (count.position_of(count.at(start) + i) - start) / length;
  });
}

GridAxis GridAxis::from_widths(double origin, const std::vector<double>& widths) {
  GridAxis axis;
  axis.faces.assign(1, origin);
  long double reached = 0;  // extra digits keep equal widths uniform
  for (const double width : widths) {
    reached += width;
    axis.faces.push_back(origin + static_cast<double>(reached));
  }
  return axis;
}

GridAxis GridAxis::coarsened(double factor) const {
  if (cells() < 8) return *this;
  const int count = std::max(static_cast<int>(std::lround(cells() / factor)), 1);
  GridAxis coarse{{faces.front()}, periodic};
  for (int n = 1; n < count; ++n) {
    const Index place = Index{n} * cells();
    const double fraction = static_cast<double>(place % count) / count;
    coarse.faces.push_back(std::lerp(faces[place / count], faces[place / count + 1], fraction));
  }
  coarse.faces.push_back(faces.back());
  return coarse;
}

bool GridAxis::is_uniform() const {
  const double mean = length() / cells();
  const double slack = rounding_of(*this);
  for (int i = 0; i < cells(); ++i)
    if (std::abs(width(i) - mean) > slack) return false;
  return true;
}

std::vector<double> GridAxis::widths() const {
  std::vector<double> all(cells(), length() / cells());
  if (!is_uniform())
    for (int i = 0; i < cells(); ++i) all[i] = width(i);
  return all;
}

bool GridAxis::contains(double position) const {
  const double slack = rounding_of(*this) + 1e-12 * length();
  return position >= faces.front() - slack && position <= faces.back() + slack;
}

int GridAxis::locate(double position) const {
  const auto above = std::upper_bound(faces.begin(), faces.end(), position);
  return std::clamp(static_cast<int>(above - faces.begin()) - 1, 0, cells() - 1);
}

double Grid::finest_width() const {
  double finest = HUGE_VAL;
  for (int axis = 0; axis < dimensions; ++axis)
    finest = std::min(finest, std::ranges::min(axes[axis].widths()));
  return finest;
}

Point Grid::centre(Int3 cell) const {
  Point point{axes[0].centre(cell[0]), axes[1].centre(cell[1]), axes[2].centre(cell[2])};
  if (layers) point[up()] = layers->bottom(cell) + layers->height(cell) / 2;
  return point;
}

double Grid::elevation(Int3 cell) const {
  return layers ? layers->bottom(cell) : axes[up()].faces[cell[up()]];
}

double Grid::highest() const {
  double top = axes[up()].faces.back();
  if (layers)
    for_each_position(box().layer(up(), cells()[up()]),
                      [&](Int3 cell) { top = std::max(top, elevation(cell)); });
  return top;
}

Point Grid::nominal(Point point) const {
  if (!layers) return point;
  Int3 cell{axes[0].locate(point[0]), axes[1].locate(point[1]), 0};
  cell[up()] = layers->locate(cell, point[up()]);
  const double share = (point[up()] - layers->bottom(cell)) / layers->height(cell);
  point[up()] = axes[up()].faces[cell[up()]] + share * axes[up()].width(cell[up()]);
  return point;
}

bool Grid::contains(Point point) const {
  point = nominal(point);
  for (int axis = 0; axis < dimensions; ++axis)
    if (!axes[axis].contains(point[axis])) return false;
  return true;
}

Int3 Grid::locate(Point point) const {
  point = nominal(point);
  return {axes[0].locate(point[0]), axes[1].locate(point[1]), axes[2].locate(point[2])};
}

}  // namespace septa
