#pragma once

#include "solver/physics/navier_stokes/mean_loads.hpp"
#include "solver/physics/navier_stokes/stored_pressure.hpp"
#include "solver/physics/navier_stokes/viscous_terms.hpp"
#include "solver/physics/navier_stokes/wall_momentum.hpp"

namespace septa {

/// The forces and torques of a flow on its solids. Those that move get the mean over each step.
template <class B>
class WallLoads {
 public:
  /// The flow between steps.
  struct Moment {
    AnyVelocity velocity;
    NodeForces forces;
    double span;  ///< from the time of the obstacles' level 0 to that of level 1
  };

  /// Keeps all references.
  WallLoads(const Mesh<B>& mesh, const Obstacles<B>& obstacles, ViscousTerms<B>& viscous,
            StoredPressure<B>& pressure)
      : mesh_(mesh), obstacles_(obstacles), viscous_(viscous), pressure_(pressure) {}

  /// These three are for a step among solids that move. The rate is as in MeanLoads.
  void open_step() { of_step_.assign(mesh_.solids().size(), {}); }
  void add_stage(const WallStage& walls, const MomentumStage& data, const NodeForces& forces);
  void finish_step(const Step& step, const Moment& middle, double fluid_rate);

  void forget() { means_ = {}; }
  /// `present` is called only if there are no means.
  void report(const std::function<Moment()>& present, Diagnostics& diagnostics);
  void archive(const ArchiveGroup& state) { means_.archive(state, mesh_.solids().size()); }

 private:
  std::vector<SolidLoad> whole_loads(Moment now);
  std::vector<SolidLoad> plain_loads(const Moment& now, AnyValues pressure, double level) const;

  const Mesh<B>& mesh_;
  const Obstacles<B>& obstacles_;
  ViscousTerms<B>& viscous_;
  StoredPressure<B>& pressure_;
  std::vector<SolidLoad> of_step_;
  MeanLoads means_;
};

}  // namespace septa
