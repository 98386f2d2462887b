#include "solver/linear/multigrid/plan.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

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
constexpr double usual_damping = 0.9;

/// Lines slow down once the most regular pair of axes has this spread.
constexpr double widest_spread_for_lines = 0.7;
/// On a stretched grid, a level joins cells up to this many times as wide as its narrowest. A
/// smaller factor saves iterations, but leaves larger levels.
constexpr double reach_in_width = 2.9;

/// The cells of even number remain.
constexpr int halve(int cells) { return cells - cells / 2; }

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
  stages.push_back({.damping = usual_damping});
  return stages;
}

/// An axis whose cells are joined in pairs, as far as may be as in a binary tree. So a face whose
/// number has many factors of two lasts for many levels, and ranks are cut at such faces.
class GradedAxis {
 public:
  explicit GradedAxis(std::vector<double> widths) : widths_(std::move(widths)) {
    starts_.resize(widths_.size());
    std::iota(starts_.begin(), starts_.end(), 0U);
  }

  bool is_one_cell() const { return widths_.size() == 1; }

  /// Joins the pairs whose mean width is at most `widest`. Returns the kept positions, or none.
  std::vector<int> join(double widest) {
    const auto height = [&](std::size_t n) {
      return std::countr_zero(n < starts_.size() ? starts_[n] : 0U);
    };
    const auto spacing = [&](std::size_t n) { return (widths_[n - 1] + widths_[n]) / 2; };
    std::vector<bool> is_dropped(widths_.size() + 1);
    for (std::size_t n = 1; n < widths_.size(); ++n)
      is_dropped[n] = height(n) < std::min(height(n - 1), height(n + 1)) && spacing(n) <= widest;
    // Narrow cells cannot wait for long for a wide sibling.
    for (std::size_t n = 1; n < widths_.size(); ++n)
      if (!is_dropped[n - 1] && !is_dropped[n + 1] && spacing(n) <= widest / 2)
        is_dropped[n] = true;

    std::vector<int> kept;
    std::vector<double> widths;
    std::vector<unsigned> starts;
    for (std::size_t n = 0; n < widths_.size(); ++n) {
      if (is_dropped[n]) {
        widths.back() += widths_[n];
        continue;
      }
      kept.push_back(static_cast<int>(n));
      widths.push_back(widths_[n]);
      starts.push_back(starts_[n]);
    }
    if (kept.size() == widths_.size()) return {};
    widths_ = std::move(widths);
    starts_ = std::move(starts);
    return kept;
  }

 private:
  std::vector<double> widths_;
  std::vector<unsigned> starts_;  ///< on the finest level
};

/// Conditional coarsening. Only narrow cells are joined, so an axis is halved just where no other
/// is much stronger, and there a point smoother serves it. `share` is the least surplus of a row.
std::vector<Stage> graded_stages(const Widths& widths, double share) {
  std::array axes{GradedAxis(widths[0]), GradedAxis(widths[1]), GradedAxis(widths[2])};
  Point least{};
  std::ranges::transform(widths, least.begin(), std::ranges::min);
  const auto strength = [&](double narrowest) {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis)
      if (!axes[axis].is_one_cell()) sum += std::pow(std::max(least[axis], narrowest), -2);
    return sum;
  };
  const double surplus = share * strength(0);
  std::vector<Stage> stages;
  for (double narrowest = std::ranges::min(least);
       surplus < sufficient_surplus * strength(narrowest); narrowest *= 2) {
    const std::size_t smoothed = stages.size();
    for (int axis = 0; axis < 3; ++axis)
      if (std::vector<int> kept = axes[axis].join(reach_in_width * narrowest); !kept.empty())
        stages.push_back({axis, stages.size() == smoothed, smoothed == 0 ? 6.0 / 7 : usual_damping,
                          std::move(kept)});
  }
  stages.push_back({.damping = usual_damping});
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

bool Survey::defeats_lines() const {
  return std::ranges::min(spread_across) > widest_spread_for_lines &&
         std::ranges::max(spread_across) > widest_spread_for_points;
}

Survey survey_of(const Widths& widths, Int3 cells) {
  Survey survey{.dominance = 1, .widths = widths};
  Point variance{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto count = static_cast<double>(widths[axis].size());
    double mean = 0;
    for (const double width : widths[axis]) {
      const double coupling = -2 * std::log2(width);
      mean += coupling / count;
      variance[axis] += coupling * coupling / count;
    }
    variance[axis] = std::max(variance[axis] - mean * mean, 0.0);
    if (cells[axis] > 1) survey.strength[axis] = std::exp2(mean);
  }
  for (int axis = 0; axis < 3; ++axis)
    if (const int one = (axis + 1) % 3, other = (axis + 2) % 3; cells[one] > 1 && cells[other] > 1)
      survey.spread_across[axis] = std::sqrt(variance[one] + variance[other]);
  return survey;
}

int Stage::kept_before(int position) const {
  if (kept.empty()) return halve(position);
  return static_cast<int>(std::ranges::lower_bound(kept, position) - kept.begin());
}

Plan choose_plan(const Survey& survey, Int3 cells) {
  const auto long_axes = 3 - std::ranges::count(cells, 1);
  const bool wants_lines = long_axes == 1 ||
                           (long_axes == 2 && survey.jumps > most_jumps_for_points) ||
                           std::ranges::max(survey.spread_across) > widest_spread_for_points;
  const double share = std::max(0.0, 1 - survey.dominance);
  if (long_axes != 1 && share >= (wants_lines ? surplus_to_skip_lines : surplus_to_skip_points))
    return {.stages = {{.damping = usual_damping}}};
  if (survey.defeats_lines() && !survey.widths[0].empty())
    return {.stages = graded_stages(survey.widths, share)};

  const double surplus = share * (survey.strength[0] + survey.strength[1] + survey.strength[2]);
  if (!wants_lines) return {.stages = point_stages({cells, survey.strength, surplus, 0})};
  const Int3 axes = axes_from(line_axis(survey, cells));
  return {Smoother::lines, axes,
          line_stages({reordered(cells, axes), reordered(survey.strength, axes), surplus, 1})};
}

}  // namespace septa::multigrid
