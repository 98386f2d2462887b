#pragma once
// Pollock's (1988) tracking. Within a cell each component of the velocity is linear along its own
// axis, so a path is known in closed form, and keeps to the flows through the faces. In a smooth
// flow the shear across each face is added, which makes the paths of second order.

#include <vector>

#include "grid/grid.hpp"

namespace septa {

/// A flow on the whole grid, at one time. The arrays are packed, x fastest.
struct FlowSnapshot {
  std::array<std::vector<double>, 3> velocity;  ///< on the faces, per area of the whole face
  std::vector<double> porosity;                 ///< 0 in cells that take no part
  std::vector<double> wet;                      ///< the share of each cell's height; optional
  std::vector<double> wet_before;               ///< the same a step earlier, if it has changed
  std::vector<double> recharge;                 ///< per area, through each cell's top; optional
  bool is_smooth = false;  ///< Darcy flow is not: it jumps with the permeability

  bool operator==(const FlowSnapshot&) const = default;
};

struct Particle {
  Int3 cell{};
  Point share{};  ///< of the way through the cell; along the last axis, through its wet part
  Point laps{};   ///< round periodic axes
  double age = 0;
  bool is_moving = true;
};

/// A point of a path.
struct Waypoint {
  double age;
  Point position;
};

/// A well, where paths may end.
struct Sink {
  Int3 column;
  Point bore;  ///< where the flow converges
  Box tapped;  ///< the columns that share its flow; empty unless it is vertical
};

class Pollock {
 public:
  /// Keeps both references. `sign` is −1 to go against the flow. The water table moves at a
  /// constant rate while particles age from `start` by `length`.
  Pollock(const Grid& grid, const FlowSnapshot& flow, double sign, double start, double length)
      : grid_(grid), flow_(flow), sign_(sign), start_(start), length_(length) {}

  /// One that lies above the water table falls to it.
  Particle particle_at(Point point) const;
  Point position(const Particle& particle) const;
  double porosity(Int3 cell) const { return flow_.porosity[grid_.box().packed_index(cell)]; }
  /// The height of a cell's wet part, at the start or at some age.
  double wet_height(Int3 cell) const { return wet_height(cell, start_); }
  double wet_height(Int3 cell, double age) const;

  /// Moves it on until it has this age, which may be infinite, and adds the faces that it crosses
  /// to its path. It stops where it leaves the grid, at a bore that draws it in, and in a cell with
  /// no way out if the age is infinite or the cell's column is that of a sink.
  void advance(Particle& particle, double age, const std::vector<Sink>& sinks,
               std::vector<Waypoint>& path) const;

 private:
  double height(Int3 cell) const;
  /// In shares of the cell for each unit of time, at its low face and its high one, at the start.
  std::array<double, 2> rates(Int3 cell, int axis, Point share) const;
  double velocity(Int3 face, int axis, Point share) const;
  bool is_dry(Int3 cell) const;
  bool cross(Particle& particle, int axis) const;
  double pores(Int3 cell) const;
  double intake(const Sink& sink, int layer) const;
  bool draw_in(Particle& particle, double age, const std::vector<Sink>& sinks) const;

  const Grid& grid_;
  const FlowSnapshot& flow_;
  double sign_;
  double start_;
  double length_;
};

}  // namespace septa
