#pragma once
// Each function checks cuSPARSE's answer, and returns the median seconds without set-up.

#include "bench/serial.hpp"

namespace septa::bench::cusparse {

/// `matrix` is lower triangular.
double time_triangular(const HostCsr& matrix, const std::vector<double>& b,
                       const std::vector<double>& expected);

}  // namespace septa::bench::cusparse
