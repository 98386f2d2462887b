#include "solver/finite_volume/diffusion/cross_terms.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/face_fields.hpp"

namespace septa {
namespace {

/// The two-point flows of a field that is 1 in one cell and 0 elsewhere.
struct UnitFlow {
  const DiffusionView& view;
  Index warm;
  SEPTA_HD double operator()(Cell cell, int axis) const {
    if (cell.at == warm) return -view.conductance[axis][cell];
    return cell - view.geometry.domain.stride[axis] == warm ? view.conductance[axis][cell] : 0;
  }
};

/// Entries come from applying the scheme to unit fields, so matrix and residual cannot disagree.
SEPTA_HD inline double cross_entry(const DiffusionView& view, Cell row, Int3 band) {
  const Subdomain& domain = view.geometry.domain;
  const Int3 column{row.i + band[0], row.j + band[1], row.k + band[2]};
  if (!domain.is_cell(column)) return 0;
  const UnitFlow flow{view, domain.cell(column)};
  double outflow = 0;
  for (int side = 0; side < 2 * domain.dimensions; ++side) {
    const int direction = is_high(side) ? 1 : -1;
    const int along = band[axis_of(side)];
    const int aside = std::abs(band[0]) + std::abs(band[1]) + std::abs(band[2]) - std::abs(along);
    if (along == -direction || aside > 1) continue;  // out of this face's reach
    outflow += direction * cross_flow(view, flow, view.geometry.face(row, side), axis_of(side));
  }
  return outflow;
}

/// cross_flow() where it needs only central differences, in a form that vectorises; else NaN.
template <int Axis, class B>
void store_inner_flows(B backend, const DiffusionView& on, CellView<const double> temperature,
                       FaceView<double> flows) {
  const DiffusionView view = on;
  for_each_cell(backend, "cross_flows", view.geometry.domain.faces(Axis), [=] SEPTA_HD(Cell face) {
    const Geometry& geometry = view.geometry;
    double sum = 0;
    SEPTA_UNROLL
    for (int n = 0; n < 4; ++n) {
      const int b = (Axis + 1 + n / 2) % 3;
      if (b >= geometry.domain.dimensions) continue;
      const Cell cell = geometry.domain.shifted(face, Axis, -(n % 2));
      const Index step = geometry.domain.step(b);
      CellView<const double> conductivity = view.conductivity[b];
      const double own = temperature[cell];
      const double along = view.conductance[b][cell] * (temperature[cell - step] - own) +
                           view.conductance[b][cell + step] * (own - temperature[cell + step]);
      const double normal = view.conductivity[Axis][cell];
      const double term = view.cross_conductivity[Axis + b - 1][cell] / normal * along *
                          geometry.extent(cell, Axis) /
                          (4 * conductivity[cell] * geometry.area(cell, b));
      const double around = smaller(conductivity[cell - step], conductivity[cell + step]);
      sum += normal == 0 || conductivity[cell] == 0 ? 0 : (around == 0 ? NAN : term);
    }
    flows[face] = view.conductance[Axis][face] == 0 ? 0 : view.conductance[Axis][face] * sum;
  });
}

}  // namespace

template <class B>
void CrossTerms<B>::face_flows(const DiffusionView& view, CellView<const double> temperature,
                               int axis, FaceView<double> flows) {
  constexpr std::array kernels{store_inner_flows<0, B>, store_inner_flows<1, B>,
                               store_inner_flows<2, B>};
  const bool is_plain = view.force[0] == nullptr && view.remainder == nullptr;
  if (is_plain) kernels[axis](B{}, view, temperature, flows);
  const auto store = [=] SEPTA_HD(Cell face) {
    if (!is_plain || std::isnan(flows[face]))
      flows[face] = cross_flow(view, FlowOf{view, temperature}, face, axis);
  };
  // The ends of the rows go apart, or on a GPU each would hold up a warp of plain faces.
  const Range all = view.geometry.domain.faces(axis);
  const int last = all.box.end[0] - 1;
  for (const auto& [begin, end] : {std::pair(0, 1), {1, last}, {std::max(last, 1), last + 1}})
    if (begin < end)
      for_each_cell(B{}, "cross_flows_at_walls", all.over(all.box.with(0, begin, end)),
                    seldom(store));
}

template <class B>
SideTotals CrossTerms<B>::side_flows(const Mesh<B>& mesh, const DiffusionView& view,
                                     CellView<const double> temperature) {
  const BoundaryFace* faces = mesh.faces();
  const Location* locations = mesh.face_locations();
  const auto through = [=] SEPTA_HD(Cell n) {
    const int side = faces[n].side;
    const Cell face = view.geometry.face(cell_of(faces[n], locations[n]), side);
    const double flow = cross_flow(view, FlowOf{view, temperature}, face, axis_of(side));
    return on_side(side, is_high(side) ? -flow : flow, std::fabs(flow));
  };
  return global_total(B{}, "boundary_cross_flows", mesh.domain(), mesh.face_runs().front().range(),
                      seldom(through));
}

template <class B>
void CrossTerms<B>::add_entries(const DiffusionView& view, const StencilView& matrix) {
  for (int a = -1; a < matrix.bands; ++a) {
    double* entries = a < 0 ? matrix.centre : matrix.lower[a];
    const Int3 band = a < 0 ? Int3{} : matrix.band[a];
    for_each_cell(B{}, "cross_entries", view.geometry.domain,
                  [=] SEPTA_HD(Cell cell) { entries[cell] += cross_entry(view, cell, band); });
  }
}

template struct CrossTerms<CompiledBackend>;

}  // namespace septa
