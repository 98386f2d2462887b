#include "inputs/files/number_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

namespace septa::inputs {
namespace {

/// True for "1,250" and "-12,000", where the comma may as well group thousands.
bool may_group_thousands(std::string_view field) {
  if (field.starts_with('-') || field.starts_with('+')) field.remove_prefix(1);
  const std::size_t comma = field.find(',');
  return comma >= 1 && comma <= 3 && field[0] != '0' && field.size() == comma + 4 &&
         std::all_of(field.begin() + comma + 1, field.end(), is_digit);
}

class TableParser {
 public:
  TableParser(const std::string& file, const Origin& origin) : origin_(origin) {
    table_.file = file;
  }

  NumberTable parse(std::string_view text, RowLength length) {
    TableLines split(text, length);
    lines_ = std::move(split.data);
    if (!split.headings.empty()) header_ = split.headings.back().text;

    const bool separates = !any_line_has(',') || comma_separates(length);
    table_.rows.reserve(lines_.size());
    for (const TextLine& line : lines_) {
      table_.rows.push_back({std::ssize(table_.values), line.number});
      for_each_field(line.text, separates,
                     [&](std::string_view field) { table_.values.push_back(number(field, line)); });
    }
    check_decimal_commas();
    if (!lines_.empty())
      table_.header =
          split.column_names(std::max(table_.width(0), table_.width(lines_.size() - 1)));
    return std::move(table_);
  }

 private:
  [[noreturn]] void fail(const TextLine& line, const std::string& complaint) const {
    refuse(origin_, fmt::format("reads {}, line {}: {}", table_.file, line.number, complaint));
  }

  bool any_line_has(char c) const {
    return std::any_of(lines_.begin(), lines_.end(), [=](const TextLine& line) {
      return line.text.find(c) != std::string_view::npos;
    });
  }

  bool comma_separates(RowLength length) const {
    if (any_line_has(';')) return false;
    bool several_in_a_row = false;
    bool each_has_one = true;  // the last line aside, which may be a short row
    for (const TextLine& line : lines_) {
      int fields = 0;
      bool impossible_decimal = false;
      for_each_field(line.text, false, [&](std::string_view field) {
        ++fields;
        const std::size_t comma = field.find(',');
        if (comma == std::string_view::npos) return;
        impossible_decimal = impossible_decimal || comma == 0 || comma + 1 == field.size() ||
                             !is_digit(field[comma + 1]) || field.rfind(',') != comma;
      });
      if (impossible_decimal) return true;
      several_in_a_row = several_in_a_row || fields > 1;
      if (&line != &lines_.back() && line.text.find(',') == std::string_view::npos)
        each_has_one = false;
    }
    if (several_in_a_row) return false;
    if (length == RowLength::two) return true;
    if (!each_has_one || any_line_has('"')) return false;
    if (any_line_has('.')) return true;
    if (!header_.empty()) return header_.find(',') != std::string_view::npos;
    fail(lines_.front(),
         fmt::format("'{}' may be two numbers, or one with a decimal comma. Write decimal points, "
                     "and set numbers apart with blanks.",
                     abridge(lines_.front().text)));
  }

  double number(std::string_view field, const TextLine& line) {
    if (const auto value = parse_number(field)) return *value;
    std::string with_point(field);
    std::replace(with_point.begin(), with_point.end(), ',', '.');
    if (const auto value = parse_number(with_point)) {
      if (!first_decimal_comma_) first_decimal_comma_ = TextLine{field, line.number};
      may_be_thousands_ = may_be_thousands_ && may_group_thousands(field);
      return *value;
    }
    if (field.ends_with('/') || field.starts_with("--") ||
        field.find('*') != std::string_view::npos)
      fail(line,
           fmt::format("'{}' belongs to an Eclipse keyword file, but this one does not start with "
                       "a keyword. "
                       "Put one such as PERMX above the numbers, and -- before any other text.",
                       abridge(field)));
    fail(line, fmt::format("'{}' is not a number. Write numbers such as 1234.5 or 2e-3, without "
                           "units or thousands separators, and start a comment with #.",
                           abridge(field)));
  }

  void check_decimal_commas() const {
    if (!first_decimal_comma_) return;
    const TextLine& first = *first_decimal_comma_;
    if (any_line_has('.'))
      fail(first, fmt::format("'{}' has a comma, while other numbers have a point. Write decimal "
                              "points throughout, and no thousands separators.",
                              abridge(first.text)));
    if (may_be_thousands_ && !any_line_has(';'))
      fail(first, fmt::format("the comma in '{}' may mark decimals or thousands. Write decimal "
                              "points, and no thousands separators.",
                              abridge(first.text)));
  }

  const Origin& origin_;
  NumberTable table_;
  std::string_view header_;
  std::vector<TextLine> lines_;
  std::optional<TextLine> first_decimal_comma_;
  bool may_be_thousands_ = true;
};

}  // namespace

Index NumberTable::width(std::size_t row) const {
  return (row + 1 < rows.size() ? rows[row + 1].first : std::ssize(values)) - rows[row].first;
}

std::string NumberTable::place_of(Index value) const {
  const auto after = std::upper_bound(rows.begin(), rows.end(), value,
                                      [](Index n, const Row& row) { return n < row.first; });
  return fmt::format("{}, line {}", file, std::prev(after)->line);
}

NumberTable parse_table(std::string_view text, const std::string& file, RowLength length,
                        const Origin& origin) {
  return TableParser(file, origin).parse(text, length);
}

}  // namespace septa::inputs
