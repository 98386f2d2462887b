#pragma once

#include "solver/physics/stokes/stokes_operator.hpp"
#include "solver/physics/stokes/viscous_levels.hpp"

namespace septa {

/// The viscosities, drags and relaxations of the multigrid's levels.
template <class B>
struct ViscousCoefficients {
  static SideKinds survey_sides(const StokesOperator<B>& stokes);
  /// Viscosities are stored over `viscosity`, and forces per velocity over `stiffness`. `scratch`
  /// is a block vector.
  static void load_finest(const StokesOperator<B>& stokes, double viscosity, double stiffness,
                          double* scratch, ViscousLevel<B>& level);
  static void coarsen_from(const ViscousLevel<B>& fine, ViscousLevel<B>& coarse);
};

}  // namespace septa
