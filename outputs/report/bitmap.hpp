#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace septa::report {

using Rgb = std::array<std::uint8_t, 3>;
/// A place in a bitmap's palette.
using Colour = std::uint8_t;

/// An image of up to 256 colours. Row 0 is at the top.
class Bitmap {
 public:
  static constexpr int letter_width = 12;
  static constexpr int letter_height = 14;

  Bitmap(int width, int height, std::vector<Rgb> palette, Colour background);

  int width() const { return width_; }
  int height() const { return height_; }
  Colour* row(int y) { return pixels_.data() + std::ptrdiff_t{y} * width_; }
  /// What lies outside the image is left out.
  void fill(int left, int top, int width, int height, Colour colour);
  /// For digits, ".", "-" and "e".
  void write_number(int left, int top, std::string_view number, Colour colour);

  /// The bytes of a PNG file.
  std::string to_png() const;

 private:
  int width_;
  int height_;
  std::vector<Rgb> palette_;
  std::vector<Colour> pixels_;
};

/// A URL that holds the image itself (RFC 2397).
std::string data_url(std::string_view png);

}  // namespace septa::report
