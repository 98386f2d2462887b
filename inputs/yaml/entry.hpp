#pragma once
// Checked access to the document. Reading also resolves it: keys and choices take their proper
// spelling and defaults are written in, so that afterwards it is the case as it will run.

#include <optional>
#include <string>
#include <vector>

#include "grid/origin.hpp"
#include "inputs/words.hpp"

namespace septa::inputs {

struct Node;

/// A node of the document, with the path that leads to it.
class Entry {
 public:
  Entry(Node& node, std::string path) : node_(&node), path_(std::move(path)) {}

  bool is_null() const;
  bool is_scalar() const;
  bool is_list() const;
  bool is_map() const;
  /// True if `--set` gave the value, or for key_is_override() the key too.
  bool is_override() const;
  bool key_is_override() const;

  const std::string& key() const;
  /// True for a map that has one of `keys`, in any letter case.
  bool has_any(const Words& keys) const;

  /// The text of a scalar; `what` says what belongs here, such as "a file name".
  const std::string& text(const std::string& what) const;
  void set_text(const std::string& text) const;
  /// The entries of a list. Anything else counts as a list of one.
  std::vector<Entry> items() const;
  /// The same, where there must be one entry for each axis.
  std::vector<Entry> per_axis(int dimensions) const;
  /// The entries of a map, whatever their keys.
  std::vector<Entry> members() const;
  /// The position of the text in `choices`.
  int choice(const Words& choices) const;
  /// x, y or z, if the grid has that axis.
  int axis(int dimensions) const;

  Origin origin() const;
  /// Throws InputError("<place>: <path> <complaint>").
  [[noreturn]] void refuse(const std::string& complaint) const;
  /// The same, pointing at the key.
  [[noreturn]] void refuse_key(const std::string& complaint) const;
  /// Throws InputError("<place>: <path> is <value>, but <rule>").
  [[noreturn]] void reject(const std::string& rule) const;

 private:
  friend class Section;
  Entry member(Node& child) const;

  Node* node_;
  std::string path_;
};

/// A map with a fixed set of keys. Any other key is refused, as is one given twice.
class Section {
 public:
  Section(Entry entry, const Words& keys);

  const Entry& entry() const { return entry_; }
  std::optional<Entry> find(const std::string& key) const;
  /// `example` is a value to show in the message if the key is missing.
  Entry require(const std::string& key, const std::string& example) const;
  /// Writes in `fallback`, which is YAML, if the key is missing.
  Entry get(const std::string& key, const std::string& fallback) const;
  /// The one of `keys` that is given, which must be exactly one.
  Entry one_of(const Words& keys) const;
  /// Refuses the key if it is given: "<path> is set, but <reason>".
  void forbid(const std::string& key, const std::string& reason) const;

 private:
  Entry entry_;
};

/// The names in a table such as method_names, or the first `count` of them.
template <class Names>
Words words_of(const Names& names, std::optional<int> count = {}) {
  return Words(names.begin(), count ? names.begin() + *count : names.end());
}

}  // namespace septa::inputs
