#include "solver/physics/stokes/stokes_model.hpp"

#include <fmt/format.h>

#include "kernels/instantiate.hpp"
#include "solver/finite_volume/staggered/side_flows.hpp"
#include "solver/linear/blend.hpp"
#include "solver/linear/multigrid/multigrid.hpp"
#include "solver/physics/standard_fields.hpp"
#include "solver/physics/stokes/viscosity_iteration.hpp"

namespace septa {
namespace {

/// The first setting that Stokes flow cannot follow, or nothing. A case's scalars can follow some.
std::string foreign_setting(const SolverSettings& settings, bool allow_for_scalars) {
  using enum Preconditioning;
  const Method method = settings.method;
  const Preconditioning kind = settings.preconditioner;
  if (method == Method::direct || method == Method::cg ||
      (method == Method::bicgstab && !allow_for_scalars))
    return fmt::format("the method {}", name_of(method));
  if (kind == fsai || kind == ic0 || kind == fsai_ic0 ||
      (kind != automatic && kind != multigrid && !allow_for_scalars))
    return fmt::format("the preconditioner {}", name_of(kind));
  return settings.format == MatrixFormat::csr && !allow_for_scalars ? "the format csr" : "";
}

void refuse_unsuitable(const Problem& problem) {
  const std::string setting = foreign_setting(problem.solver, !problem.scalars.empty());
  if (!setting.empty())
    refuse(problem.solver_origin,
           "asks for " + setting +
               ", but Stokes flow is solved only by symmlq with multigrid. Write auto.");
}

template <class B>
class StokesFlow final : public QuasiStaticFlow {
 public:
  StokesFlow(Mesh<B>& mesh, const Problem& problem, const Variables& scalars)
      : mesh_(mesh),
        problem_(problem),
        solver_(mesh, problem, scalars),
        iteration_(solver_),
        layout_(solver_.stokes().layout()),
        present_(layout_.size()),
        other_(solver_.varies() ? layout_.size() : 0),
        older_(other_.size()) {
    if (!problem.scalars.empty()) flows_.emplace(mesh.domain());
    const bool overruled = !foreign_setting(problem.solver, false).empty();
    plan_ = {fmt::format("flow: Stokes, solved {} by symmlq with multigrid on each block{}",
                         other_.empty() || !problem.time ? "for its steady state" : "at every step",
                         overruled ? "; the solver that the case names is for its scalars" : "")};
    const auto pressure = [this] { return layout_.pressure(present_.data()); };
    add_viscous_flow(
        mesh, [this] { return layout_.velocity(present_.data()); }, pressure, pressure,
        solver_.stokes().obstacles(), fields_);
    for (Field& field : fields_)
      field.is_loaded = !other_.empty();  // else begin() finds it for all times
    fields_.push_back({.name = "viscosity", .write = [this](const FieldSink& sink) {
                         write_component(B{}, {solver_.stokes().view().viscosity}, 0, sink);
                       }});
  }

  void begin(double time) override {
    if (problem_.time) solve_present(time);
    other_offset_ = older_offset_ = 0;
  }

  StepLimits limits(const Step& /*ahead*/) override { return {.misses_data = !other_.empty()}; }

  StepError attempt(const Step& step) override {
    if (other_.empty()) {
      if (!is_solved_) solve_present(0);
      return {};
    }
    StokesGoal goal{std::max(problem_.solver.tolerance, step.accuracy)};
    // A flow that follows scalars is only as accurate as their steps, but one that is shown should
    // be free of divergence.
    if (step.estimates && !step.lands && flow_follows_scalars(problem_))
      goal.accuracy = 3 * step.solve_tolerance(problem_.solver.tolerance);
    if (step.after_switch) {
      iteration_.solve(step.at(0), goal, present_.data());
      other_offset_ = older_offset_ = 0;
    }
    if (other_offset_ != step.length) guess(step);
    if (!problem_.time) solver_.forget_residual();
    iteration_.solve(step.at(1), goal, other_.data());
    store_flows(problem_.time ? present_.data() : other_.data(), other_.data());
    return {};
  }

  double accept(const Step& step) override {
    if (other_.empty()) return 0;
    std::swap(present_, other_);
    other_offset_ = -step.length;
    older_offset_ = older_offset_ < 0 && !step.is_steady() ? older_offset_ - step.length : 0;
    settle();
    if (step.start == 0 || step.is_steady()) budget_ = {};
    budget_.add(inflow(), step.is_steady() ? 1 : step.length);
    const auto [speed, change] =
        FlowProbes<B>::speed_and_change(mesh_.geometry(), velocity(), layout_.view(other_.data()));
    top_speed_ = std::max({top_speed_, speed, change});
    return change > 0 && problem_.time ? change / top_speed_ : 0;
  }

  void freeze(CellView<const double> liquid) override { solver_.freeze(liquid); }

  FluidFlows flows() override {
    return {flows_ ? flows_->view() : VelocityView{}, nullptr, revision_};
  }

  void report(Diagnostics& diagnostics) override {
    const StokesOperator<B>& stokes = solver_.stokes();
    const FlowMeasures measures =
        FlowProbes<B>::measure(mesh_.geometry(), velocity(), 0, &stokes.obstacles());
    diagnostics.totals.emplace_back("kinetic_energy", measures.kinetic_energy);
    diagnostics.totals.emplace_back("dissipation",
                                    stokes.dissipation(velocity()) / measures.volume);
    diagnostics.totals.emplace_back("max_divergence", measures.max_divergence);
    report_volume_flows(mesh_, sides_, budget_, diagnostics);
    for (std::size_t solid = 0; const SolidLoad& load : solver_.loads(present_.data()))
      add_load(mesh_.solids()[solid++].name, load, layout_.dimensions, diagnostics);
  }
  Named<SolveRecord> solves() const override { return solver_.records(); }

  void archive(const ArchiveGroup& state) override {
    const ArchiveGroup flow = state["flow"];
    if (other_.empty()) return;
    const auto keep_state = [&](const char* name, Buffer<B>& values, double& offset) {
      if (!flow.takes(name)) return;
      keep_velocity(B{}, flow[name], mesh_.domain(), layout_.velocity(values.data()));
      flow[name].keep_cells(B{}, "p", mesh_.domain(), layout_.pressure(values.data()));
      flow[name].keep("offset", offset);
    };
    keep_state("other", other_, other_offset_);
    keep_state("older", older_, older_offset_);
    solver_.archive(flow);
    budget_.archive(flow["budget"]);
    flow.keep("top_speed", top_speed_);
    if (!state.is_loading()) return;
    solver_.stokes().apply_boundaries(present_.data());
    if (iteration_.show(present_.data())) solver_.load_again();
    settle();
  }

 private:
  VelocityView velocity() const { return layout_.view(present_.data()); }

  Budget inflow() const {
    Budget all = sides_.budget();
    all.add(solver_.stokes().obstacles().inflow(0));
    return all;
  }

  /// Makes the other state a guess for the end of the step, by the line or parabola through the
  /// states that are known.
  void guess(const Step& step) {
    const double ahead = step.length;
    const double one = other_offset_;
    const double two = older_offset_;
    Blend blend{present_.data()};
    if (one != 0 && !step.is_steady()) blend.terms[0] = {ahead / one, other_.data()};
    if (two < one && one < 0 && !step.is_steady()) {
      blend.terms[0].weight *= (ahead - two) / (one - two);
      blend.terms[1] = {ahead * (ahead - one) / (two * (two - one)), older_.data()};
    }
    Blends<B>::store(solver_.stokes().entries(), blend, older_.data());
    std::swap(other_, older_);
    older_offset_ = std::exchange(other_offset_, ahead);
  }

  void solve_present(double time) {
    iteration_.solve(time, {problem_.solver.tolerance}, present_.data());
    is_solved_ = true;
    settle();
    if (time == 0) budget_ = inflow();
  }

  /// Call when the present state has changed.
  void settle() {
    store_flows(present_.data(), present_.data());
    sides_ = volume_flows(mesh_, velocity());
  }

  /// The mean of two states.
  void store_flows(const double* start, const double* end) {
    for (int axis = 0; flows_ && axis < layout_.dimensions; ++axis)
      FlowProbes<B>::store_flows(mesh_, axis, layout_.field(start, axis), layout_.field(end, axis),
                                 flows_->fields()[axis]);
    ++revision_;
  }

  const Mesh<B>& mesh_;
  const Problem& problem_;
  StokesSolver<B> solver_;
  ViscosityIteration<B> iteration_;
  BlockVectorLayout layout_;
  Buffer<B> present_;
  Buffer<B> other_;          ///< the last attempt or, before one, the state a step ago
  Buffer<B> older_;          ///< the one before that
  double other_offset_ = 0;  ///< their times from the present; 0 if a state is no guide
  double older_offset_ = 0;
  std::optional<Velocity<B>> flows_;  ///< for scalars
  Index revision_ = 0;
  bool is_solved_ = false;

  SideFlows sides_;
  Budget budget_;
  double top_speed_ = 0;
};

}  // namespace

template <class B>
std::unique_ptr<QuasiStaticFlow> make_stokes_flow(Mesh<B>& mesh, const Problem& problem,
                                                  const Variables& scalars) {
  refuse_unsuitable(problem);
  return std::make_unique<StokesFlow<B>>(mesh, problem, scalars);
}

double stokes_fields(const Problem& problem) {
  const int dimensions = problem.grid.dimensions;
  const bool is_uniform = problem.flow.viscosity.is_constant();
  const bool masked = !problem.active.is_constant() || !problem.solids.empty();
  const bool iterates = problem.flow.viscosity.names(pressure_variable(problem)) ||
                        problem.flow.viscosity.names(strain_rate_variable(problem));
  const bool varies = problem.time || iterates || flow_follows_scalars(problem);
  const double viscosities = dimensions == 2 ? 2 : 4;
  // Those of SYMMLQ, its residual, the states and the weights.
  const double vectors = Symmlq<Cpu>::vectors + 1 + (varies ? 3 : 1) + 0.5 + (iterates ? 19 : 0);
  const double coefficients = (viscosities + (masked ? 2 : 1) * dimensions) / 2;
  const double coarse_levels = (3.5 * dimensions + coefficients) / (dimensions == 2 ? 2.7 : 5.5);
  double fields = (dimensions + 1) * vectors + (is_uniform ? 2 : viscosities) + coefficients +
                  coarse_levels + (problem.scalars.empty() ? 0 : dimensions) + (masked ? 4 : 0);
  // A viscosity that varies may prove mild, and need neither Darcy's matrix nor stiff bodies.
  if (masked || !is_uniform)
    fields += 1 + multigrid_fields(problem.grid.cells(), dimensions, dimensions);
  return fields + (is_uniform ? 0 : 2.5 * dimensions);
}

#define SEPTA_STOKES_FLOW(B)                                                           \
  template std::unique_ptr<QuasiStaticFlow> make_stokes_flow(Mesh<B>&, const Problem&, \
                                                             const Variables&);
SEPTA_FOR_EACH_BACKEND(SEPTA_STOKES_FLOW)

}  // namespace septa
