#include "solver/physics/navier_stokes/stored_pressure.hpp"

#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
StoredPressure<B>::StoredPressure(const Mesh<B>& mesh, const Problem& problem,
                                  const VelocityBoundaries<B>& boundaries,
                                  AnyVelocityBuffer<B>& spare)
    : mesh_(mesh),
      problem_(problem),
      boundaries_(boundaries),
      spare_(spare),
      values_(mesh.domain().size, problem.is_single),
      earlier_(mesh.moves() ? mesh.domain().size : 0, problem.is_single) {}

template <class B>
void StoredPressure<B>::choose_datum(const Point& uniform_force, Buoyancy buoyancy) {
  if (!problem_.is_single) return;
  const Grid& grid = problem_.grid;
  Point weight{};
  references_.clear();
  for (const BuoyantScalar& scalar : buoyancy) {
    references_.push_back(scalar.values.datum());
    weight = moved(weight, scalar.coefficient, scalar.values.datum() - scalar.reference);
  }
  Point centre{};
  for (int a = 0; a < grid.dimensions; ++a) {
    datum_.slope[a] = grid.axes[a].periodic ? 0 : uniform_force[a] + weight[a];
    offset_[a] = grid.axes[a].periodic ? weight[a] : -uniform_force[a];
    centre[a] = (grid.axes[a].faces.front() + grid.axes[a].faces.back()) / 2;
  }
  datum_.level = -dot(datum_.slope, centre);
  for (int side = 0; side < 6 && boundaries_.outlets_fix_pressure(); ++side)
    for (const VelocityCondition& condition : problem_.flow.boundaries.sides[side]) {
      if (condition.kind != VelocityCondition::Kind::pressure) continue;
      const std::vector<double>& faces = grid.axes[axis_of(side)].faces;
      Point place = centre;
      place[axis_of(side)] = is_high(side) ? faces.back() : faces.front();
      if (const double given = condition.pressure.at(place, 0); std::isfinite(given))
        datum_.level = given - dot(datum_.slope, place);
    }
}

template <class B>
Buoyancy StoredPressure<B>::reduced(Buoyancy buoyancy) {
  if (references_.size() != buoyancy.size()) return buoyancy;
  scalars_.assign(buoyancy.begin(), buoyancy.end());
  for (std::size_t n = 0; n < scalars_.size(); ++n) scalars_[n].reference = references_[n];
  return scalars_;
}

template <class B>
double StoredPressure<B>::level_of(AnyValues whole) const {
  if (boundaries_.outlets_fix_pressure()) return 0;
  return boundaries_.has_outlet() ? boundaries_.mean_at_outlets(whole)
                                  : FlowProbes<B>::mean(mesh_.geometry(), whole);
}

template <class B>
CellView<const double> StoredPressure<B>::levelled() {
  if (is_levelled_) return spare_.room();
  const AnyValues whole = has_datum() ? AnyValues(stored()) : AnyValues(values());
  FlowProbes<B>::shift(mesh_.domain(), whole, level_of(whole), room());
  is_levelled_ = true;
  return spare_.room();
}

template <class B>
std::pair<AnyValues, double> StoredPressure<B>::with_level() {
  if (has_datum()) return {levelled(), 0};
  return {values(), level_of(values())};
}

template <class B>
double* StoredPressure<B>::room() {
  is_levelled_ = false;
  has_used_room_ = true;
  return spare_.room();
}

template <class B>
void StoredPressure<B>::drop_copies() {
  is_levelled_ = false;
  if (std::exchange(has_used_room_, false) && problem_.is_single) spare_.zero();
}

template <class B>
double* StoredPressure<B>::stored() {
  if (!problem_.is_single) return values_.words.data();
  FlowProbes<B>::add_plane(mesh_.geometry(), values(), datum_.level, datum_.slope, room());
  return room();
}

template <class B>
void StoredPressure<B>::take_back() {
  FlowProbes<B>::add_plane(mesh_.geometry(), room(), -datum_.level, moved({}, datum_.slope, -1),
                           values());
}

/// Adding the datum may round a small departure, so that is kept too.
template <class B>
void StoredPressure<B>::archive(const ArchiveGroup& state) {
  const std::array<double, 4> own{datum_.level, datum_.slope[0], datum_.slope[1], datum_.slope[2]};
  if (has_datum() && state.takes("departure")) {
    std::array<double, 4> saved = own;
    state.keep("datum", std::span(saved));
    convert(B{}, mesh_.domain(), values(), room());
    if (saved == own) state.keep_cells(B{}, "departure", mesh_.domain(), room());
    convert(B{}, mesh_.domain(), room(), values());
  }
  if (!state.is_loading()) return;
  fill_halo(B{}, mesh_.domain(), values());
  drop_copies();
}

SEPTA_INSTANTIATE_CLASS(StoredPressure)

}  // namespace septa
