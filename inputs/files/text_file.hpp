#pragma once

#include <bit>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "grid/origin.hpp"

namespace septa::inputs {

/// The bytes of a file, unpacked if it is gzipped. `origin` is the key that names the file.
std::string read_bytes(const std::string& path, std::size_t limit, const Origin& origin);

/// Enough of a file's start or end to tell its format by.
inline constexpr std::size_t sniffed_bytes = 4096;

/// Up to `count` bytes as they are on disk. Empty if there is no such file.
std::string first_bytes(const std::string& path, std::size_t count);
std::string last_bytes(const std::string& path, std::size_t count);

/// UTF-8 with \n line ends, from UTF-8, UTF-16 or Windows-1252 with any line ends. Typeset minus
/// signs and non-breaking spaces become plain ones.
std::string decode_text(std::string bytes);

// The steps of decode_text(), for a text that comes in parts.

/// None if the text that starts so is not UTF-16.
std::optional<std::endian> utf16_order(std::string_view start);
/// Takes the whole characters out of `bytes`, and gives them as UTF-8.
std::string take_utf16(std::string& bytes, std::endian order, bool is_last);
/// The rest, for a part that splits no character and no line end.
std::string plain_utf8(std::string bytes, bool is_last);

}  // namespace septa::inputs
