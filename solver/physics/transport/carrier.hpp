#pragma once

#include "grid/sampler.hpp"
#include "solver/physics/model.hpp"

namespace septa {

template <class B>
class Aquifer;

/// How fluid moves. The fields are in device memory, with their halos filled.
template <class B>
struct FluidFlows {
  /// Volume flow along +axis through each low face, those on sides and solids included.
  std::array<const double*, 3> through{};
  /// Where fluid enters and leaves within cells; null if it does nowhere.
  const Aquifer<B>* aquifer = nullptr;
  /// Grows whenever any of this changes.
  Index revision = 0;
};

/// A flow without inertia, which scalars follow by implicit steps. It reads the scalars that it
/// depends on from a ScalarSpan, which may change between any two calls; so attempt() may be
/// repeated for one step, and solve_steady() for one state.
template <class B>
class Carrier : public Model<B> {
 public:
  /// The mean over the last attempt, to second order; before any, and after solve_steady(), the
  /// present flows.
  virtual FluidFlows<B> flows() = 0;
  /// Like solve_steady(), but from the present state and only to this tolerance.
  virtual void approach_steady(double /*tolerance*/) { this->solve_steady(); }
};

template <class B>
using CarrierPointer = std::unique_ptr<Carrier<B>>;

}  // namespace septa
