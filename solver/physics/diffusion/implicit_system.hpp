#pragma once

#include "solver/linear/separable_solver.hpp"
#include "solver/linear/stencil_solver.hpp"
#include "solver/physics/diffusion/floating_regions.hpp"
#include "solver/physics/resuming.hpp"

namespace septa {

/// Solves (rate × storage + conduction) δ = rhs for a diffusion operator at its current time,
/// reassembling only when something has changed. The rate is 0 for a steady state.
template <class B>
class ImplicitSystem {
 public:
  /// Throws InputError for sources that cannot balance, or settings that cannot work.
  ImplicitSystem(DiffusionOperator<B>& diffusion, const SolverSettings& settings, bool transient);

  std::string plan() const;
  SolveRecord record() const;
  FloatingRegions<B>& regions() { return regions_; }

  /// A field for the caller to fill. solve() overwrites it.
  double* rhs() { return rhs_.data(); }
  /// On a floating region, δ has zero mean.
  void solve(double rate, double* increment);
  /// The same for the step from `field`, at whose end each exchange is connected or cut off as it
  /// should be: Newton's method, which for these laws ends after a few solves.
  void solve_from(const double* field, double rate, double* increment);
  /// The same for a stage of a time step, which keeps the heat of closed regions at any length.
  /// What `earlier` stores must have been taken off the right-hand side.
  void solve_stage(const double* field, double rate, EarlierChange earlier, double* increment);
  void release_solver() { solver_->release(); }
  void archive(const ArchiveGroup& state);
  void set_tolerance(double tolerance) { tolerance_ = tolerance; }

 private:
  bool hides_storage(double rate, double* scratch);
  void check_sources(double* scratch);
  std::unique_ptr<StencilSolver<B>> make_solver(const SolverSettings& settings);

  DiffusionOperator<B>& diffusion_;
  StencilMatrix<B> matrix_;
  FloatingRegions<B> regions_;
  std::shared_ptr<SeparableInverse<B>> separable_;
  std::unique_ptr<StencilSolver<B>> solver_;
  HandOver hand_over_;
  Buffer<B> rhs_;
  Buffer<B> correction_;
  double tolerance_;
  Index revision_;
  double assembled_rate_ = -1;
  double assembly_seconds_ = 0;
  std::string remark_;
  std::optional<FloatingRegions<B>> closed_regions_;  ///< as they would float without storage
  Index stage_revision_ = -1;
  double fastest_rate_ = 0;
  bool knows_closed_regions_ = false;
};

}  // namespace septa
