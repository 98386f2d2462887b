#pragma once
// A case as plain typed structs. docs/case-file.md gives the meaning of each key.

#include <array>
#include <map>
#include <memory>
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
  enum class Kind { value, flux, transfer, inflow, seepage, free_drainage };
  Kind kind = Kind::flux;
  FieldValue value;      ///< the value, the inward flux or rain, the ambient or inflow value
  FieldValue transfer;   ///< the coefficient of Kind::transfer
  FieldValue where = 1;  ///< applies where this is not zero; never varies in time
  Origin origin;
};

struct VelocityCondition {
  enum class Kind { wall, slip, outflow, velocity, pressure, stress, wall_law };
  Kind kind = Kind::wall;
  VectorValue velocity;  ///< zero unless Kind::velocity
  FieldValue pressure;   ///< zero unless Kind::pressure
  VectorValue stress;    ///< the tangential traction on the fluid; zero unless Kind::stress
  FieldValue roughness;  ///< the length z₀ of Kind::wall_law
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

/// Richards' equation: both are formulas in the pressure.
struct Soil {
  FieldValue water_content;
  FieldValue relative_permeability;
};

/// Ground that water may fill only in part. The pressure is then the hydraulic head.
struct Saturation {
  /// How the wet shares of two cells in a layer make that of their face.
  enum class Weighting { central, upstream, harmonic };
  /// Which parts of two cells resist the flow between layers.
  enum class Leakance { constant, variable, dewatered };

  std::optional<Soil> soil;   ///< without one, there is a sharp water table
  FieldValue unconfined = 0;  ///< the cells that conduct through their wet part alone
  FieldValue yielding = 0;    ///< and those that store by their specific yield
  FieldValue specific_yield;
  Weighting weighting = Weighting::central;
  Leakance leakance = Leakance::constant;
  bool is_perched = false;          ///< water falls freely into a cell that is not full
  bool compresses_if_full = false;  ///< and not otherwise
  // MODFLOW without NEWTON switches dry cells off. The run stops where it cannot follow that.
  FieldValue rewetting = 1;              ///< the cells that may wet again
  std::vector<std::string> needs_water;  ///< the exchanges that may not act in a dry cell
  std::vector<std::string> descending;   ///< and those that move down to the highest wet one
  /// By scalar, for those that are stored as MODFLOW stores them: the sorbed part of the capacity.
  std::map<int, FieldValue> sorbed;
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
  std::optional<Saturation> saturation;
  FieldValue initial;
  bool starts_steady = false;
  Boundaries<ScalarCondition> boundaries;
  std::vector<Conductor> conductors;  ///< in the order of the solids
  Origin origin;

  bool stores() const {
    return !capacity.is_zero() ||
           (saturation && (saturation->soil || !saturation->specific_yield.is_zero()));
  }
};

enum class Advection { limited, central, upwind, tvd };

struct Dispersivity {
  FieldValue longitudinal;
  FieldValue transverse;
  /// As in MODFLOW, a cell's velocity is the mean over its faces to other cells, walls left out.
  bool takes_inner_faces = false;
  FieldValue wet = 1;  ///< the share of each cell's height
  /// Below this wet share, upward mixing fades, since a dry cell has none.
  static constexpr double thinnest = 0.01;
};

/// A source per volume of `rate` times a scalar.
struct Reaction {
  int scalar = 0;
  FieldValue rate;
};

/// What ground does with a solute once the water table has fallen below it.
struct DryGround {
  FieldValue capacity;  ///< of wet ground; what exceeds the specific yield stays behind
  FieldValue decay;     ///< the rate of the solute's reaction with itself
};

struct Scalar {
  std::string name;
  DiffusionEquation equation;
  FieldValue fluid_capacity = 1;  ///< constant; 0 if the flow does not carry this scalar
  Advection advection = Advection::limited;
  double reference = 0;
  VectorValue buoyancy;  ///< force per unit of the scalar above `reference`
  std::optional<Dispersivity> dispersivity;
  std::vector<Reaction> reactions;
  bool evaporates = true;  ///< with its water, as heat does; a solute stays in the ground
  std::optional<DryGround> dry_ground;

  bool is_carried() const { return !fluid_capacity.is_zero(); }
};

/// By scalar: the value that entering fluid carries, where the case gives one.
using Inflow = std::vector<std::optional<FieldValue>>;

/// A bore: vertical, or along a path.
struct Well {
  enum class Control { rate, pressure };
  std::string name;
  Point at{};     ///< its z is where the open stretch starts, and where the pressure applies
  double to = 0;  ///< where that stretch ends
  std::vector<Point> path;     ///< empty if it is vertical; else from `at` on
  std::vector<Point> screens;  ///< in place of both: a point in each cell that it taps
  double radius = 0;
  FieldValue skin;  ///< never varies in time
  Control control = Control::rate;
  FieldValue target;                ///< the rate into the ground, or the pressure
  std::optional<FieldValue> limit;  ///< the pressure beyond which a rate is cut back
  Inflow inflow;
  Origin origin;
  Origin radius_origin;
};

/// Cells with data of their own, which changes from one period to the next. A cell may repeat.
struct CellList {
  /// A value for each cell, period after period; empty if the list has no such column.
  using Column = std::vector<double>;

  std::vector<Int3> cells;
  FieldValue period;                 ///< its number, in time
  Column is_listed;                  ///< 1 or 0
  std::array<Column, 5> quantities;  ///< in the order of Exchange::quantities()
  std::vector<Column> inflow;        ///< by scalar
};

/// A source of rate + conductance × (stage − p), with p kept between `bottom` and `top`.
struct Exchange {
  /// Where it acts, and what its rate and conductance are for.
  enum class Extent { per_volume, per_area_of_top, per_listed_cell };
  /// How it follows a water table down the column below each of those cells.
  enum class Reach { own_cell, highest_wet_cell, root_zone };

  std::string name;
  Extent extent = Extent::per_volume;
  Reach reach = Reach::own_cell;
  bool varies_down = false;  ///< its data does, so each cell of a column takes that of the top
  bool is_evaporation = false;
  bool is_fixed = false;  ///< it holds p at the stage instead, with whatever flow that takes
  std::shared_ptr<const CellList> list;  ///< its columns replace the values below
  FieldValue where = 1;                  ///< never varies in time
  FieldValue conductance;
  FieldValue stage;
  std::optional<FieldValue> bottom;
  std::optional<FieldValue> top;
  FieldValue rate;
  Inflow inflow;
  Origin origin;

  /// Null for those that it lacks.
  std::array<const FieldValue*, 5> quantities() const {
    return {&conductance, &stage, bottom ? &*bottom : nullptr, top ? &*top : nullptr, &rate};
  }
  bool conducts() const {
    return is_fixed || !conductance.is_zero() || (list && !list->quantities[0].empty());
  }
};

/// A thin wall on some faces between cells. None of this varies in time.
struct Barrier {
  /// It lies on that side of the cells where `where` holds; if -1, all around them.
  int side = -1;
  FieldValue where;
  FieldValue along = 1;  ///< and only where this holds in one of the two cells
  FieldValue value;      ///< its conductance per area, or a factor on that of the face
  bool is_factor = false;
  Origin origin;
};

enum class FlowModel { none, darcy, navier_stokes, prescribed, stokes, two_phase };

struct Reservoir;

/// An eddy viscosity for what the grid cannot resolve.
struct Subgrid {
  enum class Model { none, smagorinsky, amd };
  Model model = Model::none;
  double constant = 0;
  double prandtl = 1;  ///< the eddy viscosity over the scalars' eddy diffusivity
};

struct Flow {
  FlowModel model = FlowModel::none;
  FieldValue viscosity = 1;  ///< it may follow scalars
  VectorValue force;
  /// Darcy: conductivity is the permeability and capacity the storage.
  DiffusionEquation pressure;
  std::vector<Well> wells;
  std::vector<Exchange> exchanges;
  std::vector<Barrier> barriers;
  /// Results and fixed heads give the level of each cell's own water, and not that of fresh water.
  bool has_pointwise_heads = false;
  Inflow inflow;  ///< of Darcy's sources
  /// Two phases: all but the permeability, the barriers and the places of the wells.
  std::shared_ptr<const Reservoir> reservoir;
  /// Navier-Stokes: the initial velocity. Prescribed: the velocity.
  VectorValue velocity;
  Boundaries<VelocityCondition> boundaries;
  /// Navier-Stokes: the mean velocity to hold, along periodic axes only.
  std::array<std::optional<double>, 3> bulk_velocity;
  Subgrid subgrid;
  bool is_upwind = false;  ///< the advection of momentum
  Point rotation{};        ///< 2Ω
  /// Formulas number the strain rate so, and then u, v and w, even if the scalars are left out.
  int strain_rate_variable = 0;
  Origin origin;

  int velocity_variable(int axis) const { return strain_rate_variable + 1 + axis; }
  bool has_wall_law() const;
};

enum class Scheme { automatic, adi, implicit, explicit_steps };
inline constexpr std::array scheme_names{"auto", "adi", "implicit", "explicit"};

/// One of a list of backward Euler steps.
struct ListedStep {
  double end = 0;
  bool is_steady = false;  ///< the flow stores nothing in it
};

struct TimeSettings {
  double end = 0;
  std::optional<double> step{};
  double cfl = 0.9;         ///< share of the explicit stability limit
  double tolerance = 1e-5;  ///< local error of a step, relative to the field's range
  std::optional<Index> max_steps{};
  std::optional<double> steady{};
  Scheme scheme = Scheme::automatic;
  std::vector<ListedStep> listed{};  ///< `step` is then the longest of them
  std::vector<double> stops{};       ///< rising times that steps land on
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

/// The mean and the variance of some fields in each cell, over time from `start` on.
struct Means {
  double start = 0;
  std::vector<std::string> fields;
  std::vector<std::array<std::string, 2>> covariances{};  ///< pairs of those
};

/// Their power by wavenumber, averaged over the rest of `cells` and over time from `start` on.
struct Spectrum {
  std::string name;
  Box cells;
  double start = 0;
  std::vector<std::string> fields;
  std::array<bool, 3> axes{};  ///< of the waves; periodic and uniform
};

struct Integral {
  std::string name;
  FieldValue value;
  std::map<int, std::string> fields{};  ///< the one that each of its variables stands for
};

/// A part of the grid with a budget of its own.
struct Zone {
  std::string name;
  FieldValue where;
};

/// Particles that the flow carries from some points, or from around a well.
struct Swarm {
  std::string name;
  std::vector<Point> starts;
  int well = -1;
  int count = 0;  ///< around that well
  bool runs_backward = false;
  FieldValue porosity = 1;
  double duration = HUGE_VAL;
  Origin origin;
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
  bool is_single = false;  ///< the precision of a Navier-Stokes flow and its scalars
  std::vector<Probe> probes;
  std::vector<Profile> profiles;
  std::optional<Means> means;
  std::vector<Spectrum> spectra;
  std::vector<Integral> integrals;
  std::vector<Zone> zones;
  std::vector<Swarm> swarms;
};

[[noreturn]] void refuse_injector(const Well& well, const Scalar& without_value);

/// The share of each cell that lies below the water table, as a formula in the pressure.
FieldValue wet_share(const Problem& problem, const FieldValue& unconfined);

/// Whether an exchange follows the water table down its columns.
bool reaches_down(const Flow& flow);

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

/// Formulas number the scalars as the problem does, then the pressure, then the strain rate.
inline int pressure_variable(const Problem& problem) {
  return static_cast<int>(problem.scalars.size());
}
inline int strain_rate_variable(const Problem& problem) { return pressure_variable(problem) + 1; }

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
