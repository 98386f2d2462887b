#include "solver/linear/multigrid/plan.hpp"

#include <algorithm>
#include <cmath>

namespace septa::multigrid {
namespace {

/// Above this spread, no one order of halving suits the whole grid.
constexpr double widest_spread_for_points = 1.0;
/// In a plane, lines cost little more than points and cope far better with many jumps.
constexpr double most_jumps_for_points = 0.02;
/// A point smoother also serves axes that are weaker than the strongest by up to this factor.
constexpr double reach_of_points = 2.5;
/// A level whose diagonal exceeds its couplings by this share needs no coarser one.
constexpr double sufficient_surplus = 0.25;

/// From these shares on, two Jacobi steps alone are quicker than a cycle of each kind.
constexpr double surplus_to_skip_points = 0.06;
constexpr double surplus_to_skip_lines = 0.015;
constexpr Stage last_point_stage{.damping = 0.9};

/// The grid as it is halved. Halving an axis divides its relative strength by four.
struct Coarsening {
  Int3 cells;
  Point strength;
  double surplus;
  int first_axis;

  bool can_halve(int axis) const {
    return axis >= first_axis && cells[axis] > 1 && strength[axis] > 0;
  }
  double total_strength() const {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) sum += can_halve(axis) ? strength[axis] : 0;
    return sum;
  }
  /// The first of the strongest, so that rounding does not decide among equals.
  int strongest() const {
    int best = Stage::none;
    for (int axis = 0; axis < 3; ++axis)
      if (can_halve(axis) && (best == Stage::none || strength[axis] > 1.1 * strength[best]))
        best = axis;
    return best;
  }
  bool is_finished() const {
    return strongest() == Stage::none || surplus >= sufficient_surplus * total_strength();
  }
  void halve_along(int axis) {
    cells[axis] = halve(cells[axis]);
    strength[axis] /= 4;
  }
};

/// One smoothing serves the halvings of all the axes that are about as strong as the strongest.
std::vector<Stage> point_stages(Coarsening grid) {
  std::vector<Stage> stages;
  while (!grid.is_finished()) {
    const std::size_t smoothed = stages.size();
    const double total = grid.total_strength();
    const double threshold = grid.strength[grid.strongest()] / reach_of_points;
    double weakest = total;
    for (int axis = 0; axis < 3; ++axis) {
      if (!grid.can_halve(axis) || grid.strength[axis] < threshold) continue;
      weakest = std::min(weakest, grid.strength[axis]);
      stages.push_back({.halved = axis, .smooths = stages.size() == smoothed});
      grid.halve_along(axis);
    }
    // The modes that the coarse grid misses have eigenvalues from weakest / total up to 2, or up
    // to 1.5 in the full stencils of coarse levels. Rounded, a plan outlives small changes.
    const bool is_full = smoothed > 0 && stages.size() > smoothed + 1;
    const double damping = is_full ? 2 / (1.75 + weakest / total) : 2 / (2 + weakest / total);
    stages[smoothed].damping = std::round(64 * std::min(damping, 0.98)) / 64;
  }
  stages.push_back(last_point_stage);
  return stages;
}

std::vector<Stage> line_stages(Coarsening grid) {
  std::vector<Stage> stages;
  while (!grid.is_finished()) {
    stages.push_back({.halved = grid.strongest()});
    grid.halve_along(stages.back().halved);
  }
  stages.emplace_back();
  return stages;
}

/// Lines cope with any strength along themselves, so they take the axis that leaves the most
/// regular pair; among near equals, the strongest.
int line_axis(const Survey& survey, Int3 cells) {
  double least = HUGE_VAL;
  for (int axis = 0; axis < 3; ++axis)
    if (cells[axis] > 1) least = std::min(least, survey.spread_across[axis]);
  int best = Stage::none;
  for (int axis = 0; axis < 3; ++axis) {
    if (cells[axis] == 1 || survey.spread_across[axis] > 1.2 * least + 0.1) continue;
    if (best == Stage::none || survey.strength[axis] > 1.1 * survey.strength[best]) best = axis;
  }
  return best;
}

}  // namespace

Plan choose_plan(const Survey& survey, Int3 cells) {
  const auto long_axes = 3 - std::ranges::count(cells, 1);
  const bool wants_lines = long_axes == 1 ||
                           (long_axes == 2 && survey.jumps > most_jumps_for_points) ||
                           std::ranges::max(survey.spread_across) > widest_spread_for_points;
  const double share = std::max(0.0, 1 - survey.dominance);
  if (long_axes != 1 && share >= (wants_lines ? surplus_to_skip_lines : surplus_to_skip_points))
    return {.stages = {last_point_stage}};

  const double surplus = share * (survey.strength[0] + survey.strength[1] + survey.strength[2]);
  if (!wants_lines) return {.stages = point_stages({cells, survey.strength, surplus, 0})};
  const Int3 axes = axes_from(line_axis(survey, cells));
  return {Smoother::lines, axes,
          line_stages({reordered(cells, axes), reordered(survey.strength, axes), surplus, 1})};
}

}  // namespace septa::multigrid
