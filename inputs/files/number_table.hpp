#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "grid/origin.hpp"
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
  Words header;  ///< the fields of the last line of text above the numbers
  std::vector<double> values;
  std::vector<Row> rows;

  Index width(std::size_t row) const;
  /// "perm.dat, line 12".
  std::string place_of(Index value) const;
};

/// What the caller knows about the rows, which settles whether "1,5" is one number or two.
enum class RowLength { any, two };

/// Reads numbers set apart by blanks, commas or semicolons, skipping comments and the lines of text
/// above them. Decimal commas are taken where they can mean nothing else, and refused otherwise.
NumberTable parse_table(std::string_view text, const std::string& file, RowLength length,
                        const Origin& origin);

}  // namespace septa::inputs
