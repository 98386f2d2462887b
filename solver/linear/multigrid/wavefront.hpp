#pragma once
// Runs several kernels over a level in one pass through memory, with the same result as running
// each over the whole level in turn.

#include <omp.h>

#include <algorithm>
#include <climits>

#include "kernels/subdomain.hpp"

namespace septa::multigrid {

/// Planes `begin` up to `end` along a level's last axis; by default, all.
struct Planes {
  int begin = 0;
  int end = INT_MAX / 2;

  /// The part of a range that lies in them, if its plane n is the level's first + spacing × n.
  Range of(Range range, int spacing, int first = 0) const {
    const auto from = [&](int plane) { return std::max(plane - first + spacing - 1, 0) / spacing; };
    range.box.begin[2] = from(begin);
    range.box.end[2] = std::min(range.box.end[2], from(end));
    return range;
  }
};

/// Calls each step(planes) on slab after slab. A step may read one plane beyond its own, so each
/// runs a plane behind the one before. That keeps a slab in a CPU's cache; a GPU needs the whole
/// level to keep busy, and halos need it to be filled between steps.
template <class B, class... Steps>
void run_as_wavefront(B /*backend*/, const Subdomain& domain, Steps... steps) {
  constexpr Index cells_for_each_thread = 24000;
  const int length = domain.cells(2) + static_cast<int>(sizeof...(steps));
  int thickness = length;
  if constexpr (!B::is_gpu) {
    const Index planes =
        cells_for_each_thread * omp_get_max_threads() / domain.box.layer(2, 0).size();
    const bool has_halos = domain.is_linked(0) || domain.is_linked(1) || domain.is_linked(2);
    if (!has_halos) thickness = static_cast<int>(std::clamp<Index>(planes, 2, length));
  }
  for (int front = 0; front < length; front += thickness) {
    int begin = front + 1;
    ((--begin, steps(Planes{begin, begin + thickness})), ...);
  }
}

}  // namespace septa::multigrid
