#pragma once
// The matrices on which triangular solves and FSAI are measured.

#include <cmath>

#include "bench/harness.hpp"
#include "bench/serial.hpp"

namespace septa::bench {

struct SampleMatrix {
  std::string name;
  HostCsr csr;
  bool is_definite = true;

  int rows() const { return static_cast<int>(csr.pattern.start.size()) - 1; }
};

/// Those of the reference data that are real and square, with no zero on the diagonal.
std::vector<SampleMatrix> real_matrices(const Options& options);

/// Grids and graphs of about a million rows each at an edge of 256.
std::vector<SampleMatrix> large_matrices(const Options& options);

/// Families of patterns, from rows that are all alike to very unequal ones.
inline constexpr std::array training_families{"grid",    "perforated", "random",
                                              "skyline", "power-law",  "hubs"};
inline constexpr std::array held_out_families{"refined", "mixed", "particles"};

/// `seed` sets its size, up to two million rows at an edge of 256, and its other parameters.
SampleMatrix family_member(const std::string& family, unsigned seed, const Options& options);

HostCsr lower_triangle(const HostCsr& matrix);

template <class B>
CsrMatrix<B> to_device(const SampleMatrix& sample) {
  CsrMatrix<B> matrix({{sample.rows(), 1, 1}, 1, {}, 0}, sample.csr.pattern);
  B::upload(matrix.view().value, sample.csr.values.data(), matrix.entries() * sizeof(double));
  return matrix;
}

/// Gathers ratios of times.
class GeometricMean {
 public:
  void add(double ratio) {
    logarithms_ += std::log(ratio);
    ++count_;
  }
  int count() const { return count_; }
  double value() const { return std::exp(logarithms_ / count_); }

 private:
  double logarithms_ = 0;
  int count_ = 0;
};

}  // namespace septa::bench
