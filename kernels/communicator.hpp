#pragma once

#include <span>

namespace septa {

/// The ranks that share a grid. This base class is a single rank, which has nothing to combine.
class Communicator {
 public:
  virtual ~Communicator() = default;
  virtual int size() const { return 1; }
  /// Replaces the first `sums` values by their sums over all ranks, and the rest by their maxima.
  virtual void combine(std::span<double> /*values*/, int /*sums*/) const {}

  static const Communicator& single_rank() {
    static const Communicator alone;
    return alone;
  }
};

}  // namespace septa
