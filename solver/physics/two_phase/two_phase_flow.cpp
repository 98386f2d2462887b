#include "solver/physics/two_phase/two_phase_flow.hpp"

#include <fmt/format.h>

#include "grid/host_fill.hpp"
#include "kernels/error.hpp"
#include "kernels/instantiate.hpp"
#include "solver/finite_volume/diffusion/diffusion_output.hpp"
#include "solver/physics/two_phase/equilibrium.hpp"
#include "solver/physics/two_phase/production.hpp"
#include "solver/physics/two_phase/two_phase_system.hpp"

namespace septa {
namespace {

template <class B>
class TwoPhaseFlow final : public Model {
 public:
  TwoPhaseFlow(const Mesh<B>& mesh, const Problem& problem)
      : mesh_(mesh),
        problem_(problem),
        reservoir_(*problem.flow.reservoir),
        system_(mesh, problem),
        production_(problem.flow) {
    reservoir_.equilibria.empty() ? start_as_given() : start_at_rest();
    system_.take_stock();
    system_.starting_pressure().copy_from(system_.state()[0].data());
    if (const double most = system_.stock().saturation_range[1]; most > 1)
      refuse(
          reservoir_.initial_saturation.origin,
          fmt::format("reaches {:g}, but is the share of water in the pores, from 0 to 1.", most));
    list_fields();
    plan_.push_back(fmt::format("p, saturation: backward Euler and Newton's method; {} with {}",
                                system_.record().method, system_.record().preconditioner));
  }

  void begin(double time) override {
    system_.take_stock();
    if (const auto [least, most] = system_.stock().saturation_range; least < 0 || most > 1)
      throw InputError(fmt::format("saturation was given {:g}, but must be from 0 to 1",
                                   least < 0 ? least : most));
    for (Buffer<B>& field : system_.trend()) field.zero();
    last_length_ = 0;
    if (time > 0) return;
    system_.starting_pressure().copy_from(system_.state()[0].data());
    system_.wells().look_at(system_.state()[0].data(), system_.state()[1].data());
    production_.start(system_.wells().bores());
  }

  StepLimits limits(const Step& ahead) override {
    StepLimits limits{.estimates_error = true};
    if (last_length_ > 0 || ahead.length > 0) return limits;
    system_.start_step(Step::steady(Step{ahead.start, 0, 1}.at(0)), 0, 0);
    system_.evaluate();
    limits.time_scale = 0.1 * system_.turnover_time();
    return limits;
  }

  StepError attempt(const Step& step) override {
    system_.start_step(step, step.after_switch ? 0 : std::min(step.length, last_length_),
                       1e-4 * moved_);
    if (!converges(step)) {
      ++failed_steps_;
      return StepError::failed(why_it_failed());
    }
    changes_ = system_.changes();
    StepError error = error_of(step);
    if (!step.estimates || error.ratio > 1) return error;
    swing_ = std::max(swing_, changes_.swing);
    error.include(storage_error_of(step, std::max(error.ratio, 0.5)));
    return error;
  }

  double accept(const Step& step) override {
    const Throughput through = system_.throughput();
    for (const int phase : {water, oil}) {
      budgets_[phase].add(system_.stored(phase));
      budgets_[phase].add({-through.net_inflow(phase), through.gross(phase)}, step.length);
    }
    production_.add_step(step.length, system_.wells().bores(), system_.sides().by_side());
    system_.accept();
    moved_ += changes_.moved;
    last_length_ = step.length;
    return changes_.largest;
  }

  void report(Diagnostics& diagnostics) override {
    const Stock& stock = system_.stock();
    production_.report(diagnostics);
    diagnostics.groups.push_back({"reservoir",
                                  {{"pressure", stock.mean_pressure},
                                   {"oil", stock.in_place[oil]},
                                   {"water", stock.in_place[water]}}});
    for (const int phase : {water, oil}) {
      Named<double> sides;
      for (const int side : mesh_.boundaries())
        if (side < 6 &&
            std::ranges::any_of(reservoir_.boundaries.sides[side], &PhaseCondition::is_open))
          sides.emplace_back(side_names[side], production_.rates_through(side).net_inflow(phase));
      if (!sides.empty()) diagnostics.boundary_flux.emplace_back(phase_names[phase], sides);
      // A phase that stands still is measured against the other, and against all that is held.
      const double trace =
          0.01 * budgets_[1 - phase].gross + 1e-6 * (stock.in_place[water] + stock.in_place[oil]);
      diagnostics.balance.emplace_back(
          phase_names[phase],
          Budget{budgets_[phase].net, budgets_[phase].gross + trace}.imbalance());
    }
    diagnostics.iterations = {{"newton", system_.iterations()[0]},
                              {"linear", system_.iterations()[1]},
                              {"failed_steps", failed_steps_}};
  }

  Named<SolveRecord> solves() const override { return {{"p", system_.record()}}; }

  void archive(const ArchiveGroup& state) override {
    const ArchiveGroup own = state["flow"];
    production_.archive(own["production"]);
    for (const int phase : {water, oil})
      budgets_[phase].archive(own["budgets"][phase_names[phase]]);
    own.keep("moved", moved_);
    own.keep("iterations", std::span(system_.iterations()));
    own.keep("failed_steps", failed_steps_);
    if (own.takes("trend")) {
      own["trend"].keep("step", last_length_);
      own["trend"].keep_cells(B{}, "p", mesh_.domain(), system_.trend()[0].data());
      own["trend"].keep_cells(B{}, "saturation", mesh_.domain(), system_.trend()[1].data());
    }
    own.keep("swing", swing_);
    if (own.takes("starting_p"))
      own.keep_cells(B{}, "starting_p", mesh_.domain(), system_.starting_pressure().data());
    if (state.is_loading()) system_.take_stock();
  }

 private:
  void start_as_given() {
    Sampler<B>(mesh_.geometry(), reservoir_.initial_pressure, Rule::any, nullptr, Taken::as_state)
        .at_cells(0, system_.state()[0].data());
    Sampler<B>(mesh_.geometry(), reservoir_.initial_saturation, Rule::not_negative, nullptr,
               Taken::as_mean)
        .at_cells(0, system_.state()[1].data());
  }

  void start_at_rest() {
    const Subdomain& domain = mesh_.domain();
    const Grid& grid = mesh_.grid();
    std::vector<int> curves(domain.size);
    B::download(curves.data(), system_.rock().region(), curves.size() * sizeof(int));
    const std::vector<int> regions =
        system_.rock()
            .number_regions(reservoir_.equilibrium_region,
                            static_cast<int>(reservoir_.equilibria.size()),
                            "flow.initial.equilibrium")
            .to_host();
    const std::vector<double>& faces = grid.axes[grid.up()].faces;
    std::vector<RestingColumn> columns;
    for (const Equilibrium& given : reservoir_.equilibria)
      columns.emplace_back(given, system_.host_fluids(), reservoir_.gravity, faces.front(),
                           faces.back());
    std::array<std::vector<double>, 2> state;
    state.fill(std::vector<double>(domain.size));
    share_positions(domain.box, [&](Int3 local) {
      const Index cell = domain.cell(local);
      if (curves[cell] < 0) return;
      Int3 place = domain.global(local);
      const double bottom = grid.elevation(place);
      ++place[grid.up()];
      const std::array<double, 2> found = columns[regions[cell]].between(
          bottom, grid.elevation(place), reservoir_.curves[curves[cell]]);
      for (int n = 0; n < 2; ++n) state[n][cell] = found[n];
    });
    for (int n = 0; n < 2; ++n)
      B::upload(system_.state()[n].data(), state[n].data(), system_.state()[n].bytes());
  }

  void list_fields() {
    for (int n = 0; const char* name : {"p", "saturation"}) {
      double* values = system_.state()[n].data();
      const bool is_fraction = n++ == 1;
      fields_.push_back({.name = name,
                         .centred = [=] { return CentredField{values}; },
                         .interpolate =
                             [=, this](const PointInCell* points, int count, double* found) {
                               DiffusionOutput<B>::interpolate_smooth(
                                   mesh_.geometry(), values, is_fraction, points, count, found);
                             },
                         .stored = [=] { return values; },
                         .path = {"flow", name}});
    }
    fields_.push_back({.name = "permeability", .write = [this](const FieldSink& sink) {
                         for (int n = 0; n < sink.components; ++n)
                           write_component(B{},
                                           {n < mesh_.dimensions()
                                                ? system_.rock().medium().conductivity[n].data()
                                                : nullptr},
                                           n, sink);
                       }});
    fields_.push_back({.name = "porosity", .write = [this](const FieldSink& sink) {
                         write_component(B{}, {system_.rock().porosity()}, 0, sink);
                       }});
  }

  /// What Newton's method leaves in a cell lies just next door, which harms far less than the error
  /// of the step itself. It goes further only if the budgets cannot be closed from there.
  bool converges(const Step& step) {
    const double enough = std::min(step.tolerance / 10, 3e-3);
    NewtonSettings settings{
        .damped_iterations = 30, .loosest_solve = 0.1, .trusted_change = HUGE_VAL};
    try {
      for (const double tolerance : {enough, enough / 30, enough / 1000}) {
        settings.tolerance = std::max(tolerance, 1e-10);
        if (!solve_by_newton(system_, settings).converged) return false;
        if (system_.close_budgets(100 * problem_.solver.tolerance, 3 * enough)) break;
      }
    } catch (const SolverBreakdown&) {
      return false;
    }
    system_.restore_level();
    return true;
  }

  std::string why_it_failed() const {
    return std::string("p, saturation: Newton's method did not converge") +
           (system_.has_free_level() ? ". Nothing is compressible and nothing holds a pressure, so "
                                       "the rates must balance"
                                     : "");
  }

  /// The local error of backward Euler, against all the fluid that has moved so far. Where a
  /// disturbance starts, no trend foretells it; a step will then do if neither the saturation nor
  /// the pressure has spread far.
  StepError error_of(const Step& step) const {
    const Stock& stock = system_.stock();
    double rounding = 1e4 * stock.rounding_flow * step.length;
    for (const int phase : {water, oil})
      rounding += 1e-12 * stock.volume_factors[phase] * stock.in_place[phase];
    const double error = changes_.surprise * step.length / (step.length + last_length_);
    const StepError local{error / (step.tolerance * (moved_ + changes_.moved + rounding)), 2};
    const StepError first{
        std::max(changes_.typical / 0.02, step.length / (1e3 * step.tolerance * changes_.response)),
        1};
    const bool starts = last_length_ == 0 || step.after_switch || moved_ < rounding;
    return starts && first.ratio < local.ratio ? first : local;
  }

  /// The local error of the pressure where fluid is stored by compression, against the largest
  /// change so far. These errors add up: a decay ends up wrong by √(tolerance/8) of its size.
  /// An estimate below `harmless` is not refined.
  StepError storage_error_of(const Step& step, double harmless) {
    constexpr double loosest = 5e-4;
    const double surprise = changes_.pressure_surprise;
    if (surprise == 0) return {};
    const double allowed =
        std::min(step.tolerance, loosest) * swing_ + 1e-9 * system_.stock().largest_pressure;
    const bool starts = last_length_ == 0 || step.after_switch;
    const double share = starts ? 0.5 : step.length / (step.length + last_length_);
    StepError local{share * surprise / allowed, starts ? 1 : 2};
    const StepError early = error_at_next_stop(step);
    if (std::min(local.ratio, early.ratio) > harmless) {
      // The flows damp this step's error, and again what earlier steps left, so that less adds up.
      const double left = std::min(system_.filtered_surprise() / surprise, 1.0);
      local.ratio *= left * std::max(left, 0.1);
    }
    return std::pow(local.ratio, 1.0 / local.order) < early.ratio ? local : early;
  }

  /// Steps of 1/n of the time that is left bring a decay of any rate to the stop within 0.14/n of
  /// its size. So transients that are over by then need not be followed.
  StepError error_at_next_stop(const Step& step) const {
    constexpr double parts = 16;
    const std::vector<double>& stops = problem_.time.value().stops;
    const auto stop = std::ranges::upper_bound(stops, step.at(0));
    return {stop == stops.end() ? HUGE_VAL : parts * step.length / (*stop - step.start), 1};
  }

  const Mesh<B>& mesh_;
  const Problem& problem_;
  const Reservoir& reservoir_;
  TwoPhaseSystem<B> system_;
  Production production_;
  std::array<Budget, 2> budgets_{};
  StepChanges changes_;
  double moved_ = 0;        ///< the sum over all steps
  double swing_ = 0;        ///< the largest of all attempts, which gives the first step a scale
  double last_length_ = 0;  ///< 0 without a trend
  double failed_steps_ = 0;
};

}  // namespace

template <class B>
std::unique_ptr<Model> make_two_phase_flow(const Mesh<B>& mesh, const Problem& problem) {
  return std::make_unique<TwoPhaseFlow<B>>(mesh, problem);
}

#define SEPTA_TWO_PHASE(B) \
  template std::unique_ptr<Model> make_two_phase_flow(const Mesh<B>&, const Problem&);
SEPTA_FOR_EACH_BACKEND(SEPTA_TWO_PHASE)

}  // namespace septa
