#include "app/stocktaking.hpp"

#include <fmt/format.h>

#include <cmath>

#include "kernels/cpu/threads.hpp"
#include "kernels/error.hpp"

namespace septa {

std::optional<Summary::Status> reason_to_end(const Simulation& simulation) {
  using enum Summary::Status;
  constexpr std::array statuses{finished, steady, max_steps};
  const std::optional<Simulation::Ending> ending = simulation.ending();
  return ending ? std::optional(statuses.at(static_cast<int>(*ending))) : std::nullopt;
}

RunState progress_of(const Simulation& simulation, double end, double elapsed) {
  RunState state{.step = simulation.steps(),
                 .time = simulation.time(),
                 .step_size = simulation.step_size(),
                 .fraction = simulation.time() / end,
                 .last_fraction = simulation.step_size() / end,
                 .elapsed = elapsed};
  if (const auto& time = simulation.problem().time; time && time->max_steps)
    state.fraction = std::max(
        state.fraction, static_cast<double>(state.step) / static_cast<double>(*time->max_steps));
  return state;
}

void note_course(Simulation& simulation, const Communicator& ranks, Summary& summary) {
  summary.device = simulation.device();
  summary.steps = simulation.steps();
  summary.time = simulation.time();
  summary.solves = simulation.solves();
  summary.peak_bytes = static_cast<double>(peak_device_bytes());
  ranks.sum({&summary.peak_bytes, 1});
}

void note_results(Simulation& simulation, Summary& summary) {
  summary.diagnostics = simulation.diagnostics();
  for (const FieldInfo& field : simulation.fields())
    if (field.role == FieldInfo::Role::solution || field.role == FieldInfo::Role::statistic)
      summary.fields.emplace_back(field.name, simulation.statistics(field.name));
}

Table sample_line(Simulation& simulation, const Line& line) {
  std::vector<Point> points(line.points);
  Table table;
  for (int axis = 0; axis < simulation.problem().grid.dimensions; ++axis) {
    std::vector<double> coordinates(line.points);
    for (int n = 0; n < line.points; ++n) {
      // std::lerp is exact at both ends, which often lie on the boundary.
      coordinates[n] = std::lerp(line.from[axis], line.to[axis], n / (line.points - 1.0));
      points[n][axis] = coordinates[n];
    }
    table.emplace_back(axis_names[axis], std::move(coordinates));
  }
  for (const FieldInfo& field : simulation.fields())
    if (field.role == FieldInfo::Role::solution)
      table.emplace_back(field.name, simulation.sample(field.name, points));
  return table;
}

void note_case(const Case& input, int ranks, Summary& summary) {
  summary.name = input.name;
  summary.version = SEPTA_VERSION;
  summary.ranks = ranks;
  summary.threads = cpu::thread_limit();
  summary.cells = input.problem.grid.cell_count();
}

std::vector<std::string> check_budgets(const Problem& problem, const Diagnostics& diagnostics,
                                       bool excused) {
  constexpr double loose_balance = 1e-4;
  std::vector<std::string> remarks;
  for (const auto& [name, balance] : diagnostics.balance) {
    if (!(balance > loose_balance)) continue;
    const std::string fault =
        fmt::format("{}: its budget is out by {:.2g} of all that moved", name, balance);
    if (problem.solver.tolerance <= SolverSettings{}.tolerance && !excused)
      throw NumericalError(fault + ", so the results cannot be trusted" +
                           (problem.is_single ? ". Run it in double precision" : ""));
    remarks.push_back(fault + "; see `balance`");
  }
  return remarks;
}

}  // namespace septa
