#pragma once
// The laws of a scalar. Coefficients that depend on the solution are sampled once for each Newton
// iterate, with their derivatives, so that no kernel here runs the interpreter of formulas.

#include "solver/finite_volume/conservation_law.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"

namespace septa {

/// Storage, two-point conduction and sources, and the monotone part of advection.
template <bool IsCarried>
struct ScalarLaw {
  DiffusionView view;
  std::array<FaceView<const double>, 3> from_below{};  ///< see AdvectionTerms
  std::array<FaceView<const double>, 3> from_above{};

  template <class T>
  SEPTA_HD T accumulation(Cell cell, T value) const {
    return view.storage(cell) * value;
  }

  template <class T>
  SEPTA_HD T flux(Face face, T below, T above, T datum) const {
    const T conducted = view.conductance[face.axis][face] * (below - above);
    if constexpr (!IsCarried)
      return conducted;
    else
      return conducted + from_below[face.axis][face] * (below - datum) -
             from_above[face.axis][face] * (above - datum);
  }

  template <class T>
  SEPTA_HD T source(Cell cell, T value) const {
    T gain(view.supply == nullptr ? 0 : view.supply[cell]);
    if (view.leak != nullptr) gain = gain - view.leak[cell] * value;
    // Connections add their flows themselves, from differences.
    if constexpr (!std::is_same_v<T, double>) {
      if (view.connected != nullptr) gain = gain - view.connected[cell] * variation(value);
    }
    return gain;
  }
};

/// Latent heat: its content per volume is stored, and carried upwind by a flow.
struct LatentHeatLaw {
  Geometry geometry;
  std::array<FaceView<const double>, 3> flow{};  ///< through each face; null along axes without any
  bool is_per_area = false;
  std::array<FaceView<const double>, 3> open{};  ///< the share of that area; optional

  template <class T>
  SEPTA_HD T accumulation(Cell cell, T content) const {
    return geometry.volume(cell) * content;
  }

  SEPTA_HD double volume_flow(Face face) const {
    if (flow[face.axis] == nullptr) return 0;
    if (!is_per_area) return flow[face.axis][face];
    return flow[face.axis][face] * geometry.flat_area(face.above, face.axis) *
           (open[face.axis] == nullptr ? 1 : open[face.axis][face]);
  }

  template <class T>
  SEPTA_HD T flux(Face face, T below, T above, T datum) const {
    const double volume = volume_flow(face);
    return volume * ((volume > 0 ? below : above) - datum);
  }

  template <class T>
  SEPTA_HD T source(Cell /*cell*/, T /*content*/) const {
    return T(0);
  }
};

/// What the sampled coefficients add to a Jacobian, by the chain rule. Each field may be null.
struct Linearisation {
  CellView<const double> in_cell{};  ///< ∂/∂u of the inflow, less that of the rate of accumulation
  std::array<FaceView<const double>, 3> by_below{};  ///< ∂F/∂u on either side of a face
  std::array<FaceView<const double>, 3> by_above{};

  template <class T>
  SEPTA_HD T accumulation(Cell /*cell*/, T /*value*/) const {
    return T(0);
  }

  template <class T>
  SEPTA_HD T flux(Face face, T below, T above, T /*datum*/) const {
    if (by_below[face.axis] == nullptr) return T(0);
    return by_below[face.axis][face] * variation(below) +
           by_above[face.axis][face] * variation(above);
  }

  template <class T>
  SEPTA_HD T source(Cell cell, T value) const {
    return (in_cell == nullptr ? 0 : in_cell[cell]) * variation(value);
  }
};

}  // namespace septa
