#pragma once

#include <deque>
#include <optional>

#include "solver/finite_volume/diffusion/kirchhoff.hpp"
#include "solver/finite_volume/face_fields.hpp"
#include "solver/finite_volume/laws.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// What a fluid adds to a diffusion equation.
struct Fluid {
  /// To Darcy's pressure.
  FieldValue viscosity = 1;
  VectorValue force{};
  const Flow* flow = nullptr;  ///< for its wells and exchanges
  bool carries_scalars = false;
  bool freezes = false;

  /// To a scalar that it carries: dispersion, by the volume flows through the faces as they stand
  /// whenever the medium is sampled.
  const Scalar* carried = nullptr;
  const std::array<FaceView<const double>, 3>* through = nullptr;
  bool has_wall_law = false;
};

/// A field value and its samples, halo included.
template <class B>
struct SampledField {
  Sampler<B> sampler;
  Buffer<B> values;

  SampledField(const Mesh<B>& mesh, const FieldValue& value, Rule rule,
               const Variables* variables = nullptr, Taken taken = Taken::at_centre)
      : sampler(mesh.geometry(), value, rule, variables, taken), values(mesh.new_field()) {}

  void sample(const Subdomain& domain, double time) {
    sampler.at_cells(time, values.data());
    fill_halo(B{}, domain, values.data());
  }
};

struct WettingView;

/// What a boundary face needs to know of the medium behind it.
struct WallMedium {
  std::array<NonlinearConductivity, 3> nonlinear{};
  const double* factors = nullptr;       ///< by face, from ThinZones; optional
  const WettingView* wetting = nullptr;  ///< on the host; null if the ground is always full
  const double* films = nullptr;  ///< by face: a conductance for the half cell's, or 0; optional
};

/// The conductivity of a diffusion equation, and the conductances of the faces between cells.
template <class B>
class Medium {
 public:
  /// Points the coefficients of `view` at this medium's arrays. Keeps references to all but
  /// `fluid`.
  Medium(const Mesh<B>& mesh, const DiffusionEquation& equation, const Fluid& fluid,
         const Unknowns& unknowns, DiffusionView& view);

  /// In time, or with the solution.
  bool varies() const { return varies_; }
  bool disperses() const { return through_ != nullptr; }
  bool force_varies() const { return force_varies_; }
  /// Those of its components that depend on the solution.
  std::vector<const Property<B>*> properties() const;
  const Sampler<B>& sampler(int axis) const { return diagonal_[axis]->field.sampler; }
  const std::optional<Property<B>>& property(int axis) const { return diagonal_[axis]->property; }

  /// From the next sample on, closes the cells that are more frozen than not. Keeps the pointer.
  void freeze(CellView<const double> liquid) { liquid_ = liquid; }
  void sample_force(double time);
  /// The conductances of boundary faces become 0.
  void sample(double time);

  std::array<FaceView<double>, 3> conductances() {
    return {conductance(0), conductance(1), conductance(2)};
  }
  FaceView<double> conductance(int axis) { return conductance_[axis].data(); }
  /// Null if it is 1.
  CellView<const double> viscosity() const {
    return viscosity_ ? viscosity_->values.data() : nullptr;
  }
  WallMedium at_walls() const;
  /// The flows' dependence on a variable through the conductivity; valid until the next call.
  Linearisation linearised(int variable);
  /// By boundary face, the slope of the logarithm of WallMedium's factor; likewise. Null for zeros.
  const double* wall_factor_slopes(int variable, int axis);

 private:
  struct Component {
    SampledField<B> field;
    std::optional<Property<B>> property{};  ///< over the viscosity
  };

  Component& add_component(const FieldValue& value, Rule rule, const FieldValue& viscosity);
  NonlinearConductivity nonlinear(int axis) const;
  void store_conductances(int axis, double time);
  void add_zone_slopes(int variable, int axis, std::array<FaceFields<B>, 2>& slopes);

  const Mesh<B>& mesh_;
  const DiffusionEquation& equation_;
  const Unknowns& unknowns_;
  DiffusionView& view_;
  std::deque<Component> components_;  ///< each distinct one once, or with dispersion all
  std::array<Component*, 3> diagonal_{};
  std::vector<SampledField<B>> forces_;
  std::optional<SampledField<B>> viscosity_;
  std::array<Buffer<B>, 2> dispersivities_;  ///< longitudinal and transverse; empty if uniform
  std::array<double, 2> uniform_dispersivities_{};
  std::optional<SampledField<B>> wet_;
  bool takes_inner_faces_ = false;
  double fluid_capacity_ = 0;
  const std::array<FaceView<const double>, 3>* through_ = nullptr;
  std::array<Buffer<B>, 3> conductance_;
  std::array<Buffer<B>, 3> zone_factors_;
  std::array<Buffer<B, std::uint8_t>, 3> mixed_faces_;  ///< empty if their factors are constant
  Buffer<B> wall_factors_;
  Buffer<B> wall_slopes_;
  Buffer<B> contact_resistances_;  ///< by filling + 1
  std::array<FaceFields<B>, 2> own_slopes_;
  std::array<FaceFields<B>, 2> other_slopes_;
  CellView<const double> liquid_{};
  double time_ = 0;  ///< of the last sample
  bool has_wall_law_;
  bool varies_ = false;
  bool force_varies_ = false;
};

}  // namespace septa
