#include "app/session.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "app/gradient_request.hpp"
#include "app/schedule.hpp"
#include "app/timer.hpp"
#include "kernels/interruption.hpp"
#include "kernels/stopwatch.hpp"
#include "outputs/reading_columns.hpp"

namespace septa {
namespace {

/// Beside an implicit step of this many seconds, a copy of the state costs next to nothing.
constexpr double long_step = 0.6;

MemoryArchive saved(Simulation& simulation) {
  MemoryArchive archive;
  simulation.archive(ArchiveGroup(archive));
  archive.rewind();
  return archive;
}

std::function<bool()> stops_for(const Watch& watch, RunState state = {}) {
  return [&watch, state] { return watch && !watch(state); };
}

}  // namespace

Session::Session(CaseDraft draft, Device device, Alterations alterations)
    : draft_(std::move(draft)), alterations_(std::move(alterations)) {
  const Stopwatch timed(seconds_.setup);
  input_ = draft_.read(alterations_);
  device_ = choose_device(device, estimate_effort(input_.problem)).device;
  simulation();
}

const std::shared_ptr<Simulation>& Session::simulation() {
  if (simulation_) return simulation_;
  std::shared_ptr<Simulation> made = make_simulation(input_.problem, device_);
  if (fallback_) made->archive(ArchiveGroup(*fallback_));
  fallback_.reset();
  for (const auto& [field, values] : guesses_) made->store(field, values);
  return simulation_ = std::move(made);
}

void Session::finish(const Watch& watch) {
  if (!input_.problem.time) return solve(watch);
  advance(std::max(input_.problem.time->end, simulation()->time()), watch);
}

void Session::solve(const Watch& watch) {
  if (is_solved_) return;
  if (!guesses_.empty()) simulation_.reset();  // one that has been solved would hold its answer
  const Stopwatch timed(seconds_.stepping);
  history_.clear();
  knows_columns_ = false;
  try {
    const InterruptionScope scope(stops_for(watch));
    simulation()->solve_steady();
    check_budgets(input_.problem, add_history_row(), false);
  } catch (const std::exception&) {
    simulation_.reset();
    throw;
  }
  is_solved_ = true;
}

void Session::advance(double target, const Watch& watch) {
  if (!input_.problem.time)
    throw InputError("a case without `time` cannot be advanced. Solve it, or set time.end.");
  const Simulation& now = *simulation();
  if (!std::isfinite(target))
    throw InputError(fmt::format("cannot advance to t = {}, which is not finite.", target));
  if (target < now.time())
    throw InputError(
        fmt::format("cannot advance to t = {}, as the time is {} already.", target, now.time()));
  const Stopwatch timed(seconds_.stepping);
  history();
  const Schedule frames(input_.output.every, input_.output.times,
                        now.time() < input_.problem.time->end ? input_.problem.time->end : target);
  while (now.time() < target &&
         now.ending().value_or(Simulation::Ending::end) == Simulation::Ending::end) {
    const double frame = frames.next_after(now.time());
    step(frame > now.time() ? std::min(frame, target) : target, target, watch);
    const Diagnostics diagnostics = add_history_row();
    if (now.ending() && (now.time() == target || now.ending() != Simulation::Ending::end))
      check_budgets(input_.problem, diagnostics, false);
    if (watch && !watch(progress_of(now, target, 0))) throw Interrupted();
  }
}

/// A short step is finished before the watch is asked. A long one may be abandoned.
void Session::step(double target, double end, const Watch& watch) {
  const Timer clock;
  const bool is_long =
      step_seconds_ > 0 ? step_seconds_ > long_step : input_.problem.grid.cell_count() > 200'000;
  std::optional<InterruptionScope> scope;
  std::optional<MemoryArchive> before;
  if (watch && is_long && !advances_in_stages(input_.problem)) {
    before = saved(*simulation_);
    scope.emplace(stops_for(watch, progress_of(*simulation_, end, 0)));
  }
  const bool was_fresh = std::exchange(is_fresh_, false);
  try {
    simulation_->step(target);
  } catch (const Interrupted&) {
    simulation_.reset();
    fallback_ = std::move(before);
    is_fresh_ = was_fresh;
    throw;
  }
  step_seconds_ = clock.seconds();
}

void Session::store(const std::string& field, std::span<const double> values) {
  Simulation& now = *simulation();
  const Grid& grid = input_.problem.grid;
  const auto fetch = [&] {
    std::vector<double> all;
    const auto add = [&](const HostField& part) {
      all.insert(all.end(), part.values.get(), part.values.get() + part.size());
    };
    if (field == "velocity")
      for (int axis = 0; axis < grid.dimensions; ++axis) add(now.fetch_faces(axis));
    else
      add(now.fetch(field, grid.box()));
    return all;
  };
  const std::vector<double> before = fetch();
  try {
    now.store(field, values);
  } catch (const std::exception&) {
    // The values may be finite, and yet make a coefficient invalid.
    const std::span old(before);
    if (std::memcmp(old.data(), fetch().data(), old.size_bytes()) != 0) now.store(field, old);
    throw;
  }
  is_fresh_ = is_solved_ = false;
  if (!input_.problem.time) guesses_[field].assign(values.begin(), values.end());
  if (now.steps() == 0) history_.clear();
}

void Session::change(CaseDraft draft, bool is_a_jump) {
  const Stopwatch timed(seconds_.setup);
  Case input = draft.read(alterations_);
  std::shared_ptr<Simulation> made = make_simulation(input.problem, device_);
  if (input_.problem.time && !is_fresh_) {
    if (!input.problem.time) throw InputError("a run that has begun cannot lose its `time`.");
    MemoryArchive state = saved(*simulation());
    try {
      made->archive(ArchiveGroup(state));
    } catch (const InputError& error) {
      throw InputError(fmt::format("the run cannot go on with that change: {}.", error.what()));
    }
    if (is_a_jump) made->restart();
  } else {
    is_fresh_ = true;
  }
  if (made->steps() == 0) history_.clear();
  draft_ = std::move(draft);
  input_ = std::move(input);
  simulation_ = std::move(made);
  fallback_.reset();
  guesses_.clear();
  is_solved_ = knows_columns_ = false;
}

std::vector<double> Session::gradient(const std::map<std::string, double>& weights,
                                      const std::string& name, const Watch& watch) {
  GradientRequest request = gradient_request(draft_, input_, name);
  solve(watch);
  request.weights = checked_weights(weights, history_.back().columns);
  const InterruptionScope scope(stops_for(watch));
  const FieldValue& value = request.value;
  const bool is_map =
      value.code.size() == 1 && value.data.size() == 1 && value.data[0]->shape()[2] == 1;
  std::vector<double> found = simulation_->gradient(std::move(request));
  if (!is_map) return found;
  const auto columns = static_cast<std::size_t>(input_.problem.grid.box().layer(2, 0).size());
  for (std::size_t cell = columns; cell < found.size(); ++cell)
    found[cell % columns] += found[cell];
  found.resize(columns);
  return found;
}

Summary Session::summary() {
  using enum Summary::Status;
  Simulation& now = *simulation();
  Summary summary;
  summary.status = input_.problem.time ? reason_to_end(now).value_or(unfinished)
                                       : (is_solved_ ? finished : unfinished);
  summary.plan = now.plan();
  note_case(input_, 1, summary);
  note_results(now, summary);
  summary.force_statistics = forces_.statistics();
  note_course(now, Communicator::single_rank(), summary);
  summary.seconds = seconds_;
  summary.seconds.total = seconds_.setup + seconds_.stepping;
  return summary;
}

auto Session::history() -> const std::vector<HistoryPart>& {
  if (history_.empty() && input_.problem.time) add_history_row();
  return history_;
}

Diagnostics Session::add_history_row() {
  Simulation& now = *simulation();
  Diagnostics diagnostics = now.diagnostics();
  forces_.add(now.time(), diagnostics.forces);
  if (!std::exchange(knows_columns_, true) || history_.empty()) {
    std::vector<std::string> columns{"step", "time"};
    for_each_reading(diagnostics,
                     [&](NameParts parts, double) { columns.push_back(joined(parts)); });
    columns.emplace_back("step_size");
    if (history_.empty() || history_.back().columns != columns) history_.push_back({columns, {}});
  }
  std::vector<double>& values = history_.back().values;
  values.insert(values.end(), {static_cast<double>(now.steps()), now.time()});
  for_each_reading(diagnostics, [&](NameParts, double value) { values.push_back(value); });
  values.push_back(now.step_size());
  return diagnostics;
}

}  // namespace septa
