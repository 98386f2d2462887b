#pragma once

#include "solver/finite_volume/advection/flux_correction.hpp"
#include "solver/finite_volume/stage_solver.hpp"
#include "solver/time/sdirk.hpp"

namespace septa {

/// Advances a set of equations by implicit steps of any length, under flows that are given.
///
/// A step is the SDIRK method with the accurate operator. If that leaves the bounds, a backward
/// Euler step with the monotone operator is taken too, and corrected towards it.
template <class B>
class ImplicitIntegrator final : private StageEquations {
 public:
  /// Sees the first member at the end of a stage, and whether that was the last.
  using Observer = std::function<void(CellView<const double>, bool)>;

  /// Keeps all references.
  ImplicitIntegrator(EquationSystem<B>& system, std::vector<FieldState<B>>& states,
                     StageSolver<B>& solver, const Problem& problem, Observer observer);

  Sdirk<B>& method() { return sdirk_; }
  const Sdirk<B>& method() const { return sdirk_; }
  bool corrects_fluxes() const;
  /// Fills the states' `next`, `entered` and `error`. Returns why it failed, or nothing.
  std::string attempt(const Step& step, const FluidFlows& flows);

 private:
  using Fields = typename EquationSystem<B>::Fields;

  bool solve_stage(const ImplicitStage& stage) override;
  void store_accumulation(double factor) override;
  void confine_guess() override;

  void prepare_correction();
  bool take_stages();
  bool outruns_growth();
  Fields fields(Buffer<B> FieldState<B>::*field);
  Fields earlier();
  void add_amounts(const Fields& values, Order order, double weight);
  void grant_sources(const Fields& monotone, const std::vector<FieldRange>& limits);
  void keep_bounded();
  double cut_fluxes();

  EquationSystem<B>& system_;
  std::vector<FieldState<B>>& states_;
  StageSolver<B>& solver_;
  const Problem& problem_;
  const Subdomain& domain_;
  Observer observer_;
  Sdirk<B> sdirk_;
  std::vector<Buffer<B>> earlier_;  ///< what the first stage has stored, then the monotone solution
  std::vector<FluxCorrection<B>> corrections_;
  std::optional<ReactionAmounts<B>> reactions_;
  std::vector<Buffer<B>> source_amounts_;  ///< of nonlinear sources, beyond the monotone step

  // Of the attempt:
  Step step_;
  FluidFlows flows_;
  std::vector<FieldRange> reached_;  ///< by the present values and this step's data
  std::string failure_;
};

}  // namespace septa
