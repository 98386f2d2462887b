#include "solver/finite_volume/diffusion/contacts.hpp"

#include "kernels/global_sum.hpp"

namespace septa {

/// Fluid passes through the corners of the solid's cells, and what it gains there counts too.
template <class B>
void Contacts<B>::add_inflows(const DiffusionOperator<B>& diffusion, AnyValues values,
                              const CarryingFlows& flows, Inflows& inflows) {
  const Mesh<B>& mesh = diffusion.mesh();
  const DiffusionView view = diffusion.view();
  const Contact* contacts = mesh.contacts().data();
  const Range all = Range::flat(static_cast<int>(mesh.contacts().size()));
  for (const Conductor& conductor : diffusion.equation().conductors) {
    const int solid = conductor.solid;
    const auto handed = [=] SEPTA_HD(Cell n) {
      const Geometry& geometry = view.geometry;
      const auto [cell, side, area] = contacts[n];
      const Cell next = geometry.neighbour(cell, side);
      if (geometry.filling[cell] != solid) return Sum{};
      const int axis = axis_of(side);
      const Cell face = geometry.face(cell, side);
      double leaving = flows.fluid_capacity == 0 || flows.flow[axis] == nullptr
                           ? 0
                           : outward(side) * flows.fluid_capacity * flows.flow[axis][face];
      // Without shapes, no fluid enters a solid's cells.
      if (flows.open[axis] != nullptr)
        leaving *= flows.open[axis][face] * geometry.flat_area(cell, axis);
      const double conducted = geometry.filling[next] == no_solid
                                   ? view.conductance[axis][face] * (values[cell] - values[next])
                                   : 0;
      return Sum{{conducted + leaving * values[leaving > 0 ? cell : next]}};
    };
    inflows.through[6 + solid] +=
        global_total(B{}, "contact_flows", mesh.domain(), all, seldom(handed)).sum();
  }
}

template struct Contacts<CompiledBackend>;

}  // namespace septa
