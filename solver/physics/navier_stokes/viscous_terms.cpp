#include "solver/physics/navier_stokes/viscous_terms.hpp"

#include "kernels/instantiate.hpp"

namespace septa {

template <class B>
ViscousTerms<B>::ViscousTerms(const Mesh<B>& mesh, const AnyGeometry& geometry,
                              const Problem& problem, const VelocityBoundaries<B>& boundaries,
                              const Obstacles<B>& obstacles)
    : flow_(problem.flow),
      fluid_{{uniform_viscosity(flow_)},
             {},
             flow_.rotation,
             flow_.is_upwind,
             Upwinding(mesh.domain())} {
  if (!flow_.viscosity.is_constant())
    fluid_.viscosity.field = varying_.emplace(mesh, flow_, obstacles).values();
  if (flow_.subgrid.model != Subgrid::Model::none)
    fluid_.eddy_viscosity = eddies_.emplace(geometry, problem).values();
  bool has_stress = false;
  for (int side = 0; side < 2 * mesh.dimensions(); ++side) {
    if (std::ranges::count(flow_.boundaries.sides[side], VelocityCondition::Kind::stress,
                           &VelocityCondition::kind) == 0)
      continue;
    has_stress = true;
    // The value beyond such a side is stress × width / viscosity, which may be huge.
    if (!mesh.domain().is_boundary(side)) continue;
    is_high(side) ? --fluid_.upwinding.last[axis_of(side)]
                  : ++fluid_.upwinding.first[axis_of(side)];
  }
  if (flow_.has_wall_law() || (has_stress && takes_stress_as_force(flow_)))
    walls_.emplace(mesh, flow_, boundaries, obstacles, takes_stress_as_force(flow_));
}

template <class B>
WallViscosity ViscousTerms<B>::at_walls() const {
  return {fluid_.viscosity,
          varying_ && flow_.has_wall_law() ? varying_->molecular() : MolecularPart{}};
}

template <class B>
Mixing ViscousTerms<B>::mixing() const {
  return {fluid_.eddy_viscosity, flow_.subgrid.prandtl,
          of_eddies_.rate,       walls_ ? walls_->roughness_of_faces() : nullptr,
          flow_.has_wall_law(),  at_walls()};
}

template <class B>
auto ViscousTerms<B>::dissipation(double volume) const -> Dissipation {
  if (!(volume > 0)) return {};
  return {varying_ ? varying_->measures().dissipation / volume : 0, of_eddies_.dissipation / volume,
          of_walls_.dissipation / volume};
}

template <class B>
double ViscousTerms<B>::rate(const AnyVelocity& u, std::optional<double> horizon) {
  double own = 0;
  if (horizon && flow_.viscosity.varies_in_time()) {
    for (const double time : {*horizon, time_}) {
      varying_->sample_again(time);
      varying_->measure(u);
      own = std::max(own, varying_->measures().rate);
    }
  } else if (varying_) {
    own = varying_->measures().rate;
  }
  return own + of_eddies_.rate + of_walls_.rate;
}

template <class B>
FieldSet ViscousTerms<B>::update_eddies(const AnyVelocity& u, const FieldSet& stale) {
  if (!eddies_) return stale;
  return eddies_->update(u, varying_ ? varying_->lowest() : fluid_.viscosity.uniform, stale);
}

template <class B>
FieldSet ViscousTerms<B>::open_stage(const AnyVelocity& u, const FieldSet& stale) {
  return std::exchange(is_current_, false) ? stale : update_eddies(u, stale);
}

template <class B>
void ViscousTerms<B>::add_stresses(const MomentumStage& stage, double time, Buoyancy scalars) {
  if (!varying_) return;
  varying_->sample(time, stage.current, scalars);
  varying_->add_stresses(stage);
}

template <class B>
void ViscousTerms<B>::add_wall_forces(const MomentumStage& stage, const WallView& walls) {
  if (walls_) walls_->add_forces(stage, walls, at_walls());
}

template <class B>
void ViscousTerms<B>::add_loads(const AnyVelocity& u, std::vector<SolidLoad>& loads) {
  if (walls_) walls_->add_loads(u, at_walls(), loads);
}

template <class B>
void ViscousTerms<B>::queue_sums(const AnyVelocity& u) {
  if (eddies_) coming_eddies_ = eddies_->measure_later(u, update_eddies(u, {}));
  if (walls_) coming_walls_ = walls_->measure_later(u, at_walls());
  is_current_ = true;
}

template <class B>
void ViscousTerms<B>::start_measuring(const AnyVelocity& u) {
  if (!varying_) queue_sums(u);
}

template <class B>
void ViscousTerms<B>::finish_measuring() {
  if (coming_eddies_) of_eddies_ = std::exchange(coming_eddies_, {})();
  if (coming_walls_) of_walls_ = std::exchange(coming_walls_, {})();
}

template <class B>
void ViscousTerms<B>::follow(double time, const AnyVelocity& u, Buoyancy scalars) {
  if (!varying_) return;
  varying_->sample(time_ = time, u, scalars);
  varying_->measure(u);
  queue_sums(u);
  finish_measuring();
}

SEPTA_INSTANTIATE_CLASS(ViscousTerms)

}  // namespace septa
