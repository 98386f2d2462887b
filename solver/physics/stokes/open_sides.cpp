#include "solver/physics/stokes/open_sides.hpp"

#include "kernels/launch.hpp"
#include "solver/finite_volume/staggered/side_faces.hpp"

namespace septa {
namespace {

/// Calls body(FaceOnSide, SideView) for the open faces normal to an axis, or to any if it is -1.
/// No two calls at once share a cell.
template <class B, class Body>
void for_each_open_face(const OpenSides<B>& sides, const char* name, int axis, Body body) {
  if (!sides.boundaries.outlets_fix_pressure()) return;
  const SideFaces faces(sides.mesh, sides.view.walls, sides.boundaries.views());
  const auto visit = [=] SEPTA_HD(Cell n) {
    if (const FaceOnSide at = faces[n]; is_open(at.kind)) body(at, faces.side(n));
  };
  for (const FaceGroup& group : sides.mesh.face_groups())
    if (group.boundary < 6 && (axis < 0 || axis_of(group.side) == axis))
      for_each_cell(B{}, name, group.range(), seldom(visit));
}

}  // namespace

template <class B>
void OpenSides<B>::store_weights(const std::array<FaceView<float>, 3>& weights) const {
  const WallStress stress = view;
  if (boundaries.outlets_fix_pressure()) {
    const SideFaces faces(mesh, view.walls, boundaries.views());
    for_each_cell(B{}, "close_sides", faces.range,
                  [=] SEPTA_HD(Cell n) { weights[faces[n].axis][faces[n].face] = 0; });
  }
  for_each_open_face(
      *this, "open_weights", -1, [=] SEPTA_HD(const FaceOnSide& at, const SideView&) {
        const double across = stress.plain.coupling(at.face, at.axis, at.axis, at.inward > 0);
        weights[at.axis][at.face] = weight_for((stress.diagonal(at.face, at.axis) + across) / 2);
      });
}

template <class B>
void OpenSides<B>::add_pressures(const VelocityFields& load) const {
  for_each_open_face(
      *this, "open_pressures", -1, [=] SEPTA_HD(const FaceOnSide& at, const SideView& side) {
        load[at.axis][at.face] += at.inward * at.area * side.traction[at.axis][at.entry];
      });
}

template <class B>
void OpenSides<B>::net_force(int a, const VelocityView& u, CellView<const double> pressure,
                             const double* load, double* force) const {
  const WallStress stress = view;
  for_each_open_face(*this, "open_force", a, [=] SEPTA_HD(const FaceOnSide& at, const SideView&) {
    const StressView& plain = stress.plain;
    const Geometry& geometry = plain.geometry;
    const bool is_near = stress.walls.is_near(at.face);
    double along = is_near ? -stress.wall_force(&u, at.face, a, stress.walls.node(at.face, a)) : 0;
    for (int b = 0; b < geometry.domain.dimensions; ++b)
      if (b != a)
        along += plain.side_area(at.face, a, b) *
                 (plain.stress(u, at.face, a, b, true) - plain.stress(u, at.face, a, b, false));
    const double normal = plain.stress(u, at.face, a, a, at.inward > 0) -
                          (is_near ? stress.false_stress(u, at.cell) : 0);
    force[at.face] =
        (load == nullptr ? 0 : load[at.face]) + along / 2 +
        at.inward * (geometry.flat_area(at.cell, a) * normal - at.area * pressure[at.cell]);
  });
}

template <class B>
void OpenSides<B>::anchor(const std::array<FaceView<const float>, 3>& weights,
                          const StencilView& matrix) const {
  for_each_open_face(*this, "anchor", -1, [=] SEPTA_HD(const FaceOnSide& at, const SideView&) {
    const double inner = -(at.inward > 0 ? matrix.upper : matrix.lower)[at.axis][at.cell];
    const double own = at.area * weights[at.axis][at.face];
    matrix.centre[at.cell] += std::fmax(2 * inner, own * own);
  });
}

template struct OpenSides<CompiledBackend>;

}  // namespace septa
