#include "inputs/files/table_lines.hpp"

#include <optional>
#include <utility>

namespace septa::inputs {
namespace {

constexpr auto npos = std::string_view::npos;

/// True for what spreadsheets and statistics programs write where a value is missing.
bool starts_with_hole(std::string_view text) {
  const std::string_view field = text.substr(0, text.find_first_of(" \t,;"));
  return find_word(field, {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!",
                           "N/A", "NA", "null", "none"})
      .has_value();
}

bool has_content(std::string_view line) {
  return std::any_of(line.begin(), line.end(), [](char c) {
    return c != ' ' && c != '\t' && c != ',' && c != ';' && c != '"';
  });
}

/// The lines that hold more than a comment or a spreadsheet's row of empty cells.
template <class Visit>
void visit_content(const TextSource& source, Visit visit) {
  Index number = 1;
  bool in_comment = false;
  for (auto block = source.start(); block; block = block->next()) {
    const bool may_have_comments = block->text().find('#') != npos;
    for (std::string_view text = block->text(); !text.empty();) {
      const std::size_t end = text.find('\n');
      std::string_view line = text.substr(0, in_comment ? 0 : end);
      text.remove_prefix(end == npos ? text.size() : end + 1);
      const std::size_t hash = may_have_comments ? line.find('#') : npos;
      if (hash != npos && !starts_with_hole(line.substr(hash))) {
        line = line.substr(0, hash);
        in_comment = true;
      }
      if (has_content(line) && !visit(TextLine{trim(line), number})) return;
      if (end == npos) continue;
      ++number;
      in_comment = false;
    }
  }
}

/// A line that starts like a number is data even if it is broken: 1.5abc is no title.
bool is_heading(std::string_view line, RowLength length) {
  std::string_view first;
  Index fields = 0;
  bool others_are_numbers = true;
  for_each_field(line, true, [&](std::string_view field) {
    if (fields++ == 0)
      first = field;
    else
      others_are_numbers = others_are_numbers && parse_number(field);
  });
  if (fields == 0) return true;
  if (starts_with_hole(first)) return false;
  const std::size_t after_sign = first.find_first_not_of("+-.");
  if (parse_number(first) || (after_sign != npos && is_digit(first[after_sign]))) return false;
  // So is a row of cells of which only the first is not a number, such as "O,5".
  const bool has_cells =
      line.find_first_of(",;\t") != npos || (length == RowLength::two && fields == 2);
  return fields < 2 || !has_cells || !others_are_numbers;
}

/// Unlike fields, cells may be empty or hold blanks.
std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  for (std::size_t start = 0, end = 0; end <= line.size(); ++end) {
    if (end < line.size() && line[end] == '"') quoted = !quoted;
    if (end < line.size() && (quoted || line[end] != separator)) continue;
    cells.push_back(line.substr(start, end - start));
    start = end + 1;
  }
  return cells;
}

std::string unquoted(std::string_view cell) {
  std::string text(cell);
  std::erase(text, '"');
  return std::string(trim(text));
}

bool holds_number(std::string_view text) {
  bool found = false;
  for_each_field(text, true, [&](std::string_view field) { found = found || parse_number(field); });
  return found;
}

/// In any script. U+2000 to U+2FFF are dashes and signs, and U+FF00 on has wide digits.
bool starts_with_letter(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  return is_letter(text.front()) || (lead >= 0xc3 && lead != 0xe2 && lead != 0xef);
}

/// "sand" and "PROD1" are labels. "about 5", "5 m" and "n/a" are values gone wrong.
bool reads_as_label(const std::string& cell) {
  return starts_with_letter(cell) && !starts_with_hole(cell) && !holds_number(cell);
}

/// The latest run of lines that have the same number of cells.
struct EvenRows {
  Index top = 0;                     ///< how many lines come before it
  std::optional<Index> first_row{};  ///< the same for the first line that is no heading
  std::vector<bool> is_label{};      ///< by column: it holds only labels and empty cells

  void add_row(const std::vector<std::string_view>& cells) {
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (!is_label[column]) continue;
      const std::string cell = unquoted(cells[column]);
      is_label[column] = cell.empty() || reads_as_label(cell);
    }
  }

  bool may_have_labels() const {
    return is_label.size() > 1 && first_row != top &&
           std::find(is_label.begin(), is_label.end(), true) != is_label.end();
  }
};

Words names_in(std::string_view line, Index count) {
  for (const char separator : {';', '\t', ',', ' '}) {
    Words names;
    for (const std::string_view cell : cells_of(line, separator)) names.push_back(unquoted(cell));
    if (names.size() == 1 && separator != ' ') continue;
    if (count == 1 && separator == ' ') return {unquoted(line)};
    if (std::ssize(names) != count || separator == ' ') std::erase(names, "");
    return std::ssize(names) == count ? names : Words{};
  }
  return {};
}

bool are_units(const Words& names) {
  const auto is_unit = [](const std::string& name) {
    return name.find_first_of("([") == 0 || without_unit(name).find('/') != npos ||
           find_word(name, {"-", "m", "ft", "mD", "s", "h", "d", "days"});
  };
  return std::any_of(names.begin(), names.end(), is_unit);
}

}  // namespace

std::string without_unit(std::string_view name) {
  return std::string(trim(name.substr(0, name.find_first_of("(["))));
}

TableLines::TableLines(TextSource text, RowLength length) : text_(std::move(text)) {
  for (const char separator : {';', '\t', ','})
    if (take_labelled_table(separator, length)) return;
  visit_content(text_, [&](const TextLine& line) {
    if (!is_heading(line.text, length)) return false;
    add_heading(line.text);
    ++lines_above_data_;
    return true;
  });
}

/// Labels are passed over only under a row of names, and where every row has a cell for each name.
/// Most other files show what they are in their first line of numbers.
bool TableLines::take_labelled_table(char separator, RowLength length) {
  constexpr std::size_t longest_row = 1U << 16U;
  EvenRows run;
  Index lines = 0;
  bool all_text = true;  // only text may stand above the table
  bool is_possible = true;
  visit_content(text_, [&](const TextLine& line) {
    if (line.text.size() > longest_row) return is_possible = false;
    const auto cells = cells_of(line.text, separator);
    if (cells.size() != run.is_label.size()) {
      if (!all_text) return is_possible = false;
      run = {lines, {}, std::vector<bool>(cells.size(), true)};
    }
    all_text = all_text && is_heading(line.text, length);
    if (!run.first_row && (!all_text || holds_number(line.text))) run.first_row = lines;
    if (run.first_row) run.add_row(cells);
    ++lines;
    return is_possible = all_text || run.may_have_labels();
  });
  if (!is_possible || !run.first_row || !run.may_have_labels()) return false;

  separator_ = separator;
  is_label_ = run.is_label;
  lines_above_data_ = *run.first_row;
  lines = 0;
  visit_content(text_, [&](const TextLine& line) {
    if (lines >= run.top) {
      std::string kept;
      drop_labels(line.text, kept);
      add_heading(std::string_view(kept).substr(0, kept.size() - 1));
    }
    return ++lines < lines_above_data_;
  });
  return true;
}

void TableLines::add_heading(std::string_view line) {
  heading_above_ = std::exchange(heading_, line);
}

void TableLines::drop_labels(std::string_view line, std::string& kept) const {
  kept.clear();
  const auto cells = cells_of(line, separator_);
  for (std::size_t column = 0; column < std::min(cells.size(), is_label_.size()); ++column)
    if (!is_label_[column]) kept.append(cells[column]) += separator_;
}

void TableLines::visit_data(const LineVisitor& visit) const {
  Index lines = 0;
  std::string kept;
  visit_content(text_, [&](const TextLine& line) {
    if (++lines <= lines_above_data_) return true;
    if (is_label_.empty()) return visit(line);
    // The separator at the end of the row shows that its commas are not decimal.
    drop_labels(line.text, kept);
    return !has_content(kept) || visit({kept, line.number});
  });
}

Words TableLines::column_names(Index count) const {
  if (heading_.empty()) return {};
  Words last = names_in(heading_, count);
  if (!are_units(last)) return last;
  Words above = names_in(heading_above_, count);
  // A title may happen to have as many words as there are columns.
  return above.empty() || heading_above_.find_first_of(";\t,") == npos ? last : above;
}

}  // namespace septa::inputs
