#pragma once

#include "solver/problem/archive.hpp"
#include "solver/problem/diagnostics.hpp"
#include "solver/time/step.hpp"

namespace septa {

inline void add_loads(std::vector<SolidLoad>& sums, double weight,
                      const std::vector<SolidLoad>& more) {
  for (std::size_t solid = 0; solid < sums.size(); ++solid)
    for (std::size_t n = 0; n < sums[solid].size(); ++n) sums[solid][n] += weight * more[solid][n];
}

/// The mean loads over the last two steps, each of which belongs to its step's middle.
struct MeanLoads {
  std::vector<SolidLoad> latest;
  std::vector<SolidLoad> earlier;
  std::array<double, 2> lengths{};  ///< in that order; 0 for a step that does not count

  void add(const Step& step, const std::vector<SolidLoad>& loads) {
    lengths = {step.length, step.after_switch ? 0 : lengths[0]};
    earlier = std::exchange(latest, loads);
  }

  std::vector<SolidLoad> at_end() const {
    std::vector<SolidLoad> loads = latest;
    if (lengths[1] == 0) return loads;
    const double reach = lengths[0] / (lengths[0] + lengths[1]);
    add_loads(loads, reach, latest);
    add_loads(loads, -reach, earlier);
    return loads;
  }

  void archive(const ArchiveGroup& state) {
    state.keep("lengths", std::span(lengths));
    for (const auto& [name, loads] : {std::pair("latest", &latest), {"earlier", &earlier}}) {
      std::vector<double> numbers;
      for (const SolidLoad& load : *loads) numbers.insert(numbers.end(), load.begin(), load.end());
      state.keep(name, numbers);
      loads->resize(numbers.size() / 6);
      for (std::size_t n = 0; n < numbers.size(); ++n) (*loads)[n / 6][n % 6] = numbers[n];
    }
  }
};

}  // namespace septa
