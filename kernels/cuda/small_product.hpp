#pragma once

#include "kernels/box.hpp"

namespace septa::cuda {

/// C = A B for each of `planes` matrices B and C, which lie one after another. All are stored by
/// rows. It is for products so small that latency is all, and unlike cuBLAS it can join a batch.
struct SmallProduct {
  int rows;
  int depth;
  int columns;
  int planes;

  bool is_small() const { return Index{rows} * depth * columns * planes <= Index{1} << 23; }
  template <class Real>
  void run(const Real* a, const Real* b, Real* c) const;
};

}  // namespace septa::cuda
