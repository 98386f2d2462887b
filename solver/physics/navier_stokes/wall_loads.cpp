#include "solver/physics/navier_stokes/wall_loads.hpp"

#include "kernels/instantiate.hpp"
#include "solver/physics/standard_fields.hpp"

namespace septa {

template <class B>
void WallLoads<B>::add_stage(const WallStage& walls, const MomentumStage& data,
                             const NodeForces& forces) {
  add_loads(of_step_, data.stage.share * data.stage.weight,
            WallMomentum<B>::loads(obstacles_, walls, data, pressure_.held(), 0, forces,
                                   std::ssize(mesh_.solids())));
}

/// Loads are linear in the pressure, so its change over the step can be added afterwards.
template <class B>
void WallLoads<B>::finish_step(const Step& step, const Moment& middle, double fluid_rate) {
  add_loads(of_step_, 1, whole_loads(middle));
  add_loads(of_step_, -1, plain_loads(middle, pressure_.held(), 0));
  means_.add(step, of_step_, fluid_rate, obstacles_.advection_rate());
}

template <class B>
void WallLoads<B>::report(const std::function<Moment()>& present, Diagnostics& diagnostics) {
  if (mesh_.solids().empty()) return;
  const std::vector<SolidLoad> loads = means_.is_empty() ? whole_loads(present()) : means_.at_end();
  for (std::size_t n = 0; n < loads.size(); ++n)
    add_load(mesh_.solids()[n].name, loads[n], mesh_.dimensions(), diagnostics);
}

/// With the pressure's datum, and the law of the wall.
template <class B>
std::vector<SolidLoad> WallLoads<B>::whole_loads(Moment now) {
  now.forces.uniform = moved(now.forces.uniform, pressure_.datum().slope);
  const auto [pressure, level] = pressure_.with_level();
  std::vector<SolidLoad> loads = plain_loads(now, pressure, level);
  viscous_.add_loads(now.velocity, loads);
  return loads;
}

/// A stage of weight 1/2 that stays where it is has the walls' mean acceleration.
template <class B>
std::vector<SolidLoad> WallLoads<B>::plain_loads(const Moment& now, AnyValues pressure,
                                                 double level) const {
  return WallMomentum<B>::loads(
      obstacles_, {obstacles_.view(0), obstacles_.view(1), obstacles_.view(1)},
      {{0.5, 1, 1, 1}, now.span == 0 ? 1 : now.span, {}, now.velocity, now.velocity, {}}, pressure,
      level, now.forces, std::ssize(mesh_.solids()));
}

SEPTA_INSTANTIATE_CLASS(WallLoads)

}  // namespace septa
