#pragma once
// Words and numbers as people type them. Nothing here depends on the locale.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace septa::inputs {

using Words = std::vector<std::string>;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
/// Cuts a long text short for a message, and hides its control characters.
std::string abridge(std::string_view text);
/// "a, b, c".
std::string join(const Words& words);

/// The position of `word` among `words`. Letter case is ignored unless it tells two apart.
std::optional<int> find_word(std::string_view word, const Words& words);
/// " Did you mean 'x'?" for the nearest of `words`; empty if none is near.
std::string suggest(std::string_view word, const Words& words);

/// The whole of `text` as a number, Fortran's 1d-3, nan and inf included.
std::optional<double> parse_number(std::string_view text);

}  // namespace septa::inputs
