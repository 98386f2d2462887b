#pragma once

#include "kernels/box.hpp"

namespace septa {

/// Neighbouring lanes of a warp that share one row's work. On a CPU a team is a single thread.
template <int Lanes>
struct Team {
  static constexpr int lanes = Lanes;
  int lane = 0;
  unsigned mask = 0;

#ifdef __CUDACC__
  __device__ static Team of_this_thread() {
    const int lane = static_cast<int>(threadIdx.x % Lanes);
    return {lane, (0xffffffffU >> (32 - Lanes)) << (threadIdx.x % 32 - lane)};
  }
#endif

  /// Waits for the whole team, and shows each lane what the others wrote.
  SEPTA_HD void meet() const {
#ifdef __CUDA_ARCH__
    if constexpr (Lanes > 1) __syncwarp(mask);
#endif
  }
  SEPTA_HD bool any(bool vote) const {
#ifdef __CUDA_ARCH__
    if constexpr (Lanes > 1) return __any_sync(mask, vote);
#endif
    return vote;
  }
};

}  // namespace septa
