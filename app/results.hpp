#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "app/force_record.hpp"
#include "inputs/case.hpp"
#include "outputs/frame_writer.hpp"
#include "outputs/history.hpp"
#include "outputs/report/film.hpp"
#include "outputs/report/run_report.hpp"
#include "outputs/shared_folder.hpp"
#include "outputs/summary.hpp"

namespace septa {

/// The files that a case writes, of its frames only the first, and without the checkpoints. Throws
/// InputError for a name that cannot be a file's.
std::vector<std::string> planned_files(const Case& input);
/// The `chosen` one, or if that is empty results/<name>.
std::filesystem::path results_folder(const Case& input, const std::string& chosen);
/// The case file and its data files.
RunInputs inputs_of(const Case& input);

/// The result files of one run: which they are, and what goes into each. Methods are collective
/// unless they say otherwise.
class Results {
 public:
  /// Touches no file.
  Results(const Case& input, Simulation& simulation, SharedFolder& folder)
      : input_(input), simulation_(simulation), folder_(folder) {}

  /// True if the folder holds only the beginning of this very case, which a new start would repeat.
  /// For the first rank alone.
  bool would_repeat_what_is_there() const;
  /// How far the files have come. Loading follows the simulation's, and precedes open().
  void archive(const ArchiveGroup& state);
  /// Writes case.yaml, and cuts the history and the frames back to the simulation's state.
  void open();

  bool has_frames() const;
  bool has_report() const { return input_.output.report; }
  const std::vector<double>& frame_times() const { return frames_->times(); }
  const ForceRecord& forces() const { return forces_; }

  void add_history_row();
  /// Does nothing if the present state already has its frame.
  void add_frame();
  void wait_for_frames() { frames_->wait(); }
  /// Brings history.csv up to date, and throws if a frame has failed.
  void flush();
  /// Completes all that a checkpoint of the present state relies on.
  void settle();

  void add_final_state();
  /// Lines, profiles, spectra and the paths of particles.
  void add_tables();
  /// Draws the present state, for pictures/ and the report.
  void add_pictures();
  /// Ends the files that grow during the run.
  void close();

  /// These are not collective, as they also serve after a failure.
  void salvage_history();
  void salvage_frames();
  void add_summary(const Summary& summary);
  void add_report(const Summary& summary);

 private:
  void follow_solvers();
  bool has_film() const;

  const Case& input_;
  Simulation& simulation_;
  SharedFolder& folder_;
  std::optional<History> history_;  ///< on the first rank
  std::optional<FrameWriter> frames_;
  std::vector<double> earlier_frames_;  ///< their times
  ForceRecord forces_;
  report::RunRecord record_;
  report::Film film_{simulation_, folder_};
  Named<Table> paths_;
  Index next_look_at_solves_ = 0;  ///< a step
};

}  // namespace septa
