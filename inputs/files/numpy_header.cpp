#include "inputs/files/numpy_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace septa::inputs {
namespace {

constexpr std::string_view numpy_magic = "\x93NUMPY";
constexpr std::size_t most_numpy_axes = 64;

/// IEEE 754 binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const unsigned exponent = (bits >> 10U) & 0x1fU;
    const unsigned fraction = bits & 0x3ffU;
    double size = std::ldexp(fraction + 0x400, static_cast<int>(exponent) - 25);
    if (exponent == 0) size = std::ldexp(fraction, -24);
    if (exponent == 0x1f) size = fraction == 0 ? HUGE_VAL : std::nan("");
    return (bits & 0x8000U) != 0 ? -size : size;
  }
};

template <class Item, bool swapped>
double decode_item(const char* bytes) {
  std::array<char, sizeof(Item)> copy{};
  std::memcpy(copy.data(), bytes, copy.size());
  if (swapped) std::reverse(copy.begin(), copy.end());
  Item item{};
  std::memcpy(&item, copy.data(), copy.size());
  return static_cast<double>(item);
}

struct ItemType {
  char kind;
  int size;
  NumpyHeader::Decoder native;
  NumpyHeader::Decoder swapped;
};

template <class Item>
constexpr ItemType item_type(char kind) {
  return {kind, sizeof(Item), decode_item<Item, false>, decode_item<Item, true>};
}

constexpr std::array item_types{
    item_type<std::uint8_t>('b'),  item_type<std::int8_t>('i'),   item_type<std::int16_t>('i'),
    item_type<std::int32_t>('i'),  item_type<std::int64_t>('i'),  item_type<std::uint8_t>('u'),
    item_type<std::uint16_t>('u'), item_type<std::uint32_t>('u'), item_type<std::uint64_t>('u'),
    item_type<Half>('f'),          item_type<float>('f'),         item_type<double>('f'),
    item_type<long double>('f')};

/// Reads the header's Python dictionary.
class HeaderParser {
 public:
  HeaderParser(const std::string& file, const Origin& origin) : file_(file), origin_(origin) {}

  NumpyHeader parse(ByteStream& stream) {
    const std::string bytes = stream.take(longest_header);
    find_dictionary(bytes);
    Words missing{"descr", "fortran_order", "shape"};
    expect("{");
    while (!take("}")) {
      const std::string key(quoted());
      if (std::erase(missing, key) == 0) damaged();
      expect(":");
      if (key == "descr") read_type();
      if (key == "fortran_order") read_order();
      if (key == "shape") read_shape();
      take(",");
    }
    if (!missing.empty()) damaged();
    check_length(bytes.size() - header_.data_start + stream.skip(all_bytes));
    return header_;
  }

 private:
  /// Only records with thousands of fields have longer ones.
  static constexpr std::size_t longest_header = 1U << 17U;

  [[noreturn]] void fail(const std::string& complaint) const {
    refuse(origin_, fmt::format("is {}, {}", file_, complaint));
  }
  [[noreturn]] void damaged() const {
    fail("whose NumPy header is damaged. Save it again with numpy.save, or copy it as binary.");
  }

  void find_dictionary(std::string_view bytes) {
    const std::size_t version_at = numpy_magic.size();
    if (!is_numpy(bytes) || bytes.size() < version_at + 6) damaged();
    const int version = static_cast<unsigned char>(bytes[version_at]);
    if (version < 1 || version > 3)
      fail(fmt::format(
          "which has version {} of NumPy's format, but 1 to 3 are read. Save it as HDF5.",
          version));
    const std::size_t length_at = version_at + 2;
    const std::size_t start = length_at + (version == 1 ? 2 : 4);
    std::size_t length = 0;
    for (std::size_t n = start; n-- > length_at;)
      length = length << 8U | static_cast<unsigned char>(bytes[n]);
    if (length > bytes.size() - start) damaged();
    rest_ = bytes.substr(start, length);
    header_.data_start = start + length;
  }

  void skip_blanks() { rest_ = trim(rest_); }

  bool take(std::string_view text) {
    skip_blanks();
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (!take(text)) damaged();
  }

  std::string_view quoted() {
    const char quote = take("\"") ? '"' : '\'';
    if (quote == '\'') expect("'");
    const std::size_t end = rest_.find(quote);
    if (end == std::string_view::npos) damaged();
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void read_type() {
    if (take("[")) fail("which holds records with named fields. Save one field, as array['name'].");
    const std::string_view written = quoted();
    std::string_view name = written;
    const char foreign = std::endian::native == std::endian::little ? '>' : '<';
    const bool swapped = name.starts_with(foreign);
    if (name.find_first_of("<>|=") == 0) name.remove_prefix(1);
    for (const ItemType& type : item_types) {
      if (name != type.kind + std::to_string(type.size)) continue;
      header_.item_size = type.size;
      header_.decode = swapped ? type.swapped : type.native;
      return;
    }
    if (name.starts_with('c'))
      fail("which holds complex numbers, but a field is real. Save array.real or abs(array).");
    fail(fmt::format("whose type '{}' is not a real number. Save array.astype(float).",
                     abridge(written)));
  }

  void read_order() {
    header_.fortran_order = take("True");
    if (!header_.fortran_order) expect("False");
  }

  void read_shape() {
    expect("(");
    while (!take(")")) {
      Index extent = 0;
      const auto [stop, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
      if (error != std::errc{} || extent < 0 || header_.extents.size() == most_numpy_axes)
        damaged();
      header_.extents.push_back(extent);
      rest_.remove_prefix(stop - rest_.data());
      take("L");  // Python 2
      if (!take(",") && !rest_.starts_with(')')) damaged();
    }
  }

  /// A second array after the first would be ignored, so too long is as wrong as too short.
  void check_length(std::size_t length) const {
    double needed = header_.item_size;
    for (const Index extent : header_.extents)
      needed = std::fmin(needed * static_cast<double>(extent), 1e30);
    if (needed == static_cast<double>(length)) return;
    fail(
        fmt::format("whose shape {} takes {:.0f} bytes, but {} follow the header. It is cut short "
                    "or holds more than one array: save it again.",
                    in_brackets(header_.extents), needed, length));
  }

  const std::string& file_;
  const Origin& origin_;
  std::string_view rest_;
  NumpyHeader header_;
};

}  // namespace

bool is_numpy(std::string_view start) { return start.starts_with(numpy_magic); }

NumpyHeader read_numpy_header(const ByteSource& source) {
  return HeaderParser(source.name, source.origin).parse(*source.open());
}

}  // namespace septa::inputs
