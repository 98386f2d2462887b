#include "app/gradient_request.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "inputs/words.hpp"
#include "kernels/error.hpp"

namespace septa {
namespace {

constexpr std::array keys_of_places{"around",     "at",    "cells",  "path", "to",
                                    "unconfined", "where", "yields", "z"};

/// The names in a key such as flow.wells[0].at[1].
inputs::Words parts_of_key(const std::string& key) {
  inputs::Words parts(1);
  bool is_index = false;
  for (const char letter : key) {
    if (letter == '.') parts.emplace_back();
    is_index = letter == '[' || (is_index && letter != '.');
    if (letter != '.' && !is_index) parts.back() += letter;
  }
  return parts;
}

/// Follows the name through other parameters and fields. Returns whether an equation has it.
// NOLINTNEXTLINE(misc-no-recursion)
bool follow_uses(const Case& input, const std::string& name, GradientRequest& request) {
  if (!input.uses.contains(name)) return false;
  bool is_used = false;
  for (const auto& [key, jumps] : input.uses.at(name)) {
    const inputs::Words parts = parts_of_key(key);
    const auto has = [&](std::string_view part) {
      return std::find(parts.begin() + (parts[0] == "flow" ? 1 : 2), parts.end(), part) !=
             parts.end();
    };
    if (parts[0] == "solver" || parts[0] == "particles" ||
        (parts[0] == "output" && parts[1] != "probes"))
      continue;
    const bool is_named = parts[0] == "parameters" || parts[0] == "fields";
    if (is_named && !follow_uses(input, parts[1], request)) continue;
    const bool is_thickness = parts[0] == "grid" && parts[1] == "thickness";
    const bool is_place = parts[0] == "output" || (parts[0] == "grid" && !is_thickness) ||
                          std::ranges::any_of(keys_of_places, has);
    if (is_place || jumps)
      throw InputError(fmt::format(
          "there is no gradient by {}, since {} {}.", request.name, key,
          is_place ? "makes it a matter of place or shape" : "jumps with it, as at a comparison"));
    request.enters_thickness = request.enters_thickness || is_thickness;
    request.enters_flow =
        request.enters_flow || is_thickness || (parts[0] == "flow" && !has("inflow"));
    request.enters_force = request.enters_force || (parts[0] == "flow" && parts[1] == "force");
    is_used = true;
  }
  return is_used;
}

}  // namespace

GradientRequest gradient_request(const CaseDraft& draft, const Case& input,
                                 const std::string& name) {
  if (input.problem.time)
    refuse_gradient("a case with `time`", "only steady states have gradients.");
  GradientRequest request;
  request.name = name;
  request.is_field = input.fields.contains(name);
  if (!request.is_field && !input.parameters.contains(name)) {
    inputs::Words names;
    for (const auto& parameter : input.parameters) names.push_back(parameter.first);
    for (const auto& field : input.fields) names.push_back(field.first);
    throw InputError(fmt::format(
        "there is no gradient by {}, which is under neither parameters nor fields.{} The names "
        "there are: {}.",
        name, inputs::suggest(name, names), names.empty() ? "none" : inputs::join(names)));
  }
  request.value = request.is_field ? input.fields.at(name) : input.parameters.at(name);
  if (request.value.follows_scalars())
    throw InputError(
        fmt::format("there is no gradient by {}, which depends on the solution.", name));
  if (!follow_uses(input, name, request))
    throw InputError(fmt::format("there is no gradient by {}, which no equation uses.", name));
  request.changed = [&draft, name, is_field = request.is_field](const FieldValue& value) {
    Alterations alterations;
    if (is_field)
      alterations.fields[name] = value;
    else
      alterations.parameters[name] = value.at({}, 0);
    return draft.read(alterations).problem;
  };
  return request;
}

std::map<std::string, double> checked_weights(const std::map<std::string, double>& weights,
                                              const std::vector<std::string>& columns) {
  if (weights.empty()) throw InputError("a gradient needs at least one column of the history.");
  for (const auto& [column, weight] : weights) {
    if (std::ranges::count(columns, column) == 0)
      throw InputError(fmt::format("{} is not a column of the history.{} The columns are: {}.",
                                   column, inputs::suggest(column, columns),
                                   fmt::join(columns, ", ")));
    if (!std::isfinite(weight))
      throw InputError(fmt::format("the weight of {} is {}, but must be finite.", column, weight));
  }
  return weights;
}

}  // namespace septa
