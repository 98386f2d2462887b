#pragma once
// The law of the wall: what a turbulent layer that is too thin for the grid hands to its wall.

#include <cmath>

#include "grid/sampler.hpp"

namespace septa {

/// A viscosity that is one number, or a field with zeros where there is no fluid.
struct ViscosityView {
  double uniform = 0;  ///< 0 if there is a field
  CellView<const double> field{};

  SEPTA_HD double at(Index cell) const { return field == nullptr ? uniform : field[cell]; }
  /// On the face between a cell and the one `stride` before it.
  SEPTA_HD double at_node(Index node, Index stride) const {
    if (field == nullptr) return uniform;
    const double above = field[node];
    const double below = field[node - stride];
    return above > 0 && below > 0 ? (above + below) / 2 : above + below;
  }
};

/// A viscosity or a conductivity whose formula grows away from a wall stands for eddies, which the
/// law has in it already. This gives what is left of it on the wall itself.
struct MolecularPart {
  FormulaView formula{};  ///< empty if it names no coordinate
  double time = 0;

  template <class B>
  static MolecularPart of(const Sampler<B>& sampler, double time) {
    if (!sampler.value().names_a_coordinate()) return {};
    return {sampler.view(time), time};
  }

  /// Of the `whole` at a place in a cell, at a distance from a wall with this inward normal.
  SEPTA_HD double operator()(double whole, Cell cell, const Point& place, const Point& normal,
                             double distance) const {
    if (formula.code == nullptr) return whole;
    const Point wall = moved(place, normal, -(1 - 1e-9) * distance);
    return std::fmin(std::fmax(formula(Site<double>(wall, time, cell)), 1e-7 * whole), whole);
  }
};

/// What the law needs to know of a viscosity.
struct WallViscosity : ViscosityView {
  MolecularPart molecular{};
};

/// A rough wall takes at least what a smooth one would.
struct WallLaw {
  static constexpr double karman = 0.41;
  static constexpr double intercept = 5.2;  ///< B in u⁺ = ln(y⁺)/κ + B
  static constexpr double turbulent_prandtl = 0.85;

  double speed;     ///< along the wall
  double distance;  ///< from it
  double viscosity;
  double roughness;

  /// y⁺ at a smooth wall, by Newton's method on the profile of Reichardt (1951), which runs from
  /// the viscous sublayer into the logarithmic one.
  SEPTA_OUT_OF_LINE SEPTA_HD double wall_units() const {
    const double reynolds = speed * distance / viscosity;
    double y = std::sqrt(reynolds);
    if (reynolds < 1e-3) return y;
    y += reynolds / 20;
    const double lift = intercept - std::log(karman) / karman;
    for (int iteration = 0; iteration < 5; ++iteration) {
      const double slow = std::exp(-y / 11);
      const double fast = std::exp(-y / 3);
      const double u = std::log1p(karman * y) / karman + lift * (1 - slow - y / 11 * fast);
      const double slope = 1 / (1 + karman * y) + lift / 11 * (slow + (y / 3 - 1) * fast);
      y -= (y * u - reynolds) / (u + y * slope);
    }
    return y;
  }
  /// The stress over the speed if roughness alone counts. Among the roughness the logarithm would
  /// vanish, so it is held at 1.
  SEPTA_HD double rough_drag() const {
    if (!(roughness > 0)) return 0;
    const double ratio = karman / std::fmax(std::log1p(distance / roughness), 1.0);
    return ratio * ratio * speed;
  }

  /// The stress over the speed [m/s].
  SEPTA_HD double drag() const {
    if (!(viscosity > 0)) return rough_drag();
    const double friction_velocity = wall_units() * viscosity / distance;
    return std::fmax(
        speed > 0 ? friction_velocity * friction_velocity / speed : viscosity / distance,
        rough_drag());
  }
  /// The flux of a scalar over its difference [m/s]: after Kader (1981) at a smooth wall, and by
  /// Reynolds' analogy at a rough one.
  SEPTA_HD double transfer(double diffusivity) const {
    const double rough = rough_drag() / turbulent_prandtl;
    if (!(viscosity > 0 && diffusivity > 0 && speed > 0)) return rough;
    const double prandtl = viscosity / diffusivity;
    const double y = wall_units();
    const double blend = 0.01 * std::pow(prandtl * y, 4) / (1 + 5 * std::pow(prandtl, 3) * y);
    const double offset = std::pow(3.85 * std::cbrt(prandtl) - 1.3, 2) + 2.12 * std::log(prandtl);
    const double profile = prandtl * y * std::exp(-blend) +
                           (2.12 * std::log1p(y) + offset) * std::exp(-1 / (blend + 1e-300));
    return std::fmax(rough, y * viscosity / (distance * profile));
  }
};

}  // namespace septa
