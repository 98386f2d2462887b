#pragma once
// The layout of a text table: its comments, headings, labels and fields.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "inputs/words.hpp"
#include "kernels/box.hpp"

namespace septa::inputs {

/// What the caller knows about the rows, which settles whether "1,5" is one number or two.
enum class RowLength { any, two };

struct TextLine {
  std::string_view text;
  Index number = 0;
};

/// The lines of a table, without comments and empty rows. They point into `text` or this object.
class TableLines {
 public:
  TableLines(std::string_view text, RowLength length);
  TableLines(const TableLines&) = delete;
  TableLines& operator=(const TableLines&) = delete;
  ~TableLines() = default;

  /// The names that the headings give to `count` columns; none if they cannot be read that way. A
  /// name may hold blanks, and may be empty, as that of pandas's index is.
  Words column_names(Index count) const;

  std::vector<TextLine> headings;
  std::vector<TextLine> data;  ///< without the columns that hold labels

 private:
  bool take_labelled_table(const std::vector<TextLine>& lines, char separator, RowLength length);

  std::vector<std::string> rewritten_;
};

/// "k" for "k (mD)" and "k [mD]".
std::string without_unit(std::string_view name);

/// Calls `visit` with each field that is not empty. Quotes hold a field together.
template <class Visit>
void for_each_field(std::string_view line, bool comma_separates, Visit visit) {
  const auto separates = [=](char c) {
    return c == ' ' || c == '\t' || c == ';' || (c == ',' && comma_separates);
  };
  for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
    if (line[start] == '"') {
      end = std::min(line.find('"', ++start), line.size());
      const std::string_view field = trim(line.substr(start, end - start));
      if (!field.empty()) visit(field);
      continue;
    }
    for (end = start; end < line.size() && !separates(line[end]);) ++end;
    if (end > start) visit(line.substr(start, end - start));
  }
}

}  // namespace septa::inputs
