#include "solver/physics/stokes/viscous_coefficients.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/staggered/side_faces.hpp"
#include "solver/physics/stokes/level_transfers.hpp"

namespace septa {
namespace {

/// Takes 1 at the free nodes. Dividing by Σ |entries| puts every eigenvalue below 1.
template <class B>
void find_relaxation(B backend, const ViscousLevel<B>& level, int a) {
  const ViscousView view = level.view();
  float* relaxation = level.relaxation[a];
  const auto store = [=] SEPTA_HD(Cell node) {
    if (relaxation[node] == 0) return;
    const double sum =
        view.stresses.magnitude(node, a) + (view.drag[0] == nullptr ? 0 : view.drag[a][node]);
    relaxation[node] = static_cast<float>(sum > 1e-36 ? 1 / sum : 0);
  };
  for_each_cell(backend, "viscous_relaxation", level.nodes, seldom(store));
  fill_halo(backend, level.domain(), relaxation);
}

/// `images` holds ones inside the grid, and their mirror images beyond it.
template <class B>
void load_edges(B backend, const ViscousLevel<B>& level, int along, const double* given,
                double factor, VelocityView images) {
  const Subdomain domain = level.domain();
  const int a = (along + 1) % 3;
  const int b = (along + 2) % 3;
  float* edges = level.edges[along];
  const auto store = [=] SEPTA_HD(Cell edge) {
    const auto grip = [&](int component, int axis) {
      if (!domain.is_cell(axis, edge.along(axis))) return (1 - images[component][edge]) / 2;
      if (domain.is_cell(axis, edge.along(axis) - 1)) return 1.0;
      return (1 - images[component][edge - domain.step(axis)]) / 2;
    };
    edges[edge] = static_cast<float>(factor * given[edge] * std::fmin(grip(a, b), grip(b, a)));
  };
  for_each_cell(backend, "finest_edges", level.places, seldom(store));
  fill_halo(backend, domain, edges);
}

template <class B>
void load_nodes(B backend, const ViscousLevel<B>& level, int a, const WallStress& near,
                const float* weights, double factor) {
  float* relaxation = level.relaxation[a];
  float* drag = level.drag[a];
  const auto store = [=] SEPTA_HD(Cell node) {
    relaxation[node] = weights[node] == 0 ? 0 : 1;
    if (drag == nullptr || weights[node] == 0) return;
    double sum = near.friction(node, a);
    // A sheet between two open nodes holds both.
    const unsigned broken = near.walls.node(node, a).broken;
    for (int side = 0; broken >> side != 0; ++side)
      if ((broken >> side & 1U) != 0 &&
          near.walls.open(near.plain.geometry.neighbour(node, side), a) > 0)
        sum += near.plain.coupling(node, a, axis_of(side), is_high(side));
    drag[node] = static_cast<float>(factor * sum);
  };
  for_each_cell(backend, "finest_nodes", level.nodes, seldom(store));
  if (drag != nullptr) fill_halo(backend, level.domain(), drag);
}

/// By the weights with which the coarse strains make the fine ones. No coarse motion is then softer
/// than its interpolation, whatever the contrast.
struct MeanViscosity {
  Support support;
  std::array<const double*, 3> extents;
  const float* viscosity;

  SEPTA_HD double operator()(Cell coarse) const {
    double sum = 0;
    double volume = 0;
    support.for_each(coarse, [&](Cell fine, double weight) {
      const double part = weight * extents[0][fine.i] * extents[1][fine.j] * extents[2][fine.k];
      sum += part * viscosity[fine];
      volume += part;
    });
    return volume > 0 ? sum / volume : 0;
  }
};

struct HasFreePart {
  Support support;
  const float* relaxation;

  SEPTA_HD double operator()(Cell coarse) const {
    bool is_free = false;
    support.for_each(coarse, [&](Cell fine, double) { is_free = is_free || relaxation[fine] > 0; });
    return is_free ? 1 : 0;
  }
};

/// Each fine node follows the flow around it as far as its drag lets it, in series with a link to
/// its neighbours; a blocked one rests. The coarse drag is their force over their mean velocity.
struct DragInSeries {
  Support support;
  const float* drag;
  const float* relaxation;
  double links_in_row;

  SEPTA_HD double operator()(Cell coarse) const {
    double all = 0;
    double free = 0;
    double link = 0;
    support.for_each(coarse, [&](Cell fine, double weight) {
      all += weight;
      if (relaxation[fine] == 0) return;
      free += weight;
      link += weight * std::fmax(1.0 / relaxation[fine] - drag[fine], 1e-6 * drag[fine]);
    });
    if (free == 0) return 0;
    link /= free * links_in_row;
    double following = 0;
    double lagging = all - free;
    support.for_each(coarse, [&](Cell fine, double weight) {
      if (relaxation[fine] == 0) return;
      following += weight * link / (link + drag[fine]);
      lagging += weight * drag[fine] / (link + drag[fine]);
    });
    return link * lagging * all / following;
  }
};

}  // namespace

template <class B>
SideKinds ViscousCoefficients<B>::survey_sides(const StokesOperator<B>& stokes) {
  using Kind = VelocityCondition::Kind;
  const SideFaces faces(stokes.mesh(), stokes.obstacles().view(), stokes.boundaries().views());
  const auto sort = [=] SEPTA_HD(Cell n) {
    const FaceOnSide at = faces[n];
    const Kind kind = faces.side(n).kind[at.entry];
    Totals<12> counts;
    counts.sum(at.side) = kind == Kind::slip || kind == Kind::stress ? 1 : 0;
    counts.sum(6 + at.side) = is_open(kind) ? 1 : 0;
    return counts;
  };
  const auto counts =
      global_total(B{}, "side_kinds", stokes.mesh().domain(), faces.range, seldom(sort));
  SideKinds kinds;
  for (int side = 0; side < 6; ++side) {
    kinds.slides[side] = counts.sum(side) > 0;
    kinds.is_open[side] = counts.sum(6 + side) > 0;
  }
  return kinds;
}

template <class B>
void ViscousCoefficients<B>::load_finest(const StokesOperator<B>& stokes, double viscosity,
                                         double stiffness, double* scratch,
                                         ViscousLevel<B>& level) {
  CellView<const double> centres = stokes.view().viscosity;
  float* normal = level.normal[0];
  const Index size = level.domain().size;
  const int dimensions = level.domain().dimensions;
  for_each_cell(B{}, "finest_centres", level.domain().over(level.domain().with_halo()),
                [=] SEPTA_HD(Cell cell) {
                  normal[cell] = static_cast<float>(centres[cell] / viscosity);
                  scratch[cell] = scratch[cell + size] = scratch[cell + (dimensions - 1) * size] =
                      1;
                });
  stokes.fill_halos_of_change(scratch);
  for (int along = 0; along < 3; ++along)
    if (level.edges[along] != nullptr)
      load_edges(B{}, level, along, stokes.view().edges[along], 1 / viscosity,
                 stokes.layout().view(scratch));
  for (int a = 0; a < dimensions; ++a) {
    load_nodes(B{}, level, a, stokes.wall_stress(), stokes.layout().field(stokes.weights(), a),
               1 / stiffness);
    find_relaxation(B{}, level, a);
  }
}

template <class B>
void ViscousCoefficients<B>::coarsen_from(const ViscousLevel<B>& fine, ViscousLevel<B>& coarse) {
  const int dimensions = fine.domain().dimensions;
  const std::array<AxisGeometry, 3>& axes = fine.geometry.axes;
  for (int a = 0; a < 3; ++a) {
    const auto extent = [&](int axis) { return axis == a ? axes[axis].width : axes[axis].spacing; };
    if (coarse.edges[a] != nullptr)
      coarsen("coarse_edges", fine, coarse, coarse.edges[a],
              MeanViscosity{{fine, coarse, &AxisTransfer::from_edges, 7U - (1U << a)},
                            {extent(0), extent(1), extent(2)},
                            fine.edges[a]});
    if (a < dimensions)
      coarsen("coarse_centres", fine, coarse, coarse.normal[a],
              MeanViscosity{{fine, coarse, &AxisTransfer::from_cells, 1U << a},
                            {axes[0].width, axes[1].width, axes[2].width},
                            fine.normal[a]});
  }
  for (int a = 0; a < dimensions; ++a) {
    const Support support(fine, coarse, &AxisTransfer::from_nodes, 1U << a);
    if (coarse.drag[a] != nullptr)
      coarsen("coarse_drag", fine, coarse, coarse.drag[a],
              DragInSeries{support, fine.drag[a], fine.relaxation[a], 8.0 * dimensions});
    coarsen("coarse_nodes", fine, coarse, coarse.relaxation[a],
            HasFreePart{support, fine.relaxation[a]});
    find_relaxation(B{}, coarse, a);
  }
}

template struct ViscousCoefficients<CompiledBackend>;

}  // namespace septa
