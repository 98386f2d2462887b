#pragma once

#include <optional>

#include "grid/mesh.hpp"
#include "grid/sampler.hpp"
#include "solver/physics/diffusion/diffusion_view.hpp"
#include "solver/physics/problem.hpp"

namespace septa {

/// What Darcy's law adds to a diffusion equation.
struct Fluid {
  FieldValue viscosity = 1;
  VectorValue force;
};

/// A field value and its samples at the cell centres, halo included.
template <class B>
struct SampledField {
  Sampler<B> sampler;
  Buffer<B> values;

  SampledField(const Mesh<B>& mesh, const FieldValue& value, Rule rule)
      : sampler(mesh.geometry(), value, rule), values(mesh.new_field()) {}

  void sample(const Subdomain& domain, double time) {
    sampler.at_cells(time, values.data());
    fill_halo(B{}, domain, values.data());
  }
};

/// The material of a diffusion equation: its sampled coefficients, and the conductances of the
/// faces between cells.
template <class B>
class Medium {
 public:
  /// Points the coefficients of `view` at this medium's arrays.
  Medium(const Mesh<B>& mesh, const DiffusionEquation& equation, const Fluid& fluid,
         DiffusionView& view);

  bool varies_in_time() const { return varies_in_time_; }
  /// The conductances of boundary faces become 0.
  void sample(double time);
  double* conductance(int axis) { return conductance_[axis].data(); }
  /// Null if it is 1.
  const double* viscosity() const { return viscosity_ ? viscosity_->values.data() : nullptr; }

 private:
  const double* add_conductivity(const FieldValue& value, Rule rule);

  const Mesh<B>& mesh_;
  const DiffusionEquation& equation_;
  DiffusionView& view_;
  std::vector<SampledField<B>> conductivities_;  ///< each distinct component once
  std::vector<SampledField<B>> forces_;
  std::optional<SampledField<B>> viscosity_;
  std::optional<SampledField<B>> capacity_;
  std::array<Buffer<B>, 3> conductance_;
  bool varies_in_time_ = false;
};

}  // namespace septa
