#pragma once
// What a cell stores: M(T) = ∫ capacity dT + latent heat. M is what a step conserves, so the
// capacity that the equations see is the secant one, its mean over the step's change.

#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/finite_volume/laws.hpp"
#include "solver/finite_volume/property.hpp"

namespace septa {

/// The enthalpy method. The temperature cannot tell how much has melted, so Newton's unknown is
/// θ = T + latent content / capacity, with one capacity for the whole grid.
struct MeltingView {
  CellView<const double> at{};  ///< null if nothing melts
  CellView<const double> latent{};
  double range = 0;
  double capacity = 1;

  struct Phase {
    double temperature;
    double content;
  };

  SEPTA_HD Phase shifted(Index cell, Phase phase, double change) const {
    if (at == nullptr) return {phase.temperature + change, 0};
    const double theta = phase.temperature + phase.content / capacity + change;
    const double solidus = at[cell] - range / 2;
    const double liquid = (theta - solidus) / (latent[cell] / capacity + range);
    if (!(liquid > 0)) return {theta, 0};
    if (liquid >= 1) return {theta - latent[cell] / capacity, latent[cell]};
    return {solidus + liquid * range, liquid * latent[cell]};
  }
  /// dT/dθ. It stays a little above 0, so that a steady Jacobian is not singular.
  SEPTA_HD double slope(Index cell, Phase phase) const {
    if (at == nullptr || phase.content <= 0 || phase.content >= latent[cell]) return 1;
    return std::fmax(range / (range + latent[cell] / capacity), 1e-12);
  }
  /// At its melting point, a pure substance counts as solid.
  SEPTA_HD double liquid_at(Index cell, double temperature) const {
    const double liquid = (temperature - at[cell] + range / 2) / range;
    return liquid > 0 && latent[cell] > 0 ? std::fmin(liquid, 1.0) : 0;
  }
};

/// A field of corrections, perhaps interleaved with those of other unknowns.
struct Corrections {
  CellView<double> values;
  int spacing = 1;

  SEPTA_HD double& operator[](Index cell) const { return values[cell * spacing]; }
};

template <class B>
class Storage {
 public:
  /// Points the capacity of `view` at its own. Keeps all references.
  Storage(const Mesh<B>& mesh, const DiffusionEquation& equation, const Unknowns& unknowns,
          DiffusionView& view);

  bool varies() const { return capacity_.varies_in_time() || capacity_.follows_scalars(); }
  bool melts() const { return melting_.at != nullptr; }
  /// False if M is the capacity times the unknown.
  bool is_nonlinear() const { return melts() || follows_itself_; }
  const Property<B>* property() const { return property_ ? &*property_ : nullptr; }

  /// Over the own variable's stretch of time, from its start to its end.
  void sample(double time);
  /// A capacity that is linear in time between its values at two times, and stands at this share.
  struct Between {
    double from;
    double to;
    double share;
  };
  /// Later samples are of that. Without one, they are at the middle of the stretch again.
  void stand(std::optional<Between> between) { between_ = between; }
  void sample_property(double time, CellView<double> secant, CellView<double> tangent);
  /// Subtracts rate × ∂M/∂variable, beyond what the secant capacity gives.
  void subtract_slopes(int variable, double rate, CellView<double> in_cell) const;

  /// Shortens Newton's corrections where they would leap over a peak of the capacity.
  void shorten(CellView<const double> values, Corrections corrections) const;
  /// values = those that store `gained` more than `start` does. Step × `leak`, if given, stores
  /// too, and its part leaves `gained`.
  void invert(CellView<const double> start, CellView<double> gained, CellView<const double> leak,
              double step, CellView<double> values);

  // The rest is for a scalar that melts.
  /// The liquid fraction between steps.
  CellView<double> liquid() { return liquid_.data(); }
  /// Of the iterate: the latent content per volume, and each cell's gain since the start.
  CellView<double> content() { return content_.data(); }
  CellView<const double> latent_gain() const { return gain_.data(); }
  /// Sets the iterate to the present liquid fraction or, if `values` is given, to suit those.
  void reset_content(CellView<const double> values = nullptr);
  void advance(Corrections corrections, double share, CellView<double> values);
  /// The arguments of the laws of T and of latent heat, by θ.
  std::array<Argument, 2> arguments(CellView<const double> values);
  /// Fills the content's halo, and returns what the flow carries through the sides.
  Inflows carry_in(const LatentHeatLaw& law, const FaceLaws& faces);
  /// Makes the iterate the present, and returns what that has stored.
  Budget accept();

 private:
  const Mesh<B>& mesh_;
  const FieldValue& capacity_;
  const Unknowns& unknowns_;
  const DiffusionView& view_;
  bool follows_itself_;
  std::optional<Sampler<B>> sampler_;
  std::optional<Property<B>> property_;
  Buffer<B> secant_;
  Buffer<B> tangent_;
  std::optional<Between> between_;
  std::array<Buffer<B>, 2> at_start_;  ///< the secant and the tangent

  MeltingView melting_;
  Buffer<B> melting_point_;
  Buffer<B> latent_;
  Buffer<B> liquid_;
  Buffer<B> content_;
  Buffer<B> gain_;
  std::array<Buffer<B>, 2> slopes_;
};

}  // namespace septa
