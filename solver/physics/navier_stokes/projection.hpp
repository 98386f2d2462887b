#pragma once

#include "solver/finite_volume/diffusion/diffusion_solver.hpp"
#include "solver/finite_volume/staggered/velocity_boundaries.hpp"
#include "solver/linear/capacitance_solver.hpp"
#include "solver/time/runge_kutta.hpp"

namespace septa {

/// How the potential that a projection removes enters the pressure.
struct PressureUpdate {
  AnyField pressure{};  ///< null to leave the pressure alone
  double scale = 0;     ///< 1 / the time over which the pressure acted
  /// Implicit viscosity damped the pressure's push along these axes; this much of the potential's
  /// second derivative makes up for it (the rotational form).
  Point viscous{};
};

/// A SeparableSolver of either precision.
template <class B>
class AnySeparableSolver {
 public:
  AnySeparableSolver(const Subdomain& domain, const std::array<AxisOperator, 3>& axes,
                     bool is_single) {
    if (is_single)
      narrow_.emplace(domain, axes);
    else
      wide_.emplace(domain, axes);
  }

  const std::string& description() const {
    return wide_ ? wide_->description() : narrow_->description();
  }
  AnyField values() { return wide_ ? wide_->values() : AnyField(narrow_->values(), 0); }
  const Subdomain& layout() const { return wide_ ? wide_->layout() : narrow_->layout(); }
  void solve() { wide_ ? wide_->solve() : narrow_->solve(); }

 private:
  std::optional<SeparableSolver<B>> wide_;
  std::optional<SeparableSolver<B, float>> narrow_;
};

/// Makes a velocity free of divergence, by removing the gradient of a potential.
template <class B>
class Projection {
 public:
  /// Keeps references to all but the problem.
  Projection(const Mesh<B>& mesh, const AnyGeometry& geometry, const Problem& problem,
             const VelocityBoundaries<B>& boundaries, const Obstacles<B>& obstacles);

  bool is_single() const { return is_single_; }
  std::string plan() const;
  SolveRecord record() const;
  void archive(const ArchiveGroup& state);
  /// Refuses a velocity whose normal components bring fluid into a region that it cannot leave.
  void require_way_out(const AnyVelocityFields& u);

  /// The normal components on the boundary must be set. Fills no halo.
  void project(const AnyVelocityFields& u, const WallView& walls, const PressureUpdate& update);

 private:
  double ladder_accuracy() const {
    return std::max(settings_.tolerance / 10, is_single_ ? 1e-7 : 1e-12);
  }
  /// Of the velocity, as a share of it, with a margin.
  double rounding() const { return is_single_ ? 6e-8 : 1e-15; }
  bool suits_capacitance(const Problem& problem) const;
  void follow_obstacles();
  /// Returns the share of its norm that is the rounding of the velocity.
  double store_rhs(const AnyVelocityFields& u, const WallView& walls);
  void project_by_capacitance(const AnyVelocityFields& u, const WallView& walls,
                              const PressureUpdate& update);
  void project_directly(const AnyVelocityFields& u, const PressureUpdate& update);

  const Mesh<B>& mesh_;
  AnyGeometry geometry_;  ///< uncut
  bool is_single_;
  const VelocityBoundaries<B>& boundaries_;
  const Obstacles<B>& obstacles_;
  Index revision_ = -1;
  Origin origin_;
  SolverSettings settings_;
  std::array<AxisOperator, 3> axes_;
  Box box_;  ///< around the obstacles
  std::optional<CapacitanceSolver<B>> capacitance_;
  DiffusionEquation equation_;
  std::optional<AnySeparableSolver<B>> direct_;
  std::optional<DiffusionOperator<B>> laplacian_;
  std::optional<DiffusionSolver<B>> system_;
  Buffer<B> potential_;
  AnyBuffer<B> rounded_potential_;  ///< in single precision
  SolveRecord record_;
  Index solves_ = 0;
  double seconds_each_ = 0;
};

}  // namespace septa
