#pragma once

#include <memory>
#include <string_view>

#include "inputs/files/text_source.hpp"
#include "kernels/box.hpp"

namespace septa::inputs::eclipse {

struct Token {
  enum class Kind { word, quoted, slash, end };
  Kind kind = Kind::end;
  std::string_view text;  ///< valid until the next token is taken
  Index line = 0;
  bool starts_line = false;
  bool joins_word = false;  ///< for a slash: a word follows at once, as in m/s

  bool is_item() const { return kind == Kind::word || kind == Kind::quoted; }
  /// True for a word that is spelt as keywords are.
  bool may_be_keyword() const;
};

/// Splits a keyword file. What follows -- or a slash on a line is a comment. A copy can look ahead.
class Tokens {
 public:
  explicit Tokens(const TextSource& text)
      : block_(text.start()), rest_(block_->text()), bytes_(rest_.size()) {}

  Token next() { return scan(true); }
  /// The same, except that a slash with more of a word behind it separates folders.
  Token next_path() { return scan(false); }
  Token peek() const { return Tokens(*this).next(); }
  /// True if no token follows on this line.
  bool at_line_end() const;
  void skip_line();
  /// How much of the text has been loaded.
  std::size_t bytes() const { return bytes_; }

 private:
  Token scan(bool slash_ends_word);
  void skip_blanks_and_comments();
  /// Moves on to the next block if this one is used up. False at the end of the text.
  bool has_more();

  std::shared_ptr<TextBlock> block_;
  std::string_view rest_;
  std::size_t bytes_;
  Index line_ = 1;
  bool at_line_start_ = true;
};

}  // namespace septa::inputs::eclipse
