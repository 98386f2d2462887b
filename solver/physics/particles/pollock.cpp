#include "solver/physics/particles/pollock.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "grid/vectors.hpp"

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

/// The motion within a cell, and when and where it leaves.
struct Passage {
  std::array<Line, 3> lines{};
  double time = HUGE_VAL;
  int exit = -1;

  Point after(double span) const {
    return {lines[0].after(span), lines[1].after(span), lines[2].after(span)};
  }
  /// To at most a quarter of the cell.
  void shorten() {
    const double fastest =
        std::max({std::abs(lines[0].rate), std::abs(lines[1].rate), std::abs(lines[2].rate)});
    if (time * fastest <= 0.25) return;
    time = 0.25 / fastest;
    exit = -1;
  }
};

/// All rates in a cell are inversely proportional to its wet height. So a path is that under a
/// fixed water table, on a clock that runs at (the present height)/(the true one).
struct Clock {
  double growth;  ///< of the true height, relative to the present one

  double reading(double time) const {
    return growth == 0 ? time : std::log1p(growth * time) / growth;
  }
  double time(double reading) const {
    return growth == 0 ? reading : std::expm1(growth * reading) / growth;
  }
};

}  // namespace

double Pollock::height(Int3 cell) const {
  const double bottom = grid_.elevation(cell);
  ++cell[grid_.up()];
  return grid_.elevation(cell) - bottom;
}

Int3 Pollock::above(Int3 cell, int by) const {
  cell[grid_.up()] += by;
  return cell;
}

std::array<double, 2> Pollock::wet_shares(Int3 cell) const {
  const Index at = grid_.box().packed_index(cell);
  if (sign_ > 0) return {flow_.wet_before[at], flow_.wet[at]};
  return {flow_.wet[at], flow_.wet_before[at]};
}

/// Whether the water table passes through the top of this cell within the step.
bool Pollock::is_crossed(Int3 cell) const {
  if (flow_.wet_before.empty() || !grid_.box().contains(cell) || !grid_.box().contains(above(cell)))
    return false;
  constexpr double film = 1e-6;
  const auto lower = wet_shares(cell);
  const auto upper = wet_shares(above(cell));
  return porosity(cell) > 0 && porosity(above(cell)) > 0 &&
         (lower[1] - lower[0]) * (upper[1] - upper[0]) > 0 &&
         std::max(lower[0], lower[1]) > 1 - film && std::min(upper[0], upper[1]) < film;
}

/// The cells that it passes through fill one after the other, each in a time that suits its pores.
auto Pollock::crossing(Int3 cell) const -> std::optional<Crossing> {
  if (!is_crossed(cell)) return std::nullopt;
  Int3 next = cell;
  while (is_crossed(above(next, -1))) next = above(next, -1);
  double below = 0;
  double all = 0;
  for (;; next = above(next)) {
    const auto [first, last] = wet_shares(next);
    all += (last - first) * height(next) * porosity(next);
    if (next == cell) below = all;
    if (!is_crossed(next)) break;
  }
  const double submerged = 1 - below / all;
  return Crossing{start_ + length_ * (all > 0 ? 1 - submerged : submerged), submerged, all > 0,
                  next};
}

auto Pollock::spell(Int3 cell) const -> std::optional<Span> {
  const auto top = crossing(cell);
  const auto bottom = crossing(above(cell, -1));
  if (!top && !bottom) return std::nullopt;
  Span span{start_, start_ + length_};
  if (top) span[top->rises ? 1 : 0] = top->age;
  if (bottom) span[bottom->rises ? 0 : 1] = bottom->age;
  return span;
}

/// Within a spell the flow along the layer follows the wet height, so that is taken in parts.
double Pollock::steady_until(Int3 cell, double age) const {
  const auto span = spell(cell);
  if (!span) return HUGE_VAL;
  const auto [begin, end] = *span;
  if (age < begin) return begin;
  if (age >= end) return HUGE_VAL;
  const double later = age + (end - begin) / 16;
  return later > age ? std::min(later, end) : end;
}

/// A dry cell keeps a trace, through which recharge falls at once.
double Pollock::wet_height(Int3 cell, double age) const {
  if (flow_.wet.empty()) return height(cell);
  double wet = flow_.wet[grid_.box().packed_index(cell)];
  if (!flow_.wet_before.empty()) {
    const auto [begin, end] = spell(cell).value_or(Span{start_, start_ + length_});
    const auto [first, last] = wet_shares(cell);
    wet =
        age >= end ? last : std::lerp(first, last, age > begin ? (age - begin) / (end - begin) : 0);
  }
  return height(cell) * std::max(wet, 1e-9);
}

/// And is not about to fill.
bool Pollock::is_dry(Int3 cell, double age) const {
  const double later = std::min(steady_until(cell, age), start_ + length_);
  return std::max(wet_height(cell, age), wet_height(cell, later)) < 1e-8 * height(cell);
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
    point[axis] =
        particle.laps[axis] * line.length() +
        (axis == grid_.up()
             ? grid_.elevation(cell) + particle.share[axis] * wet_height(cell, particle.age)
             : line.faces[cell[axis]] + particle.share[axis] * line.width(cell[axis]));
  }
  return point;
}

/// A face that is closed stays so throughout.
double Pollock::velocity(Int3 face, int axis, Point share) const {
  const Box faces = grid_.box().with(axis, 0, grid_.cells()[axis] + 1);
  const auto at = [&](Int3 place) { return flow_.velocity[axis][faces.packed_index(place)]; };
  double value = at(face);
  for (int other = 0; flow_.is_smooth && at(face) != 0 && other < grid_.dimensions; ++other) {
    const GridAxis& line = grid_.axes[other];
    if (other == axis || line.cells() == 1) continue;
    Int3 low = face;
    Int3 high = face;
    low[other] = std::max(face[other] - 1, 0);
    high[other] = std::min(face[other] + 1, line.cells() - 1);
    value += (at(high) - at(low)) / (line.centre(high[other]) - line.centre(low[other])) *
             (share[other] - 0.5) * line.width(face[other]);
  }
  return value;
}

/// While a face lies above the water table, it passes on what percolates from above. The rest of
/// its mean flow belongs to the time for which it is submerged.
double Pollock::rise(Int3 cell, Point share, double age) const {
  const auto mean_through = [&](Int3 below) {
    const bool is_fed = !flow_.recharge.empty();
    return velocity(above(below), grid_.up(), share) -
           (is_fed ? flow_.recharge[grid_.box().packed_index(below)] : 0);
  };
  const auto table = crossing(cell);
  if (!table) return mean_through(cell);
  const double percolation = mean_through(table->highest);
  if ((age >= table->age) != table->rises || !(table->submerged > 0)) return percolation;
  return percolation + (mean_through(cell) - percolation) / table->submerged;
}

/// A cell that the water table enters or leaves keeps its speed along the layer, and not its flow.
/// With the logarithmic mean of the wet height, a span's distance is exactly that of this speed.
double Pollock::lateral_factor(Int3 cell, Span span) const {
  if (!spell(cell)) return 1;
  const Index at = grid_.box().packed_index(cell);
  const double measured = std::lerp(flow_.wet_before[at], flow_.wet[at], flow_.weight_of_end);
  if (!(measured > 1e-6)) return 0;
  const double first = wet_height(cell, span[0]);
  const double growth = wet_height(cell, span[1]) / first - 1;
  return first * (growth == 0 ? 1 : growth / std::log1p(growth)) / (measured * height(cell));
}

std::array<double, 2> Pollock::rates(Int3 cell, int axis, Point share, Span span) const {
  const int up = grid_.up();
  const int cells = grid_.cells()[axis];
  std::array<double, 2> found{};
  for (const int high : {0, 1}) {
    Int3 face = cell;
    face[axis] += high;
    double flow = velocity(face, axis, share);
    if (axis == up) {
      if (high == 1 || is_crossed(above(cell, -1)))
        flow = rise(above(cell, high - 1), share, span[0]);
    } else {
      Int3 next = cell;
      next[axis] += 2 * high - 1;
      next[axis] = grid_.axes[axis].periodic ? (next[axis] + cells) % cells
                                             : std::clamp(next[axis], 0, cells - 1);
      flow *= lateral_factor(cell, span) * (height(cell) + height(next)) /
              (2 * grid_.axes[axis].width(cell[axis]));
    }
    found[high] = sign_ * flow / (porosity(cell) * wet_height(cell, span[0]));
  }
  return found;
}

/// False if there is no cell beyond, or only dry ground above the water table.
bool Pollock::cross(Particle& particle, int axis) const {
  const int onward = particle.share[axis] > 0.5 ? 1 : -1;
  const int cells = grid_.cells()[axis];
  Int3 next = particle.cell;
  next[axis] += onward;
  const bool laps = next[axis] < 0 || next[axis] == cells;
  next[axis] = (next[axis] + cells) % cells;
  if ((laps && !grid_.axes[axis].periodic) || !(porosity(next) > 0)) return false;
  if (axis == grid_.up() && onward > 0 && is_dry(next, particle.age)) return false;
  particle.cell = next;
  particle.share[axis] = 1 - particle.share[axis];
  if (laps) particle.laps[axis] += onward;
  return true;
}

double Pollock::pores(Int3 cell, double age) const {
  return porosity(cell) * wet_height(cell, age) * grid_.axes[0].width(cell[0]) *
         (grid_.dimensions == 3 ? grid_.axes[1].width(cell[1]) : 1);
}

/// What a well takes from its cells in one layer. 0 for a weak sink: one that lets any water go on
/// along the layer, or most of it into other layers.
double Pollock::intake(const Sink& sink, int layer, double age) const {
  const Box cells = sink.tapped.with(2, layer, layer + 1);
  double entering = 0;
  std::array<double, 3> leaving{};
  for_each_position(cells, [&](Int3 cell) {
    for (int axis = 0; axis < grid_.dimensions && porosity(cell) > 0; ++axis)
      for (const int high : {0, 1}) {
        Int3 next = cell;
        next[axis] += 2 * high - 1;
        if (cells.contains(next)) continue;
        const double inflow =
            (1 - 2 * high) * rates(cell, axis, {}, {age, age})[high] * pores(cell, age);
        (inflow > 0 ? entering : leaving[axis]) += std::abs(inflow);
      }
  });
  const bool is_strong = leaving[0] + leaving[1] <= 1e-6 * entering && leaving[2] < entering / 2;
  return is_strong ? entering - leaving[2] : 0;
}

/// The cells of a well hold its sink spread out, so their own flow would bring a particle ever more
/// slowly to a point of rest. It is radial instead: the area within the particle's distance from
/// the bore shrinks at a constant rate. False if no well draws the particle in.
bool Pollock::draw_in(Particle& particle, double age, const std::vector<Sink>& sinks) const {
  Int3& cell = particle.cell;
  const Sink* nearest = nullptr;
  double time = HUGE_VAL;
  Point at{};
  for (const Sink& sink : sinks) {
    if (!sink.tapped.contains({cell[0], cell[1], 0})) continue;
    const double rate = intake(sink, cell[2], particle.age);
    double area = 0;  // in cells, so that long ones keep their mean stay
    for (int axis = 0; axis < 2; ++axis) {
      const GridAxis& line = grid_.axes[axis];
      at[axis] = line.faces[cell[axis]] + particle.share[axis] * line.width(cell[axis]);
      area += std::numbers::pi * std::pow((at[axis] - sink.bore[axis]) / line.width(cell[axis]), 2);
    }
    if (!(rate > 0 && area * pores(cell, particle.age) < time * rate)) continue;
    time = area * pores(cell, particle.age) / rate;
    nearest = &sink;
  }
  if (nearest == nullptr) return false;
  particle.is_moving = particle.age + time > age;
  const double left = particle.is_moving ? std::sqrt(1 - (age - particle.age) / time) : 0;
  particle.age = std::min(particle.age + time, age);
  const Int3 from = cell;
  for (int axis = 0; axis < 2; ++axis)
    at[axis] = nearest->bore[axis] + left * (at[axis] - nearest->bore[axis]);
  cell = {grid_.axes[0].locate(at[0]), grid_.axes[1].locate(at[1]), from[2]};
  if (!(porosity(cell) > 0)) cell = from;
  for (int axis = 0; axis < 2; ++axis) {
    const GridAxis& line = grid_.axes[axis];
    particle.share[axis] =
        std::clamp((at[axis] - line.faces[cell[axis]]) / line.width(cell[axis]), 0.0, 1.0);
  }
  return true;
}

void Pollock::advance(Particle& particle, double age, const std::vector<Sink>& sinks,
                      std::vector<Waypoint>& path) const {
  const Int3 cells = grid_.cells();
  // A closed path has no end. Nor has one that circles a corner, in no time.
  const Index most = Index{age == HUGE_VAL ? 20 : 10000} * (cells[0] + cells[1] + cells[2]);
  double until = age;
  const auto passage_at = [&](Point share) {
    Passage passage;
    for (int axis = 0; axis < grid_.dimensions; ++axis) {
      const auto [low, high] = rates(particle.cell, axis, share, {particle.age, until});
      const double at = particle.share[axis];
      passage.lines[axis] = {at, (1 - at) * low + at * high, high - low};
      if (const double leaves = passage.lines[axis].time_to_leave(); leaves < passage.time) {
        passage.time = leaves;
        passage.exit = axis;
      }
    }
    return passage;
  };
  for (Index crossed = 0; particle.is_moving && particle.age < age;) {
    while (is_crossed(above(particle.cell, -1)) && is_dry(particle.cell, particle.age)) {
      particle.cell = above(particle.cell, -1);
      particle.share[grid_.up()] = 1;
    }
    until = std::min(age, steady_until(particle.cell, particle.age));
    if (draw_in(particle, age, sinks)) return path.push_back({particle.age, position(particle)});
    Passage passage = passage_at(particle.share);
    const Int3 column{particle.cell[0], particle.cell[1], 0};
    if (passage.exit < 0 &&
        (age == HUGE_VAL || std::ranges::count(sinks, column, &Sink::column) > 0)) {
      particle.is_moving = false;
      const double loss = -passage.lines[0].slope - passage.lines[1].slope - passage.lines[2].slope;
      // The mean stay in a cell that keeps what enters it.
      passage.time = loss > 0 && !flow_.is_smooth ? 1 / loss : 0;
    } else if (flow_.is_smooth && passage.exit >= 0) {
      passage.shorten();
      Passage midway = passage_at(passage.after(std::min(passage.time, age - particle.age) / 2));
      if (midway.exit >= 0 && midway.time > 0 && passage.time > 0) (passage = midway).shorten();
    }
    const double wet = wet_height(particle.cell, particle.age);
    const Clock clock{(wet_height(particle.cell, until) / wet - 1) / (until - particle.age)};
    const double stay = clock.time(passage.time);
    const bool arrives = particle.age + stay >= until;
    const bool leaves = passage.exit >= 0 && !arrives;
    particle.share = passage.after(arrives ? clock.reading(until - particle.age) : passage.time);
    particle.age = arrives ? until : particle.age + stay;
    if (leaves) particle.share[passage.exit] = passage.lines[passage.exit].rate > 0 ? 1 : 0;
    if (passage.time > 0 && (particle.age == age || leaves || !particle.is_moving))
      path.push_back({particle.age, position(particle)});
    crossed += leaves ? 4 : 1;
    if (crossed > 8 * most || (leaves && !cross(particle, passage.exit)))
      particle.is_moving = false;
  }
}

}  // namespace septa
