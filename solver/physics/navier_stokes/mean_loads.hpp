#pragma once

#include <deque>

#include "solver/problem/archive.hpp"
#include "solver/problem/diagnostics.hpp"
#include "solver/time/step.hpp"

namespace septa {

inline void add_loads(std::vector<SolidLoad>& sums, double weight,
                      const std::vector<SolidLoad>& more) {
  for (std::size_t solid = 0; solid < sums.size(); ++solid)
    for (std::size_t n = 0; n < sums[solid].size(); ++n) sums[solid][n] += weight * more[solid][n];
}

/// The loads on moving solids, from their means over recent steps. A wall gives a small impulse
/// whenever it crosses a face, which a short step would show as a spike. So a parabola is fitted
/// over the time in which the fluid crosses 16 cells, and over two steps at least.
class MeanLoads {
 public:
  bool is_empty() const { return steps_.empty(); }
  /// The rates are the largest Σ |velocity| / width, of the fluid and of the walls.
  void add(const Step& step, const std::vector<SolidLoad>& loads, double fluid_rate,
           double wall_rate);
  std::vector<SolidLoad> at_end() const;
  void archive(const ArchiveGroup& state, std::size_t solids);

 private:
  struct Mean {
    double length = 0;
    std::vector<SolidLoad> loads;
  };

  std::deque<Mean> steps_;  ///< the latest first
  double start_ = 0;
  double wall_rate_ = 0;
  double top_rate_ = 0;
  double top_growth_ = 0;
};

}  // namespace septa
