#pragma once

#include <deque>

#include "grid/sampler.hpp"
#include "solver/physics/particles/swarm_paths.hpp"
#include "solver/simulation/state.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// Hands the flow of each step to the swarms. They move on the host, and alike on every rank.
template <class B>
class ParticleTracking {
 public:
  /// Keeps all references.
  ParticleTracking(const Mesh<B>& mesh, const Problem& problem, State<B>& state, Model& model);

  /// Call before each step.
  void prepare();
  /// Call once a step, or the steady state, has been accepted.
  void follow(const Step& step);
  Named<Table> tables();
  void archive(const ArchiveGroup& state);

 private:
  std::vector<double> gathered(const HostField& own, const Box& whole) const;
  std::vector<double> sampled(const FieldValue& value, Rule rule, double time);
  std::vector<double> recharge(const std::vector<double>& porosity, double time);
  std::array<std::vector<double>, 3> velocity();
  std::vector<double> wet();
  void take_mean_rise(FlowSnapshot& flow);
  void add_percolation(FlowSnapshot& flow) const;

  const Mesh<B>& mesh_;
  const Problem& problem_;
  State<B>& state_;
  Model& model_;
  std::deque<SwarmPaths> swarms_;
  std::array<std::vector<double>, 3> earlier_;  ///< the velocity at the start of the step
  std::vector<double> earlier_wet_;
};

}  // namespace septa
