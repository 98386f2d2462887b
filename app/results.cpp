#include "app/results.hpp"

#include <cmath>
#include <utility>

#include "outputs/csv.hpp"
#include "outputs/final_state.hpp"
#include "outputs/report/field_views.hpp"

namespace septa {
namespace {

constexpr const char* case_file = "case.yaml";
constexpr const char* history_file = "history.csv";
constexpr const char* final_file = "final.h5";
constexpr const char* summary_file = "summary.json";
constexpr const char* report_file = "report.html";

std::string line_file(const std::string& name) { return "lines/" + plain_file_name(name) + ".csv"; }
std::string profile_file(const std::string& name) {
  return "profiles/" + plain_file_name(name) + ".csv";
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
  return series;
}

}  // namespace

std::vector<std::string> planned_files(const Case& input) {
  std::vector<std::string> files{case_file, history_file, final_file, summary_file, report_file};
  for (const std::string& picture : report::picture_files(input.problem)) files.push_back(picture);
  for (const FrameSeries& series : frame_series(input)) {
    files.push_back(series.collection_file());
    files.push_back(series.frame_file(0));
  }
  for (const Line& line : input.output.lines) files.push_back(line_file(line.name));
  for (const Profile& profile : input.problem.profiles) files.push_back(profile_file(profile.name));
  return files;
}

Results::Results(const Case& input, Simulation& simulation, const std::filesystem::path& folder,
                 ResultFolder::Earlier earlier)
    : input_(input),
      simulation_(simulation),
      folder_(folder, planned_files(input), earlier),
      history_(folder_.claim(history_file)),
      frames_(folder_, input.problem.grid, frame_series(input)) {
  folder_.publish_text(case_file, input.resolved_yaml);
}

bool Results::has_frames() const { return wants_whole_frames(input_.output); }

void Results::add_history_row() {
  Readings readings = simulation_.readings();
  history_.add(simulation_.steps(), simulation_.time(), simulation_.step_size(), readings);
  record_.timeline.add_readings(simulation_.time(), std::move(readings));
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
  if (last_frame_step_ == simulation_.steps()) return;
  last_frame_step_ = simulation_.steps();
  frames_.add(simulation_);
}

void Results::flush() {
  history_.flush();
  frames_.check();
}

Table Results::sample(const Line& line) const {
  std::vector<Point> points(line.points);
  Table table;
  for (int axis = 0; axis < input_.problem.grid.dimensions; ++axis) {
    std::vector<double> coordinates(line.points);
    for (int n = 0; n < line.points; ++n) {
      // std::lerp is exact at both ends, which often lie on the boundary.
      coordinates[n] = std::lerp(line.from[axis], line.to[axis], n / (line.points - 1.0));
      points[n][axis] = coordinates[n];
    }
    table.emplace_back(axis_names[axis], std::move(coordinates));
  }
  for (const FieldInfo& field : simulation_.fields())
    if (field.role == FieldInfo::Role::solution)
      table.emplace_back(field.name, simulation_.sample(field.name, points));
  return table;
}

void Results::add_final_state() {
  // final.h5 comes first: if the disk cannot take everything, it is the file to have.
  history_.flush();
  folder_.publish(final_file, [&](const std::filesystem::path& file) {
    write_final_state(file, input_.problem.grid, simulation_);
  });
  add_frame();
  for (const Line& line : input_.output.lines) record_.lines.emplace_back(line.name, sample(line));
  record_.profiles = simulation_.profiles();
  for (const auto& [name, table] : record_.lines)
    folder_.publish_text(line_file(name), to_csv(table));
  for (const auto& [name, table] : record_.profiles)
    folder_.publish_text(profile_file(name), to_csv(table));
}

void Results::add_pictures() {
  record_.fields = report::draw_fields(input_.problem.grid, simulation_, folder_);
}

void Results::close() {
  history_.close();
  frames_.close();
}

void Results::add_summary(const Summary& summary) {
  folder_.publish_text(summary_file, to_json(summary));
}

void Results::add_report(const Summary& summary) {
  std::error_code ignored;  // publishing tells of a file that is still there
  if (has_report_) std::filesystem::remove(folder() / report_file, ignored);
  record_.timeline.add_solves(summary.time, summary.solves);
  folder_.publish_text(report_file, report::run_report(input_.problem, summary, record_));
  has_report_ = true;
}

}  // namespace septa
