#pragma once
// Checks cuSPARSE's answers, and returns median seconds without set-up or the copies that restore
// what it overwrites.

#include <string>

#include "bench/device_problems.hpp"

namespace septa::bench::cusparse {

struct Fastest {
  double seconds = HUGE_VAL;
  std::string routine;

  void offer(double other_seconds, const char* other_routine) {
    if (other_seconds < seconds) *this = {other_seconds, other_routine};
  }
};

/// The fastest routine for these lines, each in the layout that it wants. Those for a matrix per
/// line compete for a shared matrix too. The arrays have an entry for every unknown.
template <class T>
Fastest time_tridiagonal(int length, int lines, const LineMatrix<T>& matrix, const T* rhs,
                         double tolerance);

}  // namespace septa::bench::cusparse
