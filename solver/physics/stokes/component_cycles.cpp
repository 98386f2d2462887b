#include "solver/physics/stokes/component_cycles.hpp"

#include "kernels/launch.hpp"
#include "solver/linear/multigrid/multigrid.hpp"

namespace septa {

template <class B>
ComponentCycles<B>::ComponentCycles(const ViscousLevel<B>& level, double* scratch)
    : level_(level), scratch_(scratch) {
  const Subdomain& domain = level.domain();
  for (int a = 0; a < domain.dimensions; ++a)
    cycles_.push_back(make_multigrid(
        blocks_.emplace_back(domain, star_stencil(domain.dimensions), Symmetry::symmetric)));
}

/// One node is tied down, since nothing else may hold the component.
template <class B>
void ComponentCycles<B>::set_up() {
  const ViscousView view = level_.view();
  for (int a = 0; a < std::ssize(blocks_); ++a) {
    const StencilView matrix = blocks_[a].view();
    const auto assemble = [=] SEPTA_HD(Cell node) {
      const Geometry& geometry = view.stresses.geometry;
      const bool is_free = view.relaxation[a][node] > 0;
      double centre = view.drag[0] == nullptr ? 0 : view.drag[a][node];
      for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
        const double coupling = view.stresses.coupling(node, a, axis_of(side), is_high(side));
        centre += coupling;
        if (!is_high(side))
          matrix.lower[axis_of(side)][node] =
              is_free && view.relaxation[a][geometry.neighbour(node, side)] > 0 ? -coupling : 0;
      }
      const Int3 place = geometry.domain.global(node.ijk());
      if (place[0] + place[1] + place[2] == 0) centre *= 2;
      matrix.centre[node] = is_free && centre > 0 ? centre : 1;
    };
    for_each_cell(B{}, "viscous_block", level_.domain(), seldom(assemble));
    blocks_[a].share_rows();
    cycles_[a]->refresh();
  }
}

template <class B>
void ComponentCycles<B>::add(double factor, double* force, double* velocity) {
  const double* found = scratch_;
  for (int a = 0; a < std::ssize(cycles_); ++a) {
    const Index start = a * level_.domain().size;
    const float* relaxation = level_.relaxation[a];
    cycles_[a]->apply(force + start, scratch_, nullptr);
    for_each_cell(B{}, "add_component", level_.domain(), [=] SEPTA_HD(Cell node) {
      velocity[start + node] += (relaxation[node] == 0 ? 0 : factor) * found[node];
    });
  }
}

template class ComponentCycles<CompiledBackend>;

}  // namespace septa
