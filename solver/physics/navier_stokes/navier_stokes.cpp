// Each stage predicts a velocity with the last pressure, projects it, and corrects the pressure by
// the potential that was removed. The second stage starts from a state at the end of the step, so
// its pressure is the one that belongs there; the third, half a step earlier, leaves it alone.
//
// Solids that move stand, for a whole step, where they are in its middle. Their stages' pressures
// differ widely, and only the mean counts.

#include <fmt/format.h>

#include "solver/physics/navier_stokes/navier_stokes.hpp"

#include "kernels/batch.hpp"
#include "kernels/instantiate.hpp"
#include "solver/finite_volume/staggered/side_flows.hpp"
#include "solver/linear/vectors.hpp"
#include "solver/physics/navier_stokes/body_forces.hpp"
#include "solver/physics/navier_stokes/bulk_flow.hpp"
#include "solver/physics/navier_stokes/resolution.hpp"
#include "solver/physics/navier_stokes/wall_loads.hpp"
#include "solver/physics/standard_fields.hpp"

namespace septa {
namespace {

/// The level of the Obstacles at which each stage ends. It starts at that of its own number.
constexpr std::array<int, 3> level_after{1, 2, 1};

/// Rounded up to a quarter of an octave, so that the pressure's matrix seldom changes.
double rounded_up(double step) { return std::exp2(std::ceil(4 * std::log2(step) - 1e-6) / 4); }

template <class B>
class NavierStokes final : public StagedFlow {
 public:
  NavierStokes(Mesh<B>& mesh, const Problem& problem)
      : mesh_(mesh),
        problem_(problem),
        geometry_(mesh.geometry(), problem.is_single),
        unmasked_{mesh.domain(), mesh.geometry().axes},
        viscosity_(uniform_viscosity(problem.flow)),
        obstacles_(mesh, problem, viscosity_),
        boundaries_(mesh, problem.flow, obstacles_,
                    {.viscosity = viscosity_,
                     .takes_stress_as_force = takes_stress_as_force(problem.flow)}),
        momentum_(mesh, geometry_.view(), boundaries_, viscosity_),
        viscous_(mesh, geometry_.view(), problem, boundaries_, obstacles_),
        forces_(obstacles_.move() ? unmasked_ : mesh.geometry(), problem.flow),
        projection_(mesh, geometry_.view(), problem, boundaries_, obstacles_),
        bulk_(mesh, problem.flow, obstacles_),
        states_{new_velocity(), new_velocity(), new_velocity()},
        pressure_(mesh, problem, boundaries_, states_.second),
        loads_(mesh, obstacles_, viscous_, pressure_) {
    for (int a = 0; a < mesh.dimensions(); ++a) {
      const std::vector<double> widths = mesh.grid().axes[a].widths();
      finest_[a] = *std::ranges::min_element(widths);
      Sampler<B>(mesh.geometry(), problem.flow.velocity[a]).at_faces(a, 0, stored_velocity(a));
      if (problem.is_single) take_back_velocity(a);
    }
    obstacles_.impose(states_.start.fields(), 0);
    states_.first.copy_from(states_.start);
    if (boundaries_.outlets_fix_pressure())
      boundaries_.set_prescribed(states_.start.fields(), /*keep_outlets=*/true);
    else
      boundaries_.set_normal(states_.first.view(), states_.start.fields(), 0);

    boundaries_.fill_halos(states_.start.fields());
    measure();
    plan_ = {"p: solved by " + projection_.plan()};
    list_fields();
  }

  AnyVelocity preview(double time) override {
    pressure_.drop_copies();
    boundaries_.set_time(time);
    boundaries_.set_normal(states_.first.view(), states_.second.fields(), 0);
    projection_.require_way_out(states_.second.fields());
    boundaries_.set_prescribed(states_.second.fields());
    return states_.second.view();
  }

  /// Projects the velocity.
  void begin(double time) override {
    const AnyVelocityFields start = states_.start.fields();
    obstacles_.set_relaxation(0);
    if (obstacles_.move()) obstacles_.move_to(time);
    set_wall_times(time, time);
    if (time > 0) follow_jump(time);
    boundaries_.set_time(time);
    obstacles_.impose(start, 1);
    bulk_.prepare(projection_, measures_.volume);
    projection_.project(start, obstacles_.view(), {});
    bulk_.hold(start, {});
    boundaries_.fill_halos(start);
    measure();
    measure_sides();
    loads_.forget();
  }

  double try_first_stage(const Step& step, Buoyancy buoyancy) override {
    if (step.start == 0) pressure_.choose_datum(forces_.uniform(0), buoyancy);
    if (step.start == 0) weigh_ambient(buoyancy);
    is_trial_ = true;
    open_stage(step, 0, {});
    close_stage(step, 0, {}, buoyancy);
    is_trial_ = false;
    set_wall_times(step.end, step.start);
    Halos<B>::fill(mesh_.domain(), std::exchange(stale_, {}));
    const double change =
        FlowProbes<B>::speed_and_change(mesh_.geometry(), states_.first.view(), velocity())[1];
    const double speed =
        FlowProbes<B>::speed_and_change(mesh_.geometry(), velocity(), velocity())[0];
    starting_rate_ = rate_of_acceleration(change / step.length);
    return change > 0 ? step.length * speed / change : HUGE_VAL;
  }

  void disturb(const FieldValue& pattern) override {
    double* waves = pressure_.room();
    for (int a = 0; a < mesh_.dimensions(); ++a) {
      Sampler<B>(unmasked_, pattern).at_cells(0, waves);
      FlowProbes<B>::shift(mesh_.domain(), waves, FlowProbes<B>::mean(unmasked_, waves), waves);
      Vectors<B>::combine(mesh_.domain(), top_speed_, waves, 1, stored_velocity(a));
    }
    follow_jump(0, true);
  }

  void freeze(CellView<const double> liquid, bool stops) override {
    const Index before = obstacles_.revision();
    if (stops) obstacles_.extend(pressure_.values());
    obstacles_.freeze(liquid);
    if (obstacles_.revision() == before) return;
    boundaries_.follow_obstacles(1);
    if (!stops) return;
    fill_halo(B{}, mesh_.domain(), pressure_.values());
    follow_jump(boundaries_.time(), true);
    measure();
  }

  void follow(double time, Buoyancy scalars) override {
    if (problem_.flow.viscosity.is_constant()) return;
    viscous_.follow(time, velocity(), scalars);
    obstacles_.set_viscosity(rounded_up(viscous_.highest_viscosity()));
  }
  Mixing mixing() override { return viscous_.mixing(); }

  Stiffness stiffness(const Step& ahead) override {
    const bool looks_ahead = ahead.length > 0 || ahead.after_switch;
    const double horizon = ahead.at(ahead.length > 0 ? 1 : 0);
    Stiffness rates{.clashing_axes = obstacles_.exist() ? 2 : 4,
                    .is_upwind = problem_.flow.is_upwind};
    // A flow that speeds up is taken to go on doing so.
    rates.advection = std::max(
        {measures_.advection_rate + speeding_up_, starting_rate_, boundaries_.advection_rate()});
    if (boundaries_.varies_in_time() && looks_ahead) {
      boundaries_.set_time(horizon);
      rates.advection = std::max(rates.advection, boundaries_.advection_rate());
    }
    if (obstacles_.velocity_varies() && looks_ahead) {
      obstacles_.set_time(2, horizon);
      rates.advection = std::max(rates.advection, obstacles_.advection_rate());
      obstacles_.set_time(1, wall_times_[1]);
    }
    for (int a = 0; a < mesh_.dimensions(); ++a) {
      const bool varies = mesh_.domain().global_cells[a] > 1 || !mesh_.domain().periodic[a];
      rates.diffusion[a] = varies ? 4 * viscosity_ / (finest_[a] * finest_[a]) : 0;
    }
    if (looks_ahead)
      rates.advection = std::max(
          rates.advection, rate_of_acceleration(forces_.largest_varying(horizon, velocity())));
    const double reach = std::max(rates.advection * *std::ranges::min_element(finest_) / 2, 1e-8);
    typename BodyForces<B>::Rates of_force = forces_.rates(ahead.at(0), velocity(), reach);
    if (looks_ahead && std::ranges::any_of(problem_.flow.force, &FieldValue::varies_in_time)) {
      const auto later = forces_.rates(horizon, velocity(), reach);
      of_force = {std::max(of_force.drag, later.drag), std::max(of_force.turning, later.turning)};
    }
    rates.reaction = of_force.drag;
    rates.rotation = norm(problem_.flow.rotation) + of_force.turning;
    rates.advection += rates.rotation;
    rates.damping = of_force.drag +
                    viscous_.rate(velocity(), looks_ahead ? std::optional(horizon) : std::nullopt);
    return rates;
  }

  AnyVelocity velocity() const override { return states_.start.view(); }

  AnyVelocity open_stage(const Step& step, int number, const ImplicitAxes& implicit) override {
    if (number == 0 && (step.after_switch || is_unprojected_))
      follow_jump(step.at(0), std::exchange(is_unprojected_, false));
    if (number == 0 && obstacles_.exist()) prepare_walls(step, implicit);
    pressure_.drop_copies();
    const MomentumStage data = stage_data(step, number, implicit);
    momentum_.explicit_part(data, pressure_.held(), viscous_.fluid(),
                            uniform_force(step.at(stages[number].from)), bulk_.force(),
                            viscous_.open_stage(data.current, std::exchange(stale_, {})));
    return states_.input(number).view();
  }

  void close_stage(const Step& step, int number, const ImplicitAxes& implicit,
                   Buoyancy buoyancy) override {
    const Stage& stage = stages[number];
    const MomentumStage data = stage_data(step, number, implicit);
    const int level = level_after[number];
    const double time = step.at(stage.from);
    const VelocityView pushes = forces_.fields(time, data.current);
    add_forces(data, pushes, buoyancy);
    viscous_.add_stresses(data, time, buoyancy);
    if (obstacles_.exist()) {
      const WallStage walls{obstacles_.view(0), obstacles_.view(number), obstacles_.view(level)};
      const NodeForces forces = node_forces(time, pushes, buoyancy);
      WallMomentum<B>::advance(obstacles_, walls, data, pressure_.held(), forces);
      if (obstacles_.move()) loads_.add_stage(walls, data, forces);
    }
    viscous_.add_wall_forces(data, obstacles_.view(number));
    boundaries_.set_time(step.at(stage.to));
    if (obstacles_.move()) boundaries_.follow_obstacles(level);
    momentum_.implicit_part(data);
    boundaries_.set_normal(data.start, data.next, stage.to * step.length);
    if (boundaries_.outlets_fix_pressure()) {
      boundaries_.set_pressure_time(time);
      boundaries_.set_ambient_force(moved(uniform_force(time), pressure_.datum().slope));
      boundaries_.open_outlets(pressure_.held(), pressure_.datum(), stage.weight * step.length,
                               data.next);
    }
    if (obstacles_.exist()) obstacles_.impose(data.next, level);

    PressureUpdate update{number < 2 ? pressure_.values() : AnyField{},
                          1 / (stage.weight * step.length)};
    if (obstacles_.move() && !is_trial_)
      update = {pressure_.values(), share_of_mean(number) / step.length};
    // No line solve damps the push on an open side, where the rotational form would overshoot.
    for (int axis = 0; axis < 3 && !boundaries_.outlets_fix_pressure(); ++axis)
      if (implicit[axis]) update.viscous[axis] = stage.implicit() * step.length * viscosity_;
    projection_.project(data.next, obstacles_.view(level), update);
    bulk_.hold(data.next, update);
    boundaries_.mirror(data.next);
    stale_ = field_set({data.next[0], data.next[1], data.next[2], update.pressure});
  }

  void close_step(const Step& /*step*/) override {
    states_.finish_step();
    side_by_side(B{}, {[&] { coming_measures_ = measure_later(); },
                       [&] { coming_sides_ = volume_flows_later(mesh_, velocity()); }});
  }

  double finish_step(const Step& step) override {
    const double before = measures_.advection_rate;
    measures_ = coming_measures_();
    viscous_.finish_measuring();
    resolution_.add(resolution_now(), step.length);
    if (obstacles_.move())
      loads_.finish_step(step, moment(step.at(0.5), {}), measures_.advection_rate);
    speeding_up_ = std::max(measures_.advection_rate - before, 0.0);
    starting_rate_ = 0;
    sides_ = coming_sides_();
    boundaries_.mark_start();
    budget_.add(sides_.budget(), step.length);
    budget_.add(obstacles_.inflow(1), step.length);
    budget_.gross += step.length * Budget::trace * measures_.advection_rate * measures_.volume;
    return !problem_.time || problem_.time->steady ? relative_change(step) : 0;
  }

  const FlowMeasures& measures() const override { return measures_; }

  void report(Diagnostics& diagnostics) override {
    diagnostics.totals.emplace_back("kinetic_energy", measures_.kinetic_energy);
    const bool has_eddies = problem_.flow.subgrid.model != Subgrid::Model::none;
    const Resolution::Moment now = resolution_now();
    const double at_walls = viscous_.dissipation(measures_.volume).at_walls;
    diagnostics.totals.emplace_back("dissipation", now.resolved + now.modelled + at_walls);
    if (has_eddies) diagnostics.totals.emplace_back("subgrid_dissipation", now.modelled);
    if (problem_.flow.has_wall_law()) diagnostics.totals.emplace_back("wall_dissipation", at_walls);
    diagnostics.resolution =
        resolution_.report(now, has_eddies, !problem_.time || problem_.time->steady);
    diagnostics.totals.emplace_back("max_divergence", measures_.max_divergence);
    for (int a = 0; a < 3; ++a)
      if (problem_.flow.bulk_velocity[a])
        diagnostics.totals.emplace_back(std::string("driving_force_") + axis_names[a],
                                        bulk_.read_force()[a]);
    report_volume_flows(mesh_, sides_, budget_, diagnostics);
  }

  void report_loads(Diagnostics& diagnostics, Buoyancy buoyancy) override {
    loads_.report([&] { return moment(wall_times_[1], buoyancy); }, diagnostics);
  }

  Named<SolveRecord> solves() const override {
    SolveRecord record = projection_.record();
    if (!boundaries_.remark().empty()) record.notes.push_back(boundaries_.remark());
    return {{"p", record}};
  }

  void archive(const ArchiveGroup& whole) override {
    const ArchiveGroup state = whole["flow"];
    double time = boundaries_.time();
    state.keep("data_time", time);
    budget_.archive(state["budget"]);
    bulk_.archive(state["driving_force"]);
    projection_.archive(state["solver"]);
    state.keep("starting_rate", starting_rate_);
    state.keep("speeding_up", speeding_up_);
    state.keep("top_speed", top_speed_);
    std::array<double, 2> walls{obstacles_.view().relaxation, obstacles_.shape_time()};
    state.keep("relaxation_and_shape_time", std::span(walls));
    if (state.is_loading()) wall_times_ = {time, time};
    state.keep("wall_times", std::span(wall_times_));
    loads_.archive(state["mean_loads"]);
    resolution_.archive(state["resolution"]);
    pressure_.archive(state["reduced_pressure"]);
    const std::string precision = problem_.is_single ? "single" : "double";
    std::string saved = state.is_loading() ? "double" : precision;
    whole.keep("precision", saved);
    if (!state.is_loading()) return;
    // It may have known no cut cells, or have left the divergence of a coarser rounding.
    is_unprojected_ = (mesh_.has_shapes() && !state.takes("wall_times")) || saved != precision;

    obstacles_.set_relaxation(walls[0]);
    if (obstacles_.move()) obstacles_.move_to(walls[1]);
    set_wall_times(wall_times_[0], wall_times_[1]);
    boundaries_.set_time(time);
    boundaries_.fill_halos(states_.start.fields());
    measure();
    measure_sides();
  }

 private:
  AnyVelocityBuffer<B> new_velocity() const { return {mesh_.domain(), problem_.is_single}; }

  /// These two are as in Field.
  double* stored_velocity(int a) {
    const AnyField component = states_.start.fields()[a];
    if (!problem_.is_single) return component.as<double>();
    convert(B{}, mesh_.domain(), component, pressure_.room());
    return pressure_.room();
  }
  void take_back_velocity(int a) {
    convert(B{}, mesh_.domain(), pressure_.room(), states_.start.fields()[a]);
  }

  void list_fields() {
    add_viscous_flow(
        mesh_, [this] { return states_.start.fields(); }, [this] { return pressure_.stored(); },
        [this] { return pressure_.levelled(); }, obstacles_, fields_);
    for (Field& field : fields_) {
      if (!problem_.is_single || !field.stored) continue;
      const int a = field.face_axis;
      if (a >= 0) field.stored = [=, this] { return stored_velocity(a); };
      field.take_back = [=, this] { a < 0 ? pressure_.take_back() : take_back_velocity(a); };
    }
    const FluidView& fluid = viscous_.fluid();
    for (const auto& [name, values] : {std::pair("viscosity", AnyValues(fluid.viscosity.field)),
                                       {"eddy_viscosity", fluid.eddy_viscosity}})
      fields_.push_back(
          {.name = name, .write = [field = CentredField{values}](const FieldSink& sink) {
             write_component(B{}, field, 0, sink);
           }});
  }

  /// A jump in an inlet reaches the whole fluid at once, by an impulse and not by a pressure.
  void follow_jump(double time, bool is_needed = false) {
    if (!is_needed && !boundaries_.varies_in_time() && !obstacles_.velocity_varies()) return;
    const AnyVelocityFields start = states_.start.fields();
    obstacles_.set_relaxation(0);
    set_wall_times(time, time);
    boundaries_.set_time(time);
    states_.first.copy_from(states_.start);
    if (boundaries_.outlets_fix_pressure())
      boundaries_.set_prescribed(start, /*keep_outlets=*/true);
    else
      boundaries_.set_normal(states_.first.view(), start, 0);
    obstacles_.impose(start, 1);
    projection_.project(start, obstacles_.view(), {});
    boundaries_.fill_halos(start);
    boundaries_.mark_start();
    viscous_.forget();
  }

  /// The walls' velocities at some other time, and at the present.
  void set_wall_times(double other, double present) {
    wall_times_ = {other, present};
    obstacles_.set_time(0, other);
    obstacles_.set_time(1, present);
    if (obstacles_.move()) boundaries_.follow_obstacles(1);
  }

  void prepare_walls(const Step& step, const ImplicitAxes& implicit) {
    const AnyVelocityFields start = states_.start.fields();
    obstacles_.set_relaxation(obstacles_.move() ? step.length : rounded_up(step.length));
    if (obstacles_.move() && !is_trial_) {
      obstacles_.extend(pressure_.values());
      // Without viscosity, fluid that a wall uncovers slips as its neighbours do.
      for (int a = 0; a < mesh_.dimensions() && problem_.flow.viscosity.is_zero(); ++a)
        obstacles_.extend(start[a], a);
      move_excess_ = step.length / (step.at(0.5) - obstacles_.shape_time()) - 1;
      obstacles_.move_to(step.at(0.5));
    }
    obstacles_.set_time(2, step.at(0.5));
    set_wall_times(step.at(0), step.at(1));
    if (obstacles_.move()) {
      obstacles_.impose(start, 0);
      boundaries_.fill_halos(start);
      fill_halo(B{}, mesh_.domain(), pressure_.values());
      pressure_.hold();
      viscous_.forget();
      loads_.open_step();
    }
    bulk_.prepare(projection_, measures_.volume);
    if (!any(implicit) ||
        std::exchange(mobility_revision_, obstacles_.revision()) == obstacles_.revision())
      return;
    if (!mobility_) mobility_.emplace(new_velocity());
    WallMomentum<B>::store_mobility(obstacles_.view(), mobility_->fields());
    momentum_.set_mobility(mobility_->view());
  }

  /// The solids' move gives an impulse, which belongs to the time since their last move and not to
  /// this step's length. The stages' pressures hold it 1, 3 and 1/2 times, which tells it apart.
  double share_of_mean(int number) const {
    const double more = number == 0 ? 0 : (number == 1 ? 1 : -1) * move_excess_ / 2.5;
    return stages[number].share + more / stages[number].weight;
  }

  typename WallLoads<B>::Moment moment(double time, Buoyancy buoyancy) {
    return {velocity(), node_forces(time, forces_.fields(time, velocity()), buoyancy),
            wall_times_[1] - wall_times_[0]};
  }

  Point uniform_force(double time) const { return pressure_.reduced(forces_.uniform(time)); }

  NodeForces node_forces(double time, const VelocityView& fields, Buoyancy buoyancy) {
    NodeForces forces{viscous_.fluid(), uniform_force(time), bulk_.force(), fields};
    for (const BuoyantScalar& scalar : pressure_.reduced(buoyancy)) {
      if (scalar.coefficient == Point{}) continue;
      if (forces.count == NodeForces::most_scalars)
        refuse(
            problem_.flow.origin,
            fmt::format("has buoyancy from more than {} scalars, which is the limit beside solids.",
                        forces.count));
      forces.scalars[forces.count++] = scalar;
    }
    return forces;
  }

  /// The fluid outside the outlets stays as that beside them starts.
  void weigh_ambient(Buoyancy buoyancy) {
    if (!boundaries_.outlets_fix_pressure()) return;
    pressure_.drop_copies();
    states_.second.zero();
    add_forces({stages[0], 1, {}, {}, {}, states_.second.fields()}, forces_.fields(0, velocity()),
               buoyancy);
    boundaries_.set_ambient_weight(states_.second.view());
  }

  MomentumStage stage_data(const Step& step, int number, const ImplicitAxes& implicit) {
    return {stages[number],
            step.length,
            implicit,
            velocity(),
            states_.input(number).view(),
            states_.output(number).fields()};
  }

  void add_forces(const MomentumStage& data, const VelocityView& fields, Buoyancy buoyancy) {
    for (int a = 0; a < mesh_.dimensions(); ++a) {
      if (fields[a] != nullptr) momentum_.add_force(data, a, fields[a]);
      for (const BuoyantScalar& scalar : pressure_.reduced(buoyancy))
        if (scalar.coefficient[a] != 0)
          momentum_.add_buoyancy(data, a, scalar.values, scalar.coefficient[a], scalar.reference);
    }
  }

  /// The advection rate that fluid reaches from rest within one stable step.
  double rate_of_acceleration(double acceleration) const {
    return std::sqrt(imaginary_limit * acceleration / *std::ranges::min_element(finest_));
  }

  /// Its dissipation is for a viscosity of 1.
  Later<FlowMeasures> measure_later() {
    Later<FlowMeasures> later = FlowProbes<B>::measure_later(
        geometry_.view(), velocity(), 1, &obstacles_, std::exchange(stale_, {}));
    viscous_.start_measuring(velocity());
    return later;
  }

  void measure() {
    measures_ = measure_later()();
    viscous_.finish_measuring();
  }

  Resolution::Moment resolution_now() const {
    const auto further = viscous_.dissipation(measures_.volume);
    const double resolved = viscosity_ * measures_.dissipation + further.viscous;
    const double viscosity = resolved / measures_.dissipation;
    return {measures_.coarseness > 0 ? measures_.coarseness / (viscosity * viscosity) : 0, resolved,
            further.subgrid};
  }

  void measure_sides() {
    sides_ = volume_flows(mesh_, velocity());
    boundaries_.mark_start();
  }

  double relative_change(const Step& step) {
    const auto [speed, change] =
        FlowProbes<B>::speed_and_change(mesh_.geometry(), velocity(), states_.first.view());
    top_speed_ = std::max(top_speed_, speed);
    // A fluid at rest still stirs with the rounding of its hydrostatic pressure.
    const double noise = 1e-14 * step.length / *std::ranges::min_element(finest_) *
                         Vectors<B>::largest_magnitude(mesh_.domain(), pressure_.stored());
    return change > noise ? change / top_speed_ : 0;
  }

  const Mesh<B>& mesh_;
  const Problem& problem_;
  GeometryTables<B> geometry_;
  Geometry unmasked_;
  double viscosity_;  ///< 0 if it varies
  Obstacles<B> obstacles_;
  VelocityBoundaries<B> boundaries_;
  Momentum<B> momentum_;
  ViscousTerms<B> viscous_;
  BodyForces<B> forces_;
  Projection<B> projection_;
  BulkFlow<B> bulk_;
  StageStates<AnyVelocityBuffer<B>> states_;
  StoredPressure<B> pressure_;
  WallLoads<B> loads_;
  std::optional<AnyVelocityBuffer<B>> mobility_;
  Index mobility_revision_ = -1;
  std::array<double, 2> wall_times_{};
  double move_excess_ = 0;
  FieldSet stale_;  ///< what a stage has changed; the next kernel to read it fills its halos

  Point finest_{HUGE_VAL, HUGE_VAL, HUGE_VAL};
  FlowMeasures measures_;
  Later<FlowMeasures> coming_measures_;
  Later<SideFlows> coming_sides_;
  double starting_rate_ = 0;
  double speeding_up_ = 0;
  double top_speed_ = 0;
  SideFlows sides_;
  Budget budget_;
  Resolution resolution_;
  bool is_trial_ = false;
  bool is_unprojected_ = false;
};

}  // namespace

template <class B>
std::unique_ptr<StagedFlow> make_navier_stokes(Mesh<B>& mesh, const Problem& problem) {
  return std::make_unique<NavierStokes<B>>(mesh, problem);
}

#define SEPTA_NAVIER_STOKES(B) \
  template std::unique_ptr<StagedFlow> make_navier_stokes(Mesh<B>&, const Problem&);
SEPTA_FOR_EACH_BACKEND(SEPTA_NAVIER_STOKES)

}  // namespace septa
