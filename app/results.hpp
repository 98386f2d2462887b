#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "inputs/case.hpp"
#include "outputs/frame_writer.hpp"
#include "outputs/history.hpp"
#include "outputs/report/run_report.hpp"
#include "outputs/result_folder.hpp"
#include "outputs/summary.hpp"

namespace septa {

/// The files that a case writes, of its frames only the first. Throws InputError for a name that
/// cannot be a file's.
std::vector<std::string> planned_files(const Case& input);

/// The result files of one run: which they are, and what goes into each.
class Results {
 public:
  /// Takes the folder and writes case.yaml.
  Results(const Case& input, Simulation& simulation, const std::filesystem::path& folder,
          ResultFolder::Earlier earlier);

  const std::filesystem::path& folder() const { return folder_.path(); }
  bool has_frames() const;

  void add_history_row();
  /// Does nothing if the present state already has its frame.
  void add_frame();
  void wait_for_frames() { frames_.wait(); }
  /// Brings history.csv up to date, and throws if a frame has failed.
  void flush();
  /// The last frame, final.h5, lines and profiles.
  void add_final_state();
  /// Draws the present state, for pictures/ and the report.
  void add_pictures();
  /// Ends the files that grow during the run.
  void close();
  void add_summary(const Summary& summary);
  /// May be called again, if the run fails after all.
  void add_report(const Summary& summary);

 private:
  void follow_solvers();
  Table sample(const Line& line) const;

  const Case& input_;
  Simulation& simulation_;
  ResultFolder folder_;
  History history_;
  FrameWriter frames_;
  Index last_frame_step_ = -1;
  report::RunRecord record_;
  Index next_look_at_solves_ = 0;  ///< a step
  bool has_report_ = false;
};

}  // namespace septa
