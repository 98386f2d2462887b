#pragma once

#include <type_traits>

#include "kernels/tridiagonal_row.hpp"

namespace septa {

/// StoreIncrement in single precision. The lines themselves are solved in double.
struct StoreSingleIncrement {
  const float* base;
  float* output;

  SEPTA_HD void operator()(Cell cell, double increment) const {
    const auto change = static_cast<float>(increment);
#ifdef __CUDA_ARCH__
    output[cell] = base == nullptr ? change : __ldg(base + cell) + change;  // may pass the stores
#else
    output[cell] = base == nullptr ? change : base[cell] + change;
#endif
  }
};

template <class Real>
using StoreIncrementOf =
    std::conditional_t<std::is_same_v<Real, float>, StoreSingleIncrement, StoreIncrement>;

}  // namespace septa
