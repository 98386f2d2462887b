#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "solver/physics/simulation.hpp"

namespace septa::verification {

using Overrides = std::vector<std::string>;
using ExactField = std::function<double(Point)>;

/// Over the cell centres. Both are NaN if any cell is.
struct ErrorNorms {
  double rms = 0;  ///< weighted by volume
  double largest = 0;
};

/// A shipped case, run to its end in memory.
class Solution {
 public:
  Solution(const std::string& shipped_case, const Overrides& overrides, Device device);

  const Grid& grid() const { return problem_.grid; }
  /// The greatest width of a cell along any axis.
  double widest_cell() const;
  double at(const std::string& field, Point point) const;
  /// Into the domain.
  double flux(const std::string& field, const std::string& side) const;
  ErrorNorms error(const std::string& field, const ExactField& exact) const;

 private:
  Problem problem_;
  std::unique_ptr<Simulation> simulation_;
};

/// The order of convergence that two errors show, the second at half the spacing of the first.
inline double observed_order(double coarse, double fine) { return std::log2(coarse / fine); }

inline double square(double value) { return value * value; }

}  // namespace septa::verification
