#pragma once
// Pollock's (1988) tracking. Within a cell each component of the velocity is linear along its own
// axis, so a path is known in closed form, and keeps to the flows through the faces. In a smooth
// flow the shear across each face is added, which makes the paths of second order.

#include <optional>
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
  bool is_smooth = false;    ///< Darcy flow is not: it jumps with the permeability
  double weight_of_end = 1;  ///< of the step, in the flows along the layers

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
  /// constant rate, from one layer to the next, while particles age from `start` by `length`.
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
  /// Two ages.
  using Span = std::array<double, 2>;
  /// The water table's passage through the top of a cell.
  struct Crossing {
    double age;
    double submerged;  ///< the share of the step for which that face is
    bool rises;        ///< as particles age
    Int3 highest;      ///< the cell in which it starts or ends
  };

  double height(Int3 cell) const;
  Int3 above(Int3 cell, int by = 1) const;
  /// A cell's wet share as particles start the step, and as they end it.
  std::array<double, 2> wet_shares(Int3 cell) const;
  bool is_crossed(Int3 cell) const;
  std::optional<Crossing> crossing(Int3 cell) const;
  /// While the water table lies within a cell that it enters or leaves.
  std::optional<Span> spell(Int3 cell) const;
  /// The age up to which a cell's rates hold, but for its wet height.
  double steady_until(Int3 cell, double age) const;
  /// Through the top of a cell, recharge included.
  double rise(Int3 cell, Point share, double age) const;
  double lateral_factor(Int3 cell, Span span) const;
  /// In shares of the cell for each unit of time, at its low face and its high one, as a span
  /// starts.
  std::array<double, 2> rates(Int3 cell, int axis, Point share, Span span) const;
  double velocity(Int3 face, int axis, Point share) const;
  bool is_dry(Int3 cell, double age) const;
  bool cross(Particle& particle, int axis) const;
  double pores(Int3 cell, double age) const;
  double intake(const Sink& sink, int layer, double age) const;
  bool draw_in(Particle& particle, double age, const std::vector<Sink>& sinks) const;

  const Grid& grid_;
  const FlowSnapshot& flow_;
  double sign_;
  double start_;
  double length_;
};

}  // namespace septa
