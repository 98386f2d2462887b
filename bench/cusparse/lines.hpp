#pragma once
// Each function checks cuSPARSE's answer, and returns the median seconds without set-up.

#include "bench/serial.hpp"

namespace septa::bench::cusparse {

/// Lines that follow each other (gtsv2StridedBatch) or are interleaved (gtsvInterleavedBatch).
double time_tridiagonal(int length, int lines, bool interleaved);

}  // namespace septa::bench::cusparse
