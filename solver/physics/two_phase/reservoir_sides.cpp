#include "solver/physics/two_phase/reservoir_sides.hpp"

#include "kernels/global_sum.hpp"
#include "solver/finite_volume/diffusion/scalar_boundaries.hpp"

namespace septa {

template <class B>
ReservoirSides<B>::ReservoirSides(const Mesh<B>& mesh, const Reservoir& reservoir, Rock<B>& rock)
    : mesh_(mesh), rock_(rock), darcy_(reservoir.darcy) {
  const Geometry& geometry = mesh.geometry();
  for (Patch<B, PhaseCondition>& patch : assign_patches(mesh, reservoir.boundaries)) {
    const PhaseCondition& condition = *patch.condition;
    if (!condition.is_open()) continue;
    hold_pressure_ = hold_pressure_ || condition.holds_pressure;
    open_.at(patch.boundary) = patch.range();
    Sampler<B> value = condition.holds_pressure
                           ? Sampler<B>(geometry, condition.value)
                           : Sampler<B>(geometry, patch.within(condition.value), Rule::not_negative,
                                        nullptr, Taken::as_mean);
    parts_.push_back(
        {std::move(patch), std::move(value), {geometry, condition.saturation, Rule::not_negative}});
  }
  if (parts_.empty()) return;
  held_shares_.ensure(mesh.face_count());
  supply_.ensure(mesh.face_count());
  samples_.ensure(2 * Index{mesh.face_count()});
  open_faces();
}

template <class B>
void ReservoirSides<B>::open_faces() {
  const DiffusionView medium = rock_.medium();
  const BoundaryFace* faces = mesh_.faces();
  const Location* locations = mesh_.face_locations();
  const std::array<FaceView<double>, 3> transmissibility = rock_.transmissibilities();
  const CellView<double> elevation = rock_.elevation();
  const CellView<int> region = rock_.region();
  const int up = mesh_.grid().up();
  const double darcy = darcy_;
  double* held = held_shares_.data();
  for (const Part& part : parts_) {
    if (!part.patch.condition->holds_pressure) continue;
    const double* shares = part.patch.shares.data();
    const int first = part.patch.first;
    const auto open = [=] SEPTA_HD(Cell n) {
      const Geometry& geometry = medium.geometry;
      const int side = faces[n].side;
      const Cell cell = cell_of(faces[n], locations[n]);
      const Index outside = beyond(geometry.domain, faces[n]);
      const double half = axis_of(side) == up ? geometry.extent(cell, up) / 2 : 0;
      held[n] += shares[n - first];
      transmissibility[axis_of(side)][geometry.face(cell, side)] =
          darcy * held[n] * medium.half_conductance(cell, side);
      elevation[outside] = elevation[cell] + (is_high(side) ? half : -half);
      region[outside] = region[cell];
    };
    for_each_cell(B{}, "open_faces", part.patch.range(), seldom(open));
  }
}

template <class B>
void ReservoirSides<B>::start_step(const Step& step, CellView<double> pressure,
                                   CellView<double> saturation) {
  const Geometry geometry = mesh_.geometry();
  const BoundaryFace* faces = mesh_.faces();
  const Location* locations = mesh_.face_locations();
  const double* held = held_shares_.data();
  double* supply = supply_.data();
  for (const std::optional<Range>& side : open_) {
    if (!side) continue;
    for_each_cell(B{}, "clear_sides", *side, [=] SEPTA_HD(Cell n) {
      const Index outside = beyond(geometry.domain, faces[n]);
      pressure[outside] = saturation[outside] = supply[n] = 0;
    });
  }
  for (const Part& part : parts_) {
    const int first = part.patch.first;
    const int count = part.patch.count;
    const double* shares = part.patch.shares.data();
    const bool holds = part.patch.condition->holds_pressure;
    const double time = step.at(holds ? 1 : 0.5);
    double* values = samples_.data();
    part.value.at_locations(locations + first, count, time, values, shares);
    if (holds) part.saturation.at_locations(locations + first, count, time, values + count, shares);
    const auto add = [=] SEPTA_HD(Cell n) {
      const Index own = n - first;
      if (!(shares[own] > 0)) return;
      if (!holds) {
        supply[n] +=
            values[own] * geometry.face_area(cell_of(faces[n], locations[n]), faces[n].side);
        return;
      }
      const Index outside = beyond(geometry.domain, faces[n]);
      pressure[outside] += shares[own] / held[n] * values[own];
      saturation[outside] += shares[own] / held[n] * std::fmin(values[count + own], 1.0);
    };
    for_each_cell(B{}, "sample_sides", part.patch.range(), seldom(add));
  }
}

template <class B>
void ReservoirSides<B>::add_inflow(const PhaseFields& phases, double* inflow) {
  const TwoPhaseLaw law = rock_.law();
  const Range layout = mesh_.domain();
  const BoundaryFace* faces = mesh_.faces();
  const Location* locations = mesh_.face_locations();
  const double* supply = supply_.data();
  const auto cross = [=] SEPTA_HD(Cell n) {
    const int axis = axis_of(faces[n].side);
    const bool is_exit = is_high(faces[n].side);
    const Cell cell = cell_of(faces[n], locations[n]);
    const Cell above = layout.shifted(cell, axis, is_exit ? 1 : 0);
    const PerEquation<double, 2> flux =
        law.flux({above, axis}, phases[above - layout.step(axis)], phases[above], phases[cell]);
    inflow[2 * cell + water] += supply[n];
    Totals<4> sums;
    for (int phase = 0; phase < 2; ++phase) {
      const double entering = (is_exit ? -1 : 1) * flux[phase] + (phase == water ? supply[n] : 0);
      sums.sum(phase) = larger(-entering, 0);
      sums.sum(2 + phase) = larger(entering, 0);
    }
    return sums;
  };
  for (int side = 0; side < 6; ++side) {
    const std::optional<Range>& range = open_[side];
    if (!range) continue;
    const Totals<4> sums = global_total(B{}, "cross_sides", mesh_.domain(), *range, seldom(cross));
    by_side_[side] = {{sums.sum(0), sums.sum(1)}, {sums.sum(2), sums.sum(3)}};
  }
}

template <class B>
Throughput ReservoirSides<B>::total() const {
  Throughput sum;
  for (const Throughput& side : by_side_) sum.add(side);
  return sum;
}

template class ReservoirSides<CompiledBackend>;

}  // namespace septa
