#pragma once
// Materials that change within a cell. Sampled at the centres alone, a barrier or a fracture
// thinner than a cell would vanish, and a thicker one would be rounded to whole cells.
//
// A half cell that layers cross takes their arithmetic mean if they lie along the flow. Otherwise
// it takes the harmonic mean on the line from its centre to the face (Tikhonov and Samarskii).

#include "grid/mesh.hpp"
#include "grid/sampler.hpp"
#include "solver/finite_volume/diffusion/diffusion_view.hpp"

namespace septa {

inline bool has_zones(const FieldValue& value) {
  return value.has_switch() && value.names_a_coordinate();
}

/// For the conductivity along one axis. `view` holds its samples at the centres, over `viscosity`
/// unless that is null, and the conductances that follow from those.
template <class B>
struct ThinZones {
  /// Writes the conductance of each face between cells or, `as_factors`, its ratio to the one in
  /// the view. Refuses conductors that are too thin to be joined up across oblique cells.
  /// Skips the faces where `mixed` is 0, and makes it so where no border passes; it may be null.
  /// Returns whether all that it looked at conduct.
  static bool resolve_faces(const DiffusionView& view, const Sampler<B>& conductivity, double time,
                            CellView<const double> viscosity, int axis, bool as_factors,
                            FaceView<double> result, FaceView<std::uint8_t> mixed);
  /// Writes the same ratio for the half cell at each boundary face normal to the axis; where the
  /// centre does not conduct, minus the conductivity itself.
  static void resolve_walls(const Mesh<B>& mesh, const DiffusionView& view,
                            const Sampler<B>& conductivity, double time,
                            CellView<const double> viscosity, int axis, double* factors);
  /// Adds what the faces' ratios bring to the slopes of the flows by a variable. The view holds the
  /// final conductances.
  static void add_face_slopes(const DiffusionView& view, const Sampler<B>& conductivity,
                              double time, CellView<const double> viscosity, int axis,
                              FaceView<const std::uint8_t> mixed, int variable,
                              CellView<const double> values, FaceView<double> by_below,
                              FaceView<double> by_above);
  /// Writes the slopes of the logarithms of the walls' ratios.
  static void store_wall_slopes(const Mesh<B>& mesh, const DiffusionView& view,
                                const Sampler<B>& conductivity, double time,
                                CellView<const double> viscosity, int axis, int variable,
                                double* slopes);
  /// For a coefficient that is taken at the centres alone: refuses zones that pass between them.
  static void require_none(const Geometry& geometry, const Sampler<B>& coefficient);
};

}  // namespace septa
