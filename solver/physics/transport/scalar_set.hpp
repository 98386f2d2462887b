#pragma once

#include "solver/physics/transport/flux_correction.hpp"
#include "solver/physics/transport/transport_system.hpp"

namespace septa {

/// Scalars that are solved for together: their system, their present values and their accounts.
template <class B>
struct ScalarSet {
  struct Member {
    Buffer<B> values;
    FieldRange present;  ///< of `values`
    FieldRange range;    ///< of all values and data so far
    Budget budget;
  };

  /// Keeps references to `mesh` and `problem`.
  ScalarSet(const Mesh<B>& mesh, const Problem& problem, const std::vector<int>& scalars);

  /// Such as "A and B", for plans and messages.
  std::string names() const;
  typename TransportSystem<B>::Fields fields();
  /// Compares a member's new values with its present ones. Throws if they are not finite.
  FieldChange measure(int member, const double* values);
  /// For each member, the range that it cannot leave from within `reached`.
  std::vector<FieldRange> confine(std::vector<FieldRange> reached) const;
  /// Gives the system each member's range as its scale, or else the largest of the others.
  void set_scales();

  const Mesh<B>& mesh;
  const Problem& problem;
  TransportSystem<B> system;
  std::vector<Member> members;
  double residual = 0;  ///< the largest that a step or the steady state was left with
};

/// Runs the sweeps of several corrections together. Each cell's own amounts are cut by one share in
/// all of them, so that reactions still conserve what they should. `own_cuts` is scratch.
template <class B, class Corrections>
void limit_together(const Subdomain& domain, Corrections& corrections, double* own_cuts) {
  for (int sweep = 0;; ++sweep) {
    B::fill_bytes(own_cuts, 0, domain.size * sizeof(double));
    bool any = false;
    for (FluxCorrection<B>& correction : corrections)
      any = correction.find_cuts(sweep, own_cuts) || any;
    if (!any) return;
    for (FluxCorrection<B>& correction : corrections) correction.cut(own_cuts);
  }
}

}  // namespace septa
