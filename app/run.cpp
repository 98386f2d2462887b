#include "app/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <optional>
#include <set>

#include "app/case_commands.hpp"
#include "app/console.hpp"
#include "app/pacer.hpp"
#include "app/progress.hpp"
#include "app/results.hpp"
#include "app/schedule.hpp"
#include "app/stocktaking.hpp"
#include "app/stop_signal.hpp"
#include "inputs/case_edits.hpp"
#include "inputs/words.hpp"
#include "kernels/cpu/threads.hpp"
#include "kernels/error.hpp"
#include "kernels/stopwatch.hpp"
#include "outputs/checkpoints.hpp"
#include "outputs/matrix_export.hpp"

namespace septa {
namespace {

using Status = Summary::Status;
using Earlier = ResultFolder::Earlier;

Earlier earlier_results(const RunOptions& options) {
  if (options.overwrite) return Earlier::remove;
  return options.keep_earlier ? Earlier::move_aside : Earlier::refuse;
}

/// A checkpoint that the user has put into the folder is welcome only when resuming.
std::vector<std::string> files_to_come(const Case& input, const RunOptions& options) {
  std::vector<std::string> files = planned_files(input);
  if (input.problem.time && !options.resume)
    files.insert(files.end(), {Checkpoints::latest_file, Checkpoints::previous_file});
  return files;
}

/// Takes a simulation that is set up to its end, and records it.
class Run {
 public:
  Run(const Case& input, Simulation& simulation, const RunOptions& options, const Launch& launch,
      Timer clock)
      : input_(input),
        simulation_(simulation),
        options_(options),
        launch_(launch),
        quiet_(options.quiet || !launch.is_first()),
        clock_(clock),
        folder_(launch.ranks(), results_folder(input, options.folder),
                files_to_come(input, options),
                options.resume ? Earlier::keep : earlier_results(options), inputs_of(input)),
        checkpoints_(folder_),
        results_(input, simulation, folder_),
        progress_(quiet_ ? Progress::Style::silent : Progress::style_for_standard_error()) {}

  /// Returns the exit status.
  int execute(std::optional<MatrixExport>& matrices) {
    announce();
    if (input_.problem.time && launch_.is_first()) digests_ = digest_data_files(input_);
    if (options_.resume && !resume()) make_room();
    if (matrices) matrices->write_into(*folder_.held());
    results_.open();
    seconds_.setup = clock_.seconds();
    try {
      look_at_simulation();
      summary_.status = input_.problem.time ? evolve(*input_.problem.time) : solve_steady();
      finish();
    } catch (const std::exception&) {
      progress_.clear();
      if (!launch_.is_first()) attempt([&] { results_.salvage_frames(); }, nullptr);
      return launch_.fail([&](const Failure& failure) { record_failure(failure); });
    }
    if (matrices) note(matrices->outcome());
    conclude();
    return summary_.status == Status::interrupted ? status_for_signal(signal_) : 0;
  }

 private:
  void note(const std::string& text) {
    progress_.clear();
    if (launch_.is_first()) tell("note: " + text);
  }

  void announce() {
    summary_.plan = simulation_.plan();
    const std::string plan = describe_plan(input_, simulation_);
    const bool on_gpu = simulation_.device() == "gpu";
    const int ranks = launch_.ranks().size();
    if (!quiet_)
      tell(fmt::format("{}\nRunning on the {}{}{}{}", plan, on_gpu ? "GPU" : "CPU",
                       on_gpu && ranks == 1 ? "" : " with ",
                       ranks == 1 ? "" : format_count(ranks, "rank") + (on_gpu ? "" : " of "),
                       on_gpu ? "" : format_count(cpu::thread_limit(), "thread")));
    if (options_.wall_time && !input_.problem.time)
      note("a steady solve cannot be paused, so --wall-time does not limit it.");
  }

  /// All that a checkpoint holds.
  void archive(const ArchiveGroup& state) {
    if (!input_.problem.time) throw InputError("it is of a run in time, but this case is steady");
    simulation_.archive(state);
    if (simulation_.time() > input_.problem.time->end)
      throw InputError(fmt::format("it has reached t = {}, beyond this case's time.end of {}",
                                   simulation_.time(), input_.problem.time->end));
    const ArchiveGroup run = state["run"];
    results_.archive(run);
    run.keep("restarts", summary_.restarts);
    RunSeconds seconds = earlier_seconds_ + seconds_;
    seconds.archive(run["seconds"]);
    std::string version = SEPTA_VERSION;
    run.keep("version", version);
    CaseRecord record{input_.resolved_yaml, state.is_loading() ? "" : digests_};
    run.keep("case", record.resolved_yaml);
    run.keep("data_files", record.digests);
    if (!state.is_loading()) return;
    earlier_seconds_ = seconds;
    changes_ = describe_changes(record.resolved_yaml, input_.resolved_yaml);
    folder_.on_first([&](ResultFolder& /*folder*/) {
      record.saved = checkpoints_.saved_at();
      const std::vector<std::string> edited = edited_physics(record, input_, digests_);
      has_new_physics_ = !edited.empty();
      if (has_new_physics_) require_a_step(edited, *input_.problem.time);
    });
    has_new_physics_ = launch_.ranks().any(has_new_physics_);
  }

  /// Without one, the old fields would be written with the fluxes of the new case.
  void require_a_step(std::vector<std::string> edited, const TimeSettings& time) const {
    constexpr double rounding = 1e-14;
    const bool is_at_end = simulation_.time() >= time.end * (1 - rounding);
    if (!is_at_end && !(time.max_steps && simulation_.steps() >= *time.max_steps)) return;
    constexpr std::size_t most_keys = 5;
    if (edited.size() > most_keys) {
      edited.resize(most_keys);
      edited.emplace_back("and more");
    }
    throw InputError(
        fmt::format("it has already reached time.{0}, so the change to {1} cannot act unless "
                    "time.{0} is raised",
                    is_at_end ? "end" : "max_steps", inputs::join(edited)));
  }

  bool resume() {
    if (!checkpoints_.load([&](const ArchiveGroup& state) { archive(state); })) return false;
    ++summary_.restarts;
    if (checkpoints_.remark().empty()) {
      saved_step_ = simulation_.steps();
    } else {
      note(checkpoints_.remark() + '.');
    }
    const std::string where = position(simulation_.time(), simulation_.steps());
    if (!quiet_) tell("Resuming " + where + changes_);
    return true;
  }

  /// For --resume without a checkpoint, which must lose no result that it would not make again.
  void make_room() {
    folder_.on_first([&](ResultFolder& folder) {
      Earlier earlier = earlier_results(options_);
      if (earlier == Earlier::refuse)
        earlier = results_.would_repeat_what_is_there() ? Earlier::remove : Earlier::move_aside;
      if (const std::filesystem::path aside = folder.clear(earlier); !aside.empty())
        note(fmt::format("there is no checkpoint, so the run starts anew. What was there is in {}.",
                         aside.string()));
    });
  }

  /// A solve cannot be paused and has nothing to save, so a signal ends it on the spot.
  Status solve_steady() {
    {
      const Stopwatch timed(seconds_.stepping);
      simulation_.solve_steady();
      results_.add_history_row();
    }
    deferred_stop_.emplace();
    return Status::finished;
  }

  Status evolve(const TimeSettings& time) {
    deferred_stop_.emplace();
    if (summary_.restarts == 0) {
      const Stopwatch timed(seconds_.output);
      results_.add_history_row();
      results_.add_frame();
      results_.wait_for_frames();  // a folder that cannot take a frame is better found out now
    }
    const Timer loop_clock;
    const Status status = take_steps(time, loop_clock);
    {
      const Stopwatch waiting(seconds_.frames);
      results_.wait_for_frames();
    }
    seconds_.stepping = loop_clock.seconds();
    return status;
  }

  /// The last frame counts as listed: it may be a former end, a rounding away from a multiple.
  Schedule frame_schedule(double end) const {
    std::vector<double> times = input_.output.times;
    if (const std::vector<double>& taken = results_.frame_times(); !taken.empty())
      times.insert(std::ranges::upper_bound(times, taken.back()), taken.back());
    return {input_.output.every, times, end};
  }

  /// Steps do not land on these times, so checkpoints never change a result.
  bool passes_a_checkpoint_time(double from, double to) const {
    const std::optional<double>& every = input_.output.checkpoint_every;
    const auto count = [&](double time) { return std::floor(time / *every + 1e-9); };
    return every && count(to) > count(from);
  }

  Status take_steps(const TimeSettings& time, const Timer& loop_clock) {
    // A run may be resumed at its end. What was steady need not be so with other physics.
    std::optional<Status> status = has_new_physics_ ? std::nullopt : reason_to_end(simulation_);
    const Schedule schedule = frame_schedule(time.end);
    Pacer pacer(launch_.ranks(), clock_, options_.wall_time, options_.checkpoint_interval);
    while (!status) {
      const double next_frame = schedule.next_after(simulation_.time());
      double start = simulation_.time();
      simulation_.advance_to(next_frame, [&] {
        seconds_.stepping = loop_clock.seconds();
        status = record_step(time, std::exchange(start, simulation_.time()), next_frame, pacer);
        return !status;
      });
    }
    return *status;
  }

  /// Returns why the run stops here, if it does.
  std::optional<Status> record_step(const TimeSettings& time, double start, double next_frame,
                                    Pacer& pacer) {
    summary_.steps = simulation_.steps();
    summary_.time = simulation_.time();
    results_.add_history_row();
    const RunState state =
        progress_of(simulation_, time.end, earlier_seconds_.stepping + seconds_.stepping);
    progress_.update(state);
    frame_is_due_ = summary_.time >= next_frame;
    if (const auto status = reason_to_end(simulation_))
      return status;  // finish() adds the last frame
    if (frame_is_due_) {
      const Stopwatch timed(seconds_.frames);
      results_.add_frame();
    }

    const Pacer::Due due = pacer.after_step();
    signal_ = options_.watch && !options_.watch(state) ? SIGINT : due.signal;
    if (signal_ != 0) return Status::interrupted;
    if (due.out_of_time) return Status::wall_time;
    if (due.checkpoint || passes_a_checkpoint_time(start, summary_.time)) {
      const Timer saving;
      save_checkpoint();
      seconds_.checkpoints += saving.seconds();
      pacer.note_checkpoint(saving.seconds());
    }
    if (due.flush) {
      results_.flush();
      look_at_simulation();
    }
    return std::nullopt;
  }

  void save_checkpoint() {
    if (saved_step_ == simulation_.steps()) return;
    results_.settle();
    checkpoints_.save(simulation_.time(), simulation_.steps(),
                      [&](const ArchiveGroup& state) { archive(state); });
    saved_step_ = simulation_.steps();
  }

  /// Collective, so after a failure on several ranks the summary has what this last saw.
  void look_at_simulation() {
    note_course(simulation_, launch_.ranks(), summary_);
    for (const auto& [field, solve] : summary_.solves)
      for (const std::string& text : solve.notes)
        if (const std::string line = fmt::format("{}: {}", field, text); told_.insert(line).second)
          note(line);
  }

  bool is_paused() const {
    return summary_.status == Status::interrupted || summary_.status == Status::wall_time;
  }

  void finish() {
    progress_.clear();
    if (is_paused())
      summary_.message =
          fmt::format("stopped by {}", signal_ != 0 ? name_of_signal(signal_) : "--wall-time");
    {
      const Stopwatch timed(seconds_.output);
      save_last_state();
      note_results(simulation_, summary_);
      summary_.force_statistics = results_.forces().statistics();
      results_.close();
      results_.add_pictures();
    }
    look_at_simulation();
    for (const std::string& remark :
         check_budgets(input_.problem, summary_.diagnostics, is_paused()))
      note(remark);
    complete_summary();
    folder_.on_first([&](ResultFolder& /*folder*/) {
      results_.add_report(summary_);
      results_.add_summary(summary_);  // last, so that it says "finished" only if all went well
    });
  }

  /// If the disk cannot take everything, final.h5 is the file to have. What a longer run would not
  /// have written here comes after the checkpoint, so that resuming undoes it.
  void save_last_state() {
    if (is_paused()) return save_checkpoint();
    results_.add_final_state();
    if (frame_is_due_) results_.add_frame();
    if (input_.problem.time) save_checkpoint();
    results_.add_frame();
    results_.add_tables();
  }

  /// A second failure is worth a warning if it differs from the `first`.
  template <class Save>
  static void attempt(Save save, const Failure* first) {
    try {
      save();
    } catch (const std::exception& second) {
      if (first != nullptr && second.what() != first->message)
        tell(fmt::format("warning: {}", second.what()));
    }
  }

  /// Saves what it can. The fields may be broken, so they are neither read nor drawn.
  void record_failure(const Failure& failure) {
    summary_.status = Status::failed;
    summary_.message = failure.message;
    attempt([&] { results_.salvage_history(); }, &failure);
    attempt([&] { results_.salvage_frames(); }, &failure);
    if (launch_.ranks().size() == 1) attempt([&] { look_at_simulation(); }, &failure);
    complete_summary();
    attempt([&] { results_.add_summary(summary_); }, &failure);
    if (launch_.is_first()) attempt([&] { results_.add_report(summary_); }, &failure);
  }

  void complete_summary() {
    note_case(input_, launch_.ranks().size(), summary_);
    seconds_.total = clock_.seconds();
    summary_.seconds = earlier_seconds_ + seconds_;
  }

  static std::string position(double time, Index steps) {
    return fmt::format("at t = {:g} after {}", time, format_count(steps, "step"));
  }

  std::string outcome() const {
    if (!input_.problem.time) return "Solved";
    const std::string where = position(summary_.time, summary_.steps);
    switch (summary_.status) {
      case Status::steady: return "Steady " + where;
      case Status::max_steps: return "Stopped by time.max_steps " + where;
      case Status::wall_time: return "Stopped by --wall-time " + where;
      case Status::interrupted: return "Interrupted " + where;
      default: return "Finished " + where;
    }
  }

  void conclude() {
    if (summary_.status == Status::finished && input_.problem.time && input_.problem.time->steady)
      note(fmt::format(
          "not steady at time.end: the measure is {:.3g}, and time.steady asks for {:g}.",
          simulation_.unsteadiness(), *input_.problem.time->steady));
    if (quiet_) return;
    tell(fmt::format("{} in {}", outcome(), format_duration(seconds_.total)));
    std::string ways = results_.has_report() ? "report.html in a browser" : "";
    if (results_.has_frames())
      ways += fmt::format("{}fields.pvd in ParaView", ways.empty() ? "" : ", or ");
    tell(fmt::format("Results are in {}{}", folder_.path().string(),
                     ways.empty() ? "" : " (open " + ways + ")"));
    if (is_paused()) tell("To go on, run the same command with --resume");
  }

  const Case& input_;
  Simulation& simulation_;
  const RunOptions& options_;
  const Launch& launch_;
  bool quiet_;
  Timer clock_;
  std::optional<DeferredStop> deferred_stop_;
  SharedFolder folder_;
  Checkpoints checkpoints_;
  Results results_;
  Progress progress_;
  Summary summary_;
  RunSeconds seconds_;          ///< of this command
  RunSeconds earlier_seconds_;  ///< of those that led to its checkpoint
  std::string changes_;         ///< to the case since then
  bool has_new_physics_ = false;
  std::string digests_;  ///< of the data files as they were read; on the first rank
  std::set<std::string> told_;
  Index saved_step_ = -1;
  bool frame_is_due_ = false;
  int signal_ = 0;
};

}  // namespace

int run_case(const CaseOptions& case_options, const RunOptions& options, const Launch& launch) {
  const Timer clock;
  // All input is checked before the folder is touched.
  return run_case(read_case(case_options.file, case_options.overrides, launch.ranks().size()),
                  options, launch, clock);
}

int run_case(const Case& input, const RunOptions& options, const Launch& launch, Timer clock) {
  std::optional<MatrixExport> matrices;
  if (options.export_matrix) matrices.emplace(launch.ranks());
  const DeviceChoice choice = launch.choose(options.device, input.problem);
  if (launch.is_first() && !choice.reason.empty() && (choice.is_hindered || !options.quiet))
    tell(fmt::format("note: {}.", choice.reason));
  const auto simulation = make_simulation(input.problem, choice.device, launch.ranks());
  return Run(input, *simulation, options, launch, clock).execute(matrices);
}

}  // namespace septa
