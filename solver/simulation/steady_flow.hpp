#pragma once

#include "solver/simulation/staged_coupling.hpp"

namespace septa {

/// Steps a Navier-Stokes flow and its scalars until they settle. Once they nearly have, the flow is
/// disturbed, and `disturb` is called for the scalars, so that no unstable state passes for steady.
/// Throws NumericalError if they go on oscillating.
template <class B>
void settle(const Mesh<B>& mesh, StagedCoupling<B>& model, const std::function<void()>& disturb);

/// A steady Navier-Stokes flow that no scalar drives. Its scalars can then be solved for at once.
template <class B>
class SteadyFlow final : public QuasiStaticFlow {
 public:
  /// Keeps a reference to the mesh.
  SteadyFlow(Mesh<B>& mesh, const Problem& problem);

  void begin(double /*time*/) override {}
  void report(Diagnostics& diagnostics) override { model_.report(diagnostics); }
  Named<SolveRecord> solves() const override { return model_.solves(); }
  void archive(const ArchiveGroup& /*state*/) override {}

  StepLimits limits(const Step& /*ahead*/) override { return {}; }
  StepError attempt(const Step& step) override;
  double accept(const Step& /*step*/) override { return 0; }
  FluidFlows flows() override { return {flows_.view(), nullptr, is_settled_ ? 2 : 1}; }

 private:
  void store_flows();

  const Mesh<B>& mesh_;
  Problem problem_;  ///< without the scalars
  StagedCoupling<B> model_;
  Velocity<B> flows_;
  bool is_settled_ = false;
};

}  // namespace septa
