#pragma once

#include "grid/field_view.hpp"
#include "kernels/subdomain.hpp"

namespace septa {

/// The bands of a two-point matrix are the conductances negated, but zero on the sides of the grid.
/// So for the length of a solve the conductances' fields can be the bands, which then take no
/// memory.
template <class B>
class ConductanceLoan {
 public:
  /// No axis may be a ring of one cell.
  ConductanceLoan(const Subdomain& domain, const std::array<FaceView<double>, 3>& conductances);

  const std::array<double*, 3>& bands() const { return bands_; }

  /// Returns solve(), which sees the bands. The conductances then have their old bits again. Adds
  /// the time of the turning to `seconds`.
  template <class Solve>
  double during(Solve solve, double& seconds) {
    turn(true, seconds);
    double result = 0;
    try {
      result = solve();
    } catch (...) {
      turn(false, seconds);
      throw;
    }
    turn(false, seconds);
    return result;
  }

  void turn(bool into_bands, double& seconds);

 private:
  Subdomain domain_;
  std::array<double*, 3> bands_{};
  std::array<Buffer<B>, 6> on_sides_;  ///< zero between solves
};

}  // namespace septa
