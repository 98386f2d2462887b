#include "solver/finite_volume/diffusion/cross_limiter.hpp"

#include "kernels/launch.hpp"
#include "solver/finite_volume/diffusion/cross_terms.hpp"

namespace septa {

template <class B>
void store_limited_cross_flows(const DiffusionView& view, CellView<const double> values,
                               FieldRange limits, std::array<CellView<double>, 2> work,
                               const FaceFields<B>& flows, CellView<const double> restored) {
  const Geometry geometry = view.geometry;
  const Subdomain& domain = geometry.domain;
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    FaceView<double> faces = flows[axis];
    CrossTerms<B>::face_flows(view, values, axis, faces);
    for_each_cell(B{}, "inner_cross_flows", domain.faces(axis), [=] SEPTA_HD(Cell face) {
      if (!lies_between_cells(geometry, face, axis)) faces[face] = 0;
    });
  }
  flows.close_rings(domain);

  const std::array<FaceView<double>, 3> cross = flows.fields();
  CellView<double> gain_shares = work[0];
  CellView<double> loss_shares = work[1];
  for_each_cell(B{}, "cross_shares", domain, [=] SEPTA_HD(Cell cell) {
    const Turnover moved = turnover(geometry.domain, cross, cell);
    const double conductance = view.total_conductance(cell);
    const auto share = [&](double amount, double room, double more) {
      // More room would be a little more accurate, but iterations would stop settling.
      const double most = 0.5 * conductance * larger(room, 0) + more;
      return amount > most ? most / amount : 1;
    };
    gain_shares[cell] = share(moved.gain, limits.highest - values[cell], 0);
    loss_shares[cell] =
        share(moved.loss, values[cell] - limits.lowest, restored == nullptr ? 0 : restored[cell]);
  });
  fill_halos(B{}, domain, {gain_shares, loss_shares});
  for (int axis = 0; axis < domain.dimensions; ++axis) {
    FaceView<double> faces = flows[axis];
    const Index stride = domain.stride[axis];
    for_each_cell(B{}, "limited_cross_flows", domain.faces(axis), [=] SEPTA_HD(Cell face) {
      const double upward = smaller(loss_shares[face - stride], gain_shares[face]);
      const double downward = smaller(gain_shares[face - stride], loss_shares[face]);
      if (faces[face] != 0) faces[face] *= faces[face] > 0 ? upward : downward;
    });
  }
}

template void store_limited_cross_flows(const DiffusionView&, CellView<const double>, FieldRange,
                                        std::array<CellView<double>, 2>,
                                        const FaceFields<CompiledBackend>&, CellView<const double>);

}  // namespace septa
