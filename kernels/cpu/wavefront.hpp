#pragma once

#include "kernels/star_sweep.hpp"

namespace septa {

/// All but one multiply-add of a cell is independent of the cell before it.
inline void run_wavefront(Cpu /*backend*/, const StarSweep& shared) {
  cpu::for_each_run_in_order(shared.order, [&](Cell first, int length) {
    const StarSweep sweep = shared;
    const std::array<Index, 3> step = sweep.order.step;
    double before = first.i > 0 ? sweep.x[first - step[0]] : 0;
    for (Index at = first, end = at + length * step[0]; at != end; at += step[0]) {
      double known = 0;
      if (first.k > 0) known += sweep.band[2][at] * sweep.x[at - step[2]];
      if (first.j > 0) known += sweep.band[1][at] * sweep.x[at - step[1]];
      const double inverse = sweep.inverse[at];
      const double rest =
          sweep.scales_b ? inverse * (sweep.b[at] - known) : sweep.b[at] - inverse * known;
      sweep.x[at] = before = rest - inverse * sweep.band[0][at] * before;
    }
  });
}

inline void run_wavefront(Cpu /*backend*/, const StarPivots& shared) {
  cpu::for_each_run_in_order(shared.order, [&](Cell first, int length) {
    const StarPivots star = shared;
    const auto taken = [&](Index at, int a) {
      const Index before = at - star.order.step[a];
      return star.lower[a][at] * (star.upper[a][before] * star.x[before]);
    };
    for (Index at = first; at != first + length; ++at) {
      double pivot = star.scale * star.centre[at];
      if (first.k > 0) pivot -= taken(at, 2);
      if (first.j > 0) pivot -= taken(at, 1);
      if (first.i > 0 || at > first) pivot -= taken(at, 0);
      star.x[at] = star.centre[at] == 0 && pivot == 0 ? 0 : 1 / pivot;
    }
  });
}

}  // namespace septa
