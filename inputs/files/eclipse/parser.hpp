#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "inputs/files/eclipse/deck.hpp"
#include "inputs/files/text_source.hpp"

namespace septa::inputs::eclipse {

inline constexpr int most_include_depth = 32;
inline constexpr int most_includes = 10'000;
inline constexpr int most_changes = 1'000'000;

/// The text of an included file; none if there is no such file.
using IncludeReader = std::function<std::optional<TextSource>(const std::string& path)>;

struct DeckSource {
  TextSource text;
  Int3 cells;  ///< unless the deck gives its own
  IncludeReader read_include;
  std::size_t most_bytes;  ///< with the includes
};

/// The values that a pass keeps: those of some arrays within a box.
struct DeckPart {
  std::set<std::string> arrays;
  Box box;
};

/// True for text that is laid out as a keyword file, rather than as plain numbers under a title.
bool is_deck(const TextSource& text);

/// What spoils every array is refused here; what spoils some becomes a Change that refuses them.
/// Without a `part`, all values are kept.
Deck parse_deck(const DeckSource& source, const std::optional<DeckPart>& part);

}  // namespace septa::inputs::eclipse
