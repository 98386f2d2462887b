#pragma once
// cuSPARSE's routines for the same work, on compact arrays as it prefers them. Each function
// checks the answer, and returns the median seconds without the analysis or set-up.

#include <vector>

#include "kernels/csr_matrix.hpp"

namespace septa::bench::cusparse {

struct HostCsr {
  CsrPattern pattern;
  std::vector<double> values;
};

double time_product(const HostCsr& matrix, const std::vector<double>& x,
                    const std::vector<double>& expected);

/// `matrix` is lower triangular.
double time_triangular(const HostCsr& matrix, const std::vector<double>& b,
                       const std::vector<double>& expected);

/// Lines that follow each other (gtsv2StridedBatch) or are interleaved (gtsvInterleavedBatch).
double time_tridiagonal(int length, int lines, bool interleaved);

}  // namespace septa::bench::cusparse
