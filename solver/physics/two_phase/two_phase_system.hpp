#pragma once

#include "solver/linear/block_solver.hpp"
#include "solver/linear/cpr.hpp"
#include "solver/nonlinear/newton.hpp"
#include "solver/physics/two_phase/reservoir_sides.hpp"
#include "solver/physics/two_phase/wells.hpp"
#include "solver/problem/budget.hpp"
#include "solver/time/step.hpp"

namespace septa {

/// What a reservoir holds.
struct Stock {
  std::array<double, 2> in_place{};
  std::array<double, 2> volume_factors{};  ///< B at the mean pressure
  double mean_pressure = 0;                ///< weighted by the oil, if there is any
  double largest_pressure = 0;
  double rounding_flow = 0;  ///< what the last digits of the pressures would drive
  std::array<double, 2> saturation_range{};
};

/// What a step has changed. Volumes are those in the reservoir, summed over both phases.
struct StepChanges {
  double moved = 0;     ///< Σ |ΔM|
  double surprise = 0;  ///< the same, less what the last step's trend foretold
  double typical = 0;   ///< ΔS, weighted by the volume that it stands for
  double largest = 0;   ///< of ΔS
  double response =
      HUGE_VAL;  ///< the time in which pressure crosses one of the cells that it rose in
  /// |Δp| less what the trend foretold, weighted by the volume that compression took up or gave.
  double pressure_surprise = 0;
  double swing = 0;  ///< the largest distance of a pressure from its start
};

/// The equations of one backward Euler step of a TwoPhaseLaw, with its wells and sides.
template <class B>
class TwoPhaseSystem final : public NonlinearSystem {
 public:
  /// A pressure and a saturation.
  using Pair = std::array<Buffer<B>, 2>;

  /// Keeps both references.
  TwoPhaseSystem(const Mesh<B>& mesh, const Problem& problem);

  Rock<B>& rock() { return rock_; }
  const FluidsView& host_fluids() const { return host_fluids_.view(); }
  ReservoirWells<B>& wells() { return wells_; }
  const ReservoirSides<B>& sides() const { return sides_; }
  /// The accepted state, and its rate of change over the step that led there.
  Pair& state() { return state_; }
  Pair& trend() { return trend_; }
  Buffer<B>& starting_pressure() { return starting_pressure_; }
  const SolveRecord& record() const { return record_; }
  /// Those of Newton's method and of the linear solver, in the whole run.
  std::array<double, 2>& iterations() { return iterations_; }

  /// Call whenever the state has been written.
  void take_stock();
  const Stock& stock() const { return stock_; }

  /// The first iterate follows the trend for the time `foresight`. Changes in volume far below
  /// `negligible` need not be resolved.
  void start_step(const Step& step, double foresight, double negligible);
  Linearity linearity() const override { return Linearity::nonlinear; }
  Residual evaluate() override;
  double noise() const override { return stock_.rounding_flow; }
  double solve(double tolerance, bool checked) override;
  double advance(double share) override;
  /// Newton's method may stop early, since this then cancels each phase's net residual.
  /// Returns false if that fails, or leaves a relative residual above `most_residual`.
  bool close_budgets(double tolerance, double most_residual);
  /// Takes a free level back towards that of the step's start, as far as the wells allow.
  void restore_level();
  void accept();

  // Of the last evaluation:
  /// The time in which the cells that are out of balance would exchange their fluid.
  double turnover_time() const;
  /// Σ ΔM and Σ |ΔM| of a phase.
  Budget stored(int phase) const { return stored_[phase]; }
  Throughput throughput() const;
  StepChanges changes() const;
  /// What the step's own flows leave of the surprise in the pressure, in the same norm. That is
  /// the usual filter of stiff errors, (C + Δt A)⁻¹ C, with the storage C and the conductances A.
  /// It takes a rough linear solve, and is infinite if that fails.
  double filtered_surprise();
  /// The norm over the sizes of the terms.
  double relative_residual() const { return last_.norm / (last_.accumulation + last_.flows); }
  bool has_free_level() const { return may_float_ && wells_.anchors() == 0; }

  // Only for nvcc:
  void balance(bool are_wells_free);
  void assemble();
  void keep_mean_pressure();
  std::array<double, 2> budget_slopes(double of_pressure, double of_change);
  void set_direction(double of_pressure, double of_change);

 private:
  /// From the residual to the correction. Returns the share of the residual that is left.
  double solve_linear(double tolerance);

  const Mesh<B>& mesh_;
  Fluids<Cpu> host_fluids_;
  Fluids<B> fluids_;
  Rock<B> rock_;
  ReservoirSides<B> sides_;
  ReservoirWells<B> wells_;
  bool may_float_;  ///< nothing but a well can fix the level of the pressure
  Pair state_;
  Pair trend_;
  Buffer<B> starting_pressure_;
  Pair iterate_;
  Pair contents_;  ///< of the state, by phase
  Buffer<B> samples_;
  PhaseFields phases_;  ///< of the iterate
  BlockMatrix<B> jacobian_;
  Buffer<B> residual_;  ///< −F, as rates
  Buffer<B> correction_;
  Buffer<B> weights_;
  PressureStage stage_;
  BlockSolver<B> solver_;

  Stock stock_;
  double rate_ = 0;  ///< 1 over the step
  double negligible_ = 0;
  bool fronts_move_ = false;  ///< in the last correction
  int solves_in_step_ = 0;
  int last_iterations_ = 0;
  Index last_anchors_ = 0;
  std::array<double, 2> earlier_norms_{};  ///< at the last two solves
  double first_norm_ = 0;
  double relaxation_ = 1;
  Residual last_;
  std::array<double, 2> net_residuals_{};
  std::array<double, 2> turnovers_{};  ///< the sizes of their terms
  std::array<Budget, 2> stored_{};
  SolveRecord record_;
  std::array<double, 2> iterations_{};
};

}  // namespace septa
