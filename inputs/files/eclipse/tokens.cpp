#include "inputs/files/eclipse/tokens.hpp"

#include <algorithm>

#include "inputs/words.hpp"

namespace septa::inputs::eclipse {
namespace {

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\n' || c == '\f'; }

}  // namespace

bool Token::may_be_keyword() const {
  const auto belongs = [](char c) {
    return is_letter(c) || is_digit(c) || c == '_' || c == '-' || c == '+';
  };
  return kind == Kind::word && is_letter(text.front()) &&
         std::all_of(text.begin(), text.end(), belongs) && !parse_number(text);
}

bool Tokens::at_line_end() const {
  const Token following = peek();
  return following.starts_line || following.kind == Token::Kind::end;
}

bool Tokens::has_more() {
  while (rest_.empty()) {
    auto next = block_->next();
    if (!next) return false;
    block_ = std::move(next);
    rest_ = block_->text();
    bytes_ += rest_.size();
  }
  return true;
}

void Tokens::skip_line() {
  while (has_more() && rest_.front() != '\n')
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
}

void Tokens::skip_blanks_and_comments() {
  while (!rest_.empty() || has_more()) {
    if (rest_.starts_with("--")) {
      skip_line();
      continue;
    }
    if (!is_blank(rest_.front())) return;
    if (rest_.front() == '\n') {
      ++line_;
      at_line_start_ = true;
    }
    rest_.remove_prefix(1);
  }
}

Token Tokens::scan(bool slash_ends_word) {
  skip_blanks_and_comments();
  Token token{Token::Kind::end, {}, line_, at_line_start_};
  at_line_start_ = false;
  if (rest_.empty()) return token;

  const auto ends_word = [&](std::size_t n) {
    const bool is_last = n + 1 == rest_.size() || is_blank(rest_[n + 1]);
    if (rest_[n] == '/') return slash_ends_word || is_last;
    return is_blank(rest_[n]) || (rest_[n] == '-' && !is_last && rest_[n + 1] == '-');
  };
  if (ends_word(0)) {
    token.kind = Token::Kind::slash;
    token.text = "/";
    token.joins_word = rest_.size() > 1 && !is_blank(rest_[1]) && rest_[1] != '-';
    skip_line();
    return token;
  }
  const char quote = rest_.front();
  std::size_t end = 1;
  if (quote == '\'' || quote == '"') {
    while (end < rest_.size() && rest_[end] != quote && rest_[end] != '\n') ++end;
    const bool closed = end < rest_.size() && rest_[end] == quote;
    // With its quote left open, the rest of the line stays a word that no keyword accepts.
    token.kind = closed ? Token::Kind::quoted : Token::Kind::word;
    token.text = closed ? trim(rest_.substr(1, end - 1)) : rest_.substr(0, end);
    rest_.remove_prefix(closed ? end + 1 : end);
    return token;
  }
  while (end < rest_.size() && !ends_word(end)) ++end;
  token.kind = Token::Kind::word;
  token.text = rest_.substr(0, end);
  rest_.remove_prefix(end);
  return token;
}

}  // namespace septa::inputs::eclipse
