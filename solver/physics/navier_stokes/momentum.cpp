#include "solver/physics/navier_stokes/momentum.hpp"

#include "kernels/batch.hpp"
#include "kernels/in_rows.hpp"
#include "kernels/increment.hpp"
#include "kernels/overlap.hpp"
#include "kernels/shared_lines.hpp"
#include "kernels/split_lines.hpp"

namespace septa {
namespace {

struct ExplicitTerms {
  AnyValues pressure;
  FluidView fluid;
  Point force;
  const double* drive;
};

/// In 3-D: ten values a cell, or seven in the first stage, and one more for an eddy viscosity.
template <unsigned Terms, int Dimensions, class Real, class B>
void advance_explicitly(Form<Dimensions, Real> /*form*/, B backend, const AnyGeometry& metric,
                        const Range& nodes, const MomentumStage& data, const ExplicitTerms& terms) {
  const auto geometry = metric.as<Real>();
  const Real weight = data.stage.weight;
  const Real keep = any(data.implicit) ? 0 : 1;
  const Real step = data.step;
  const auto start = data.start.as<Real>();
  const auto u = data.current.as<Real>();
  const auto next = data.next.as<Real>();
  const CellView<const Real> pressure = terms.pressure.as<Real>();
  const FluidTerms<Real> fluid(terms.fluid);
  const Point force = terms.force;
  const double* drive = terms.drive;
  const auto compute = [=] SEPTA_HD(Cell node) {
    std::array<Real, Dimensions> result{};
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) {
      const Real rate = acceleration<Terms, Dimensions>(geometry, u, pressure, fluid, node, a) +
                        static_cast<Real>(force[a] + drive[a]);
      result[a] = keep * start[a][node] + weight * (u[a][node] - start[a][node] + step * rate);
    }
    return result;
  };
  const auto store = [=] SEPTA_HD(Cell node, const std::array<Real, Dimensions>& result) {
    SEPTA_UNROLL
    for (int a = 0; a < Dimensions; ++a) next[a][node] = result[a];
  };
  compute_and_store<Real>(backend, "momentum", nodes, compute, store);
}

/// Rotation costs no traffic, so it comes with either of the others.
template <int Dimensions, class Real, class B>
auto momentum_kernel(Form<Dimensions, Real> /*form*/, B /*backend*/, const FluidView& fluid) {
  const bool has_eddies = fluid.eddy_viscosity != nullptr;
  if (has_eddies && fluid.is_upwind)
    return advance_explicitly<with_rotation | with_eddies | with_upwinding, Dimensions, Real, B>;
  if (has_eddies) return advance_explicitly<with_rotation | with_eddies, Dimensions, Real, B>;
  if (fluid.is_upwind)
    return advance_explicitly<with_rotation | with_upwinding, Dimensions, Real, B>;
  if (fluid.rotation != Point{}) return advance_explicitly<with_rotation, Dimensions, Real, B>;
  return advance_explicitly<0, Dimensions, Real, B>;
}

template <class Real, class B>
void add_field(B backend, const Range& nodes, double factor, FaceView<const double> force,
               FaceView<Real> next) {
  for_each_cell(backend, "force", nodes,
                [=] SEPTA_HD(Cell node) { next[node] += factor * force[node]; });
}

/// The mean is that which central advection carries, so buoyancy's work equals the loss of
/// potential energy.
template <class Real, class B>
void add_excess(B backend, const Range& nodes, Index stride, Real factor,
                CellView<const Real> scalar, Real reference, FaceView<Real> next) {
  for_each_cell(backend, "buoyancy", nodes, [=] SEPTA_HD(Cell node) {
    const Real excess = Real{0.5} * (scalar[node] + scalar[node - stride]) - reference;
    next[node] += factor * excess;
  });
}

/// A row of 1 − scale × ∂²/∂axis², from its entry in a table of three diagonals.
SEPTA_HD inline TridiagonalRow viscous_row(const double* entry, Index length, double scale,
                                           double rhs) {
  return {scale * entry[0], 1 + scale * entry[length], scale * entry[2 * length], rhs};
}

/// The rows of 1 − factor × mobility × ∂²/∂axis².
template <int Axis, class Real>
struct ViscousRows {
  const double* table;
  int length;
  double factor;
  FaceView<const Real> mobility;
  const Real* rhs;

  SEPTA_HD TridiagonalRow operator()(Cell node) const {
    const double scale = mobility == nullptr ? factor : factor * mobility[node];
    return viscous_row(table + node.along(Axis), length, scale, rhs[node]);
  }
};

template <int Axis, class Real, class B>
void viscous_sweep(B backend, const Subdomain& domain, const Range& nodes, const double* table,
                   double factor, AnyValues mobility, AnyValues base, AnyField values) {
  const ViscousRows<Axis, Real> rows{table + domain.first[Axis], domain.global_cells[Axis], factor,
                                     mobility.as<Real>(), values.as<Real>()};
  const StoreIncrementOf<Real> store{base.as<Real>(), values.as<Real>()};
  if constexpr (std::is_same_v<Real, double>) {
    if (mobility == nullptr &&
        try_shared_lines(backend, domain, nodes, Axis, rows, rows.rhs, store))
      return;
  }
  solve_whole_lines<Axis, RowSource::tables>(backend, "viscous_lines", domain, nodes, rows, store);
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
Momentum<B>::Momentum(const Mesh<B>& mesh, const AnyGeometry& geometry,
                      const VelocityBoundaries<B>& boundaries, double viscosity)
    : mesh_(mesh),
      geometry_(geometry),
      boundaries_(boundaries),
      viscosity_(viscosity),
      factored_(mesh.domain()) {
  for (int axis = 0; axis < mesh.dimensions(); ++axis)
    for (const int normal : {0, 1}) {
      on_host_[axis][normal] = tabulate(mesh.grid().axes[axis], normal == 1,
                                        {boundaries.holds_fluid(side_of(axis, false), normal == 1),
                                         boundaries.holds_fluid(side_of(axis, true), normal == 1)});
      second_differences_[axis][normal] = Buffer<B>(on_host_[axis][normal]);
    }
}

template <class B>
Range Momentum<B>::free_nodes(int a) const {
  const Subdomain& domain = mesh_.domain();
  return domain.over(
      domain.box.with(a, domain.is_boundary(side_of(a, false)) ? 1 : 0, domain.cells(a)));
}

template <class B>
void Momentum<B>::explicit_part(const MomentumStage& stage, AnyValues pressure,
                                const FluidView& fluid, Point force, const double* drive,
                                const FieldSet& stale) const {
  overlap_halos<B>(mesh_.domain(), stale, nullptr, [&](const Range& nodes, double* /*sum*/) {
    with_form(mesh_.dimensions(), pressure.is_single(), [&](auto form) {
      momentum_kernel(form, B{}, fluid)(form, B{}, geometry_, nodes, stage,
                                        {pressure, fluid, force, drive});
    });
  });
}

template <class B>
void Momentum<B>::add_force(const MomentumStage& stage, int a, FaceView<const double> force) const {
  with_real(stage.next.is_single(), [&]<class Real>(Real /*type*/) {
    add_field<Real>(B{}, mesh_.domain(), stage.stage.weight * stage.step, force,
                    stage.next[a].as<Real>());
  });
}

template <class B>
void Momentum<B>::add_buoyancy(const MomentumStage& stage, int a, AnyValues scalar,
                               double coefficient, double reference) const {
  with_real(stage.next.is_single(), [&]<class Real>(Real /*type*/) {
    add_excess<Real>(B{}, free_nodes(a), mesh_.domain().stride[a],
                     stage.stage.weight * stage.step * coefficient, scalar.as<Real>(),
                     reference - scalar.datum(), stage.next[a].as<Real>());
  });
}

template <class B>
bool Momentum<B>::has_one_matrix(const ImplicitAxes& implicit) const {
  const int axis = last_of(implicit);
  return is_one(implicit) && FactoredLines<B>::suit(mesh_.domain(), axis) &&
         mobility_[0] == nullptr && boundaries_.is_plain(side_of(axis, false)) &&
         boundaries_.is_plain(side_of(axis, true));
}

template <class B>
void Momentum<B>::solve_with_one_matrix(const MomentumStage& stage, int a, int axis) {
  const Range nodes = a == axis ? free_nodes(a) : Range(mesh_.domain());
  const double* table = on_host_[axis][a == axis ? 1 : 0].data();
  std::vector<TridiagonalRow> rows;
  for (int n = nodes.box.begin[axis]; n < nodes.box.end[axis]; ++n)
    rows.push_back(viscous_row(table + n, mesh_.domain().cells(axis),
                               stage.stage.implicit() * stage.step * viscosity_, 0));
  with_real(stage.next.is_single(), [&]<class Real>(Real /*type*/) {
    factored_.solve(
        nodes, axis, rows,
        LineUpdate<Real>{stage.start[a].as<Real>(), stage.current[a].as<Real>(),
                         stage.next[a].as<Real>(), static_cast<Real>(stage.stage.guess())});
  });
}

template <class B>
void Momentum<B>::implicit_part(const MomentumStage& stage) {
  const int last = last_of(stage.implicit);
  side_by_side(B{}, mesh_.dimensions(), [&](int a) {
    if (has_one_matrix(stage.implicit)) return solve_with_one_matrix(stage, a, last);
    for (int axis = 0; axis <= last && !stage.stage.is_first(); ++axis)
      if (stage.implicit[axis]) add_carried_viscosity(stage, a, axis);
    for (int axis = 0; axis <= last; ++axis)
      if (stage.implicit[axis]) solve_axis(stage, a, axis, axis == last);
  });
}

namespace {

template <int Axis, class Real, class B>
void add_second_difference(B backend, const AnyGeometry& metric, const MomentumStage& stage, int a,
                           Real factor, FaceView<const Real> mobility) {
  const auto geometry = metric.as<Real>();
  const FaceView<const Real> current = stage.current[a].as<Real>();
  const FaceView<const Real> start = stage.start[a].as<Real>();
  const FaceView<Real> next = stage.next[a].as<Real>();
  const auto& line = geometry.axes[Axis];
  const Real* inverse_gaps = a == Axis ? line.inverse_width - 1 : line.inverse_spacing;
  const Real* inverse_extents = a == Axis ? line.inverse_spacing : line.inverse_width;
  const Index stride = geometry.domain.stride[Axis];
  for_each_cell(backend, "carried_viscosity", geometry.domain, [=] SEPTA_HD(Cell node) {
    const auto change = [&](Index at) { return current[at] - start[at]; };
    const int position = node.along(Axis);
    const Real curvature = ((change(node + stride) - change(node)) * inverse_gaps[position + 1] -
                            (change(node) - change(node - stride)) * inverse_gaps[position]) *
                           inverse_extents[position];
    next[node] += factor * curvature * (mobility == nullptr ? 1 : mobility[node]);
  });
}

}  // namespace

template <class B>
void Momentum<B>::add_carried_viscosity(const MomentumStage& stage, int a, int axis) const {
  with_real(stage.next.is_single(), [&]<class Real>(Real /*type*/) {
    const std::array kernels{add_second_difference<0, Real, B>, add_second_difference<1, Real, B>,
                             add_second_difference<2, Real, B>};
    kernels[axis](B{}, geometry_, stage, a, stage.stage.carried() * stage.step * viscosity_,
                  mobility_[a].as<Real>());
  });
}

template <class B>
void Momentum<B>::solve_axis(const MomentumStage& stage, int a, int axis, bool last) const {
  const Subdomain& domain = mesh_.domain();
  const double factor = stage.stage.implicit() * stage.step * viscosity_;
  for (const int side : {side_of(axis, false), side_of(axis, true)})
    if (boundaries_.flow_varies() && domain.is_boundary(side) && !free_nodes(a).box.empty())
      boundaries_.add_change(side, a, stage.start[a], factor, mobility_[a], stage.next[a]);
  with_real(stage.next.is_single(), [&]<class Real>(Real /*type*/) {
    const std::array sweeps{viscous_sweep<0, Real, B>, viscous_sweep<1, Real, B>,
                            viscous_sweep<2, Real, B>};
    // Lines that run along the boundary nodes are solved too, which keeps rows aligned.
    sweeps[axis](B{}, domain, a == axis ? free_nodes(a) : Range(domain),
                 second_differences_[axis][a == axis ? 1 : 0].data(), factor, mobility_[a],
                 last ? stage.start[a] : AnyValues{}, stage.next[a]);
  });
}

template class Momentum<CompiledBackend>;

}  // namespace septa
