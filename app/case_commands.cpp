#include "app/case_commands.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <sstream>

#include "app/console.hpp"
#include "app/results.hpp"
#include "kernels/error.hpp"
#include "outputs/output_file.hpp"

namespace septa {
namespace {

/// main() checks standard output for errors when the command has ended.
void print(const std::string& text) { std::fputs(text.c_str(), stdout); }

std::string template_list() {
  std::size_t width = 0;
  for (const ShippedCase& shipped : shipped_cases()) width = std::max(width, shipped.name.size());
  std::string list;
  for (const ShippedCase& shipped : shipped_cases())
    list += fmt::format("{:{}}  {}\n", shipped.name, width, shipped.summary);
  return list;
}

void write_data(const ShippedCase& shipped) {
  const std::string& file = shipped.data_file;
  if (std::filesystem::exists(std::filesystem::symlink_status(file)))
    return tell(file + " is here already, and stays as it is.");
  write_text(file, shipped.data);
  tell("Wrote " + file + ". Keep it beside the case.");
}

/// The lines of `text` that `other` lacks, the first few of them.
std::string lines_not_in(const std::string& text, const std::string& other, const char* label) {
  constexpr int most_lines = 6;
  std::multiset<std::string> known;
  std::istringstream others(other);
  for (std::string line; std::getline(others, line);) known.insert(line);
  std::string list;
  std::istringstream lines(text);
  int count = 0;
  for (std::string line; count <= most_lines && std::getline(lines, line);) {
    if (!known.extract(line).empty()) continue;
    line.erase(0, line.find_first_not_of(' '));
    list += fmt::format("\n  {} {:.90}", label, ++count > most_lines ? "..." : line);
  }
  return list;
}

}  // namespace

std::string describe_plan(const Case& input, const Simulation& simulation) {
  const Problem& problem = input.problem;
  std::string shape;
  for (int axis = 0; problem.grid.dimensions > 1 && axis < problem.grid.dimensions; ++axis)
    shape += fmt::format("{} {} ", problem.grid.axes[axis].cells(),
                         axis + 1 < problem.grid.dimensions ? "x" : "=");
  std::string text = fmt::format(
      "{}: {}{}, {}", input.name, shape, format_count(problem.grid.cell_count(), "cell"),
      problem.time ? fmt::format("to t = {:g}", problem.time->end) : "steady state");
  for (const std::string& line : simulation.plan()) text += "\n  " + line;
  return text;
}

std::string describe_changes(const std::string& before, const std::string& now) {
  const std::string lines = lines_not_in(before, now, "was") + lines_not_in(now, before, "now");
  return lines.empty() ? "" : ", with changes to the case:" + lines;
}

void check_case(const CaseOptions& options, const Communicator& ranks) {
  const Case input = read_case(options.file, options.overrides, ranks.size());
  planned_files(input);  // refuses the names that `run` would
  const auto simulation = make_simulation(input.problem, Device::cpu, ranks);
  const std::string plan = describe_plan(input, *simulation);
  ranks.any(false);  // all have found their parts valid
  if (ranks.rank() != 0) return;
  print(fmt::format("{}\nMemory: about {}{}\nThe case is valid.\n", plan,
                    format_bytes(estimate_memory(input.problem, ranks.size())),
                    ranks.size() > 1 ? fmt::format(" on each of {} ranks", ranks.size()) : ""));
}

void print_template(const std::string& name) {
  if (name.empty()) {
    print(template_list());
    std::fflush(stdout);
    tell("\nStart from one with: septa new NAME > case.yaml");
    return;
  }
  for (const ShippedCase& shipped : shipped_cases()) {
    if (name != shipped.name && name != shipped.name + ".yaml") continue;
    if (!shipped.data.empty()) write_data(shipped);
    return print(shipped.text);
  }
  throw InputError(fmt::format("there is no template \"{}\". Choose one of these:\n\n{}", name,
                               template_list()));
}

}  // namespace septa
