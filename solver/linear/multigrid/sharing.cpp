#include "solver/linear/multigrid/sharing.hpp"

#include "kernels/split.hpp"

namespace septa::multigrid {
namespace {

/// What a stage asks of a split. With lines, all other axes are coloured.
struct Demands {
  int line_axis;
  const Stage* stage;

  bool are_met_by(const Subdomain& domain) const {
    bool met = line_axis == Stage::none || !domain.is_split(line_axis);
    for (int axis = 0; axis < 3; ++axis)
      if (line_axis != Stage::none || axis == stage->halved)
        met = met && stage->keeps(domain.first[axis]);
    return !domain.communicator->any(!met);
  }
};

/// Moves each cut that lies below a dropped cell past it.
Subdomain cut_at_kept_cells(const Subdomain& domain, const Stage& stage) {
  const int axis = stage.halved;
  const auto moved = [&](int cut) {
    return cut < domain.global_cells[axis] && !stage.keeps(cut) ? cut + 1 : cut;
  };
  Subdomain result = domain;
  Int3 cells = domain.box.end;
  result.first[axis] = moved(domain.first[axis]);
  cells[axis] = moved(domain.first[axis] + cells[axis]) - result.first[axis];
  static_cast<Layout&>(result) = Layout(cells, domain.dimensions, 1);
  return result;
}

Subdomain gathered(const Subdomain& level) {
  return {level.global_cells, level.dimensions, level.periodic};
}

std::optional<Subdomain> split_for(const Subdomain& level, Demands demands) {
  if (demands.are_met_by(level)) return std::nullopt;
  const Communicator& ranks = *level.communicator;
  if (auto split = choose_split(level.global_cells, ranks.size(), thinnest_part, demands.line_axis))
    for (const double slack : {0.15, 1.0}) {
      split->slack = slack;
      Subdomain other = split->subdomain(ranks, level.dimensions, level.periodic);
      if (!demands.stage->kept.empty()) other = cut_at_kept_cells(other, *demands.stage);
      if (demands.are_met_by(other)) return other;
    }
  return gathered(level);
}

}  // namespace

std::optional<Subdomain> finest_split(const Subdomain& grid, const Plan& plan) {
  if (!grid.is_split()) return std::nullopt;
  const bool lines = plan.smoother == Smoother::lines;
  return split_for(grid, {lines ? plan.axes[0] : Stage::none, plan.stages.data()});
}

std::optional<Subdomain> coarse_split(const Subdomain& level, const Subdomain& finest,
                                      Smoother smoother, const Stage& stage) {
  if (!level.is_split()) return std::nullopt;
  // Below this, messages take longer than every rank doing all the work.
  constexpr Index few_cells = 8192;
  const Index cells = Box{{}, level.global_cells}.size();
  if (cells <= std::min(few_cells, Box{{}, finest.global_cells}.size() / 16))
    return gathered(level);
  return split_for(level, {smoother == Smoother::lines ? 0 : Stage::none, &stage});
}

}  // namespace septa::multigrid
