#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "inputs/files/field_format.hpp"
#include "inputs/files/table_lines.hpp"

namespace septa::inputs {

/// The numbers of a line. Those of a very long one may come in parts.
struct TableRow {
  Index first = 0;  ///< how many numbers of the file come before these
  Index line = 0;
  std::span<const double> values;
};

/// The numbers of a text file, set apart by blanks, commas or semicolons. Comments and the lines of
/// text above the numbers are skipped. Decimal commas are taken where they can mean nothing else,
/// and refused otherwise.
class NumberTable {
 public:
  /// Checks the whole text.
  NumberTable(const TextSource& text, RowLength length, Keep keep);

  const std::string& file() const { return file_; }
  /// A name for each column, if the line above the numbers gives them.
  const Words& header() const { return header_; }
  Index count() const { return count_; }
  Index rows() const { return rows_; }
  bool all_rows_have(Index width) const { return narrowest_ == width && widest_ == width; }

  /// All the numbers, if they were kept; else none.
  std::span<const double> kept() const { return values_; }
  /// One pass until `visit` returns false. Numbers before the one at `from` may be left out.
  void visit_rows(const std::function<bool(const TableRow&)>& visit, Index from = 0) const;
  /// "perm.dat, line 12".
  std::string place_of_line(Index line) const;
  std::string place_of_number(Index number) const;
  /// For a pass that does not find what the first one did.
  [[noreturn]] void refuse_changed() const;

 private:
  struct RowStart {
    Index first;
    Index line;
  };

  void check_numbers(RowLength length, Keep keep);

  std::string file_;
  Origin origin_;
  Words header_;
  Index count_ = 0;
  Index rows_ = 0;
  Index narrowest_ = 0;
  Index widest_ = 0;

  // Either the text is parsed again for each pass,
  std::unique_ptr<const TableLines> lines_;
  bool comma_separates_ = true;
  // or its numbers are kept.
  std::vector<double> values_;
  std::vector<RowStart> starts_;
};

}  // namespace septa::inputs
