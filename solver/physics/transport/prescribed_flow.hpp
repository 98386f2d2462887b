#pragma once

#include "solver/finite_volume/diffusion/diffusion_solver.hpp"
#include "solver/finite_volume/staggered/side_flows.hpp"
#include "solver/physics/staged_flow.hpp"

namespace septa {

/// A velocity that the case gives, for implicit steps or for stages. It is sampled on the faces,
/// and those of masked cells are closed. What divergence that leaves is projected out, so that
/// scalars are conserved; a velocity that this would change much is refused.
template <class B>
class PrescribedFlow final : public QuasiStaticFlow, public StagedFlow {
 public:
  /// Keeps both references.
  PrescribedFlow(const Mesh<B>& mesh, const Problem& problem);

  void begin(double time) override;
  void report(Diagnostics& diagnostics) override;
  Named<SolveRecord> solves() const override;
  void archive(const ArchiveGroup& state) override;

  StepLimits limits(const Step& /*ahead*/) override { return {.misses_data = varies_}; }
  StepError attempt(const Step& step) override;
  double accept(const Step& step) override {
    close_step(step);
    return finish_step(step);
  }
  FluidFlows flows() override { return {flows_.view(), nullptr, revision_}; }

  AnyVelocity preview(double time) override;
  Stiffness stiffness(const Step& ahead) override;
  AnyVelocity open_stage(const Step& step, int stage, const ImplicitAxes& implicit) override;
  void close_step(const Step& step) override;
  double finish_step(const Step& step) override;
  AnyVelocity velocity() const override { return velocity_.view(); }
  const FlowMeasures& measures() const override { return measures_; }

  /// What the flows bring each cell. Returns the sum of its sizes, and that of the flows'.
  std::array<double, 3> store_net_inflow(CellView<double> inflow) const;
  void project(double gross);

 private:
  void sample(double time);
  void measure();

  const Mesh<B>& mesh_;
  const Problem& problem_;
  Velocity<B> velocity_;
  Velocity<B> flows_;
  std::vector<Sampler<B>> samplers_;
  DiffusionEquation potential_equation_;
  std::optional<DiffusionOperator<B>> laplacian_;
  std::optional<DiffusionSolver<B>> solver_;
  Buffer<B> potential_;
  FlowMeasures measures_;
  SideFlows sides_;
  Budget budget_;
  double largest_correction_ = 0;
  double time_ = 0;
  Index revision_ = 0;
  bool varies_ = false;
};

}  // namespace septa
