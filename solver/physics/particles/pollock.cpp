#include "solver/physics/particles/pollock.hpp"

#include <algorithm>
#include <cmath>

namespace septa {
namespace {

/// Motion along one axis of a cell, from the share `at`.
struct Line {
  double at;
  double rate;   ///< there
  double slope;  ///< of the rate

  double after(double time) const {
    if (rate == 0) return at;
    return std::clamp(at + rate * (slope == 0 ? time : std::expm1(slope * time) / slope), 0.0, 1.0);
  }
  double time_to_leave() const {
    const double way = (rate > 0 ? 1 - at : -at);
    if (rate == 0 || slope * way / rate <= -1 + 1e-14) return HUGE_VAL;
    return slope == 0 ? way / rate : std::log1p(slope * way / rate) / slope;
  }
};

}  // namespace

double Pollock::height(Int3 cell) const {
  const double bottom = grid_.elevation(cell);
  ++cell[grid_.up()];
  return grid_.elevation(cell) - bottom;
}

/// A dry cell keeps a trace, through which recharge falls at once.
double Pollock::wet_height(Int3 cell) const {
  return height(cell) *
         (flow_.wet.empty() ? 1 : std::max(flow_.wet[grid_.box().packed_index(cell)], 1e-9));
}

Particle Pollock::particle_at(Point point) const {
  Particle particle{grid_.locate(point)};
  const int up = grid_.up();
  Int3& cell = particle.cell;
  for (Int3 below = cell;
       --below[up] >= 0 && wet_height(cell) < 1e-8 * height(cell) && porosity(below) > 0;)
    cell = below;
  for (int axis = 0; axis < grid_.dimensions; ++axis) {
    const GridAxis& line = grid_.axes[axis];
    particle.share[axis] =
        std::clamp(axis == up ? (point[up] - grid_.elevation(cell)) / wet_height(cell)
                              : (point[axis] - line.faces[cell[axis]]) / line.width(cell[axis]),
                   0.0, 1.0);
  }
  particle.is_moving = porosity(cell) > 0;
  return particle;
}

Point Pollock::position(const Particle& particle) const {
  const Int3 cell = particle.cell;
  Point point{};
  for (int axis = 0; axis < grid_.dimensions; ++axis) {
    const GridAxis& line = grid_.axes[axis];
    point[axis] = particle.laps[axis] * line.length() +
                  (axis == grid_.up()
                       ? grid_.elevation(cell) + particle.share[axis] * wet_height(cell)
                       : line.faces[cell[axis]] + particle.share[axis] * line.width(cell[axis]));
  }
  return point;
}

std::array<double, 2> Pollock::rates(Int3 cell, int axis) const {
  const int up = grid_.up();
  const int cells = grid_.cells()[axis];
  const Box faces = grid_.box().with(axis, 0, cells + 1);
  std::array<double, 2> found{};
  for (const int high : {0, 1}) {
    Int3 face = cell;
    face[axis] += high;
    double flow = flow_.velocity[axis][faces.packed_index(face)];
    if (axis == up) {
      if (high == 1 && !flow_.recharge.empty())
        flow -= flow_.recharge[grid_.box().packed_index(cell)];
    } else {
      Int3 next = cell;
      next[axis] += 2 * high - 1;
      next[axis] = grid_.axes[axis].periodic ? (next[axis] + cells) % cells
                                             : std::clamp(next[axis], 0, cells - 1);
      flow *= (height(cell) + height(next)) / (2 * grid_.axes[axis].width(cell[axis]));
    }
    found[high] = sign_ * flow / (porosity(cell) * wet_height(cell));
  }
  return found;
}

/// False if there is no cell beyond.
bool Pollock::cross(Particle& particle, int axis) const {
  const int onward = particle.share[axis] > 0.5 ? 1 : -1;
  const int cells = grid_.cells()[axis];
  Int3 next = particle.cell;
  next[axis] += onward;
  const bool laps = next[axis] < 0 || next[axis] == cells;
  next[axis] = (next[axis] + cells) % cells;
  if ((laps && !grid_.axes[axis].periodic) || !(porosity(next) > 0)) return false;
  particle.cell = next;
  particle.share[axis] = 1 - particle.share[axis];
  if (laps) particle.laps[axis] += onward;
  return true;
}

void Pollock::advance(Particle& particle, double age, const std::vector<Int3>& sinks,
                      std::vector<Waypoint>& path) const {
  const Int3 cells = grid_.cells();
  // A closed path has no end. Nor has one that circles a corner, in no time.
  const Index most = Index{age == HUGE_VAL ? 20 : 10000} * (cells[0] + cells[1] + cells[2]);
  for (Index crossed = 0; particle.is_moving && particle.age < age; ++crossed) {
    std::array<Line, 3> lines{};
    double time = HUGE_VAL;
    double loss = 0;
    int exit = -1;
    for (int axis = 0; axis < grid_.dimensions; ++axis) {
      const auto [low, high] = rates(particle.cell, axis);
      const double at = particle.share[axis];
      lines[axis] = {at, (1 - at) * low + at * high, high - low};
      loss += low - high;
      if (const double leaves = lines[axis].time_to_leave(); leaves < time) {
        time = leaves;
        exit = axis;
      }
    }
    Int3 column = particle.cell;
    column[2] = 0;
    if (exit < 0 && (age == HUGE_VAL || std::ranges::count(sinks, column) > 0)) {
      particle.is_moving = false;
      time = loss > 0 ? 1 / loss : 0;  // the mean stay in a cell that keeps what enters it
    }
    const bool arrives = particle.age + time >= age;
    if (arrives) time = age - particle.age;
    for (int axis = 0; axis < grid_.dimensions; ++axis)
      particle.share[axis] = lines[axis].after(time);
    particle.age = arrives ? age : particle.age + time;
    if (exit >= 0 && !arrives) particle.share[exit] = lines[exit].rate > 0 ? 1 : 0;
    if (time > 0) path.push_back({particle.age, position(particle)});
    if (exit >= 0 && !arrives) particle.is_moving = crossed < most && cross(particle, exit);
  }
}

}  // namespace septa
