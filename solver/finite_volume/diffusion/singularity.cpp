#include "solver/finite_volume/diffusion/singularity.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "grid/vectors.hpp"

namespace septa {
namespace {

/// At n cells from a source, the plain scheme errs by about 1/4n².
constexpr int fewest_images = 8;
constexpr int most_images = 64;

double length_of(Point point) { return std::hypot(point[0], point[1], point[2]); }
double pole(Point point) { return 0.25 * std::numbers::inv_pi / length_of(point); }

Int3 beside(Int3 at, int side) {
  at[axis_of(side)] += is_high(side) ? 1 : -1;
  return at;
}

}  // namespace

auto Singularity::unfold(const GridAxis& axis, double source, std::array<bool, 2> is_held,
                         double distance) -> Line {
  const int home = axis.locate(source);
  Line line{{home, axis.centre(home) - source, axis.width(home), 1, 1}};
  const double off_centre = line[0].centre / line[0].width;
  for (const int way : {-1, 1}) {
    std::ranges::reverse(line);
    // Counted from the source, so that one on a face has a symmetric window.
    for (double count = way * off_centre + 0.01; count < most_images; ++count) {
      Image next = line.back();
      if (count > fewest_images + 0.75 && std::abs(next.centre) > distance) break;
      const int onward = next.cell + way * static_cast<int>(next.direction);
      if (axis.periodic || (onward >= 0 && onward < axis.cells())) {
        next.cell = (onward + axis.cells()) % axis.cells();
      } else {
        next.direction = -next.direction;
        next.sign *= is_held[onward < 0 ? 0 : 1] ? -1 : 1;
      }
      next.width = axis.width(next.cell);
      next.centre += way * (line.back().width + next.width) / 2;
      line.push_back(next);
    }
  }
  return line;
}

Singularity::Singularity(const Grid& grid, Point source, std::array<bool, 6> is_held) {
  for (int axis = 0; axis < 3; ++axis)
    for (const Image& image : unfold(grid.axes[axis], source[axis], {}, 0))
      if (std::abs(image.centre) < 0.501 * image.width) core_ = std::max(core_, image.width);
  for (int axis = 0; axis < 3; ++axis) {
    const Line& line = lines_[axis] =
        unfold(grid.axes[axis], source[axis],
               {is_held[side_of(axis, false)], is_held[side_of(axis, true)]}, 6.1 * core_);
    if (std::min(-line.front().centre, line.back().centre) < 3.1 * core_) return;
  }
  for (int axis = 0; axis < 3; ++axis) window_.end[axis] = static_cast<int>(lines_[axis].size());
  potential_.reserve(window_.size());
  for_each_position(window_, [&](Int3 at) { potential_.push_back(pole(centre(at))); });
  relax_core();
}

Point Singularity::centre(Int3 at) const {
  return {lines_[0][at[0]].centre, lines_[1][at[1]].centre, lines_[2][at[2]].centre};
}

double Singularity::conductance(Int3 at, int side) const {
  const int axis = axis_of(side);
  const auto width = [&](int along) { return lines_[along % 3][at[along % 3]].width; };
  return 2 * width(axis + 1) * width(axis + 2) /
         (width(axis) + lines_[axis][beside(at, side)[axis]].width);
}

double Singularity::outflow(Int3 at, int side) const {
  return conductance(at, side) * (potential_[window_.packed_index(at)] -
                                  potential_[window_.packed_index(beside(at, side))]);
}

double Singularity::weight(Int3 at, Point point) const {
  double product = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Line& line = lines_[axis];
    const double offset = point[axis] - line[at[axis]].centre;
    const int next = at[axis] + (offset > 0 ? 1 : -1);
    if (next < 0 || next == std::ssize(line)) return 0;
    product *= std::max(1 - offset / (line[next].centre - line[at[axis]].centre), 0.0);
  }
  return product;
}

/// Within a cell's width of the source, φ says nothing of a cell's value. These cells get the
/// values at which they need no correction, by Gauss and Seidel's iteration.
void Singularity::relax_core() {
  std::vector<Int3> core;
  for_each_position(window_, [&](Int3 at) {
    if (length_of(centre(at)) > 0.93 * core_) return;
    core.push_back(at);
    potential_[window_.packed_index(at)] = pole({core_});
  });
  for (double change = HUGE_VAL; change > 1e-14 * pole({core_});) {
    change = 0;
    for (const Int3 at : core) {
      double lacking = weight(at, {});
      double diagonal = 0;
      for (int side = 0; side < 6; ++side) {
        lacking -= outflow(at, side);
        diagonal += conductance(at, side);
      }
      double& value = potential_[window_.packed_index(at)];
      const double before = std::exchange(value, value + lacking / diagonal);
      change = std::max(change, std::abs(value - before));
    }
  }
}

auto Singularity::entries() const -> std::vector<Entry> {
  const Box inner{{1, 1, 1}, {window_.end[0] - 1, window_.end[1] - 1, window_.end[2] - 1}};
  if (inner.empty()) return {};
  // Exactly the source must leave the window, so that the corrections sum to nothing.
  double leaving = 0;
  for (int side = 0; side < 6; ++side)
    for_each_position(inner.face(side), [&](Int3 at) { leaving += outflow(at, side); });

  std::array<std::map<int, int>, 3> places;
  Box folded;
  for (int axis = 0; axis < 3; ++axis) {
    for (int n = 1; n < inner.end[axis]; ++n)
      places[axis].try_emplace(lines_[axis][n].cell, places[axis].size());
    folded.end[axis] = static_cast<int>(places[axis].size());
  }
  std::vector<Entry> found(folded.size());
  for_each_position(inner, [&](Int3 at) {
    const double share = weight(at, {});
    double correction = -share;
    for (int side = 0; side < 6; ++side)
      correction += outflow(at, side) / (inner.contains(beside(at, side)) ? 1 : leaving);
    Int3 cell{};
    Int3 place{};
    for (int axis = 0; axis < 3; ++axis) {
      cell[axis] = lines_[axis][at[axis]].cell;
      place[axis] = places[axis][cell[axis]];
      correction *= lines_[axis][at[axis]].sign;
    }
    Entry& entry = found[folded.packed_index(place)];
    entry = {cell, entry.correction + correction, entry.share + share};
  });
  return found;
}

double Singularity::interpolation_error(Int3 cell, Point offset) const {
  std::array<std::vector<int>, 3> images;
  Box choices;
  for (int axis = 0; axis < 3; ++axis) {
    for (int n = 1; n + 1 < window_.end[axis]; ++n)
      if (lines_[axis][n].cell == cell[axis]) images[axis].push_back(n);
    choices.end[axis] = static_cast<int>(images[axis].size());
  }
  double sum = 0;
  for_each_position(choices, [&](Int3 choice) {
    Point point{};
    Box around;
    double sign = 1;
    for (int axis = 0; axis < 3; ++axis) {
      const int n = images[axis][choice[axis]];
      const Image& image = lines_[axis][n];
      point[axis] = image.centre + image.direction * offset[axis];
      around = around.with(axis, n - 1, n + 2);
      sign *= image.sign;
    }
    // The correction fades towards the source, where a probe is to stay finite.
    const double kept = std::min(2 * length_of(point) / core_ - 1, 1.0);
    if (kept <= 0) return;
    double error = pole(point);
    for_each_position(around, [&](Int3 at) {
      error -= weight(at, point) * potential_[window_.packed_index(at)];
    });
    sum += sign * kept * error;
  });
  return sum;
}

}  // namespace septa
