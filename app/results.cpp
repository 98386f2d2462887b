#include "app/results.hpp"

#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <fstream>
#include <sstream>
#include "app/console.hpp"
#include "app/stocktaking.hpp"
#include "outputs/csv.hpp"
#include "outputs/final_state.hpp"
#include "outputs/report/field_views.hpp"

namespace septa {
namespace {

constexpr const char* case_file = "case.yaml";
/// In its place, if that is the input and does not say how the case ran.
constexpr const char* resolved_case_file = "case.resolved.yaml";
constexpr const char* history_file = "history.csv";
constexpr const char* final_file = "final.h5";
constexpr const char* summary_file = "summary.json";
constexpr const char* report_file = "report.html";

std::string line_file(const std::string& name) { return "lines/" + plain_file_name(name) + ".csv"; }
std::string profile_file(const std::string& name) {
  return "profiles/" + plain_file_name(name) + ".csv";
}
std::string spectrum_file(const std::string& name) {
  return "spectra/" + plain_file_name(name) + ".csv";
}

std::string paths_file(const std::string& name, const char* format) {
  return "particles/" + plain_file_name(name) + format;
}

bool wants_whole_frames(const OutputSettings& output) {
  return !output.fields || !output.fields->empty();
}

std::vector<FrameSeries> frame_series(const Case& input) {
  const Grid& grid = input.problem.grid;
  // `fields: []` switches off the whole frames; slices then show the default fields.
  std::vector<std::string> fields = input.output.fields.value_or(std::vector<std::string>{});
  if (fields.empty()) fields = default_frame_fields(list_fields(input.problem));

  std::vector<FrameSeries> series;
  if (wants_whole_frames(input.output)) series.push_back({"fields", {grid.box(), {}}, fields});
  for (const Slice& slice : input.output.slices) {
    const Box layer = grid.box().layer(slice.axis, grid.axes[slice.axis].locate(slice.position));
    series.push_back({"slices/" + plain_file_name(slice.name), {layer, slice.axis}, fields});
  }
  for (FrameSeries& each : series) each.is_layered = grid.layers != nullptr;
  return series;
}

bool has_text(const std::filesystem::path& file, const std::string& text) {
  std::ostringstream found;
  found << std::ifstream(file).rdbuf();
  return found.str() == text;
}

void publish_case(ResultFolder& folder, const std::string& text) {
  folder.remove_if([](const std::string& name) { return name == resolved_case_file; });
  if (!folder.is_input(case_file)) return folder.publish_text(case_file, text);
  if (has_text(folder.path() / case_file, text)) return;
  folder.publish_text(resolved_case_file, text);
  tell(fmt::format("note: {} is this run's input and stays as it is. The case as it runs is {}.",
                   (folder.path() / case_file).string(), resolved_case_file));
}

/// A probe has been added, say, or a later release reads more.
void set_history_aside(ResultFolder& folder) {
  std::string name;
  for (int n = 1; name.empty() || is_there(folder.path() / name); ++n)
    name = fmt::format("history-{}.csv", n);
  const std::filesystem::path file = folder.claim(name);
  std::error_code error;
  std::filesystem::rename(folder.path() / history_file, file, error);
  if (error) fail_to_write(file, error.value());
  tell(
      fmt::format("note: the history's columns have changed, so its rows so far are in {}.", name));
}

}  // namespace

std::vector<std::string> planned_files(const Case& input) {
  std::vector<std::string> files{case_file, history_file, final_file, summary_file};
  if (input.output.report) {
    files.emplace_back(report_file);
    for (const std::string& file : report::picture_files(input.problem)) files.push_back(file);
  }
  for (const FrameSeries& series : frame_series(input)) {
    files.push_back(series.collection_file());
    files.push_back(series.frame_file(0));
  }
  for (const Line& line : input.output.lines) files.push_back(line_file(line.name));
  for (const Profile& profile : input.problem.profiles) files.push_back(profile_file(profile.name));
  for (const Spectrum& spectrum : input.problem.spectra)
    files.push_back(spectrum_file(spectrum.name));
  for (const Swarm& swarm : input.problem.swarms)
    for (const char* format : {".csv", ".vtp"}) files.push_back(paths_file(swarm.name, format));
  return files;
}

std::filesystem::path results_folder(const Case& input, const std::string& chosen) {
  if (!chosen.empty()) return chosen;
  return std::filesystem::path("results") / plain_file_name(input.name);
}

RunInputs inputs_of(const Case& input) {
  std::vector<std::filesystem::path> files{input.file};
  for (const auto& [path, read] : input.data_files)
    files.insert(files.end(), read.begin(), read.end());
  return {files, case_file};
}

bool Results::would_repeat_what_is_there() const {
  // If case.yaml is the input, it may have been edited since it ran.
  return !folder_.held()->is_input(case_file) && !is_there(folder_.path() / resolved_case_file) &&
         has_text(folder_.path() / case_file, input_.resolved_yaml) &&
         !is_there(folder_.path() / final_file);
}

void Results::archive(const ArchiveGroup& state) {
  if (!state.is_loading()) earlier_frames_ = frame_times();
  state.keep("frame_times", earlier_frames_);
  const Diagnostics now = state.is_loading() ? simulation_.diagnostics() : Diagnostics{};
  if (state.is_loading()) forces_.add(simulation_.time(), now.forces);
  forces_.archive(state["forces"]);
  if (!has_report()) return;
  if (state.is_loading()) record_.timeline.add_diagnostics(simulation_.time(), now);
  record_.timeline.archive(state["curves"], simulation_.solves());
  state["curves"].keep("next_look_at_solves", next_look_at_solves_);
  film_.archive(state["film"]);
}

void Results::open() {
  const Index step = simulation_.steps();
  const double time = simulation_.time();
  const double step_size = simulation_.step_size();
  const Diagnostics diagnostics = step > 0 ? simulation_.diagnostics() : Diagnostics{};
  folder_.on_first([&](ResultFolder& folder) {
    publish_case(folder, input_.resolved_yaml);
    // These say how a run has ended. Its other last files stay until new ones replace them.
    folder.remove_if([&](const std::string& name) {
      return name == summary_file || name == report_file ||
             (!has_report() && name.starts_with("pictures/"));
    });
    folder.claim(summary_file);  // another rank may have to write it
    const std::filesystem::path file = folder.claim(history_file);
    if (step > 0 && !History::suits(file, diagnostics)) set_history_aside(folder);
    history_.emplace(file);
    if (step > 0 && !history_->cut_after(step, diagnostics))
      history_->add(step, time, step_size, diagnostics);
  });
  frames_.emplace(folder_, input_.problem.grid, frame_series(input_), earlier_frames_);
}

bool Results::has_frames() const { return wants_whole_frames(input_.output); }

bool Results::has_film() const {
  return has_report() && (input_.output.every || !input_.output.times.empty());
}

void Results::add_history_row() {
  Diagnostics diagnostics = simulation_.diagnostics();
  const Index step = simulation_.steps();
  const double time = simulation_.time();
  const double step_size = simulation_.step_size();
  if (history_) history_->add(step, time, step_size, diagnostics);
  forces_.add(time, diagnostics.forces);
  if (!has_report()) return;
  record_.timeline.add_diagnostics(time, std::move(diagnostics));
  follow_solvers();
}

void Results::follow_solvers() {
  const Index step = simulation_.steps();
  const auto& settings = input_.problem.time;
  if (!settings || step == 0) return;
  const double time = simulation_.time();
  record_.timeline.add_step_size(time, simulation_.step_size());
  if (settings->steady) record_.timeline.add_unsteadiness(time, simulation_.unsteadiness());
  // The records hold maxima, so looking ever more rarely misses no extreme.
  if (step < next_look_at_solves_) return;
  record_.timeline.add_solves(time, simulation_.solves());
  next_look_at_solves_ = step + 1 + step / 128;
}

void Results::add_frame() {
  if (!frame_times().empty() && frame_times().back() == simulation_.time()) return;
  frames_->add(simulation_);
  if (has_film()) film_.add();
}

void Results::flush() {
  folder_.on_first([&](ResultFolder& /*folder*/) { history_->flush(); });
  frames_->check();
}

void Results::settle() {
  folder_.on_first([&](ResultFolder& /*folder*/) { history_->sync(); });
  frames_->wait();
}

void Results::add_final_state() {
  flush();
  folder_.publish_together(final_file, [&](const std::filesystem::path& file) {
    write_final_state(file, folder_.ranks(), input_.problem.grid, simulation_,
                      input_.output.fields.value_or(std::vector<std::string>{}));
  });
}

void Results::add_tables() {
  for (const Line& line : input_.output.lines)
    record_.lines.emplace_back(line.name, sample_line(simulation_, line));
  record_.profiles = simulation_.profiles();
  record_.spectra = simulation_.spectra();
  paths_ = simulation_.paths();
  folder_.on_first([&](ResultFolder& folder) {
    for (const auto& [name, table] : paths_) {
      folder.publish_text(paths_file(name, ".csv"), to_csv(table));
      folder.publish(paths_file(name, ".vtp"), [&rows = table](const std::filesystem::path& file) {
        write_vtk_paths(file, rows);
      });
    }
    for (const auto& [name, table] : record_.lines)
      folder.publish_text(line_file(name), to_csv(table));
    for (const auto& [name, table] : record_.profiles)
      folder.publish_text(profile_file(name), to_csv(table));
    for (const auto& [name, table] : record_.spectra)
      folder.publish_text(spectrum_file(name), to_csv(table));
  });
}

void Results::add_pictures() {
  if (!has_report()) return;
  record_.fields = report::draw_fields(simulation_, folder_, paths_);
  record_.films = film_.draw();
}

void Results::close() {
  folder_.on_first([&](ResultFolder& /*folder*/) { history_->close(); });
  frames_->close();
}

void Results::salvage_history() {
  if (history_) history_->close();
}

void Results::salvage_frames() { frames_->salvage(); }

void Results::add_summary(const Summary& summary) {
  const std::filesystem::path file = folder_.path() / summary_file;
  write_unfinished(file,
                   [&](const std::filesystem::path& part) { write_text(part, to_json(summary)); });
  rename_finished(file);
}

void Results::add_report(const Summary& summary) {
  if (!has_report()) return;
  ResultFolder& folder = *folder_.held();
  // If this one cannot be written, no earlier one may say that all went well.
  folder.remove_if([](const std::string& name) { return name == report_file; });
  record_.timeline.add_solves(summary.time, summary.solves);
  folder.publish_text(report_file, report::run_report(input_.problem, summary, record_));
}

}  // namespace septa
