#include "app/run.hpp"

#include <fmt/core.h>
#include <omp.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <set>

#include "app/case_commands.hpp"
#include "app/console.hpp"
#include "app/progress.hpp"
#include "app/results.hpp"
#include "app/schedule.hpp"
#include "app/stop_signal.hpp"
#include "app/timer.hpp"
#include "kernels/error.hpp"
#include "kernels/stopwatch.hpp"

namespace septa {
namespace {

using Status = Summary::Status;

/// How far history.csv and the solvers' notes may lag behind the run.
constexpr double flush_seconds = 1;

std::filesystem::path results_folder(const Case& input, const RunOptions& options) {
  if (!options.folder.empty()) return options.folder;
  return std::filesystem::path("results") / plain_file_name(input.name);
}

ResultFolder::Earlier earlier_results(const RunOptions& options) {
  if (options.overwrite) return ResultFolder::Earlier::remove;
  return options.keep_earlier ? ResultFolder::Earlier::move_aside : ResultFolder::Earlier::refuse;
}

/// Takes a simulation that is set up to its end, and records it.
class Run {
 public:
  Run(const Case& input, Simulation& simulation, const RunOptions& options, Timer clock)
      : input_(input),
        simulation_(simulation),
        quiet_(options.quiet),
        clock_(clock),
        results_(input, simulation, results_folder(input, options), earlier_results(options)),
        progress_(quiet_ ? Progress::Style::silent : Progress::style_for_standard_error()) {}

  /// Returns the exit status.
  int execute() {
    announce();
    summary_.seconds.setup = clock_.seconds();
    try {
      summary_.status = input_.problem.time ? evolve(*input_.problem.time) : solve_steady();
      finish();
    } catch (const std::exception& error) {
      record_failure(error);
      throw;
    }
    conclude();
    return summary_.status == Status::interrupted ? status_for_signal(pending_stop_signal()) : 0;
  }

 private:
  void announce() const {
    if (quiet_) return;
    tell(describe_plan(input_, simulation_));
    tell(simulation_.device() == "gpu"
             ? "Running on the GPU"
             : "Running on the CPU with " + format_count(omp_get_max_threads(), "thread"));
  }

  /// A solve cannot be paused and has nothing to save, so a signal ends it on the spot.
  Status solve_steady() {
    {
      const Stopwatch timed(summary_.seconds.stepping);
      simulation_.solve_steady();
      results_.add_history_row();
    }
    deferred_stop_.emplace();
    return Status::finished;
  }

  Status evolve(const TimeSettings& time) {
    deferred_stop_.emplace();
    {
      const Stopwatch timed(summary_.seconds.output);
      results_.add_history_row();
      results_.add_frame();
      results_.wait_for_frames();  // a folder that cannot take a frame is better found out now
    }
    const Stopwatch timed(summary_.seconds.stepping);
    const Status status = take_steps(time);
    const Stopwatch waiting(summary_.seconds.frames);
    results_.wait_for_frames();
    return status;
  }

  Status take_steps(const TimeSettings& time) {
    const Schedule schedule(input_.output.every, input_.output.times, time.end);
    const Timer loop_clock;
    double next_flush = 0;
    double next_frame = schedule.next_after(simulation_.time());
    while (true) {
      simulation_.step(next_frame);
      results_.add_history_row();
      const RunState state = state_of(time, loop_clock.seconds());
      progress_.update(state);
      if (const auto status = reason_to_end(time)) return *status;  // finish() adds the last frame

      if (state.time >= next_frame) {
        const Stopwatch timed(summary_.seconds.frames);
        results_.add_frame();
        next_frame = schedule.next_after(state.time);
      }
      if (pending_stop_signal() != 0) return Status::interrupted;
      if (state.elapsed >= next_flush) {
        results_.flush();
        tell_new_notes();
        next_flush = state.elapsed + flush_seconds;
      }
    }
  }

  RunState state_of(const TimeSettings& time, double elapsed) const {
    RunState state{.step = simulation_.steps(),
                   .time = simulation_.time(),
                   .step_size = simulation_.step_size(),
                   .fraction = simulation_.time() / time.end,
                   .last_fraction = simulation_.step_size() / time.end,
                   .elapsed = elapsed};
    if (time.max_steps)
      state.fraction = std::max(
          state.fraction, static_cast<double>(state.step) / static_cast<double>(*time.max_steps));
    return state;
  }

  std::optional<Status> reason_to_end(const TimeSettings& time) const {
    if (time.steady && simulation_.unsteadiness() < *time.steady) return Status::steady;
    if (simulation_.time() >= time.end) return Status::finished;
    if (time.max_steps && simulation_.steps() >= *time.max_steps) return Status::max_steps;
    return std::nullopt;
  }

  void tell_new_notes() {
    for (const auto& [field, solve] : simulation_.solves())
      for (const std::string& note : solve.notes) {
        const std::string line = fmt::format("note: {}: {}", field, note);
        if (!told_notes_.insert(line).second) continue;
        progress_.clear();
        tell(line);
      }
  }

  void finish() {
    progress_.clear();
    {
      const Stopwatch timed(summary_.seconds.output);
      if (summary_.status == Status::interrupted)
        summary_.message =
            pending_stop_signal() == SIGINT ? "stopped by SIGINT" : "stopped by SIGTERM";
      else
        results_.add_final_state();
      summary_.readings = simulation_.readings();
      for (const FieldInfo& field : simulation_.fields())
        if (field.role == FieldInfo::Role::solution)
          summary_.fields.emplace_back(field.name, simulation_.statistics(field.name));
      results_.close();
      results_.add_pictures();
    }
    complete_summary();
    results_.add_report(summary_);
    results_.add_summary(summary_);  // last, so that it says "finished" only if all went well
  }

  /// Saves what it can. The fields may be broken, so they are neither read nor drawn.
  void record_failure(const std::exception& error) {
    progress_.clear();
    summary_.status = Status::failed;
    summary_.message = error.what();
    const auto attempt = [&](auto save) {
      try {
        save();
      } catch (const std::exception& second) {
        if (second.what() != summary_.message) tell(fmt::format("warning: {}", second.what()));
      }
    };
    attempt([&] { results_.close(); });
    attempt([&] {
      complete_summary();
      results_.add_summary(summary_);
    });
    attempt([&] { results_.add_report(summary_); });
  }

  void complete_summary() {
    tell_new_notes();
    summary_.name = input_.name;
    summary_.version = SEPTA_VERSION;
    summary_.device = simulation_.device();
    summary_.threads = omp_get_max_threads();
    summary_.cells = input_.problem.grid.cell_count();
    summary_.steps = simulation_.steps();
    summary_.time = simulation_.time();
    summary_.plan = simulation_.plan();
    summary_.solves = simulation_.solves();
    summary_.peak_bytes = static_cast<double>(peak_device_bytes());
    summary_.seconds.total = clock_.seconds();
  }

  std::string outcome() const {
    if (!input_.problem.time) return "Solved";
    const std::string where =
        fmt::format("at t = {:g} after {}", summary_.time, format_count(summary_.steps, "step"));
    switch (summary_.status) {
      case Status::steady: return "Steady " + where;
      case Status::max_steps: return "Stopped by time.max_steps " + where;
      case Status::interrupted: return "Interrupted " + where;
      default: return "Finished " + where;
    }
  }

  void conclude() const {
    if (summary_.status == Status::finished && input_.problem.time && input_.problem.time->steady)
      tell(fmt::format(
          "note: not steady at time.end: the measure is {:.3g}, and time.steady asks for {:g}.",
          simulation_.unsteadiness(), *input_.problem.time->steady));
    if (quiet_) return;
    tell(fmt::format("{} in {}", outcome(), format_duration(summary_.seconds.total)));
    tell(fmt::format("Results are in {} (open report.html in a browser{})",
                     results_.folder().string(),
                     results_.has_frames() ? ", or fields.pvd in ParaView" : ""));
  }

  const Case& input_;
  Simulation& simulation_;
  bool quiet_;
  Timer clock_;
  std::optional<DeferredStop> deferred_stop_;
  Results results_;
  Progress progress_;
  Summary summary_;
  std::set<std::string> told_notes_;
};

}  // namespace

int run_case(const CaseOptions& case_options, const RunOptions& options) {
  if (options.resume)
    throw InputError(
        "--resume needs a checkpoint, and this version writes none. Leave it out to run from the "
        "start.");
  const Timer clock;
  // All input is checked before the folder is touched.
  const Case input = read_case(case_options.file, case_options.overrides);
  const auto simulation = make_simulation(input.problem, options.device);
  return Run(input, *simulation, options, clock).execute();
}

}  // namespace septa
