#pragma once

#include <string>
#include <string_view>

#include "kernels/box.hpp"

namespace septa::inputs::eclipse {

struct Token {
  enum class Kind { word, quoted, slash, end };
  Kind kind = Kind::end;
  std::string_view text;
  Index line = 0;
  bool starts_line = false;

  bool is_item() const { return kind == Kind::word || kind == Kind::quoted; }
  /// True for a word that is spelt as keywords are.
  bool may_be_keyword() const;
};

/// Splits a keyword file. What follows -- or a slash on a line is a comment. A copy can look ahead.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {}

  Token next() { return scan(true); }
  /// The same, except that a slash with more of a word behind it separates folders.
  Token next_path() { return scan(false); }
  Token peek() const { return Tokens(*this).next(); }
  /// True if no token follows on this line.
  bool at_line_end() const;
  void skip_line();

 private:
  Token scan(bool slash_ends_word);
  void skip_blanks_and_comments();

  std::string_view rest_;
  Index line_ = 1;
  bool at_line_start_ = true;
};

}  // namespace septa::inputs::eclipse
