#pragma once

#include "grid/sampler.hpp"
#include "solver/physics/connection_list.hpp"
#include "solver/physics/model.hpp"
#include "solver/physics/problem.hpp"

namespace septa {

/// Where fluid enters and leaves a porous medium other than through faces.
struct InnerFlows {
  const double* recharge = nullptr;  ///< into each cell, from the sources; optional
  ConnectionList connections;
  const double* connected = nullptr;  ///< into the ground through each connection
  /// The pressure's condition at each boundary face.
  const ScalarCondition::Kind* conditions = nullptr;
  bool has_storage = false;
  double throughput = 0;  ///< the scale of all the flows
};

/// How fluid moves. The fields are in device memory, with their halos filled.
struct FluidFlows {
  /// Volume flow along +axis through each low face, those on sides and solids included.
  std::array<const double*, 3> through{};
  const InnerFlows* inner = nullptr;  ///< Darcy flow only
  /// Grows whenever any of this changes.
  Index revision = 0;
};

/// A flow without inertia, which scalars follow by implicit steps. It reads the scalars that it
/// depends on from a ScalarSpan, which may change between any two calls; so attempt() may be
/// repeated for one step, and solve_steady() for one state.
template <class B>
class Carrier : public virtual Model<B> {
 public:
  /// The mean over the last attempt, to second order; at any other time, the present flows.
  virtual FluidFlows flows() = 0;
  /// Like solve_steady(), but from the present state and only to this tolerance.
  virtual void approach_steady(double /*tolerance*/) { this->solve_steady(); }
};

template <class B>
using CarrierPointer = std::unique_ptr<Carrier<B>>;

}  // namespace septa
