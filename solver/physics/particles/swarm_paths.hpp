#pragma once

#include "solver/physics/particles/pollock.hpp"
#include "solver/problem/archive.hpp"
#include "solver/problem/diagnostics.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// The paths of one swarm. Forward ones start at time 0, and follow the run. Backward ones start
/// from the present, and so need every flow so far.
class SwarmPaths {
 public:
  /// Keeps both references.
  SwarmPaths(const Problem& problem, const Swarm& swarm);

  /// The flow holds for this long, which is infinite for a steady state. `well_rate` is that of the
  /// swarm's well, if it has one.
  void follow(FlowSnapshot flow, double length, double well_rate);
  /// The columns particle, time, x, y and z.
  Table table();
  void archive(const ArchiveGroup& state);

 private:
  struct Stretch {
    FlowSnapshot flow;
    double length;
  };

  void release(const Pollock& tracker, double well_rate);
  void release_around_well(const Pollock& tracker, double rate);
  void advance(const Pollock& tracker, double length);

  const Problem& problem_;
  const Swarm& swarm_;
  std::vector<Sink> sinks_;
  std::vector<Particle> particles_;
  std::vector<std::vector<Waypoint>> paths_;
  double age_ = 0;
  std::vector<Stretch> past_;
  double well_rate_ = 0;
};

}  // namespace septa
