#include "solver/linear/history.hpp"

#include <cmath>

namespace septa {

void extend_history(std::vector<ResidualSample>& history, const std::vector<ResidualSample>& run,
                    double rhs_norm, ResidualSample end) {
  if (history.empty()) history.push_back({0, 1});
  const int earlier = history.back().iteration;
  for (const auto& [iteration, norm] : run)
    if (earlier + iteration < end.iteration && std::isfinite(norm))
      history.push_back({earlier + iteration, norm / rhs_norm});
  if (end.iteration > earlier) history.push_back(end);
  while (history.size() > SolveRecord::max_history) {
    std::vector<ResidualSample> thinned;
    for (std::size_t n = 0; n + 1 < history.size(); n += 2) thinned.push_back(history[n]);
    thinned.push_back(history.back());
    history = std::move(thinned);
  }
}

}  // namespace septa
