#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inputs/files/eclipse/parser.hpp"
#include "inputs/files/field_format.hpp"

namespace septa::inputs::eclipse {

/// The arrays of a deck, on the request's grid.
std::shared_ptr<const FieldFile> open_deck_field(Deck deck, const std::string& path);

/// The same from the text of a file. With what it includes, it may hold `limit` bytes.
std::shared_ptr<const FieldFile> open_deck_field(const std::string& path, std::string_view text,
                                                 std::size_t limit, const ArrayRequest& request);

}  // namespace septa::inputs::eclipse
