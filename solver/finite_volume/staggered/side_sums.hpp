#pragma once
// For files with kernels.

#include "grid/cut_cells.hpp"
#include "kernels/later_total.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"
#include "solver/finite_volume/staggered/side_flows.hpp"

namespace septa {

SEPTA_HD inline double inward_velocity(const Range& layout, const VelocityBlend& u,
                                       const BoundaryFace& face) {
  const int axis = axis_of(face.side);
  return is_high(face.side) ? -u(axis, beyond(layout, face)) : u(axis, face.cell);
}

/// Sums rate(face number, inward volume flow) by side.
template <class B, class Rate>
Later<SideFlows> sum_over_sides(B backend, const Mesh<B>& mesh, VelocityBlend u, Rate rate) {
  const Geometry geometry = mesh.geometry();
  const bool is_cut = mesh.of_fluid().has_shapes() && !mesh.shape().thickness.varies_in_space();
  const CutView cut = is_cut ? mesh.of_fluid().cuts()->view() : CutView{};
  const BoundaryFace* faces = mesh.faces();
  const Location* locations = mesh.face_locations();
  const Range range = mesh.face_runs().front().range();
  if (range.box.empty() && !mesh.domain().is_split()) return [] { return SideFlows{}; };
  const auto later =
      global_total_later(backend, "side_sums", mesh.domain(), range, [=] SEPTA_HD(Cell n) {
        const BoundaryFace face = faces[n];
        const Cell cell = cell_of(face, locations[n]);
        const int axis = axis_of(face.side);
        const double area =
            is_cut ? geometry.flat_area(cell, axis) * cut.open(geometry.face(cell, face.side), axis)
                   : geometry.face_area(cell, face.side);
        const double value = rate(n, area * inward_velocity(geometry.domain, u, face));
        return on_side(face.side, value, std::fabs(value));
      });
  return [later] {
    const SideTotals sums = later();
    SideFlows flows{{}, sums.sum(6)};
    std::copy_n(sums.values.begin(), 6, flows.inward.begin());
    return flows;
  };
}

}  // namespace septa
