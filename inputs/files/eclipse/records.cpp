#include "inputs/files/eclipse/records.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "inputs/files/eclipse/keywords.hpp"

namespace septa::inputs::eclipse {
namespace {

/// No record that is read item by item has more than OPERATE's 11.
constexpr Index most_items = 20;

bool matters(Role role) { return role != Role::unknown && role != Role::bare; }

}  // namespace

std::string RecordReader::place(Index line) const {
  return fmt::format("{}, line {}", file_, line);
}

void RecordReader::fail(Index line, const std::string& complaint) const {
  refuse(origin_, fmt::format("reads {}: {}", place(line), complaint));
}

void RecordReader::fail_without_slash(Index line) const {
  fail(line, fmt::format("the data of {}, from line {}, must end with a slash. Add one, or check "
                         "whether the file is cut short. (If it holds plain numbers, remove that "
                         "heading.)",
                         keyword_, keyword_line_));
}

bool RecordReader::next_keyword() {
  Token token = tokens_.next();
  // Published decks have spare slashes.
  while (token.kind == Token::Kind::slash) token = tokens_.next();
  if (token.kind == Token::Kind::end) return false;
  if (!token.may_be_keyword())
    fail(token.line, fmt::format("'{}' stands where a keyword belongs. Remove it or the slash "
                                 "above it, or start a comment with --.",
                                 abridge(token.text)));
  keyword_ = upper_case(abridge(token.text));
  keyword_line_ = token.line;
  return true;
}

std::pair<Index, std::string_view> RecordReader::split_repeat(const Token& token) const {
  const std::size_t star = token.text.find('*');
  const std::string_view digits = token.text.substr(0, star);
  if (token.kind != Token::Kind::word || star == std::string_view::npos ||
      !std::all_of(digits.begin(), digits.end(), is_digit))
    return {1, token.text};
  Index repeats = digits.empty() ? 1 : 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), repeats);
  if (repeats < 1 || repeats > most_repeats || (digits.empty() && token.text.size() > 1))
    fail(token.line, fmt::format("the repeat count of '{}' must be from 1 to {}, with no blank "
                                 "before the star. Write, for instance, 600*0.2.",
                                 abridge(token.text), most_repeats));
  return {repeats, token.text.substr(star + 1)};
}

bool RecordReader::add_number(const Token& token, Runs& runs) const {
  const auto [repeats, text] = split_repeat(token);
  const std::optional<double> value = parse_number(text);
  if (token.kind != Token::Kind::word || (!value && !text.empty())) return false;
  if (runs.count() + repeats > most_repeats)
    fail(token.line, fmt::format("{} holds over {} values, the limit. Check its repeat counts.",
                                 keyword_, most_repeats));
  runs.add(repeats, value);
  return true;
}

Token RecordReader::next_in_record() {
  const Token token = tokens_.next();
  if (token.kind == Token::Kind::end) fail_without_slash(token.line);
  return token;
}

Record RecordReader::record() {
  Record record{tokens_.peek().line};
  for (Token token = next_in_record(); token.is_item(); token = next_in_record()) {
    const auto [repeats, text] = split_repeat(token);
    if (std::ssize(record.items) + repeats > most_items) fail_without_slash(token.line);
    record.items.insert(record.items.end(), repeats,
                        text.empty() ? std::nullopt : std::optional<std::string>(text));
  }
  return record;
}

std::string RecordReader::path() {
  const Token name = tokens_.next_path();
  std::string written(name.text);
  if (!name.is_item() || tokens_.next().kind != Token::Kind::slash)
    fail(name.line,
         "INCLUDE takes one file name and a slash. Put quotes around a name with blanks.");
  return written;
}

Runs RecordReader::numbers(Runs runs) {
  for (Token token = next_in_record(); token.is_item(); token = next_in_record()) {
    if (add_number(token, runs)) continue;
    if (token.may_be_keyword() && token.starts_line && tokens_.at_line_end())
      fail_without_slash(token.line);
    fail(token.line,
         fmt::format("'{}' in {} is not a number. Write numbers such as 1234.5, 2e-3 or "
                     "600*0.2 with blanks between them, and start a comment with --.",
                     abridge(token.text), keyword_));
  }
  return runs;
}

bool RecordReader::keyword_follows(bool in_record) const {
  Tokens ahead = tokens_;
  const Token token = ahead.next();
  if (token.kind == Token::Kind::end) return true;
  if (!token.starts_line || !token.may_be_keyword()) return false;
  return ahead.at_line_end() || (!in_record && role_of(upper_case(token.text)) != Role::unknown);
}

UnknownData RecordReader::unknown_data(Runs runs) {
  UnknownData data{std::move(runs), {}};
  bool in_record = false;
  bool has_ended = false;
  while (!keyword_follows(in_record)) {
    const Token token = tokens_.next();
    if (token.is_item() && !in_record) data.record_starts.push_back(upper_case(token.text));
    if (token.is_item() && data.numbers && (has_ended || !add_number(token, *data.numbers)))
      data.numbers.reset();
    in_record = token.is_item();
    has_ended = has_ended || !in_record;
  }
  if (!has_ended) data.numbers.reset();
  return data;
}

bool RecordReader::skip_record() {
  bool has_items = false;
  for (Token token = next_in_record(); token.is_item(); token = next_in_record()) {
    // Without its slash, the record would swallow the keyword below. Reports do list keywords.
    if (token.starts_line && token.may_be_keyword() && !keyword_.starts_with("RPT") &&
        matters(role_of(upper_case(token.text))))
      fail_without_slash(token.line);
    has_items = true;
  }
  return has_items;
}

void RecordReader::skip_title() {
  tokens_.skip_line();
  // An empty title leaves the next keyword in its place.
  if (keyword_follows(true) && role_of(upper_case(tokens_.peek().text)) != Role::unknown) return;
  tokens_.next();
  tokens_.skip_line();
}

void RecordReader::skip_to_endskip() {
  for (Token token = tokens_.next(); upper_case(token.text) != "ENDSKIP"; token = tokens_.next()) {
    if (token.kind == Token::Kind::end)
      fail(keyword_line_, "SKIP has no ENDSKIP in this file. Add one where the skipped part ends.");
    tokens_.skip_line();
  }
}

double RecordReader::number(const Record& record, std::size_t item) const {
  const std::string text = record.has(item) ? *record.items[item] : "";
  const std::optional<double> value = parse_number(text);
  if (!value || !std::isfinite(*value))
    fail(record.line, fmt::format("item {} of {} is '{}', but must be a number. Write one such as "
                                  "0.1, and end each record with a slash.",
                                  item + 1, keyword_, abridge(text)));
  return *value;
}

int RecordReader::whole_number(const Record& record, std::size_t item) const {
  const double value = number(record, item);
  if (value < 1 || value > 1e9 || value != std::floor(value))
    fail(record.line, fmt::format("item {} of {} is {}, but cells are counted in whole numbers "
                                  "from 1. Correct it.",
                                  item + 1, keyword_, value));
  return static_cast<int>(value);
}

std::string RecordReader::name(const Record& record, std::size_t item) const {
  const std::string text = record.has(item) ? *record.items[item] : "";
  if (text.empty() || !Token{Token::Kind::word, text}.may_be_keyword())
    fail(record.line, fmt::format("item {} of {} is '{}', but must name an array, such as PERMX.",
                                  item + 1, keyword_, abridge(text)));
  return upper_case(abridge(text));
}

}  // namespace septa::inputs::eclipse
