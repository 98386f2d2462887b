#pragma once

#include <functional>

#include "solver/finite_volume/diffusion/conductance_loan.hpp"
#include "solver/finite_volume/diffusion/floating_regions.hpp"
#include "solver/linear/separable_solver.hpp"
#include "solver/linear/stencil_solver.hpp"
#include "solver/problem/hand_over.hpp"

namespace septa {

/// Solves (rate × storage + conduction) δ = rhs for one diffusion operator at its current time,
/// assembling only when something has changed. The rate is 0 for a steady state.
template <class B>
class DiffusionSolver {
 public:
  /// For the Jacobian of a nonlinear equation.
  struct Jacobian {
    std::function<void(double rate, const JacobianBlock&)> store{};
    Symmetry symmetry = Symmetry::symmetric;
    const Border<B>* border = nullptr;  ///< has the wells and cross terms of an unsymmetric one
    /// Solves are few, so a pass before and after each is worth the memory of a ConductanceLoan.
    bool is_seldom_solved = false;
  };

  /// Throws InputError for sources that cannot balance, or settings that cannot work.
  DiffusionSolver(DiffusionOperator<B>& diffusion, const SolverSettings& settings, bool transient,
                  Jacobian jacobian = {});

  std::string plan() const;
  SolveRecord record() const;
  FloatingRegions<B>& regions() { return regions_; }
  /// Brings them up to date for this rate.
  void find_regions(double rate);

  /// A field for the caller to fill. solve() overwrites it.
  CellView<double> rhs() { return rhs_.ensure(matrix_.domain().size); }
  /// On a floating region, δ has zero mean. Returns the relative residual, if that is checked.
  double solve(double rate, CellView<double> increment, double tolerance, bool checked = true);
  /// From now on the matrix has no cross terms.
  void drop_cross_terms();
  /// Whether the matrix has hardly changed, so that the multigrid hierarchy of its last solve will
  /// do.
  void keep_hierarchy(bool keeps) { keeps_hierarchy_ = keeps && may_keep_hierarchy_; }

  /// In a step far longer than heat takes to cross a cell, storage is lost beside the conductances,
  /// and with it the mean of a closed region. This gives those regions, or else null.
  FloatingRegions<B>* regions_that_lose_storage(double rate);

  /// Call when `store` would give another matrix.
  void forget_matrix() { assembled_revision_ = -1; }
  /// Gives back its vectors. Another solve would allocate them again.
  void release() {
    solver_.release();
    rhs_ = {};
  }
  void archive(const ArchiveGroup& state);

 private:
  void assemble(double rate);
  void require_level();
  void check_sources(CellView<double> scratch);

  DiffusionOperator<B>& diffusion_;
  Jacobian jacobian_;
  std::shared_ptr<SeparableInverse<B>> separable_;
  std::optional<ConductanceLoan<B>> loan_;
  StencilMatrix<B> matrix_;
  FloatingRegions<B> regions_;
  StencilSolver<B> solver_;
  Buffer<B> rhs_;
  Index assembled_revision_ = -1;
  double assembled_rate_ = -1;
  double assembly_seconds_ = 0;
  Index regions_revision_;
  bool regions_store_;
  bool may_keep_hierarchy_;
  bool keeps_hierarchy_ = false;
  bool has_cross_terms_;
  std::string remark_;

  std::optional<FloatingRegions<B>> closed_regions_;  ///< as they would float without storage
  Index stage_revision_ = -1;
  double fastest_rate_ = 0;
  bool knows_closed_regions_ = false;
};

}  // namespace septa
