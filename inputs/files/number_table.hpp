#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "grid/origin.hpp"
#include "inputs/files/table_lines.hpp"
#include "inputs/words.hpp"
#include "kernels/box.hpp"

namespace septa::inputs {

/// The numbers of a text file, in reading order.
struct NumberTable {
  struct Row {
    Index first = 0;  ///< where its numbers start in `values`
    Index line = 0;
  };
  std::string file;
  Words header;  ///< a name for each column, if the line above the numbers gives them
  std::vector<double> values;
  std::vector<Row> rows;

  Index width(std::size_t row) const;
  /// "perm.dat, line 12".
  std::string place_of(Index value) const;
};

/// Reads numbers set apart by blanks, commas or semicolons, skipping comments and the lines of text
/// above them. Decimal commas are taken where they can mean nothing else, and refused otherwise.
NumberTable parse_table(std::string_view text, const std::string& file, RowLength length,
                        const Origin& origin);

}  // namespace septa::inputs
