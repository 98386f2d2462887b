#include "app/duration.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

namespace septa {
namespace {

struct Form {
  std::string_view separators;  ///< what is left without the numbers
  std::array<double, 4> units;
};

constexpr double minute = 60;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;

/// "10:30" is missing on purpose: some read it as hours, and Slurm as minutes.
constexpr std::array<Form, 8> forms{{{"", {1}},
                                     {"s", {1}},
                                     {"m", {minute}},
                                     {"min", {minute}},
                                     {"h", {hour}},
                                     {"d", {day}},
                                     {"::", {hour, minute, 1}},
                                     {"-::", {day, hour, minute, 1}}}};

}  // namespace

std::optional<double> parse_duration(std::string_view text) {
  std::array<double, 4> numbers{};
  std::size_t count = 0;
  std::string separators;
  while (!text.empty()) {
    if (count == numbers.size() || text.front() == '-') return std::nullopt;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), numbers[count++]);
    if (error != std::errc{}) return std::nullopt;
    text.remove_prefix(end - text.begin());
    const std::size_t length = text.starts_with(':') || text.starts_with('-') ? 1 : text.size();
    separators += text.substr(0, length);
    text.remove_prefix(length);
  }
  const auto* form = std::ranges::find(forms, separators, &Form::separators);
  if (form == forms.end()) return std::nullopt;
  double seconds = 0;
  for (std::size_t n = 0; n < numbers.size(); ++n) {
    if ((n < count) != (form->units[n] > 0)) return std::nullopt;
    seconds += numbers[n] * form->units[n];
  }
  return seconds > 0 && std::isfinite(seconds) ? std::optional(seconds) : std::nullopt;
}

}  // namespace septa
