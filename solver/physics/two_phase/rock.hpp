#pragma once

#include "solver/finite_volume/diffusion/medium.hpp"
#include "solver/physics/two_phase/two_phase_law.hpp"

namespace septa {

/// What never changes in a reservoir: pore volumes, transmissibilities, elevations and regions.
/// Faces on the sides of the grid start closed.
template <class B>
class Rock {
 public:
  /// Keeps both references.
  Rock(const Mesh<B>& mesh, const Problem& problem);
  Rock(const Rock&) = delete;
  Rock& operator=(const Rock&) = delete;

  TwoPhaseLaw law() const;
  /// Its conductivity is the permeability, in the case's own unit.
  const DiffusionView& medium() const { return view_; }
  CellView<const double> porosity() const { return porosity_.values.data(); }
  std::array<FaceView<double>, 3> transmissibilities();
  CellView<double> elevation() { return elevation_.data(); }
  /// Counts from 0, and is −1 where there is no fluid.
  CellView<int> region() { return region_.data(); }

  /// A field value that counts regions from 1, as numbers from 0. Refuses any other value.
  Buffer<B, int> number_regions(const FieldValue& value, int count, const char* list) const;
  void measure_cells();

 private:
  const Mesh<B>& mesh_;
  const Reservoir& reservoir_;
  Unknowns unknowns_;
  DiffusionView view_;
  Medium<B> medium_;
  SampledField<B> porosity_;
  Buffer<B> pore_volume_;
  Buffer<B> elevation_;
  Buffer<B, int> region_;
};

}  // namespace septa
