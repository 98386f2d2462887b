#pragma once

#include <cstddef>
#include <string>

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

}  // namespace septa::inputs
