#pragma once
// A case as plain typed structs. docs/case-file.md gives the meaning of each key.

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "grid/field_value.hpp"
#include "grid/grid.hpp"
#include "grid/solid.hpp"
#include "solver/linear/settings.hpp"

namespace septa {

using VectorValue = std::array<FieldValue, 3>;

/// A conductivity or permeability. An isotropic one repeats its value along the diagonal.
struct TensorValue {
  VectorValue diagonal;      ///< xx, yy, zz
  VectorValue off_diagonal;  ///< xy, xz, yz

  TensorValue() = default;
  explicit TensorValue(const FieldValue& isotropic) : diagonal{isotropic, isotropic, isotropic} {}

  bool is_full() const {
    return !(off_diagonal[0].is_zero() && off_diagonal[1].is_zero() && off_diagonal[2].is_zero());
  }
};

/// A condition on a scalar, or on Darcy's pressure.
struct ScalarCondition {
  enum class Kind { value, flux, transfer, inflow };
  Kind kind = Kind::flux;
  FieldValue value;      ///< the value, the inward flux, the ambient value or the inflow value
  FieldValue transfer;   ///< the coefficient of Kind::transfer
  FieldValue where = 1;  ///< applies where this is not zero; never varies in time
  Origin origin;
};

struct VelocityCondition {
  enum class Kind { wall, slip, outflow, velocity, pressure, stress };
  Kind kind = Kind::wall;
  VectorValue velocity;  ///< zero unless Kind::velocity
  FieldValue pressure;   ///< zero unless Kind::pressure
  VectorValue stress;    ///< the tangential traction on the fluid; zero unless Kind::stress
  FieldValue where = 1;
  Origin origin;
};

/// Whether fluid may cross as it likes.
SEPTA_HD constexpr bool is_open(VelocityCondition::Kind kind) {
  return kind == VelocityCondition::Kind::outflow || kind == VelocityCondition::Kind::pressure;
}

/// At each boundary face the first condition whose `where` holds applies, and if none does, a
/// default-constructed one. The case's `default` entry is already appended to every list.
template <class Condition>
struct Boundaries {
  std::array<std::vector<Condition>, 6> sides;  ///< empty on periodic and unused axes
  std::vector<std::vector<Condition>> solids;   ///< one list for each of Problem::solids
  /// For a carried scalar: 1 on the parts of each side through which fluid can pass, else 0.
  std::array<FieldValue, 6> openings{1, 1, 1, 1, 1, 1};
};

struct PointSource {
  Point at{};
  FieldValue rate;
  Origin origin;
};

/// Latent heat, taken up evenly from at − range/2 to at + range/2.
struct Melting {
  FieldValue at;
  FieldValue latent;  ///< per volume
  double range = 0;
};

/// A solid in which a scalar lives too. Its coefficients are part of the equation's, by Op::solid.
struct Conductor {
  int solid = 0;
  double contact_resistance = 0;  ///< of a unit area of its whole wall
  FieldValue fluid_source;        ///< the scalar's own source, which does not act in it
  Origin origin;
};

/// capacity ∂T/∂t = ∇·(conductivity ∇T) + source: a scalar at rest, and Darcy's pressure.
struct DiffusionEquation {
  TensorValue conductivity;
  FieldValue capacity = 1;
  FieldValue source;
  std::vector<PointSource> point_sources;
  bool removes_singularities = false;  ///< of the point sources; see choose_singular_sources()
  std::optional<Melting> melting;
  FieldValue initial;
  bool starts_steady = false;
  Boundaries<ScalarCondition> boundaries;
  std::vector<Conductor> conductors;  ///< in the order of the solids
  Origin origin;
};

enum class Advection { limited, central };

struct Dispersivity {
  FieldValue longitudinal;
  FieldValue transverse;
};

/// A source per volume of `rate` times a scalar.
struct Reaction {
  int scalar = 0;
  FieldValue rate;
};

struct Scalar {
  std::string name;
  DiffusionEquation equation;
  FieldValue fluid_capacity = 1;  ///< constant; 0 if the flow does not carry this scalar
  Advection advection = Advection::limited;
  double reference = 0;
  VectorValue buoyancy;  ///< force per unit of the scalar above `reference`; constant
  std::optional<Dispersivity> dispersivity;
  std::vector<Reaction> reactions;

  bool is_carried() const { return !fluid_capacity.is_zero(); }
};

/// By scalar: the value that entering fluid carries, where the case gives one.
using Inflow = std::vector<std::optional<FieldValue>>;

/// A vertical bore.
struct Well {
  enum class Control { rate, pressure };
  std::string name;
  Point at{};     ///< its z is where the open stretch starts, and where the pressure applies
  double to = 0;  ///< where that stretch ends
  double radius = 0;
  Control control = Control::rate;
  FieldValue target;  ///< the rate into the ground, or the pressure
  Inflow inflow;
  Origin origin;
  Origin radius_origin;
};

/// A source per volume of conductance × (stage − max(p, bottom)).
struct Exchange {
  std::string name;
  FieldValue where = 1;  ///< never varies in time
  FieldValue conductance;
  FieldValue stage;
  std::optional<FieldValue> bottom;
  Inflow inflow;
  Origin origin;
};

enum class FlowModel { none, darcy, navier_stokes, prescribed, stokes };

struct Flow {
  FlowModel model = FlowModel::none;
  FieldValue viscosity = 1;  ///< constant for Navier-Stokes; otherwise it may follow scalars
  VectorValue force;
  /// Darcy: conductivity is the permeability and capacity the storage.
  DiffusionEquation pressure;
  std::vector<Well> wells;
  std::vector<Exchange> exchanges;
  Inflow inflow;  ///< of Darcy's sources
  /// Navier-Stokes: the initial velocity. Prescribed: the velocity.
  VectorValue velocity;
  Boundaries<VelocityCondition> boundaries;
  /// Navier-Stokes: the mean velocity to hold, along periodic axes only.
  std::array<std::optional<double>, 3> bulk_velocity;
  Origin origin;
};

enum class Scheme { automatic, adi, implicit, explicit_steps };
inline constexpr std::array scheme_names{"auto", "adi", "implicit", "explicit"};

struct TimeSettings {
  double end = 0;
  std::optional<double> step{};
  double cfl = 0.9;         ///< share of the explicit stability limit
  double tolerance = 1e-5;  ///< local error of a step, relative to the field's range
  std::optional<Index> max_steps{};
  std::optional<double> steady{};
  Scheme scheme = Scheme::automatic;
  Origin step_origin{};
  Origin scheme_origin{};
};

struct Probe {
  std::string name;
  Point at{};
  Origin origin;
};

/// Averages over the planes normal to `axis`, and over time from `start` on.
struct Profile {
  std::string name;
  int axis = 0;
  double start = 0;
};

struct Problem {
  Grid grid;
  FieldValue thickness = 1;  ///< 2-D only; never varies in time
  FieldValue active = 1;     ///< never varies in time
  std::vector<Solid> solids;
  Flow flow;
  std::vector<Scalar> scalars;
  std::optional<TimeSettings> time;  ///< none for the steady state
  SolverSettings solver;
  Origin solver_origin;
  std::vector<Probe> probes;
  std::vector<Profile> profiles;
};

[[noreturn]] void refuse_injector(const Well& well, const Scalar& without_value);

/// Flow::force along an axis, plus the buoyancy of all scalars.
FieldValue force_with_buoyancy(const Problem& problem, int axis);
/// The values of a problem that may depend on time or on the solution.
struct DataList {
  std::vector<const FieldValue*> in_cells;
  std::vector<const FieldValue*> on_boundaries;

  std::vector<const FieldValue*> all() const;
  bool names(int variable) const;
};

DataList data_of(const DiffusionEquation& equation);
DataList data_of(const Flow& flow);
DataList data_of(const Problem& problem);

/// Formulas number the scalars as the problem does, and then Darcy's pressure.
inline int pressure_variable(const Problem& problem) {
  return static_cast<int>(problem.scalars.size());
}

inline const DiffusionEquation& equation_of(const Problem& problem, int variable) {
  return variable == pressure_variable(problem) ? problem.flow.pressure
                                                : problem.scalars[variable].equation;
}

/// In a porous medium what melts stays in place. Any other flow moves the material itself.
inline bool carries_latent_heat(const Problem& problem, const Scalar& scalar) {
  return scalar.equation.melting && scalar.is_carried() && problem.flow.model != FlowModel::darcy;
}

/// Whether a scalar melts in a flow that is solved for, whose frozen cells then stand still.
bool freezes(const Problem& problem, const Scalar& scalar);
bool freezes(const Problem& problem);

/// The numbers of the solids that it lives in.
std::vector<int> conducting_solids(const DiffusionEquation& equation);

/// Whether the flow depends on a scalar.
bool drives_flow(const Problem& problem, int scalar);
bool flow_follows_scalars(const Problem& problem);
/// Whether some scalar both drives the flow and depends on it, directly or through others.
bool has_feedback(const Problem& problem);

/// True if the flow and all scalars advance together, by explicit Runge-Kutta stages.
bool advances_in_stages(const Problem& problem);
/// The scalars, in the sets that reactions and formulas couple.
std::vector<std::vector<int>> coupled_sets(const Problem& problem);

/// True for a set of one scalar that is not carried and has no reactions.
inline bool is_elliptic(const Problem& problem, const std::vector<int>& set) {
  return set.size() == 1 && !problem.scalars[set[0]].is_carried() &&
         problem.scalars[set[0]].reactions.empty();
}

/// Marks the equations whose solution goes as 1/r near a point source, and has no bounds that a
/// correction could break: steady, linear, isotropic conduction in 3-D.
void choose_singular_sources(Problem& problem);

/// The problem whose solution the fields with `initial: steady` start from. It has the data of
/// time 0, and its other scalars keep their initial values.
Problem initial_steady_problem(Problem problem);

/// Limited advection looks two cells upwind; everything else looks one cell away.
int halo_width(const Problem& problem);

}  // namespace septa
