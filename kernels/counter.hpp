#pragma once

#include "kernels/box.hpp"

namespace septa {

/// Takes the next number from a counter that a kernel's threads share. Their order is arbitrary,
/// so the numbers may choose where values are stored, but never the order of a sum.
SEPTA_HD inline int take_next(int* counter) {  // NOLINT(*-non-const-parameter)
#ifdef __CUDA_ARCH__
  return atomicAdd(counter, 1);
#else
  return __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
#endif
}

}  // namespace septa
