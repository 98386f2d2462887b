#pragma once

#include "solver/physics/transport/transport_system.hpp"

namespace septa {

/// Scalars that are solved for together: their system, their present values and their accounts.
template <class B>
struct ScalarSet {
  struct Member {
    Buffer<B> values;
    FieldRange present;  ///< of `values`
    FieldRange range;    ///< of all values so far
    Budget budget;
  };

  ScalarSet(const Mesh<B>& on_mesh, const Problem& of_problem, const std::vector<int>& scalars);

  /// Such as "A and B", for plans and messages.
  std::string names() const;
  typename TransportSystem<B>::Fields fields();
  /// Compares a member's new values with its present ones. Throws if they are not finite.
  FieldChange measure(int member, const double* values);
  /// For each member, the range that it must not leave from within `reached`; none if its
  /// advection is central.
  std::vector<FieldRange> confine(std::vector<FieldRange> reached) const;
  /// How far a member's values lie outside its limits, as a share of its range.
  double excess(int member, const FieldChange& state, const FieldRange& limits) const;
  /// What enters a member from all boundaries, sources and reactions.
  Budget budget(int member, const ScalarFields& values);
  /// True if reactions may make it grow, in a way that TransportSystem::is_monotone() can judge.
  bool may_grow() const;
  /// Gives the system each member's range as its scale, or else the largest of the others.
  void set_scales();
  /// `scalars` has a group for each. Loading brings the system to these flows and this time.
  void archive(const ArchiveGroup& scalars, const FluidFlows& flows, double time);

  const Mesh<B>& mesh;
  const Problem& problem;
  TransportSystem<B> system;
  std::vector<Member> members;
  double residual = 0;  ///< the largest that a step or the steady state was left with
};

}  // namespace septa
