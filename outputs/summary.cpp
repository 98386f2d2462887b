#include "outputs/summary.hpp"

#include <nlohmann/json.hpp>

#include "grid/grid.hpp"

namespace septa {
namespace {

using Json = nlohmann::ordered_json;

/// In the order of Summary::Status.
constexpr std::array status_names{"finished",    "finished", "finished",  "wall_time",
                                  "interrupted", "failed",   "unfinished"};
/// For the first three, the key of `time` that ended the run.
constexpr std::array finish_names{"end", "steady", "max_steps"};

Json json_of(double value) { return value; }
Json json_of(const std::vector<double>& values) { return values; }

Json json_of(const FieldStatistics& field) {
  return {{"min", field.min}, {"max", field.max}, {"mean", field.mean}};
}

Json json_of(const Oscillation& signal) {
  return {{"mean", signal.mean},
          {"rms", signal.rms},
          {"frequency", signal.frequency},
          {"start", signal.start},
          {"settled", signal.is_settled}};
}

Json json_of(const SolveRecord& solve) {
  return {{"method", solve.method},
          {"preconditioner", solve.preconditioner},
          {"iterations", solve.iterations},
          {"residual", solve.residual},
          {"setup_seconds", solve.setup_seconds},
          {"solve_seconds", solve.solve_seconds},
          {"notes", solve.notes}};
}

Json json_of(const RunSeconds& seconds) {
  return {{"total", seconds.total},
          {"setup", seconds.setup},
          {"stepping", seconds.stepping},
          {"frames", seconds.frames},
          {"checkpoints", seconds.checkpoints},
          {"output", seconds.output}};
}

Json json_of(const Estimate& estimate) {
  return {{"value", estimate.value},   {"extrapolated", estimate.extrapolated},
          {"error", estimate.error},   {"order", estimate.order},
          {"status", estimate.status}, {"spread", estimate.spread}};
}

template <class T>
Json json_of(const Named<T>& values) {
  Json object = Json::object();
  for (const auto& [name, value] : values) object[name] = json_of(value);
  return object;
}

}  // namespace

RunSeconds RunSeconds::operator+(const RunSeconds& other) const {
  return {total + other.total,
          setup + other.setup,
          stepping + other.stepping,
          frames + other.frames,
          checkpoints + other.checkpoints,
          output + other.output};
}

void RunSeconds::archive(const ArchiveGroup& state) {
  state.keep("setup", setup);
  state.keep("stepping", stepping);
  state.keep("frames", frames);
  state.keep("checkpoints", checkpoints);
  state.keep("output", output);
  total = setup + stepping + output;
}

namespace {

Json json_of(const Summary& summary) {
  Json json;
  const auto status = static_cast<std::size_t>(summary.status);
  json["status"] = status_names.at(status);
  if (status < finish_names.size() && summary.steps > 0) json["ended_by"] = finish_names.at(status);
  if (!summary.message.empty()) json["message"] = summary.message;
  json["name"] = summary.name;
  json["version"] = summary.version;
  json["device"] = summary.device;
  json["ranks"] = summary.ranks;
  json["threads"] = summary.threads;
  json["cells"] = summary.cells;
  json["steps"] = summary.steps;
  json["time"] = summary.time;
  json["restarts"] = summary.restarts;
  json["probes"] = json_of(summary.diagnostics.probes);
  json["fields"] = json_of(summary.fields);
  for (const auto& [name, value] : summary.diagnostics.totals) json[name] = value;
  if (!summary.diagnostics.resolution.empty())
    json["resolution"] = json_of(summary.diagnostics.resolution);
  json["boundary_flux"] = json_of(summary.diagnostics.boundary_flux);
  json["diffusive_flux"] = json_of(summary.diagnostics.diffusive_flux);
  json["forces"] = json_of(summary.diagnostics.forces);
  json["torques"] = json_of(summary.diagnostics.torques);
  for (Json& torque : json["torques"])
    if (torque.size() == 1) torque = Json(torque[0]);
  json["solids"] = json_of(summary.diagnostics.solids);
  for (const auto& [group, values] : summary.diagnostics.groups) json[group] = json_of(values);
  json["wells"] = json_of(summary.diagnostics.wells);
  json["exchanges"] = json_of(summary.diagnostics.exchanges);
  if (!summary.diagnostics.budgets.empty()) json["budgets"] = json_of(summary.diagnostics.budgets);
  if (!summary.diagnostics.integrals.empty())
    json["integrals"] = json_of(summary.diagnostics.integrals);
  json["balance"] = json_of(summary.diagnostics.balance);
  if (!summary.force_statistics.empty())
    json["force_statistics"] = json_of(summary.force_statistics);
  json["plan"] = summary.plan;
  json["solves"] = json_of(summary.solves);
  for (const auto& [kind, count] : summary.diagnostics.iterations)
    json["iterations"][kind] = static_cast<Index>(count);
  json["peak_bytes"] = static_cast<Index>(summary.peak_bytes);
  json["bytes_per_cell"] = summary.peak_bytes / static_cast<double>(summary.cells);
  json["seconds"] = json_of(summary.seconds);
  return json;
}

/// A message may quote bytes of a file that are not UTF-8.
std::string text_of(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

// NOLINTNEXTLINE(misc-no-recursion)
void add_numbers(const std::string& name, const Json& json, Named<double>& numbers) {
  if (json.is_number()) return static_cast<void>(numbers.emplace_back(name, json.get<double>()));
  if (!json.is_structured()) return;
  std::size_t axis = 0;
  for (const auto& [key, value] : json.items())
    add_numbers(name + '.' + (json.is_array() ? axis_names.at(axis++) : key), value, numbers);
}

}  // namespace

std::string to_json(const Summary& summary) { return text_of(json_of(summary)); }
std::string to_json(const Named<Estimate>& estimates) { return text_of(json_of(estimates)); }

Named<double> results_in(const Summary& summary) {
  const Json json = json_of(summary);
  Named<double> numbers;
  for (auto entry = json.find("probes"); entry.key() != "balance"; ++entry)
    add_numbers(entry.key(), entry.value(), numbers);
  return numbers;
}

}  // namespace septa
