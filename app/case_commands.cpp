#include "app/case_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "app/console.hpp"
#include "app/results.hpp"
#include "kernels/error.hpp"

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

void check_case(const CaseOptions& options) {
  const Case input = read_case(options.file, options.overrides);
  planned_files(input);  // refuses the names that `run` would
  const auto simulation = make_simulation(input.problem, Device::cpu);
  print(fmt::format("{}\nMemory: about {}\nThe case is valid.\n", describe_plan(input, *simulation),
                    format_bytes(estimate_memory(input.problem))));
}

void print_template(const std::string& name) {
  if (name.empty()) {
    print(template_list());
    std::fflush(stdout);
    tell("\nStart from one with: septa new NAME > case.yaml");
    return;
  }
  for (const ShippedCase& shipped : shipped_cases())
    if (name == shipped.name || name == shipped.name + ".yaml") return print(shipped.text);
  throw InputError(fmt::format("there is no template \"{}\". Choose one of these:\n\n{}", name,
                               template_list()));
}

}  // namespace septa
