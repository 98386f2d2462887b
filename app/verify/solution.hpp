#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "app/verify/curve.hpp"
#include "solver/simulation/simulation.hpp"

namespace septa::verification {

using Overrides = std::vector<std::string>;
using ExactField = std::function<double(Point)>;

Problem read_shipped(const std::string& name, const Overrides& overrides);

/// For a case that has the parameter n.
inline std::string with_cells(int count) { return "parameters.n=" + std::to_string(count); }

/// Over the centres of the cells outside solids. Both are NaN if any of those is.
struct ErrorNorms {
  double rms = 0;  ///< weighted by volume
  double largest = 0;
};

/// A shipped case, run to its end in memory.
class Solution {
 public:
  Solution(const std::string& shipped_case, const Overrides& overrides, Device device,
           const std::vector<std::string>& watched = {});

  const Grid& grid() const { return problem_.grid; }
  /// The greatest width of a cell along any axis.
  double widest_cell() const;
  double at(const std::string& field, Point point) const;
  /// Weighted by volume.
  double mean(const std::string& field) const { return simulation_->statistics(field).mean; }
  /// At each face and centre along an axis, on the line through `point`.
  Curve along(const std::string& field, int axis, Point point = {}) const;
  /// The same, with points of the exact field on that line.
  Comparison beside(const std::string& field, const ExactField& exact, int axis = 0,
                    Point point = {}) const;
  /// Into the domain.
  double flux(const std::string& field, const std::string& side) const;
  ErrorNorms error(const std::string& field, const ExactField& exact) const;
  /// The rms difference from a solution on the same grid.
  double distance(const std::string& field, const Solution& other) const;
  /// One of Diagnostics::totals, at the end.
  double final_total(const std::string& name) const;
  SolveRecord solves(const std::string& field) const;

  double balance(const std::string& name) const;
  Index steps() const { return simulation_->steps(); }
  /// Of a watched field, over all cells and steps.
  FieldStatistics extremes(const std::string& field) const;

  Curve probe(const std::string& name, const std::string& field) const;
  Curve well(const std::string& name, const std::string& quantity) const;
  /// One of Diagnostics::totals against time, from the initial state on.
  Curve total(const std::string& name) const;
  /// The force on a solid against time.
  Curve force(const std::string& solid, int axis) const;
  /// At the end, in 2-D.
  double torque(const std::string& solid) const;
  /// A column of one of the case's profiles against its coordinate.
  Curve profile(const std::string& name, const std::string& column) const;
  /// Those of one of its swarms of particles.
  Table paths(const std::string& name) const;

 private:
  ErrorNorms deviation(const std::string& field, const std::function<double(Int3)>& expected) const;
  Curve history(const std::function<double(const Diagnostics&)>& pick) const;

  Problem problem_;
  std::unique_ptr<Simulation> simulation_;
  Named<FieldStatistics> extremes_;
  std::vector<double> times_;
  std::vector<Diagnostics> diagnostics_;  ///< at each of `times_`
};

/// The order of convergence that two errors show, the second at half the spacing of the first.
inline double observed_order(double coarse, double fine) { return std::log2(coarse / fine); }

inline double square(double value) { return value * value; }

/// By bisection, for a function that rises through 0. The ends themselves are not evaluated.
inline double root_between(double low, double high, const std::function<double(double)>& function) {
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = (low + high) / 2;
    (function(middle) < 0 ? low : high) = middle;
  }
  return low;
}

}  // namespace septa::verification
