#pragma once

#include <optional>

#include "kernels/redistribution.hpp"
#include "kernels/transforms.hpp"

namespace septa {

/// Turns a field into the coefficients of its sines and cosines, one axis at a time. They take the
/// places of its cells, on the same ranks, and the sum of their squares is that of its values.
template <class B>
class FourierSeries {
 public:
  FourierSeries(const Subdomain& domain, std::array<bool, 3> axes);

  /// The periods that the wave at a position has along the axis: 0, 1, 1, 2, 2 and so on.
  SEPTA_HD static int periods_at(int position) { return (position + 1) / 2; }

  /// The caller writes the field here, and reads the coefficients here.
  double* values() { return values_.data(); }
  /// Collective. A NaN spreads along its whole line.
  void transform(int axis);

 private:
  /// This rank's share of the whole lines along an axis.
  struct Lines {
    Subdomain layout;
    std::optional<Redistribution> gathering;
    TransformPointer<double> transform;  ///< null if it has none
  };

  std::array<Lines, 3> lines_;
  Buffer<B> values_;
  Buffer<B> gathered_;
  Buffer<B> packed_;
  Buffer<B> modes_;
};

}  // namespace septa
