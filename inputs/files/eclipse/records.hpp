#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grid/origin.hpp"
#include "inputs/files/eclipse/deck.hpp"
#include "inputs/files/eclipse/tokens.hpp"

namespace septa::inputs::eclipse {

inline constexpr Index most_repeats = 1'000'000'000'000;

/// The items up to a slash. A defaulted one is empty.
struct Record {
  Index line = 0;
  std::vector<std::optional<std::string>> items{};

  bool has(std::size_t item) const { return item < items.size() && items[item]; }
};

/// What stands between an unknown keyword and the next one.
struct UnknownData {
  std::optional<Runs> numbers;  ///< if it is one record of numbers and nothing else
  Words record_starts;          ///< the first item of each record, in upper case
};

/// Reads the data of one file's keywords.
class RecordReader {
 public:
  explicit RecordReader(const TextSource& text)
      : tokens_(text), file_(text.name()), origin_(text.origin()) {}

  /// Moves on to the next keyword. False at the end of the file.
  bool next_keyword();
  /// In upper case.
  const std::string& keyword() const { return keyword_; }
  Index keyword_line() const { return keyword_line_; }

  Record record();
  /// The record of INCLUDE.
  std::string path();
  /// The record of an array, added to `runs`.
  Runs numbers(Runs runs);
  UnknownData unknown_data(Runs runs);
  /// False if the record was empty.
  bool skip_record();
  void skip_line() { tokens_.skip_line(); }
  void skip_title();
  void skip_to_endskip();

  double number(const Record& record, std::size_t item) const;
  int whole_number(const Record& record, std::size_t item) const;
  /// An array's name, in upper case.
  std::string name(const Record& record, std::size_t item) const;

  std::size_t bytes() const { return tokens_.bytes(); }
  const std::string& file() const { return file_; }
  /// "perm.inc, line 12".
  std::string place(Index line) const;
  [[noreturn]] void fail(Index line, const std::string& complaint) const;

 private:
  /// "600*0.087" is 600 of "0.087", and "2*" is 2 of "".
  std::pair<Index, std::string_view> split_repeat(const Token& token) const;
  /// False if the token is not a number.
  bool add_number(const Token& token, Runs& runs) const;
  /// True if the next token starts a keyword, given whether a record is under way.
  bool keyword_follows(bool in_record) const;
  /// The next item of the record, or its slash.
  Token next_in_record();
  [[noreturn]] void fail_without_slash(Index line) const;

  Tokens tokens_;
  std::string file_;
  Origin origin_;
  std::string keyword_;
  Index keyword_line_ = 0;
};

}  // namespace septa::inputs::eclipse
