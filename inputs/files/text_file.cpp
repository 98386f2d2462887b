#include "inputs/files/text_file.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "inputs/files/byte_source.hpp"

namespace septa::inputs {
namespace {

unsigned byte_at(std::string_view bytes, std::size_t n) {
  return static_cast<unsigned char>(bytes[n]);
}

void append_utf8(std::string& text, unsigned code) {
  if (code < 0x80) {
    text += static_cast<char>(code);
    return;
  }
  const unsigned followers = code < 0x800 ? 1 : (code < 0x10000 ? 2 : 3);
  text += static_cast<char>((0xff80U >> followers) | (code >> (6 * followers)));
  for (unsigned n = followers; n-- > 0;)
    text += static_cast<char>(0x80U | ((code >> (6 * n)) & 0x3fU));
}

constexpr bool is_surrogate(unsigned code) { return code >= 0xd800 && code < 0xe000; }

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t n) {
    return byte_at(bytes, big_endian ? n : n + 1) << 8U | byte_at(bytes, big_endian ? n + 1 : n);
  };
  constexpr unsigned replacement = 0xfffd;
  std::string text;
  for (std::size_t n = 0; n + 1 < bytes.size(); n += 2) {
    unsigned code = unit(n);
    if ((code & 0xfc00U) == 0xd800 && n + 3 < bytes.size() && (unit(n + 2) & 0xfc00U) == 0xdc00) {
      n += 2;
      code = 0x10000 + ((code - 0xd800) << 10U) + (unit(n) - 0xdc00);
    }
    append_utf8(text, is_surrogate(code) ? replacement : code);
  }
  if (bytes.size() % 2 == 1) append_utf8(text, replacement);
  return text;
}

bool is_ascii(std::string_view bytes) {
  unsigned all_bits = 0;
  for (const char byte : bytes) all_bits |= static_cast<unsigned char>(byte);
  return all_bits < 0x80;
}

bool is_utf8(std::string_view bytes) {
  for (std::size_t n = 0; n < bytes.size();) {
    const unsigned lead = byte_at(bytes, n++);
    if (lead < 0x80) continue;
    const unsigned followers = lead < 0xe0 ? 1 : (lead < 0xf0 ? 2 : 3);
    if (lead < 0xc2 || lead > 0xf4 || n + followers > bytes.size()) return false;
    unsigned code = lead & (0x3fU >> followers);
    for (unsigned k = 0; k < followers; ++k, ++n) {
      if ((byte_at(bytes, n) & 0xc0U) != 0x80) return false;
      code = code << 6U | (byte_at(bytes, n) & 0x3fU);
    }
    const bool overlong = (followers == 2 && code < 0x800) || (followers == 3 && code < 0x10000);
    if (overlong || is_surrogate(code) || code > 0x10ffff) return false;
  }
  return true;
}

std::string from_windows_1252(std::string_view bytes) {
  // The code page is Latin-1 but for these 32 characters, from 0x80 on.
  constexpr std::u16string_view exceptions = u"€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";
  std::string text;
  for (std::size_t n = 0; n < bytes.size(); ++n) {
    const unsigned code = byte_at(bytes, n);
    append_utf8(text, code >= 0x80 && code < 0xa0 ? exceptions[code - 0x80] : code);
  }
  return text;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == std::string::npos) return;
  std::string result;
  std::size_t done = 0;
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  text = std::move(result.append(text, done));
}

std::string bytes_from(const std::string& path, std::size_t start, std::size_t count) {
  std::ifstream file(path, std::ios::binary);
  file.seekg(static_cast<std::streamoff>(start));
  std::string bytes(count, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  return bytes;
}

}  // namespace

std::string read_bytes(const std::string& path, std::size_t limit, const Origin& origin) {
  return unpacked_bytes(path, limit, origin).open()->take();
}

std::string first_bytes(const std::string& path, std::size_t count) {
  return bytes_from(path, 0, count);
}

std::string last_bytes(const std::string& path, std::size_t count) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  return error ? "" : bytes_from(path, size - std::min(size, count), count);
}

std::optional<std::endian> utf16_order(std::string_view start) {
  // Without a byte-order mark, UTF-16 shows by the zero half of its first character.
  const bool half_zero = start.size() >= 2 && (start[0] == 0) != (start[1] == 0);
  if (!start.starts_with("\xff\xfe") && !start.starts_with("\xfe\xff") && !half_zero)
    return std::nullopt;
  return start[0] == '\xfe' || start[0] == 0 ? std::endian::big : std::endian::little;
}

std::string take_utf16(std::string& bytes, std::endian order, bool is_last) {
  const bool big_endian = order == std::endian::big;
  std::size_t length = bytes.size();
  if (!is_last) {
    length -= length % 2;
    // The first half of a surrogate pair waits for the second.
    if (length > 0 && (byte_at(bytes, length - (big_endian ? 2 : 1)) & 0xfcU) == 0xd8) length -= 2;
  }
  std::string text = from_utf16(std::string_view(bytes).substr(0, length), big_endian);
  bytes.erase(0, length);
  return text;
}

std::string plain_utf8(std::string bytes, bool is_last) {
  replace_all(bytes, "\r\n", "\n");
  replace_all(bytes, "\r", "\n");
  if (!is_ascii(bytes)) {
    if (!is_utf8(bytes)) bytes = from_windows_1252(bytes);
    replace_all(bytes, "\ufeff", "");
    replace_all(bytes, "\u00a0", " ");
    replace_all(bytes, "\u2212", "-");
  }
  if (is_last && bytes.ends_with('\x1a')) bytes.pop_back();  // the end-of-file mark of DOS
  return bytes;
}

std::string decode_text(std::string bytes) {
  if (const auto order = utf16_order(bytes)) bytes = take_utf16(bytes, *order, true);
  return plain_utf8(std::move(bytes), true);
}

}  // namespace septa::inputs
