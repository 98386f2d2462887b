#pragma once

#include <vector>

#include "kernels/buffer.hpp"

namespace septa {

/// For a GPU in single precision: lines of up to longest_factored_line rows,
///
///   (λ + aₙ + cₙ) xₙ − aₙ xₙ₋₁ − cₙ xₙ₊₁ = bₙ,
///
/// that share their couplings a and c, and each have their own λ. None of these may be negative.
template <class B>
class ShiftedLines {
 public:
  /// `couplings` has all the a, then all the c. A line that nothing ties down gets x₀ = 0.
  ShiftedLines(const std::vector<double>& couplings, bool periodic, const Buffer<B>& shifts);

  /// In place, for b = scale × values. Rows lie one after another, each with a value for every
  /// line.
  void solve(double scale, float* values) const;

 private:
  int lines_;
  int length_;
  bool periodic_;
  bool is_closed_;
  double unit_;                 ///< of the couplings and the shifts
  Buffer<B, float> couplings_;  ///< in pairs
  Buffer<B, float> shifts_;
  Buffer<B, float> ratios_;  ///< by segment and line, before the segment's first row
};

}  // namespace septa
