#pragma once

#include "grid/mesh.hpp"
#include "solver/finite_volume/staggered/wall_view.hpp"
#include "solver/problem/budget.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// Solids, inactive cells and frozen ones, as a viscous flow meets them; see wall_view.hpp.
/// Kernels work as if there were none, and then put the cells near them right.
template <class B>
class Obstacles {
 public:
  /// The walls' velocities are kept for this many times: the start, end and middle of a step.
  static constexpr int levels = 3;

  /// Keeps references to the mesh, which it moves, and to the problem.
  Obstacles(Mesh<B>& mesh, const Problem& problem, double viscosity);

  /// Without any, its band is null.
  WallView view(int level) const;
  /// At the time that was set last.
  WallView view() const { return view(latest_); }
  bool exist() const { return view_.band != nullptr; }
  /// The cells of the interior that hold all of the band.
  Range window() const { return mesh_.domain().over(widened(window_, 0, mesh_.domain().box)); }
  /// The same, with the last faces.
  Range window_with_faces() const { return mesh_.domain().over(window_); }
  /// No record of the band has a higher number.
  Index records() const { return cells_.size(); }
  bool move() const { return mesh_.moves(); }
  bool change_shape() const { return move() || freezes_; }
  bool velocity_varies() const { return velocity_varies_; }
  /// Grows whenever the openings or the masses change.
  Index revision() const { return revision_; }

  void move_to(double time);
  double shape_time() const { return shape_time_; }
  /// Blocks the cells that are more frozen than not. Keeps the pointer, and reads the halo.
  void freeze(CellView<const double> liquid);
  void set_time(int level, double time);
  void set_relaxation(double time);
  /// For one that varies: a bound.
  void set_viscosity(double highest) {
    if (std::exchange(view_.viscosity, highest) != highest) ++revision_;
  }
  /// The volume that the walls push into the fluid, and the sum of its sizes.
  Budget displacement(int level) const { return displacements_[level]; }
  /// The same, less what balance() takes back.
  Budget inflow(int level) const {
    const Budget pushed = displacements_[level];
    return {pushed.net - suctions_[level] * pushed.gross, pushed.gross};
  }
  /// Takes a net displacement back through the walls.
  void balance(int level);
  /// The largest Σ |velocity| / width of the walls.
  double advection_rate() const;

  /// Gives the blocked nodes their wall's velocity.
  void impose(const AnyVelocityFields& u, int level) const;
  /// For the places that a move may uncover: mostly dry cells take the mean of the wet ones nearby
  /// or, with an axis, blocked nodes that of the open ones. The halo must be filled.
  void extend(AnyField field, int axis = -1) const;

  void build();
  void require_tangential(double time);

 private:
  Mesh<B>& mesh_;
  std::vector<std::vector<Sampler<B>>> sliding_;  ///< by solid and axis; empty if it does not slide
  std::vector<Origin> origins_;
  bool freezes_;
  bool has_motion_ = false;
  bool velocity_varies_ = false;
  WallView view_;
  Box window_;
  int count_ = 0;
  int latest_ = 0;
  Index revision_ = 0;
  double shape_time_ = 0;
  Buffer<B, int> band_;
  Buffer<B, WallCell> cells_;
  Buffer<B, int> counter_{1};
  Buffer<B> liquid_;
  std::array<Buffer<B, SolidMotion>, levels> solids_;
  std::array<Buffer<B, NodeMotion>, levels> motion_;
  std::array<std::optional<double>, levels> times_{};
  std::array<Budget, levels> displacements_{};
  std::array<double, levels> suctions_{};
};

}  // namespace septa
