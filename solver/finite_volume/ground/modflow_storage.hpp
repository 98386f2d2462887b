#pragma once

#include "grid/sampler.hpp"
#include "solver/finite_volume/ground/table_storage.hpp"

namespace septa {

/// The storage of MODFLOW 6's GWT and GWE models. They know the capacity K at the end of a step,
/// and reckon back from it by the water g that a unit of volume has stored. With the sorbed
/// capacity s, and the fluid's capacity f,
///
///   (K − (f + s) g) (C₁ − C₀) + s g C₁ = Δt × inflow.
///
/// The wet share of the solids changes by g / specific yield, so this does not conserve a solute
/// that sorbs.
template <class B>
class ModflowStorage final : public TableStorage<B> {
 public:
  ModflowStorage(const Mesh<B>& mesh, const Problem& problem, const Unknowns& unknowns);

  void start(const Step& step, const FluidFlows& flows, CellView<const double> values) override;

 private:
  double fluid_capacity_;
  Sampler<B> capacity_;
  Buffer<B> sorbed_;
  Buffer<B> stored_;  ///< water, in each unit of time
};

}  // namespace septa
