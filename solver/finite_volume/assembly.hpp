#pragma once
// The kernels of Assembly, for the files that compile a law.

#include "kernels/launch.hpp"
#include "kernels/overlap.hpp"
#include "solver/finite_volume/conservation_law.hpp"
#include "solver/finite_volume/face_fields.hpp"

namespace septa {

template <class B, ConservationLaw Law>
void Assembly<B, Law>::store_net_inflow(const Law& law, const Subdomain& domain,
                                        const ValuesOf<Law>& values, CellView<double> inflow,
                                        const FieldSet& stale) {
  const Range layout = domain;
  const auto store = [=] SEPTA_HD(Cell cell) {
    store_net_inflow_of(law, layout, values, inflow, cell);
  };
  overlap_halos<B>(domain, stale, nullptr, [&](const Range& cells, FaceView<double> /*sum*/) {
    for_each_cell(B{}, "net_inflow", cells, store);
  });
}

template <class B, ConservationLaw Law>
void Assembly<B, Law>::add_jacobian(const Law& law, const Subdomain& domain,
                                    const SeedsOf<Law>& seeds, double rate, bool keep,
                                    const JacobianBlock& block) {
  const auto add_rows = [=] SEPTA_HD(Cell cell) {
    add_jacobian_rows<0>(law, domain, seeds, rate, keep, block, cell);
  };
  for_each_cell(B{}, "jacobian", domain, seldom(add_rows));
}

template <class B, ConservationLaw Law>
template <int Axes>
void Assembly<B, Law>::store_jacobian(const Law& law, const Subdomain& domain,
                                      const SeedsOf<Law>& seeds, double rate,
                                      const JacobianBlock& block) {
  for_each_cell(B{}, "system_jacobian", domain, [=] SEPTA_HD(Cell cell) {
    add_jacobian_rows<Axes>(law, domain, seeds, rate, false, block, cell);
  });
}

template <class B, ConservationLaw Law>
void Assembly<B, Law>::add_fluxes(const Law& law, const Geometry& geometry,
                                  CellView<const double> values, CellView<const double> datum,
                                  double weight, const std::array<FaceView<double>, 3>& fluxes) {
  for (int axis = 0; axis < geometry.domain.dimensions; ++axis) {
    const Index stride = geometry.domain.stride[axis];
    FaceView<double> sum = fluxes[axis];
    for_each_cell(B{}, "fluxes", geometry.domain, [=] SEPTA_HD(Cell face) {
      if (lies_between_cells(geometry, face, axis))
        sum[face] +=
            weight * law.flux({face, axis}, values[face - stride], values[face], datum[face]);
    });
  }
}

}  // namespace septa
