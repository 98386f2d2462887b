#include "inputs/case.hpp"

#include <fmt/format.h>

#include "inputs/files/text_file.hpp"
#include "inputs/sections/names.hpp"
#include "inputs/sections/navier_stokes.hpp"
#include "inputs/sections/sections.hpp"
#include "inputs/sections/solids.hpp"
#include "inputs/sections/two_phase.hpp"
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

/// A scalar's steady state needs a flow that stays as it is, and whose eddies it can leave out.
void refuse_unsteady_start(const Problem& problem) {
  const bool has_eddies =
      problem.flow.subgrid.model != Subgrid::Model::none || problem.flow.has_wall_law();
  for (const Scalar& scalar : problem.scalars)
    if (has_eddies && scalar.equation.starts_steady && scalar.is_carried())
      refuse(
          scalar.equation.initial.origin,
          "is steady, which would leave out the mixing by flow.subgrid or by a wall's roughness. "
          "Run the case with time.steady, and start from its final.h5.");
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

/// The schemes are of second order, so the error of a step goes with the cube of its length.
void lengthen_steps(TimeSettings& time, double factor) {
  if (time.step) *time.step *= factor;
  time.tolerance *= factor * factor * factor;
}

Case read_document(Node& document, const std::filesystem::path& file,
                   const std::filesystem::path& folder, FieldFiles files,
                   const Alterations& alterations) {
  const Section root(Entry(document, ""),
                     {"name", "parameters", "fields", "grid", "flow", "scalars", "particles",
                      "time", "solver", "output", "precision"});
  const Entry grid = root.require("grid", "{cells: [64, 64], size: [1, 1]}");
  const auto time = root.find("time");
  const auto flow = root.find("flow");
  Case result;
  result.name = read_name(root, file);
  Problem& problem = result.problem;

  ValueReader values(folder.string(), time.has_value(), std::move(files), alterations);
  ExpressionCompiler& expressions = values.expressions();
  const Entry parameters = root.get("parameters", "{}");
  for (const Entry& parameter : parameters.members()) {
    const std::string& name = read_parameter_name(parameter);
    const double written = values.number(parameter);
    result.parameters[name] =
        alterations.parameters.contains(name) ? alterations.parameters.at(name) : written;
    expressions.define_parameter(name, result.parameters[name]);
  }
  const Entry scalars = root.get("scalars", "{}");
  const Words scalar_names = read_scalar_names(scalars, expressions.parameter_names());
  expressions.define_scalars(scalar_names);
  for (const std::string& name : scalar_names) problem.scalars.emplace_back().name = name;

  const Entry fields = root.get("fields", "{}");
  read_grid(grid, fields, values, problem);
  for (const Entry& field : fields.members())
    result.fields[field.key()] = expressions.fields().at(field.key());
  if (!flow && scalar_names.empty())
    root.entry().refuse("has nothing to solve. Add a flow, or scalars: {T: {conductivity: 1}}.");
  if (time)
    lengthen_steps(problem.time.emplace(read_time(*time, values, usual_time_tolerance(flow))),
                   alterations.coarsening);
  const Entry solver = root.get("solver", "{}");
  problem.solver_origin = solver.origin();
  problem.solver = read_solver(solver, values);
  values.set_pressure_variable(pressure_variable(problem));
  if (flow) read_flow(*flow, values, problem);
  auto scalar = problem.scalars.begin();
  for (const Entry& entry : scalars.members()) read_scalar(entry, values, problem, *scalar++);
  refuse_injectors_without_values(problem);
  refuse_unsteady_start(problem);
  refuse_unfit_solids(problem);
  refuse_unfit_walls(problem);
  if (const auto precision = root.find("precision")) read_precision(*precision, problem);
  choose_singular_sources(problem);
  if (const auto particles = root.find("particles")) read_particles(*particles, values, problem);
  result.output = read_output(root.get("output", "{}"), values, problem);

  refuse_idle_overrides(parameters, expressions);
  result.document = std::make_shared<Node>(std::move(document));
  result.file = file;
  result.data_files = values.data_files();
  result.uses = expressions.uses();
  return result;
}

}  // namespace
}  // namespace inputs

CaseDraft::CaseDraft(const std::filesystem::path& file)
    : CaseDraft(
          inputs::unpacked_bytes({file.string(), {"", "The case", ""}}, inputs::max_case_bytes)
              .open()
              ->take(),
          file) {}

CaseDraft::CaseDraft(const std::string& text, std::filesystem::path file, bool is_generated)
    : file_(std::move(file)) {
  std::error_code ignored;
  folder_ = std::filesystem::absolute(file_, ignored).parent_path();
  const std::string decoded = inputs::decode_text(text);
  document_ = std::make_shared<inputs::Node>(
      is_generated
          ? inputs::parse_fragment(decoded, {std::make_shared<std::string>(file_.string())})
          : inputs::parse_document(decoded, file_.string()));
}

void CaseDraft::set(const std::string& assignment) {
  const auto edited = std::make_shared<inputs::Node>(*document_);
  inputs::apply_override(*edited, inputs::decode_text(assignment));
  document_ = edited;
}

void CaseDraft::hold_array(const std::string& name, std::string npy) {
  arrays_[name] =
      std::make_shared<inputs::ByteSource>(inputs::bytes_in_memory(std::move(npy), name));
}

Case CaseDraft::resolve(int ranks) const {
  Case result = read({}, ranks);
  result.resolved_yaml = to_yaml(*result.document);
  return result;
}

Case CaseDraft::read(const Alterations& alterations, int ranks) const {
  inputs::FieldFiles files(ranks == 1 ? inputs::Keep::everything : inputs::Keep::nothing);
  for (const auto& [name, bytes] : arrays_) files.hold(*bytes);
  inputs::Node document = *document_;
  return inputs::read_document(document, file_, folder_, std::move(files), alterations);
}

namespace {

Case read_with(CaseDraft draft, const std::vector<std::string>& overrides, int ranks) {
  for (const std::string& assignment : overrides) draft.set(assignment);
  return draft.resolve(ranks);
}

}  // namespace

Case parse_case(const std::string& text, const std::filesystem::path& file,
                const std::vector<std::string>& overrides, int ranks) {
  return read_with({text, file}, overrides, ranks);
}

Case read_case(const std::filesystem::path& file, const std::vector<std::string>& overrides,
               int ranks) {
  return read_with(CaseDraft(file), overrides, ranks);
}

}  // namespace septa
