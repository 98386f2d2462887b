#include "solver/finite_volume/advection/advection_terms.hpp"

#include "kernels/global_sum.hpp"

namespace septa {
namespace {

using Kind = ScalarCondition::Kind;

/// The weight of the downstream value on a face, by linear interpolation.
SEPTA_HD inline double downstream_share(const Geometry& geometry, Cell face, int axis,
                                        double flow) {
  const AxisGeometry& line = geometry.axis(axis);
  const int position = face.along(axis);
  return 0.5 * line.width[flow > 0 ? position - 1 : position] * line.inverse_spacing[position];
}

/// Such a face is upwind, which makes what a solid hands to the fluid plain to count.
SEPTA_HD inline bool lies_between_materials(const Geometry& geometry, Cell face, int axis) {
  return geometry.filling != nullptr &&
         geometry.filling[face] != geometry.filling[face - geometry.domain.step(axis)];
}

/// The step from a cell's value to its downstream face: the harmonic mean of what the slopes on
/// either side give, and zero at an extreme (van Leer, 1974). It is smooth, so iterations settle,
/// and it stops short of the downstream value, so that value stays tied to the cell's.
SEPTA_HD inline double van_leer_step(double upstream, double downstream, double upstream_share,
                                     double downstream_share) {
  const double one = upstream_share * upstream;
  const double other = downstream_share * downstream;
  if (!(one * other > 0)) return 0;
  const double step = 2 * one * (other / (one + other));
  return std::fabs(step) < 0.95 * std::fabs(downstream) ? step : 0.95 * downstream;
}

struct BoundaryFlows {
  FaceLaws laws;
  Range layout;
  std::array<FaceView<const double>, 3> through;
  const double* at_walls;
  const int* of_fluid;
  double fluid_capacity;
  const double* evaporated;

  template <class B>
  BoundaryFlows(const DiffusionOperator<B>& diffusion, const FluidFlows& flows, double capacity)
      : laws(diffusion.boundaries().laws()),
        layout(diffusion.mesh().domain()),
        through(flows.through),
        at_walls(flows.inner == nullptr ? nullptr : flows.inner->at_walls),
        of_fluid(diffusion.mesh().faces_of_fluid()),
        fluid_capacity(capacity),
        evaporated(flows.inner == nullptr ? nullptr : flows.inner->evaporated) {}

  /// The face's number for the flow, or -1.
  SEPTA_HD Index counterpart(Index n) const { return of_fluid == nullptr ? n : of_fluid[n]; }
  SEPTA_HD double inward(Index n) const {
    const BoundaryFace face = laws.faces[n];
    if (face.is_on_solid())
      return at_walls == nullptr || counterpart(n) < 0 ? 0 : at_walls[counterpart(n)];
    FaceView<const double> flows = through[axis_of(face.side)];
    if (flows == nullptr) return 0;
    return is_high(face.side) ? -flows[beyond(layout, face)] : flows[face.cell];
  }
  /// The fluid brings this × (the boundary's value − the cell's), beside the cell's own value.
  /// Fluid that leaves takes on a fixed value as far as conduction keeps that bounded.
  SEPTA_HD double weight(Index n) const {
    const double flow = fluid_capacity * inward(n);
    if (flow > 0) return gives_a_value(laws.kind[n]) ? flow : 0;
    return laws.kind[n] == Kind::value ? std::fmax(flow, -laws.conductance[n]) : 0;
  }
  /// Vapour leaves this × the cell's value of a solute behind, unless the face holds that fixed.
  SEPTA_HD double left_behind(Index n) const {
    if (evaporated == nullptr || counterpart(n) < 0 || laws.kind[n] == Kind::value) return 0;
    return fluid_capacity * smaller(evaporated[counterpart(n)], larger(-inward(n), 0));
  }
};

SEPTA_HD inline double slope_from(const Geometry& geometry, CellView<const double> values,
                                  Cell from, Cell to, int axis) {
  return 2 * (values[to] - values[from]) /
         (geometry.extent(from, axis) + geometry.extent(to, axis));
}

}  // namespace

template <class B>
AdvectionTerms<B>::AdvectionTerms(const DiffusionOperator<B>& diffusion, const Scalar& scalar)
    : diffusion_(diffusion),
      mesh_(diffusion.mesh()),
      fluid_capacity_(scalar.fluid_capacity.at({}, 0)),
      bounded_(scalar.advection == Advection::limited),
      is_upwind_(scalar.advection >= Advection::upwind),
      from_below_(mesh_.domain()),
      from_above_(mesh_.domain()),
      evaporates_(scalar.evaporates),
      boundary_weight_(mesh_.face_count()),
      upstream_slopes_(scalar.advection == Advection::tvd ? mesh_.domain().size : 0) {}

template <class B>
void AdvectionTerms<B>::weigh(const FluidFlows& flows) {
  const Geometry geometry = mesh_.geometry();
  const double capacity = fluid_capacity_;
  const bool bounded = bounded_;
  const bool is_upwind = is_upwind_;
  needs_antidiffusion_ = !upstream_slopes_.empty();
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    FaceView<const double> through = flows.through[axis];
    FaceView<const double> conductance = diffusion_.view().conductance[axis];
    FaceView<double> from_below = from_below_[axis];
    FaceView<double> from_above = from_above_[axis];
    const Maximum upwinding =
        global_total(B{}, "weigh_faces", mesh_.domain(), [=] SEPTA_HD(Cell face) {
          const double flow =
              lies_between_cells(geometry, face, axis) ? capacity * through[face] : 0;
          const double central =
              is_upwind || lies_between_materials(geometry, face, axis)
                  ? 0
                  : std::fabs(flow) * downstream_share(geometry, face, axis, flow);
          const double centring =
              bounded && conductance[face] < central ? conductance[face] : central;
          from_below[face] = (flow > 0 ? flow : 0) - centring;
          from_above[face] = (flow < 0 ? -flow : 0) - centring;
          return Maximum{{central - centring}};
        });
    needs_antidiffusion_ = needs_antidiffusion_ || upwinding.max() > 0;
  }
  from_below_.close_rings(mesh_.domain());
  from_above_.close_rings(mesh_.domain());
  const BoundaryFlows boundary(diffusion_, flows, capacity);
  double* weight = boundary_weight_.data();
  if (!evaporates_ && boundary.evaporated != nullptr) left_behind_.ensure(mesh_.face_count());
  double* left = left_behind_.data();
  for_each_cell(B{}, "weigh_boundaries", Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
    weight[n] = boundary.weight(n);
    if (left != nullptr) left[n] = boundary.left_behind(n);
  });
}

template <class B>
void AdvectionTerms<B>::add_boundary_inflow(CellView<const double> values,
                                            CellView<double> inflow) const {
  const FaceLaws laws = diffusion_.boundaries().laws();
  const double* weight = boundary_weight_.data();
  const double* left = left_behind_.data();
  for (const FaceGroup& group : mesh_.face_groups())
    for_each_cell(B{}, "advected_boundary", group.range(), [=] SEPTA_HD(Cell n) {
      const Index cell = laws.faces[n].cell;
      inflow[cell] += weight[n] * (laws.carried[n] - values[cell]);
      if (left != nullptr) inflow[cell] += left[n] * values[cell];
    });
}

template <class B>
void AdvectionTerms<B>::add_boundary_slopes(CellView<double> in_cell) const {
  const BoundaryFace* faces = mesh_.faces();
  const double* weight = boundary_weight_.data();
  const double* left = left_behind_.data();
  for (const FaceGroup& group : mesh_.face_groups())
    for_each_cell(B{}, "advected_slopes", group.range(), [=] SEPTA_HD(Cell n) {
      in_cell[faces[n].cell] -= weight[n] - (left == nullptr ? 0 : left[n]);
    });
}

template <class B>
void AdvectionTerms<B>::store_antidiffusion(CellView<const double> values, bool adds,
                                            const FaceFields<B>& flows) const {
  if (!upstream_slopes_.empty()) return store_tvd_flows(values, adds, flows);
  const Geometry geometry = mesh_.geometry();
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    FaceView<const double> from_below = from_below_[axis];
    FaceView<const double> from_above = from_above_[axis];
    FaceView<double> antidiffusion = flows[axis];
    for_each_cell(B{}, "antidiffusion", mesh_.domain(), [=] SEPTA_HD(Cell face) {
      const Subdomain& domain = geometry.domain;
      const double flow = from_below[face] - from_above[face];
      const int onward = flow > 0 ? 1 : -1;
      const Cell upwind = domain.shifted(face, axis, flow > 0 ? -1 : 0);
      const Cell behind = domain.shifted(upwind, axis, -onward);
      if (!adds) antidiffusion[face] = 0;
      if (flow == 0 || !geometry.continues(upwind, behind) ||
          lies_between_materials(geometry, face, axis))
        return;
      const double share = downstream_share(geometry, face, axis, flow);
      const double centring = -(flow > 0 ? from_above : from_below)[face];
      const double width = geometry.width(upwind, axis);
      const double step =
          van_leer_step(values[upwind] - values[behind],
                        values[upwind + onward * domain.step(axis)] - values[upwind],
                        width / (width + geometry.width(behind, axis)), share);
      antidiffusion[face] += (flow - onward * centring / share) * step;
    });
  }
  flows.close_rings(mesh_.domain());
}

/// Van Leer's limiter, with the slope from whichever neighbour sends a cell the most fluid.
template <class B>
void AdvectionTerms<B>::store_tvd_flows(CellView<const double> values, bool adds,
                                        const FaceFields<B>& flows) const {
  const Geometry geometry = mesh_.geometry();
  const std::array<FaceView<const double>, 3> from_below = from_below_.view();
  const std::array<FaceView<const double>, 3> from_above = from_above_.view();
  CellView<double> slopes = upstream_slopes_.data();
  const auto find_slope = [=] SEPTA_HD(Cell cell) {
    double most = 0;
    slopes[cell] = 0;
    for (int side = 0; side < 2 * geometry.domain.dimensions; ++side) {
      const int axis = axis_of(side);
      const Cell face = geometry.face(cell, side);
      const double inflow = is_high(side) ? from_above[axis][face] : from_below[axis][face];
      if (!(inflow > most)) continue;
      most = inflow;
      slopes[cell] = slope_from(geometry, values, geometry.neighbour(cell, side), cell, axis);
    }
  };
  for_each_cell(B{}, "upstream_slopes", mesh_.domain(), seldom(find_slope));
  fill_halo(B{}, mesh_.domain(), slopes);
  for (int axis = 0; axis < mesh_.dimensions(); ++axis) {
    FaceView<double> antidiffusion = flows[axis];
    const auto limit = [=] SEPTA_HD(Cell face) {
      const double flow = from_below[axis][face] - from_above[axis][face];
      const Cell upwind = geometry.domain.shifted(face, axis, flow > 0 ? -1 : 0);
      const Cell downwind = geometry.domain.shifted(face, axis, flow > 0 ? 0 : -1);
      const double ahead = flow == 0 ? 0 : slope_from(geometry, values, upwind, downwind, axis);
      const double share =
          ahead * slopes[upwind] > 0 ? slopes[upwind] / (slopes[upwind] + ahead) : 0;
      antidiffusion[face] = (adds ? antidiffusion[face] : 0) +
                            (share == 0 ? 0 : flow * share * (values[downwind] - values[upwind]));
    };
    for_each_cell(B{}, "tvd_flows", mesh_.domain(), seldom(limit));
  }
  flows.close_rings(mesh_.domain());
}

template <class B>
Inflows AdvectionTerms<B>::carried_in(const FluidFlows& flows,
                                      CellView<const double> values) const {
  Inflows result{std::vector<double>(6 + mesh_.solids().size()), {}};
  const BoundaryFlows boundary(diffusion_, flows, fluid_capacity_);
  const bool stays = !evaporates_;
  for (const FaceGroup& run : mesh_.face_runs())
    add_totals(result, run.boundary,
               global_total(B{}, "carried_in", mesh_.domain(), run.range(), [=] SEPTA_HD(Cell n) {
                 const BoundaryFace face = boundary.laws.faces[n];
                 const double own = values[face.cell];
                 const double left = stays ? boundary.left_behind(n) : 0;
                 const double inflow = (boundary.fluid_capacity * boundary.inward(n) + left) * own +
                                       boundary.weight(n) * (boundary.laws.carried[n] - own);
                 return on_side(face.side, inflow, std::fabs(inflow));
               }));
  return result;
}

template <class B>
Entering AdvectionTerms<B>::entering(const FluidFlows& flows, int boundary) const {
  const BoundaryFlows sides(diffusion_, flows, 1);
  const Kind* conditions = flows.inner == nullptr ? nullptr : flows.inner->conditions;
  const auto sums = global_total(
      B{}, "entering", mesh_.domain(), Range::flat(mesh_.face_count()), [=] SEPTA_HD(Cell n) {
        const double flow = sides.inward(n);
        const double own = sides.laws.faces[n].boundary == boundary ? flow : 0;
        const double lacking = own > 0 && !gives_a_value(sides.laws.kind[n]) ? own : 0;
        const bool is_prescribed = conditions == nullptr ||
                                   (lacking > 0 && conditions[sides.counterpart(n)] == Kind::flux);
        return Totals<4>{{own, lacking, is_prescribed ? lacking : 0, std::fabs(flow)}};
      });
  return {sums.sum(0), sums.sum(1), sums.sum(2), sums.sum(3)};
}

template class AdvectionTerms<CompiledBackend>;

}  // namespace septa
