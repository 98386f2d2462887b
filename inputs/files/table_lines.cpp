#include "inputs/files/table_lines.hpp"

#include <span>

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

/// The lines that hold more than a comment or a spreadsheet's row of empty cells.
std::vector<TextLine> content_lines(std::string_view text) {
  std::vector<TextLine> lines;
  for (Index number = 1; !text.empty(); ++number) {
    const std::size_t end = std::min(text.find('\n'), text.size());
    std::string_view line = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    const std::size_t hash = line.find('#');
    if (hash != npos && !starts_with_hole(line.substr(hash))) line = line.substr(0, hash);
    if (line.find_first_not_of(" \t,;\"") != npos) lines.push_back({trim(line), number});
  }
  return lines;
}

Words fields_of(std::string_view line) {
  Words fields;
  for_each_field(line, true, [&](std::string_view field) { fields.emplace_back(field); });
  return fields;
}

/// A line that starts like a number is data even if it is broken: 1.5abc is no title.
bool is_heading(std::string_view line, RowLength length) {
  const Words fields = fields_of(line);
  if (fields.empty()) return true;
  const std::string& first = fields.front();
  if (starts_with_hole(first)) return false;
  const std::size_t after_sign = first.find_first_not_of("+-.");
  if (parse_number(first) || (after_sign != npos && is_digit(first[after_sign]))) return false;
  // So is a row of cells of which only the first is not a number, such as "O,5".
  const auto is_number = [](const std::string& field) { return parse_number(field).has_value(); };
  const bool has_cells =
      line.find_first_of(",;\t") != npos || (length == RowLength::two && fields.size() == 2);
  return fields.size() < 2 || !has_cells ||
         !std::all_of(fields.begin() + 1, fields.end(), is_number);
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

/// "sand" and "PROD1" are labels. "about 5", "5 m" and "n/a" are values gone wrong.
bool is_label(const std::string& cell) {
  return is_letter(cell.front()) && !starts_with_hole(cell) && !holds_number(cell);
}

/// Which columns hold labels, and nothing else but empty cells.
std::vector<bool> label_columns(std::span<const TextLine> rows, char separator, std::size_t width) {
  std::vector<bool> has_label(width);
  std::vector<bool> has_other(width);
  for (const TextLine& row : rows) {
    const auto cells = cells_of(row.text, separator);
    for (std::size_t column = 0; column < width; ++column) {
      if (has_other[column]) continue;
      const std::string cell = unquoted(cells[column]);
      if (cell.empty()) continue;
      has_label[column] = is_label(cell);
      has_other[column] = !has_label[column];
    }
  }
  return has_label;
}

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

TableLines::TableLines(std::string_view text, RowLength length) {
  std::vector<TextLine> lines = content_lines(text);
  for (const char separator : {';', '\t', ','})
    if (take_labelled_table(lines, separator, length)) return;
  const auto is_data = [=](const TextLine& line) { return !is_heading(line.text, length); };
  const auto first = std::find_if(lines.begin(), lines.end(), is_data);
  headings.assign(lines.begin(), first);
  lines.erase(lines.begin(), first);
  data = std::move(lines);
}

/// Labels are passed over only under a row of names, and where every row has a cell for each name.
bool TableLines::take_labelled_table(const std::vector<TextLine>& lines, char separator,
                                     RowLength length) {
  const std::size_t width = lines.empty() ? 0 : cells_of(lines.back().text, separator).size();
  if (width < 2) return false;
  const auto is_full = [=](const TextLine& line) {
    return cells_of(line.text, separator).size() == width;
  };
  const auto is_text = [=](const TextLine& line) { return is_heading(line.text, length); };
  const auto top = std::find_if_not(lines.rbegin(), lines.rend(), is_full).base();
  const auto first = std::find_if(top, lines.end(), [&](const TextLine& line) {
    return holds_number(line.text) || !is_text(line);
  });
  if (first == top || !std::all_of(lines.begin(), top, is_text)) return false;
  const std::vector<bool> labels = label_columns({first, lines.end()}, separator, width);
  if (std::count(labels.begin(), labels.end(), true) == 0) return false;

  rewritten_.reserve(lines.end() - top);
  for (auto line = top; line != lines.end(); ++line) {
    std::string& kept = rewritten_.emplace_back();
    const auto cells = cells_of(line->text, separator);
    for (std::size_t column = 0; column < width; ++column)
      if (!labels[column]) kept.append(cells[column]) += separator;
    // A separator at the end of a row shows that its commas are not decimal.
    if (line < first && !kept.empty()) kept.pop_back();
    if (line < first || kept.find_first_not_of(" \t,;\"") != npos)
      (line < first ? headings : data).push_back({kept, line->number});
  }
  return true;
}

Words TableLines::column_names(Index count) const {
  if (headings.empty()) return {};
  Words last = names_in(headings.back().text, count);
  if (headings.size() == 1 || !are_units(last)) return last;
  const std::string_view line_above = headings[headings.size() - 2].text;
  Words above = names_in(line_above, count);
  // A title may happen to have as many words as there are columns.
  return above.empty() || line_above.find_first_of(";\t,") == npos ? last : above;
}

}  // namespace septa::inputs
