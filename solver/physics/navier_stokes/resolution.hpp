#pragma once

#include <cmath>

#include "solver/problem/archive.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// How well a grid resolves a flow: the size of the cells that dissipate, in Kolmogorov lengths
/// (ν³/ε)^¼. Times count by their dissipation, as places do, so a sudden start hardly shows.
class Resolution {
 public:
  struct Moment {
    double fourth_power = 0;  ///< of that size
    double resolved = 0;      ///< the dissipation by the fluid's own viscosity
    double modelled = 0;      ///< and by a subgrid model
  };

  void add(const Moment& moment, double duration) {
    if (moment.resolved > 0) sums_.fourth_power += duration * moment.resolved * moment.fourth_power;
    sums_.resolved += duration * moment.resolved;
    sums_.modelled += duration * moment.modelled;
  }
  Named<double> report(const Moment& now, bool has_subgrid_model, bool is_steady) const {
    const Moment run =
        sums_.resolved > 0 && !is_steady
            ? Moment{sums_.fourth_power / sums_.resolved, sums_.resolved, sums_.modelled}
            : now;
    Named<double> values{{"cell_size", std::pow(run.fourth_power, 0.25)},
                         {"final_cell_size", std::pow(now.fourth_power, 0.25)}};
    if (has_subgrid_model)
      values.emplace_back("subgrid_share",
                          run.modelled > 0 ? run.modelled / (run.resolved + run.modelled) : 0);
    return values;
  }
  void archive(const ArchiveGroup& state) {
    state.keep("fourth_power", sums_.fourth_power);
    state.keep("resolved", sums_.resolved);
    state.keep("modelled", sums_.modelled);
  }

 private:
  Moment sums_;
};

}  // namespace septa
