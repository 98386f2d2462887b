#pragma once

#include "grid/field_view.hpp"
#include "solver/finite_volume/wells/connection_list.hpp"
#include "solver/problem/problem.hpp"

namespace septa {

/// Where fluid enters and leaves a porous medium other than through faces.
struct InnerFlows {
  CellView<const double> recharge{};  ///< into each cell, from the sources; optional
  ConnectionList connections;
  const double* connected = nullptr;  ///< into the ground through each connection
  /// The pressure's condition at each boundary face.
  const ScalarCondition::Kind* conditions = nullptr;
  const double* at_walls = nullptr;    ///< what enters through each; null without solids
  const double* evaporated = nullptr;  ///< what leaves through each as vapour; optional
  bool has_storage = false;
  double throughput = 0;  ///< the scale of all the flows
};

/// How fluid moves. The fields are in device memory, with their halos filled.
struct FluidFlows {
  /// Volume flow along +axis through each low face, those on the sides included.
  std::array<FaceView<const double>, 3> through{};
  const InnerFlows* inner = nullptr;  ///< Darcy flow only
  /// Grows whenever any of this changes.
  Index revision = 0;
};

}  // namespace septa
