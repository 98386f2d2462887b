#include "inputs/sections/statistics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "inputs/sections/names.hpp"
#include "solver/problem/field_list.hpp"

namespace septa::inputs {
namespace {

bool is_one_of(const std::string& name, const Words& names) {
  return std::ranges::count(names, name) > 0;
}

double read_start(const Section& section, ValueReader& values, const Problem& problem) {
  if (problem.time) return read_moment(section.get("start", "0"), problem.time->end, values);
  section.forbid("start", steady_has_no_time);
  return 0;
}

/// Those of `fields`, or else the whole solution.
Words read_averaged_fields(const Section& section, const Problem& problem) {
  const auto entry = section.find("fields");
  if (!entry) return solution_names(problem);
  Words known;
  for (const FieldInfo& field : list_fields(problem))
    if (field.components == 1 && field.role != FieldInfo::Role::statistic && field.name != "mask")
      known.push_back(field.name);
  Words names = read_field_names(*entry, known);
  if (names.empty()) entry->refuse("is empty. Name a field, or remove it for the whole solution.");
  return names;
}

Profile read_profile(const Entry& entry, ValueReader& values, const Problem& problem) {
  const Section section(entry, {"along", "start"});
  Profile profile{read_label(entry), section.require("along", "x").axis(values.dimensions())};
  check_profile_columns(entry, solution_names(problem));
  profile.start = read_start(section, values, problem);
  return profile;
}

Means read_means(const Entry& entry, ValueReader& values, const Problem& problem) {
  const Section section(entry, {"start", "fields", "covariances"});
  Means means{read_start(section, values, problem), read_averaged_fields(section, problem)};
  if (const auto pairs = section.find("covariances"))
    for (const Entry& pair : pairs->items()) {
      const Words names = read_field_names(pair, means.fields);
      if (names.size() != 2) pair.reject("must be a pair of fields, as in [[u, v], [w, T]].");
      means.covariances.push_back({names[0], names[1]});
    }
  return means;
}

void refuse_repeated_names(const Entry& entry, const Problem& problem) {
  const std::vector<FieldInfo> fields = list_fields(problem);
  for (const FieldInfo& field : fields)
    if (std::ranges::count(fields, field.name, &FieldInfo::name) > 1)
      entry.refuse_key(fmt::format(
          "would give two fields the name {}. Rename the scalar, or list each pair once.",
          field.name));
}

/// Why an axis has no Fourier series; null if it has one.
const char* fault_of_axis(const GridAxis& axis) {
  if (!axis.periodic) return "is not periodic";
  if (!axis.is_uniform()) return "is stretched";
  return axis.cells() < 2 ? "has one cell" : nullptr;
}

/// Narrows the spectrum to one layer of cells along each axis that is named.
std::array<bool, 3> read_layers(const Entry& entry, ValueReader& values, Spectrum& spectrum) {
  std::array<bool, 3> is_fixed{};
  const Section section(entry, words_of(axis_names, values.dimensions()));
  for (int axis = 0; axis < values.dimensions(); ++axis)
    if (const auto position = section.find(axis_names[axis])) {
      is_fixed[axis] = true;
      const int cell = values.grid().axes[axis].locate(values.coordinate(*position, axis));
      spectrum.cells = spectrum.cells.layer(axis, cell);
    }
  return is_fixed;
}

void choose_shell_axes(const Entry& entry, const Problem& problem, std::array<bool, 3> is_fixed,
                       Spectrum& spectrum) {
  const Grid& grid = problem.grid;
  Index cells_in_shells = 1;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    const GridAxis& own = grid.axes[axis];
    if (!own.periodic || own.cells() < 2 || is_fixed[axis]) continue;
    if (!own.is_uniform())
      entry.refuse_key(fmt::format(
          "is over shells, but the periodic axis {} is stretched. Choose an even axis with along.",
          axis_names[axis]));
    spectrum.axes[axis] = true;
    cells_in_shells *= own.cells();
  }
  if (cells_in_shells == 1)
    entry.refuse_key("needs a periodic axis to take waves along. List one in grid.periodic.");
  if (cells_in_shells == grid.cell_count() &&
      (!problem.solids.empty() || problem.active.varies_in_space()))
    entry.refuse_key(
        "is over the whole grid, which has solids or inactive cells. With along, it is over the "
        "lines that miss them.");
}

Spectrum read_spectrum(const Entry& entry, ValueReader& values, const Problem& problem) {
  const Section section(entry, {"along", "at", "start", "fields"});
  if (problem.grid.layers || problem.thickness.varies_in_space())
    entry.refuse_key("needs a Cartesian grid without layers or a varying thickness. Use profiles.");
  Spectrum spectrum{read_label(entry), problem.grid.box(), read_start(section, values, problem),
                    read_averaged_fields(section, problem)};
  for (const char* column : {"wavenumber", "kinetic_energy"})
    if (is_one_of(column, spectrum.fields))
      entry.refuse_key(fmt::format("has a column {} of its own. Rename the scalar.", column));
  const auto at = section.find("at");
  const std::array<bool, 3> is_fixed =
      at ? read_layers(*at, values, spectrum) : std::array<bool, 3>{};
  const auto along = section.find("along");
  if (!along) {
    choose_shell_axes(entry, problem, is_fixed, spectrum);
    return spectrum;
  }
  const int axis = along->axis(values.dimensions());
  if (const char* fault = fault_of_axis(problem.grid.axes[axis]))
    along->reject(fmt::format("that axis {}. Choose a periodic one with equal cells.", fault));
  if (is_fixed[axis]) along->reject("at fixes that axis. Remove it there, or choose another.");
  spectrum.axes[axis] = true;
  return spectrum;
}

/// A parameter or a named field keeps its meaning, which could silently hide a velocity.
void refuse_hidden_fields(const Entry& entry, const ExpressionCompiler& expressions,
                          const Problem& problem) {
  // These are named fields too, but the flow's own.
  const Named<FieldValue> derived = derived_from_head(problem);
  const auto is_derived = [&](const std::string& name) {
    return name != "p" &&
           std::ranges::any_of(derived, [&](const auto& field) { return field.first == name; });
  };
  for (const std::string& name : solution_names(problem))
    if (const auto uses = expressions.uses().find(name);
        uses != expressions.uses().end() && !is_derived(name) &&
        std::ranges::count(uses->second, entry.origin().key, &NameUse::key) > 0)
      entry.reject(fmt::format(
          "{} is a field of the solution, and also under parameters or fields. Rename it there.",
          name));
}

void read_integrals(const Entry& entry, ValueReader& values, Problem& problem) {
  Words known;
  for (const FieldInfo& field : list_fields(problem))
    if (field.components == 1 || field.role != FieldInfo::Role::material)
      known.push_back(field.name);
  const std::map<int, std::string> variables = values.expressions().define_variables(known);
  for (const Entry& member : entry.members()) {
    Integral integral{read_label(member),
                      values.field(member, {.of_scalars = true, .of_flow = true})};
    refuse_hidden_fields(member, values.expressions(), problem);
    for (const auto& [number, name] : variables) {
      if (!integral.value.names(number)) continue;
      if (!is_one_of(name, known))
        member.reject(
            fmt::format("this case has no field {}. Its fields are {}.", name, join(known)));
      integral.fields[number] = name;
    }
    problem.integrals.push_back(std::move(integral));
  }
  for (const Probe& probe : problem.probes)
    if (!problem.integrals.empty() && (probe.name + '.').starts_with("integrals."))
      refuse(probe.origin, "has the name of a group of columns in the history. Choose another.");
}

}  // namespace

double read_moment(const Entry& entry, double end, ValueReader& values) {
  const double time = values.number(entry);
  // 3*0.1 is a rounding above 0.3.
  if (time < 0 || time > end * (1 + 1e-14))
    entry.reject(fmt::format("the run goes from 0 to {}. Choose a time within it.", end));
  return std::min(time, end);
}

Words read_field_names(const Entry& entry, const Words& known) {
  Words names;
  for (const Entry& item : entry.items()) {
    const std::string& name = known[item.choice(known)];
    if (is_one_of(name, names)) item.reject("is listed twice. Keep one.");
    names.push_back(name);
  }
  return names;
}

void read_statistics(const Section& output, ValueReader& values, Problem& problem) {
  for (const Entry& profile : output.get("profiles", "{}").members())
    problem.profiles.push_back(read_profile(profile, values, problem));
  if (!problem.time) output.forbid("means", steady_has_no_time);
  if (const auto means = output.find("means")) {
    problem.means = read_means(*means, values, problem);
    refuse_repeated_names(*means, problem);
  }
  if (const auto spectra = output.find("spectra"))
    for (const Entry& spectrum : spectra->members())
      problem.spectra.push_back(read_spectrum(spectrum, values, problem));
  if (const auto integrals = output.find("integrals")) read_integrals(*integrals, values, problem);
}

}  // namespace septa::inputs
