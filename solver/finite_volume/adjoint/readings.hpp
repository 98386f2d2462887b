#pragma once

#include "solver/finite_volume/scalar_equation.hpp"
#include "solver/problem/gradient_request.hpp"

namespace septa {

/// The weights of one equation's readings in an objective.
template <class B>
class Readings {
 public:
  /// Takes them out of the request.
  Readings(const ScalarEquation<B>& equation, const Problem& problem, GradientRequest& request);

  WeightedPoints probes() const {
    return {points.data(), probe_weights.data(), static_cast<int>(points.size())};
  }
  /// The weighted sum, and the sum of its terms' sizes. The values need their boundaries applied.
  Budget sum(ScalarEquation<B>& equation, CellView<const double> values) const;

  std::string first_name;  ///< empty if there is none
  Buffer<B, PointInCell> points;
  Buffer<B> probe_weights;
  std::vector<double> boundaries;  ///< of what is conducted in, by the boundary's number
  Buffer<B> rates;                 ///< by well, then by exchange
  Buffer<B> pressures;             ///< by well
};

}  // namespace septa
