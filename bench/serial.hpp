#pragma once
// Random problems on the host, and the plain loops that check their answers.

#include <vector>

#include "bench/cusparse_peer.hpp"

namespace septa::bench {

/// NaN if any difference is.
double largest_difference(const std::vector<double>& a, const std::vector<double>& b);

/// The interior of a field, without gaps.
std::vector<double> compact(const Layout& layout, const std::vector<double>& field);

/// Diagonally dominant lines along an axis, each with its own coefficients.
struct RandomLines {
  Range range;
  int axis;
  std::vector<double> lower;
  std::vector<double> diagonal;
  std::vector<double> upper;
  std::vector<double> rhs;

  RandomLines(const Range& cells, Index size, int along);
  double largest_residual(const std::vector<double>& x) const;
};

/// A symmetric, diagonally dominant 7-point matrix, and a vector that is zero in the halo.
struct RandomStencil {
  Subdomain domain;
  std::vector<double> centre;
  std::array<std::vector<double>, 3> lower;
  std::vector<double> x;

  explicit RandomStencil(int edge);
  /// Numbered without gaps. `part` is whole or lower.
  cusparse::HostCsr to_csr(Part part) const;
};

std::vector<double> multiply(const cusparse::HostCsr& matrix, const std::vector<double>& x);

}  // namespace septa::bench
