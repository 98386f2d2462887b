#pragma once

#include "solver/finite_volume/diffusion/closed_regions.hpp"
#include "solver/finite_volume/diffusion/diffusion_operator.hpp"

namespace septa {

/// The closed regions of a diffusion equation, and what its sources bring them.
template <class B>
class FloatingRegions : public ClosedRegions<B> {
 public:
  explicit FloatingRegions(const DiffusionOperator<B>& diffusion);

  /// Looks again at which cells are connected, through wells too.
  void update(bool with_storage = false);
  /// Refuses sources that do not sum to zero over a region. Returns a remark if they miss only by
  /// what sampling a smooth source explains.
  std::string require_balance(CellView<double> scratch);
  /// What the sources then missed by, which balance() spreads.
  double excess() const { return excess_; }
  /// Raises each region that has storage evenly, so that what it has stored since `start` is
  /// exactly `earlier`, if given, plus what its sources bring in the time 1 / rate.
  void restore_heat(double rate, CellView<const double> start, CellView<const double> earlier,
                    CellView<double> values, CellView<double> scratch);

 private:
  /// The inflow of each cell that does not depend on the field, perhaps in `scratch`; or null.
  const double* fixed_inflow(CellView<double> scratch) const;

  const DiffusionOperator<B>& diffusion_;
  bool transient_ = false;
  double excess_ = 0;
};

}  // namespace septa
