#pragma once

#include "solver/finite_volume/diffusion/diffusion_solver.hpp"
#include "solver/finite_volume/staggered/velocity_boundaries.hpp"
#include "solver/linear/capacitance_solver.hpp"
#include "solver/time/runge_kutta.hpp"

namespace septa {

/// How the potential that a projection removes enters the pressure.
struct PressureUpdate {
  CellView<double> pressure{};  ///< null to leave the pressure alone
  double scale = 0;             ///< 1 / the time over which the pressure acted
  /// Implicit viscosity damped the pressure's push along these axes; this much of the potential's
  /// second derivative makes up for it (the rotational form).
  Point viscous{};
};

/// Makes a velocity free of divergence, by removing the gradient of a potential.
template <class B>
class Projection {
 public:
  /// Keeps references to all but the problem.
  Projection(const Mesh<B>& mesh, const Problem& problem, const VelocityBoundaries<B>& boundaries,
             const Obstacles<B>& obstacles);

  std::string plan() const;
  SolveRecord record() const;
  void archive(const ArchiveGroup& state);
  /// Refuses a velocity whose normal components bring fluid into a region that it cannot leave.
  void require_way_out(const VelocityFields& u);

  /// The normal components on the boundary must be set. Fills no halo.
  void project(const VelocityFields& u, const WallView& walls, const PressureUpdate& update);

 private:
  double ladder_accuracy() const { return std::max(settings_.tolerance / 10, 1e-12); }
  bool suits_capacitance(const Problem& problem) const;
  void follow_obstacles();
  /// Returns the share of its norm that is the rounding of the velocity.
  double store_rhs(const VelocityFields& u, const WallView& walls);
  void project_by_capacitance(const VelocityFields& u, const WallView& walls,
                              const PressureUpdate& update);
  void project_directly(const VelocityFields& u, const PressureUpdate& update);

  const Mesh<B>& mesh_;
  Geometry geometry_;  ///< uncut
  const VelocityBoundaries<B>& boundaries_;
  const Obstacles<B>& obstacles_;
  Index revision_ = -1;
  Origin origin_;
  SolverSettings settings_;
  std::array<AxisOperator, 3> axes_;
  Box box_;  ///< around the obstacles
  std::optional<CapacitanceSolver<B>> capacitance_;
  DiffusionEquation equation_;
  std::optional<SeparableSolver<B>> direct_;
  std::optional<DiffusionOperator<B>> laplacian_;
  std::optional<DiffusionSolver<B>> system_;
  Buffer<B> potential_;
  SolveRecord record_;
  Index solves_ = 0;
  double seconds_each_ = 0;
};

}  // namespace septa
