#include "inputs/case.hpp"

#include <fmt/format.h>

#include "inputs/files/text_file.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/sections.hpp"
#include "inputs/sections/solids.hpp"
#include "inputs/yaml/document.hpp"
#include "inputs/yaml/override.hpp"

namespace septa {
namespace inputs {
namespace {

std::string read_name(const Section& root, const std::filesystem::path& file) {
  const bool given = root.find("name").has_value();
  const Entry entry = root.get("name", "null");
  if (!given) entry.set_text(decode_text(file.stem().string()));
  const std::string& name = entry.text("a name for the results folder");
  if (const char* fault = label_fault(name))
    entry.reject(fmt::format("{}. Give the case another name with the name key.", fault));
  return name;
}

/// A misspelt --set parameters.NAME would otherwise run the case unchanged.
void refuse_idle_overrides(const Entry& parameters, const ExpressionCompiler& expressions) {
  Words from_file;
  for (const Entry& parameter : parameters.members())
    if (!parameter.key_is_override()) from_file.push_back(parameter.key());
  for (const Entry& parameter : parameters.members())
    if (parameter.key_is_override() && !expressions.is_used(parameter.key()))
      parameter.refuse_key(fmt::format(
          "is a parameter that the case neither has nor uses.{} Its "
          "parameters are: {}.",
          suggest(parameter.key(), from_file), from_file.empty() ? "none" : join(from_file)));
}

/// A scalar's steady state needs a flow that stays as it is.
void refuse_unsteady_start(const Problem& problem) {
  const DiffusionEquation& pressure = problem.flow.pressure;
  if (problem.flow.model != FlowModel::darcy || !pressure.stores() || pressure.starts_steady)
    return;
  for (const Scalar& scalar : problem.scalars)
    if (scalar.equation.starts_steady &&
        (scalar.is_carried() || data_of(scalar.equation).names(pressure_variable(problem))))
      refuse(scalar.equation.initial.origin,
             "is steady, but the flow has storage and starts from a given pressure. Write initial: "
             "steady under flow too.");
}

Case read_document(Node& document, const std::filesystem::path& file, Keep keep) {
  const Section root(Entry(document, ""), {"name", "parameters", "fields", "grid", "flow",
                                           "scalars", "particles", "time", "solver", "output"});
  const Entry grid = root.require("grid", "{cells: [64, 64], size: [1, 1]}");
  const auto time = root.find("time");
  const auto flow = root.find("flow");
  Case result;
  result.name = read_name(root, file);
  Problem& problem = result.problem;

  ValueReader values(file.parent_path().string(), time.has_value(), keep);
  ExpressionCompiler& expressions = values.expressions();
  const Entry parameters = root.get("parameters", "{}");
  for (const Entry& parameter : parameters.members()) {
    const std::string& name = read_parameter_name(parameter);
    expressions.define_parameter(name, values.number(parameter));
  }
  const Entry scalars = root.get("scalars", "{}");
  const Words scalar_names = read_scalar_names(scalars, expressions.parameter_names());
  expressions.define_scalars(scalar_names);
  for (const std::string& name : scalar_names) problem.scalars.emplace_back().name = name;

  read_grid(grid, root.get("fields", "{}"), values, problem);
  if (!flow && scalar_names.empty())
    root.entry().refuse("has nothing to solve. Add a flow, or scalars: {T: {conductivity: 1}}.");
  if (time) problem.time = read_time(*time, values);
  const Entry solver = root.get("solver", "{}");
  problem.solver_origin = solver.origin();
  problem.solver = read_solver(solver, values);
  values.forbid_variable(pressure_variable(problem));
  if (flow) read_flow(*flow, values, problem);
  auto scalar = problem.scalars.begin();
  for (const Entry& entry : scalars.members()) read_scalar(entry, values, problem, *scalar++);
  refuse_injectors_without_values(problem);
  refuse_unsteady_start(problem);
  refuse_unfit_solids(problem);
  if (const auto particles = root.find("particles")) read_particles(*particles, values, problem);
  result.output = read_output(root.get("output", "{}"), values, problem);

  refuse_idle_overrides(parameters, expressions);
  result.resolved_yaml = to_yaml(document);
  result.document = std::make_shared<Node>(std::move(document));
  result.file = file;
  result.data_files = values.data_files();
  return result;
}

}  // namespace
}  // namespace inputs

Case parse_case(const std::string& text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides, int ranks) {
  inputs::Node document = inputs::parse_document(inputs::decode_text(text), file.string());
  for (const std::string& assignment : overrides)
    inputs::apply_override(document, inputs::decode_text(assignment));
  return inputs::read_document(document, file,
                               ranks == 1 ? inputs::Keep::everything : inputs::Keep::nothing);
}

Case read_case(const std::filesystem::path& file, const std::vector<std::string>& overrides,
               int ranks) {
  const Origin origin{"", "The case", ""};
  const auto bytes = inputs::unpacked_bytes({file.string(), origin}, inputs::max_case_bytes);
  return parse_case(bytes.open()->take(), file, overrides, ranks);
}

}  // namespace septa
