#pragma once
// Each function checks cuSPARSE's answer, and returns the median seconds without set-up.

#include "bench/serial.hpp"

namespace septa::bench::cusparse {

double time_product(const HostCsr& matrix, const std::vector<double>& x,
                    const std::vector<double>& expected);

}  // namespace septa::bench::cusparse
