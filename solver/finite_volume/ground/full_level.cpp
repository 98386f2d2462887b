#include "solver/finite_volume/ground/full_level.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

/// The highest level that feeds the ground. By the maximum principle no steady head lies above it.
/// Infinite if there is none, or if sources or wells act too.
template <class B>
double highest_supply(DiffusionOperator<B>& ground) {
  DataRange data = ground.boundaries().data(nullptr);
  data.include(ground.sources());
  if (data.pushes_up || data.pushes_down || ground.view().force[0] != nullptr) return HUGE_VAL;
  double highest = data.given.highest;
  if (const Connections<B>* connections = ground.connections()) {
    const auto laws = connections->laws();
    const auto level = [=] SEPTA_HD(Cell n) {
      if (laws.is_well(n) || laws.rate[n] != 0) return Maximum{{HUGE_VAL}};
      const bool feeds = laws.conductance[n] > 0 && laws.bottom[n] < laws.level[n];
      return feeds ? Maximum{{laws.level[n]}} : Maximum{};
    };
    const Range all = Range::flat(laws.list.count);
    highest = std::max(
        highest, global_total(B{}, "supply", ground.mesh().domain(), all, seldom(level)).max());
  }
  return highest > -HUGE_VAL ? highest : HUGE_VAL;
}

}  // namespace

template <class B>
double level_of_full_ground(DiffusionOperator<B>& ground, double least) {
  const double full = std::max(least, ground.mesh().grid().highest());
  return ground.wetting()->view().is_soil ? full : std::min(full, highest_supply(ground));
}

template double level_of_full_ground(DiffusionOperator<CompiledBackend>&, double);

}  // namespace septa
