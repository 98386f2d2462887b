#pragma once
// Each function checks cuSPARSE's answer, and returns the median seconds without set-up.

#include "bench/device_problems.hpp"
#include "bench/serial.hpp"

namespace septa::bench::cusparse {

double time_product(const HostCsr& matrix, const std::vector<double>& x,
                    const std::vector<double>& expected);

/// SpMV for CSR; for BSR, the faster of SpMV and bsrmv.
template <class T>
double time_product(CompressedRows<Cuda, T>& matrix, const Buffer<Cuda, T>& x,
                    const Buffer<Cuda, T>& expected, double tolerance);

}  // namespace septa::bench::cusparse
