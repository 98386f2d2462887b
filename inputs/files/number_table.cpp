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

bool holds(std::string_view text, char c) { return text.find(c) != std::string_view::npos; }

/// The signs in a table's data that tell what its commas mean.
struct Punctuation {
  bool comma = false;
  bool semicolon = false;
  bool point = false;
  bool quote = false;
  bool impossible_decimal = false;
  bool several_in_a_row = false;
  bool each_has_comma = true;  ///< the last line aside, which may be a short row
  bool last_has_comma = true;

  void add(std::string_view line) {
    each_has_comma = each_has_comma && last_has_comma;
    last_has_comma = false;
    bool has_gap = false;
    for (const char c : line) {
      if (is_digit(c)) continue;
      last_has_comma = last_has_comma || c == ',';
      semicolon = semicolon || c == ';';
      point = point || c == '.';
      quote = quote || c == '"';
      has_gap = has_gap || c == ' ' || c == '\t' || c == '"';
    }
    comma = comma || last_has_comma;
    if (semicolon || impossible_decimal || (!last_has_comma && (several_in_a_row || !has_gap)))
      return;
    int fields = 0;
    for_each_field(line, false, [&](std::string_view field) {
      ++fields;
      const std::size_t at = last_has_comma ? field.find(',') : std::string_view::npos;
      if (at == std::string_view::npos) return;
      impossible_decimal = impossible_decimal || at == 0 || at + 1 == field.size() ||
                           !is_digit(field[at + 1]) || field.rfind(',') != at;
    });
    several_in_a_row = several_in_a_row || fields > 1;
  }

  /// None if nothing tells.
  std::optional<bool> comma_separates(RowLength length, std::string_view heading) const {
    if (!comma) return true;
    if (semicolon) return false;
    if (impossible_decimal) return true;
    if (several_in_a_row) return false;
    if (length == RowLength::two) return true;
    if (!each_has_comma || quote) return false;
    if (point) return true;
    if (!heading.empty()) return holds(heading, ',');
    return std::nullopt;
  }
};

/// Turns fields into numbers, and notes their decimal commas.
class FieldParser {
 public:
  FieldParser(const std::string& file, const Origin& origin) : file_(file), origin_(origin) {}

  [[noreturn]] void fail(Index line, const std::string& complaint) const {
    refuse(origin_, fmt::format("reads {}, line {}: {}", file_, line, complaint));
  }

  double number(std::string_view field, Index line) {
    if (const auto value = parse_number(field)) return *value;
    std::string with_point(field);
    std::replace(with_point.begin(), with_point.end(), ',', '.');
    if (const auto value = parse_number(with_point)) {
      if (first_comma_line_ == 0) {
        first_comma_line_ = line;
        first_with_comma_ = abridge(field);
      }
      may_be_thousands_ = may_be_thousands_ && may_group_thousands(field);
      return *value;
    }
    if (field.ends_with('/') || field.starts_with("--") || holds(field, '*'))
      fail(line,
           fmt::format("'{}' belongs to an Eclipse keyword file, but this one does not start with "
                       "a keyword. "
                       "Put one such as PERMX above the numbers, and -- before any other text.",
                       abridge(field)));
    fail(line, fmt::format("'{}' is not a number. Write numbers such as 1234.5 or 2e-3, without "
                           "units or thousands separators, and start a comment with #.",
                           abridge(field)));
  }

  void check_decimal_commas(const Punctuation& signs) const {
    if (first_comma_line_ == 0) return;
    if (signs.point)
      fail(first_comma_line_,
           fmt::format("'{}' has a comma, while other numbers have a point. Write decimal "
                       "points throughout, and no thousands separators.",
                       first_with_comma_));
    if (may_be_thousands_ && !signs.semicolon)
      fail(first_comma_line_,
           fmt::format("the comma in '{}' may mark decimals or thousands. Write decimal "
                       "points, and no thousands separators.",
                       first_with_comma_));
  }

 private:
  const std::string& file_;
  const Origin& origin_;
  Index first_comma_line_ = 0;
  std::string first_with_comma_;
  bool may_be_thousands_ = true;
};

}  // namespace

NumberTable::NumberTable(const TextSource& text, RowLength length, Keep keep)
    : file_(text.name()),
      origin_(text.origin()),
      lines_(std::make_unique<TableLines>(keep == Keep::everything ? text.held() : text, length)) {
  check_numbers(length, keep);
  if (keep == Keep::everything) lines_.reset();
}

void NumberTable::check_numbers(RowLength length, Keep keep) {
  FieldParser parser(file_, origin_);
  Punctuation signs;
  std::size_t line_count = 0;
  lines_->visit_data([&](const TextLine& line) {
    signs.add(line.text);
    ++line_count;
    return true;
  });
  if (keep == Keep::everything) {
    starts_.reserve(line_count);
    values_.reserve(line_count);
  }
  const std::optional<bool> separates = signs.comma_separates(length, lines_->heading());
  comma_separates_ = separates.value_or(true);

  RowStart row{0, 0};
  Index first_width = 0;
  const auto end_row = [&] {
    const Index width = count_ - row.first;
    if (++rows_ == 1) first_width = narrowest_ = width;
    narrowest_ = std::min(narrowest_, width);
    widest_ = std::max(widest_, width);
    if (keep == Keep::everything) starts_.push_back(row);
  };
  lines_->visit_data([&](const TextLine& line) {
    if (!separates)
      parser.fail(line.number,
                  fmt::format("'{}' may be two numbers, or one with a decimal comma. Write decimal "
                              "points, and set numbers apart with blanks.",
                              abridge(line.text)));
    if (line.number != row.line) {
      if (row.line > 0) end_row();
      row = {count_, line.number};
    }
    for_each_field(line.text, comma_separates_, [&](std::string_view field) {
      const double value = parser.number(field, line.number);
      if (keep == Keep::everything) values_.push_back(value);
      ++count_;
    });
    return true;
  });
  if (row.line == 0) return;
  end_row();
  parser.check_decimal_commas(signs);
  header_ = lines_->column_names(std::max(first_width, count_ - row.first));
}

void NumberTable::visit_rows(const std::function<bool(const TableRow&)>& visit, Index from) const {
  if (!lines_) {
    auto row = std::ranges::upper_bound(starts_, from, {}, &RowStart::first);
    if (row != starts_.begin()) --row;
    for (; row != starts_.end(); ++row) {
      const Index end = row + 1 == starts_.end() ? count_ : (row + 1)->first;
      if (!visit({row->first, row->line, {values_.data() + row->first, values_.data() + end}}))
        return;
    }
    return;
  }
  FieldParser parser(file_, origin_);
  constexpr std::size_t most_at_once = 4096;
  std::vector<double> values;
  Index end = 0;
  bool goes_on = true;
  lines_->visit_data([&](const TextLine& line) {
    const auto hand_over = [&] {
      goes_on = visit({end - std::ssize(values), line.number, values});
      values.clear();
    };
    for_each_field(line.text, comma_separates_, [&](std::string_view field) {
      if (goes_on && values.size() == most_at_once) hand_over();
      if (goes_on && end++ >= from) values.push_back(parser.number(field, line.number));
    });
    if (goes_on && (from == 0 || end > from)) hand_over();
    return goes_on;
  });
}

std::string NumberTable::place_of_line(Index line) const {
  return fmt::format("{}, line {}", file_, line);
}

std::string NumberTable::place_of_number(Index number) const {
  Index line = 0;
  const auto take_first = [&](const TableRow& row) {
    line = row.line;
    return row.values.empty();
  };
  visit_rows(take_first, number);
  return place_of_line(line);
}

void NumberTable::refuse_changed() const {
  refuse(origin_, fmt::format("is {}, which changed as it was read. Start again.", file_));
}

}  // namespace septa::inputs
