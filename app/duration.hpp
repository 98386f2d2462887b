#pragma once

#include <optional>
#include <string_view>

namespace septa {

/// Seconds, from "90", "90s", "1.5m", "12h", "2d", or Slurm's "HH:MM:SS" and "D-HH:MM:SS". None for
/// any other text, and for no time at all.
std::optional<double> parse_duration(std::string_view text);

}  // namespace septa
