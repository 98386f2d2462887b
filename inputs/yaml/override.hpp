#pragma once

#include <string>

#include "inputs/yaml/document.hpp"

namespace septa::inputs {

/// The source of every node that an override brings in.
inline constexpr const char* override_source = "--set";

/// Applies KEY=VALUE, where KEY is a path such as a.b[2].c or a.b.2.c and VALUE is YAML.
/// The value null removes a key.
void apply_override(Node& root, const std::string& assignment);

}  // namespace septa::inputs
