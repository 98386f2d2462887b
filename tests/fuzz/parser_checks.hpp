#pragma once
// What must hold for any bytes that a parser is given. The seeded tests and libFuzzer share it.

#include <string>
#include <vector>

namespace septa::testing {

struct ParserCheck {
  std::string name;
  /// Returns if the bytes are read, and throws InputError if they are refused. Anything else is a
  /// fault; std::logic_error names a property that does not hold.
  void (*run)(const std::string& bytes);
  std::vector<std::string> samples;  ///< good input, to start from
};

const std::vector<ParserCheck>& parser_checks();

}  // namespace septa::testing
