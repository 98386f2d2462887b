#include "outputs/csv.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace septa {

void append_number(std::string& text, double value) {
  if (std::isnan(value)) value = std::fabs(value);  // not every reader knows "-nan"
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

std::string csv_name(const std::string& name) {
  const bool is_formula = name.find_first_of("=+-@\t\r") == 0;
  std::string text = is_formula ? '\'' + name : name;
  if (text.find_first_of(",\"\r\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string to_csv(const Table& table) {
  if (table.empty()) return {};
  std::string text;
  for (const auto& column : table) text += csv_name(column.first) + ',';
  text.back() = '\n';
  for (std::size_t row = 0; row < table.front().second.size(); ++row) {
    for (const auto& column : table) {
      append_number(text, column.second.at(row));
      text += ',';
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace septa
