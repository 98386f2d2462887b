// Counts the fields that each part allocates. A test holds this to what is really allocated.

#include <algorithm>

#include "kernels/split.hpp"
#include "solver/linear/multigrid/multigrid.hpp"
#include "solver/physics/stokes/stokes_model.hpp"
#include "solver/simulation/simulation.hpp"
#include "solver/simulation/statistics/statistics.hpp"

namespace septa {
namespace {

double operator_fields(const Problem& problem, const DiffusionEquation& equation) {
  const int dimensions = problem.grid.dimensions;
  const TensorValue& tensor = equation.conductivity;
  double fields = 1 + dimensions;  // a conductivity and the conductances
  const auto count = [&](const FieldValue& value, double samples) {
    fields += samples + static_cast<double>(value.data.size());
  };
  count(tensor.diagonal[0], 0);
  for (int axis = 1; axis < dimensions; ++axis)
    if (!tensor.diagonal[axis].same_as(tensor.diagonal[0])) count(tensor.diagonal[axis], 1);
  if (tensor.is_full()) fields += dimensions == 2 ? 2 : 4;
  if (!equation.capacity.is_constant() || !problem.active.is_constant())
    count(equation.capacity, 1);
  if (!equation.source.is_zero() || !equation.point_sources.empty()) count(equation.source, 1);
  // The slopes of what depends on the solution, and the larger solver that they need.
  if (tensor.diagonal[0].follows_scalars()) fields += 5 * dimensions + 8;
  if (equation.source.follows_scalars() || equation.capacity.follows_scalars()) fields += 2;
  if (equation.melting) fields += 2 * dimensions + 12;
  return fields + (problem.solids.empty() ? 0 : 3);
}

double krylov_fields(Method method, Method usual) {
  if (method == Method::automatic) method = usual;
  return method == Method::gmres ? 41 : (method == Method::bicgstab ? 5 : 2);
}

double hierarchy_fields(const Grid& grid, int bands, const TensorValue& medium) {
  MultigridOutlook outlook{.is_layered = grid.layers != nullptr};
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    outlook.widths[axis] = grid.axes[axis].widths();
    const FieldValue& along = medium.diagonal[axis];
    outlook.is_layered = outlook.is_layered || !along.data.empty() ||
                         (along.varies_in_space() && !along.same_as(medium.diagonal[0]));
  }
  return multigrid_fields(grid.cells(), grid.dimensions, bands, outlook);
}

double solver_fields(const Problem& problem, int bands, const TensorValue& medium = {}) {
  const SolverSettings& solver = problem.solver;
  double fields = 1 + bands + 2;  // the matrix, its right-hand side and the residual
  fields += krylov_fields(solver.method, Method::cg);
  const double points = 2 * bands + 1;
  const double csr = 1.5 * points + 1;
  switch (solver.preconditioner) {
    case Preconditioning::automatic:
    case Preconditioning::multigrid:
      return fields + hierarchy_fields(problem.grid, bands, medium) +
             (solver.format == MatrixFormat::csr ? csr : 0);
    case Preconditioning::fsai:
      return fields + 1 + (solver.format == MatrixFormat::csr ? 3 * csr : 1 + bands);
    case Preconditioning::fsai_ic0: return fields + 3 + 7 * csr;
    case Preconditioning::ic0:
    case Preconditioning::ilu0:
    case Preconditioning::ssor:
      return fields + 1 +
             (solver.format == MatrixFormat::csr || bands > problem.grid.dimensions ? csr + points
                                                                                    : 1);
    default: return fields + 1 + (solver.format == MatrixFormat::csr ? csr : 0);
  }
}

double diffusion_fields(const Problem& problem, const DiffusionEquation& equation) {
  const int dimensions = problem.grid.dimensions;
  const double fields = 2 + operator_fields(problem, equation);
  const Scheme scheme = problem.time ? problem.time->scheme : Scheme::implicit;
  if (scheme == Scheme::explicit_steps) return fields + 2;
  if (scheme == Scheme::adi) return fields + dimensions - 1 + (problem.time->step ? 0 : 3);
  const int bands = equation.conductivity.is_full() ? dimensions * dimensions : dimensions;
  // The bands of a steady, linear equation lie in its conductances.
  const bool lends = (!problem.time || !equation.stores()) && bands == dimensions &&
                     !equation.saturation && !equation.conductivity.diagonal[0].follows_scalars() &&
                     problem.flow.wells.empty() && problem.flow.exchanges.empty();
  return fields + solver_fields(problem, bands, equation.conductivity) - (lends ? bands : 0) +
         (problem.time ? 4 : 1);
}

/// The share of the cells in a box around the solids, as far as a coarse lattice can tell.
double share_around_solids(const Problem& problem, int margin) {
  constexpr int points = 24;
  const Int3 cells = problem.grid.cells();
  Box found;
  Box lattice{{}, cells};
  for (int& count : lattice.end) count = std::min(count, points);
  for_each_position(lattice, [&](Int3 at) {
    for (int a = 0; a < 3; ++a) at[a] = static_cast<int>((at[a] + 0.5) * cells[a] / lattice.end[a]);
    for (const Solid& solid : problem.solids)
      if (!solid.has_shape() || solid.inside.at(problem.grid.centre(at), 0) != 0)
        found = hull(found, {at, {at[0] + 1, at[1] + 1, at[2] + 1}});
  });
  double share = 1;
  for (int a = 0; a < 3; ++a)
    if (!problem.grid.axes[a].periodic)
      share *= std::min((found.extent(a) + 2.0 * margin) / cells[a] + 1.0 / points, 1.0);
  return share;
}

/// Of a subgrid model, a viscosity that varies, and forces that name the velocity.
double turbulence_fields(const Problem& problem) {
  const Flow& flow = problem.flow;
  double fields = flow.subgrid.model == Subgrid::Model::none ? 0 : (problem.is_single ? 0.5 : 1);
  if (!flow.viscosity.is_constant())
    fields += flow.viscosity.names(flow.strain_rate_variable) ? 3 : 1;
  for (const FieldValue& force : flow.force)
    fields += force.follows_scalars() ? 3 : (force.varies_in_space() ? 1 : 0);
  return fields;
}

double flow_fields(const Problem& problem, int ranks) {
  const int dimensions = problem.grid.dimensions;
  const bool masked = !problem.active.is_constant() || !problem.solids.empty();
  const double stored = problem.is_single ? 0.5 : 1;
  double fields = stored * dimensions;
  for (const Scalar& scalar : problem.scalars)
    fields += (problem.is_single ? 3.5 : 4) + operator_fields(problem, scalar.equation) +
              (masked ? 1 : 0) + static_cast<double>(scalar.reactions.size());
  if (problem.flow.model == FlowModel::prescribed) return fields + dimensions;
  if (!problem.time || !problem.time->step)
    fields += stored * static_cast<double>(problem.scalars.size());
  // Two more stages, the pressure, and the direct solver's two arrays and its FFT's work area.
  fields += stored * (2 * dimensions + 4) + turbulence_fields(problem);
  const double by_multigrid = dimensions + 3 + solver_fields(problem, dimensions);
  if (problem.solver.preconditioner != Preconditioning::automatic ||
      !problem.active.is_constant() || freezes(problem))
    return fields + by_multigrid;
  if (problem.solids.empty()) return fields;
  const double share = ranks * share_around_solids(problem, 12);
  const bool is_compact = (ranks == 1 ? share_around_solids(problem, 2) : share) <= 0.5;
  const bool moves = std::ranges::any_of(problem.solids, [](auto& one) { return !!one.motion; });
  return fields + (moves ? 2 : 1) +
         (is_compact || (moves && ranks == 1) ? 12 * share : by_multigrid);
}

double darcy_fields(const Problem& problem) {
  const int dimensions = problem.grid.dimensions;
  const Flow& flow = problem.flow;
  double fields = diffusion_fields(problem, flow.pressure) + (problem.time ? dimensions : 0);
  if (std::ranges::any_of(problem.scalars, &Scalar::is_carried)) fields += 2 * dimensions;
  if (flow_follows_scalars(problem)) fields += dimensions + 1;
  // The wet shares and their slopes, an unsymmetric matrix, and the solver that follows its drift.
  if (flow.pressure.saturation)
    fields += 5 * dimensions + (flow.pressure.saturation->soil ? 20 : 15);
  if (problem.grid.layers) fields += 2;
  if (!flow.barriers.empty()) fields += 2 * dimensions;
  if (!problem.zones.empty()) fields += 2 + dimensions + static_cast<double>(problem.zones.size());
  if (std::ranges::any_of(flow.exchanges, &Exchange::is_fixed)) fields += 3;
  return fields + (flow.wells.empty() && flow.exchanges.empty() ? 0 : 1);
}

double transport_fields(const Problem& problem, const std::vector<int>& set) {
  const int dimensions = problem.grid.dimensions;
  double fields = 2;
  for (const int number : set) {
    const Scalar& scalar = problem.scalars[number];
    fields += 1 + operator_fields(problem, scalar.equation) + 3 * dimensions +
              static_cast<double>(scalar.reactions.size());
    if (scalar.dispersivity) fields += 3 + 1.5 * dimensions * dimensions + dimensions;
    if (problem.time && scalar.dry_ground) fields += 12;
    // The matrix and its factor, the rows' weights, and the vectors of the solve.
    fields += 2.0 * static_cast<double>(set.size()) + 2 * dimensions + 6 +
              krylov_fields(problem.solver.method, Method::bicgstab);
    if (problem.time) fields += 4 + (scalar.advection == Advection::limited ? dimensions + 2 : 0);
    if (problem.time && scalar.advection == Advection::limited && !scalar.reactions.empty())
      fields += 3;
  }
  return fields;
}

double two_phase_fields(const Problem& problem) {
  const int dimensions = problem.grid.dimensions;
  const double rock = 2 * dimensions + 3.5 + (problem.flow.barriers.empty() ? 0 : 2 * dimensions);
  const double states = 9 + 17 + 8;  // the unknowns, what follows from them, and Newton's vectors
  const double blocks = 4 * (2 * dimensions + 1) + 6;
  const double pressure_stage =
      dimensions + 7 +
      hierarchy_fields(problem.grid, dimensions, problem.flow.pressure.conductivity);
  return rock + states + blocks + pressure_stage +
         2 * (1 + krylov_fields(problem.solver.method, Method::gmres));
}

double model_fields(const Problem& problem, int ranks) {
  if (advances_in_stages(problem)) return flow_fields(problem, ranks);
  const FlowModel model = problem.flow.model;
  double fields =
      flow_follows_scalars(problem) ? 2.0 * static_cast<double>(problem.scalars.size()) : 0;
  if (model == FlowModel::darcy) fields += darcy_fields(problem);
  if (model == FlowModel::two_phase) fields += two_phase_fields(problem);
  if (model == FlowModel::stokes) fields += stokes_fields(problem);
  if (model == FlowModel::prescribed) fields += 2 * problem.grid.dimensions;
  for (const std::vector<int>& set : coupled_sets(problem))
    fields += is_elliptic(problem, set)
                  ? diffusion_fields(problem, problem.scalars[set[0]].equation)
                  : transport_fields(problem, set);
  return fields;
}

}  // namespace

double estimate_memory(const Problem& problem, int ranks) {
  const Grid& grid = problem.grid;
  const Split split = require_split(grid.cells(), ranks);
  Point own{};
  for (int axis = 0; axis < 3; ++axis)
    own[axis] = std::ceil(1.0 * split.cells[axis] / split.parts[axis]);
  double fields = model_fields(problem, ranks);
  if (!problem.active.is_constant() || !problem.solids.empty()) fields += 2.5;
  const bool diffuses = !problem.scalars.empty() || problem.flow.model == FlowModel::darcy ||
                        problem.flow.model == FlowModel::two_phase;
  if (problem.thickness.varies_in_space() || (diffuses && !problem.solids.empty()))
    fields += 1 + 2 * grid.dimensions;
  if (problem.thickness.varies_in_space() || !problem.solids.empty()) fields += 1;
  fields += statistics_fields(problem, ranks);

  // In floating point: the counts of an absurd grid must not overflow.
  double stored_cells = 1;
  double boundary_faces = 0;
  const double cells = own[0] * own[1] * own[2];
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const double count = own[axis];
    const double alignment = axis > 0 ? 1 : Layout::row_alignment(static_cast<int>(own[0]));
    stored_cells *= alignment * std::ceil((count + 2 * halo_width(problem)) / alignment);
    if (!grid.axes[axis].periodic) boundary_faces += 2 * cells / count;
  }
  const double bytes_per_face = 72 + 68.0 * static_cast<double>(problem.scalars.size() + 1);
  return 8 * fields * stored_cells + bytes_per_face * boundary_faces;
}

}  // namespace septa
