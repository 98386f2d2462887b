#pragma once

#include "grid/mesh.hpp"
#include "kernels/later.hpp"
#include "solver/finite_volume/staggered/staggered.hpp"
#include "solver/problem/budget.hpp"
#include "solver/problem/diagnostics.hpp"

namespace septa {

/// The velocity start + weight × (end − start).
template <class U, class Real>
struct BlendedVelocity {
  U start;
  U end = start;
  Real weight = 0;

  SEPTA_HD Real operator()(int axis, Index face) const {
    return start[axis][face] + weight * (end[axis][face] - start[axis][face]);
  }
  /// With the type that is stored.
  template <class Stored>
  BlendedVelocity<std::array<FaceView<const Stored>, 3>, Stored> as() const {
    return {start.template as<Stored>(), end.template as<Stored>(), static_cast<Stored>(weight)};
  }
};

using VelocityBlend = BlendedVelocity<AnyVelocity, double>;

/// Rates into the domain, by side.
struct SideFlows {
  std::array<double, 6> inward{};
  double gross = 0;

  Budget budget() const {
    return {inward[0] + inward[1] + inward[2] + inward[3] + inward[4] + inward[5], gross};
  }
};

template <class B>
Later<SideFlows> volume_flows_later(const Mesh<B>& mesh, const AnyVelocity& u);

template <class B>
SideFlows volume_flows(const Mesh<B>& mesh, const AnyVelocity& u) {
  return volume_flows_later(mesh, u)();
}

/// Reports them, and the balance of the fluid. Solids pass none.
template <class B>
void report_volume_flows(const Mesh<B>& mesh, const SideFlows& sides, const Budget& budget,
                         Diagnostics& diagnostics) {
  Named<double>& inward = diagnostics.boundary_flux.emplace_back("flow", Named<double>{}).second;
  for (const int boundary : mesh.boundaries())
    inward.emplace_back(mesh.boundary_name(boundary), boundary < 6 ? sides.inward[boundary] : 0);
  diagnostics.balance.emplace_back("flow", budget.imbalance());
}

}  // namespace septa
