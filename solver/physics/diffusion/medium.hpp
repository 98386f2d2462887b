#pragma once

#include <optional>

#include "grid/mesh.hpp"
#include "grid/sampler.hpp"
#include "solver/physics/diffusion/diffusion_view.hpp"
#include "solver/physics/problem.hpp"

namespace septa {

/// What a fluid adds to a diffusion equation.
struct Fluid {
  /// To Darcy's pressure.
  FieldValue viscosity = 1;
  VectorValue force{};
  const ScalarSpan* scalars = nullptr;  ///< which those two may follow
  const Flow* flow = nullptr;           ///< for its wells and exchanges
  bool carries_scalars = false;

  /// To a scalar that it carries: dispersion, by the volume flows through the faces as they stand
  /// whenever the medium is sampled.
  const Scalar* carried = nullptr;
  const std::array<const double*, 3>* through = nullptr;
};

/// A field value and its samples at the cell centres, halo included.
template <class B>
struct SampledField {
  Sampler<B> sampler;
  Buffer<B> values;

  SampledField(const Mesh<B>& mesh, const FieldValue& value, Rule rule,
               const ScalarSpan* scalars = nullptr)
      : sampler(mesh.geometry(), value, rule, scalars), values(mesh.new_field()) {}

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

  /// Values that follow scalars count as varying.
  bool varies_in_time() const { return varies_in_time_; }
  bool force_varies_in_time() const { return force_varies_; }
  bool follows_scalars() const { return follows_scalars_; }
  void sample_force(double time);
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
  std::vector<SampledField<B>>
      conductivities_;  ///< each distinct component once, or with dispersion all
  std::vector<SampledField<B>> forces_;
  std::optional<SampledField<B>> viscosity_;
  std::optional<SampledField<B>> capacity_;
  std::vector<SampledField<B>> dispersivities_;  ///< longitudinal and transverse
  double fluid_capacity_ = 0;
  const std::array<const double*, 3>* through_ = nullptr;
  std::array<Buffer<B>, 3> conductance_;
  bool varies_in_time_ = false;
  bool force_varies_ = false;
  bool follows_scalars_ = false;
};

}  // namespace septa
