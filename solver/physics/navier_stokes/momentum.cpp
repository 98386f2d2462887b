#include "solver/physics/navier_stokes/momentum.hpp"

#include "kernels/batch.hpp"
#include "kernels/overlap.hpp"
#include "kernels/shared_lines.hpp"
#include "kernels/split_lines.hpp"

namespace septa {
namespace {

/// In 3-D: ten values a cell, or seven in the first stage.
template <int Dimensions, class B>
void advance_explicitly(B backend, const Geometry& geometry, const Range& nodes,
                        const MomentumStage& data, CellView<const double> pressure,
                        double viscosity, Point force, const double* drive) {
  const double weight = data.stage.weight;
  const double keep = any(data.implicit) ? 0 : 1;
  const double step = data.step;
  const VelocityView start = data.start;
  const VelocityView u = data.current;
  const VelocityFields next = data.next;
  for_each_cell(backend, "momentum", nodes, [=] SEPTA_HD(Cell node) {
    std::array<double, Dimensions> result{};
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const double rate = acceleration<Dimensions>(geometry, u, pressure, viscosity, node, a) +
                          (force[a] + drive[a]);
      result[a] = keep * start[a][node] + weight * (u[a][node] - start[a][node] + step * rate);
    }
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) next[a][node] = result[a];
  });
}

/// The rows of 1 − factor × mobility × ∂²/∂axis².
template <int Axis>
struct ViscousRows {
  const double* table;
  int length;
  double factor;
  FaceView<const double> mobility;
  const double* rhs;

  SEPTA_HD TridiagonalRow operator()(Cell node) const {
    const double scale = mobility == nullptr ? factor : factor * mobility[node];
    const double* row = table + node.along(Axis);
    return {scale * row[0], 1 + scale * row[length], scale * row[2 * length], rhs[node]};
  }
};

template <int Axis, class B>
void viscous_sweep(B backend, const Subdomain& domain, const Range& nodes,
                   const ViscousRows<0>& rows, FaceView<const double> base,
                   FaceView<double> values) {
  const ViscousRows<Axis> along{rows.table, rows.length, rows.factor, rows.mobility, rows.rhs};
  const StoreIncrement store{base, values};
  if (rows.mobility == nullptr &&
      try_shared_lines(backend, domain, nodes, Axis, along, rows.rhs, store))
    return;
  solve_whole_lines<Axis, RowSource::tables>(backend, "viscous_lines", domain, nodes, along, store);
}

std::vector<double> tabulate(const GridAxis& line, bool normal, std::array<bool, 2> holds_fluid) {
  const int cells = line.cells();
  const std::vector<double> widths = line.widths();
  const auto width = [&](int i) {
    return widths[line.periodic ? (i + cells) % cells : std::clamp(i, 0, cells - 1)];
  };
  const auto spacing = [&](int i) { return (width(i - 1) + width(i)) / 2; };
  std::vector<double> table(std::size_t{3} * cells);
  for (int i = 0; i < cells; ++i) {
    const double below = normal ? 1 / (width(i - 1) * spacing(i)) : 1 / (spacing(i) * width(i));
    const double above = normal ? 1 / (width(i) * spacing(i)) : 1 / (spacing(i + 1) * width(i));
    // A mirror image doubles the pull of a wall. A side that follows the fluid has none.
    const auto pull = [&](bool at_end, bool holds) {
      return at_end && !line.periodic ? (holds ? (normal ? 1 : 2) : 0) : 1;
    };
    table[i] = -below;
    table[cells + i] = below * pull(i == (normal ? 1 : 0), holds_fluid[0]) +
                       above * pull(i == cells - 1, holds_fluid[1]);
    table[2 * cells + i] = -above;
  }
  return table;
}

}  // namespace

template <class B>
Momentum<B>::Momentum(const Mesh<B>& mesh, const VelocityBoundaries<B>& boundaries,
                      double viscosity)
    : mesh_(mesh), boundaries_(boundaries), viscosity_(viscosity) {
  for (int axis = 0; axis < mesh.dimensions(); ++axis)
    for (const int normal : {0, 1})
      second_differences_[axis][normal] =
          Buffer<B>(tabulate(mesh.grid().axes[axis], normal == 1,
                             {boundaries.holds_fluid(side_of(axis, false), normal == 1),
                              boundaries.holds_fluid(side_of(axis, true), normal == 1)}));
}

template <class B>
Range Momentum<B>::free_nodes(int a) const {
  const Subdomain& domain = mesh_.domain();
  return domain.over(
      domain.box.with(a, domain.is_boundary(side_of(a, false)) ? 1 : 0, domain.cells(a)));
}

template <class B>
void Momentum<B>::explicit_part(const MomentumStage& stage, CellView<const double> pressure,
                                Point force, const double* drive, const FieldSet& stale) const {
  const auto kernel = mesh_.dimensions() == 2 ? advance_explicitly<2, B> : advance_explicitly<3, B>;
  overlap_halos<B>(mesh_.domain(), stale, nullptr, [&](const Range& nodes, double* /*sum*/) {
    kernel(B{}, mesh_.geometry(), nodes, stage, pressure, viscosity_, force, drive);
  });
}

template <class B>
void Momentum<B>::add_force(const MomentumStage& stage, int a, FaceView<const double> force) const {
  const double step = stage.step;
  const double factor = stage.stage.weight * step;
  FaceView<double> next = stage.next[a];
  for_each_cell(B{}, "force", mesh_.domain(),
                [=] SEPTA_HD(Cell node) { next[node] += factor * force[node]; });
}

template <class B>
void Momentum<B>::add_buoyancy(const MomentumStage& stage, int a, CellView<const double> scalar,
                               double coefficient, double reference) const {
  const double step = stage.step;
  const double factor = stage.stage.weight * step * coefficient;
  const Index stride = mesh_.domain().stride[a];
  FaceView<double> next = stage.next[a];
  // The mean that central advection carries, so buoyancy's work equals the loss of potential
  // energy.
  for_each_cell(B{}, "buoyancy", free_nodes(a), [=] SEPTA_HD(Cell node) {
    const double excess = 0.5 * (scalar[node] + scalar[node - stride]) - reference;
    next[node] += factor * excess;
  });
}

template <class B>
void Momentum<B>::implicit_part(const MomentumStage& stage) const {
  const int last = last_of(stage.implicit);
  side_by_side(B{}, mesh_.dimensions(), [&](int a) {
    for (int axis = 0; axis <= last && !stage.stage.is_first(); ++axis)
      if (stage.implicit[axis]) add_carried_viscosity(stage, a, axis);
    for (int axis = 0; axis <= last; ++axis)
      if (stage.implicit[axis]) solve_axis(stage, a, axis, axis == last);
  });
}

namespace {

template <int Axis, class B>
void add_second_difference(B backend, const Geometry& geometry, int a, double factor,
                           FaceView<const double> mobility, FaceView<const double> current,
                           FaceView<const double> start, FaceView<double> next) {
  const AxisGeometry& line = geometry.axes[Axis];
  const double* inverse_gaps = a == Axis ? line.inverse_width - 1 : line.inverse_spacing;
  const double* inverse_extents = a == Axis ? line.inverse_spacing : line.inverse_width;
  const Index stride = geometry.domain.stride[Axis];
  for_each_cell(backend, "carried_viscosity", geometry.domain, [=] SEPTA_HD(Cell node) {
    const auto change = [&](Index at) { return current[at] - start[at]; };
    const int position = node.along(Axis);
    const double curvature = ((change(node + stride) - change(node)) * inverse_gaps[position + 1] -
                              (change(node) - change(node - stride)) * inverse_gaps[position]) *
                             inverse_extents[position];
    next[node] += factor * curvature * (mobility == nullptr ? 1 : mobility[node]);
  });
}

}  // namespace

template <class B>
void Momentum<B>::add_carried_viscosity(const MomentumStage& stage, int a, int axis) const {
  const std::array kernels{add_second_difference<0, B>, add_second_difference<1, B>,
                           add_second_difference<2, B>};
  kernels[axis](B{}, mesh_.geometry(), a, stage.stage.carried() * stage.step * viscosity_,
                mobility_[a], stage.current[a], stage.start[a], stage.next[a]);
}

template <class B>
void Momentum<B>::solve_axis(const MomentumStage& stage, int a, int axis, bool last) const {
  const Subdomain& domain = mesh_.domain();
  const double factor = stage.stage.implicit() * stage.step * viscosity_;
  for (const int side : {side_of(axis, false), side_of(axis, true)})
    if (boundaries_.flow_varies() && domain.is_boundary(side) && !free_nodes(a).box.empty())
      boundaries_.add_change(side, a, stage.start[a], factor, mobility_[a], stage.next[a]);
  const ViscousRows<0> rows{
      second_differences_[axis][a == axis ? 1 : 0].data() + domain.first[axis],
      domain.global_cells[axis], factor, mobility_[a], stage.next[a]};
  const std::array sweeps{viscous_sweep<0, B>, viscous_sweep<1, B>, viscous_sweep<2, B>};
  // Lines that run along the boundary nodes are solved too, which keeps rows aligned.
  sweeps[axis](B{}, domain, a == axis ? free_nodes(a) : Range(domain), rows,
               last ? stage.start[a] : nullptr, stage.next[a]);
}

template class Momentum<CompiledBackend>;

}  // namespace septa
