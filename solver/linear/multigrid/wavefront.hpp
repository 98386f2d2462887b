#pragma once
// Runs several kernels over a level in one pass through memory, with the same result as running
// each over the whole level in turn.
//
// A step may read one plane beyond its own. Between ranks the steps first cover the rims, each a
// plane less than the one before, and trade halos. The core that is left needs no other rank.

#include <omp.h>

#include <algorithm>
#include <climits>
#include <functional>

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

struct WavefrontStep {
  std::function<void(Planes)> work;
  /// The level, linked along the axes whose halos must follow the work; null for none.
  const Subdomain* halos = nullptr;
};

/// The planes that each step can cover without the halos across the last axis.
class Core {
 public:
  /// The upper rim starts at an even plane, since interpolation writes planes in pairs.
  Core(const Subdomain& domain, int steps)
      : has_low_rim_(domain.is_cell(2, -1)),
        has_high_rim_(domain.is_cell(2, domain.cells(2))),
        begin_(steps),
        end_((domain.cells(2) - steps) / 2 * 2) {}

  Planes of_step(int step) const {
    return {has_low_rim_ ? begin_ - step : 0, has_high_rim_ ? end_ + step : Planes{}.end};
  }
  bool is_empty() const { return of_step(0).begin >= of_step(0).end; }

 private:
  bool has_low_rim_;
  bool has_high_rim_;
  int begin_;
  int end_;
};

/// Slab after slab, each step a plane behind the one before, which keeps a slab in a CPU's cache.
inline void sweep_in_slabs(const Subdomain& domain, const Core& core,
                           std::span<const WavefrontStep> steps) {
  constexpr Index cells_for_each_thread = 24000;
  const int count = static_cast<int>(steps.size());
  const int length = domain.cells(2) + count;
  const Index fit = cells_for_each_thread * omp_get_max_threads() / domain.box.layer(2, 0).size();
  const auto thickness = static_cast<int>(std::clamp<Index>(fit, 2, length));
  for (int front = 0; front < length; front += thickness)
    for (int n = 0; n < count; ++n) {
      const Planes own = core.of_step(n);
      steps[n].work({std::max(front - n, own.begin), std::min(front - n + thickness, own.end)});
    }
}

/// The steps write `field`. A GPU needs all the core at once to keep busy, and so does each step's
/// while that step's halos travel.
template <class B>
void run_as_wavefront(B backend, const Subdomain& domain, double* field,
                      std::initializer_list<WavefrontStep> steps) {
  const Core core(domain, static_cast<int>(steps.size()));
  const bool is_slab = !domain.is_linked(0) && !domain.is_linked(1);
  if (!is_slab || core.is_empty() || (B::is_gpu && !domain.is_split())) {
    for (const WavefrontStep& step : steps) {
      step.work({});
      if (step.halos != nullptr) fill_halo(backend, *step.halos, field);
    }
    return;
  }
  int number = 0;
  for (const WavefrontStep& step : steps) {
    const Planes middle = core.of_step(number++);
    if (middle.begin > 0) step.work({0, middle.begin});
    if (middle.end < domain.cells(2)) step.work({middle.end});
    if (step.halos != nullptr) Halos<B>::start(*step.halos, {{field}});
    if (B::is_gpu) step.work(middle);
    if (step.halos != nullptr) Halos<B>::finish(*step.halos, {{field}});
  }
  if (!B::is_gpu) sweep_in_slabs(domain, core, steps);
}

}  // namespace septa::multigrid
