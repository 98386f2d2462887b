#include "inputs/sections/names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "grid/grid.hpp"
#include "inputs/values/expression.hpp"

namespace septa::inputs {
namespace {

constexpr std::size_t longest_name = 100;

bool contains(const Words& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

[[noreturn]] void refuse_clash(const Entry& entry, const std::string& other) {
  entry.refuse_key(fmt::format("has the name of {}. Choose another name.", other));
}

void refuse_built_in(const Entry& entry) {
  if (ExpressionCompiler::is_built_in(entry.key()))
    refuse_clash(entry, "a coordinate, constant or function of expressions");
}

/// Fields, datasets and columns that the results of some model hold.
bool is_result_name(const std::string& name) {
  return contains({"p",
                   "u",
                   "v",
                   "w",
                   "velocity",
                   "vorticity",
                   "Q",
                   "flow",
                   "mask",
                   "thickness",
                   "permeability",
                   "storage",
                   "viscosity",
                   "rate",
                   "pressure",
                   "x_faces",
                   "y_faces",
                   "z_faces",
                   "step",
                   "time",
                   "eddy_viscosity"},
                  name);
}

}  // namespace

const char* label_fault(const std::string& name) {
  if (trim(name).empty() || trim(name) != name) return "a name cannot be blank or end in blanks";
  if (name.size() > longest_name) return "a name has at most 100 bytes";
  if (name.find(undecodable) != std::string::npos) return "a name must be in UTF-8";
  const auto is_unsafe = [](unsigned char c) {
    return c < ' ' || c == 127 || c == '/' || c == '\\';
  };
  if (name.starts_with('.') || std::any_of(name.begin(), name.end(), is_unsafe))
    return "names become file names, so they cannot start with a dot, or hold a slash or a "
           "control character";
  return nullptr;
}

const std::string& read_label(const Entry& entry) {
  if (const char* fault = label_fault(entry.key()))
    entry.refuse_key(fmt::format("is not a valid name: {}. Choose another name.", fault));
  return entry.key();
}

const std::string& read_parameter_name(const Entry& entry) {
  const std::string& name = entry.key();
  if (name.size() > longest_name || !ExpressionCompiler::is_identifier(name))
    entry.refuse_key(
        "is not a valid name. Use up to 100 letters from A to Z, digits and "
        "underscores, and do not start with a digit.");
  refuse_built_in(entry);
  if (parse_literal(name)) refuse_clash(entry, "a number");
  return name;
}

const std::string& read_solid_name(const Entry& entry) {
  if (find_word(entry.key(), words_of(side_names)) || find_word(entry.key(), {"default"}))
    refuse_clash(entry, "a boundary");
  return read_label(entry);
}

const std::string& read_probe_name(const Entry& entry) {
  if (contains(
          {"balance", "boundary_flux", "diffusive_flux", "forces", "wells", "exchanges", "budgets"},
          entry.key().substr(0, entry.key().find('.'))))
    refuse_clash(entry, "a group of columns in the history");
  return read_label(entry);
}

void check_profile_columns(const Entry& profile, const Words& fields) {
  Words columns = fields;
  for (const std::string& first : fields)
    for (const std::string& second : fields) {
      if (first != second && !contains({"u", "v", "w"}, first)) continue;
      if (contains(columns, first + second))
        profile.refuse_key(fmt::format(
            "would have two columns named {0}{1}, as that is the covariance of {0} and {1}. "
            "Rename a scalar.",
            first, second));
      columns.push_back(first + second);
    }
}

int find_scalar(const Entry& entry, const std::vector<Scalar>& scalars) {
  Words names;
  for (const Scalar& scalar : scalars) names.push_back(scalar.name);
  const auto found = std::find(names.begin(), names.end(), entry.key());
  if (found == names.end())
    entry.refuse_key(fmt::format("names no scalar of this case.{} Add it under scalars.",
                                 suggest(entry.key(), names)));
  return static_cast<int>(found - names.begin());
}

Words read_scalar_names(const Entry& scalars, const Words& parameters) {
  const std::vector<Entry> entries = scalars.members();
  Words names;
  for (const Entry& entry : entries) names.push_back(read_label(entry));
  for (const Entry& entry : entries) {
    const std::string& name = entry.key();
    refuse_built_in(entry);
    if (name.find('.') != std::string::npos)
      entry.refuse_key(
          "has a dot, which divides the names of the history's columns. Write _ instead.");
    if (contains(parameters, name)) refuse_clash(entry, "a parameter");
    if (is_result_name(name)) refuse_clash(entry, "a field or column of the results");
    for (const std::string_view suffix : {"_conductivity", "_capacity"})
      if (name.ends_with(suffix) && contains(names, name.substr(0, name.size() - suffix.size())))
        refuse_clash(entry, "another scalar's material field in the results");
    for (const Entry& other : entries)
      if (name == other.key() + "_liquid" && other.has_any({"melting"}))
        refuse_clash(entry, "another scalar's liquid fraction in the results");
  }
  return names;
}

}  // namespace septa::inputs
