#include "solver/linear/multigrid/sharing.hpp"

#include "kernels/split.hpp"

namespace septa::multigrid {
namespace {

/// What a stage asks of a split. With lines, all other axes are coloured.
struct Demands {
  int line_axis;
  int halved;

  bool are_met_by(const Subdomain& domain) const {
    bool met = line_axis == Stage::none || !domain.is_split(line_axis);
    for (int axis = 0; axis < 3; ++axis)
      if (line_axis != Stage::none || axis == halved) met = met && domain.first[axis] % 2 == 0;
    return !domain.communicator->any(!met);
  }
};

Subdomain gathered(const Subdomain& level) {
  return {level.global_cells, level.dimensions, level.periodic};
}

std::optional<Subdomain> split_for(const Subdomain& level, Demands demands) {
  if (demands.are_met_by(level)) return std::nullopt;
  const Communicator& ranks = *level.communicator;
  if (auto split = choose_split(level.global_cells, ranks.size(), thinnest_part, demands.line_axis))
    for (const double slack : {0.15, 1.0}) {
      split->slack = slack;
      const Subdomain other = split->subdomain(ranks, level.dimensions, level.periodic);
      if (demands.are_met_by(other)) return other;
    }
  return gathered(level);
}

}  // namespace

std::optional<Subdomain> finest_split(const Subdomain& grid, const Plan& plan) {
  if (!grid.is_split()) return std::nullopt;
  const bool lines = plan.smoother == Smoother::lines;
  return split_for(grid, {lines ? plan.axes[0] : Stage::none, plan.stages.front().halved});
}

std::optional<Subdomain> coarse_split(const Subdomain& level, const Subdomain& finest,
                                      Smoother smoother, const Stage& stage) {
  if (!level.is_split()) return std::nullopt;
  // Below this, messages take longer than every rank doing all the work.
  constexpr Index few_cells = 8192;
  const Index cells = Box{{}, level.global_cells}.size();
  if (cells <= std::min(few_cells, Box{{}, finest.global_cells}.size() / 16))
    return gathered(level);
  return split_for(level, {smoother == Smoother::lines ? 0 : Stage::none, stage.halved});
}

}  // namespace septa::multigrid
