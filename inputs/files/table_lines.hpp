#pragma once
// The layout of a text table: its comments, headings, labels and fields.

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "inputs/files/text_source.hpp"
#include "inputs/words.hpp"
#include "kernels/box.hpp"

namespace septa::inputs {

/// What the caller knows about the rows, which settles whether "1,5" is one number or two.
enum class RowLength { any, two };

/// A very long line comes in parts, which have the same number.
struct TextLine {
  std::string_view text;
  Index number = 0;
};

/// Returns false to end the pass.
using LineVisitor = std::function<bool(const TextLine&)>;

/// The lines of a table, without comments and empty rows.
class TableLines {
 public:
  TableLines(TextSource text, RowLength length);

  /// The line above the data; empty if there is none.
  const std::string& heading() const { return heading_; }
  /// The names that the headings give to `count` columns; none if they cannot be read that way. A
  /// name may hold blanks, and may be empty, as that of pandas's index is.
  Words column_names(Index count) const;

  /// One pass over the lines below the headings, without the columns that hold labels.
  void visit_data(const LineVisitor& visit) const;

 private:
  bool take_labelled_table(char separator, RowLength length);
  void add_heading(std::string_view line);
  /// Each cell that is kept gets a separator after it.
  void drop_labels(std::string_view line, std::string& kept) const;

  TextSource text_;
  std::string heading_;
  std::string heading_above_;
  Index lines_above_data_ = 0;
  char separator_ = 0;
  std::vector<bool> is_label_;  ///< by column; empty in a table without labels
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
