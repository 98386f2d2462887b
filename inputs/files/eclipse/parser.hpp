#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "grid/origin.hpp"
#include "inputs/files/eclipse/deck.hpp"

namespace septa::inputs::eclipse {

inline constexpr int most_include_depth = 32;
inline constexpr int most_includes = 10'000;
inline constexpr int most_changes = 1'000'000;

/// The text of an included file; none if there is no such file.
using IncludeReader = std::function<std::optional<std::string>(const std::string& path)>;

/// True for text that is laid out as a keyword file, rather than as plain numbers under a title.
bool is_deck(std::string_view text);

/// `cells` hold unless the deck gives its own. What spoils every array is refused here; what spoils
/// some becomes a Change that refuses them.
Deck parse_deck(std::string_view text, const std::string& file, Int3 cells,
                const IncludeReader& read_include, const Origin& origin);

}  // namespace septa::inputs::eclipse
