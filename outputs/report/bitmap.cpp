#include "outputs/report/bitmap.hpp"

#include <png.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace septa::report {
namespace {

// Only the colour bars of the picture files need letters, and so no font has to be installed.
constexpr std::string_view letters = "0123456789.-e";
constexpr std::array<std::string_view, 7> letter_rows{
    " ###    #    ###  ####     #  #####   ##  #####  ###   ###                    ",
    "#   #  ##   #   #     #   ##  #      #        # #   # #   #                   ",
    "#   #   #       #     #  # #  ####  #        #  #   # #   #              ###  ",
    "#   #   #      #   ###  #  #      # ####    #    ###   ####        ###  #   # ",
    "#   #   #     #       # #####     # #   #  #    #   #     #             ##### ",
    "#   #   #    #        #    #  #   # #   #  #    #   #    #   ##         #     ",
    " ###   ###  ##### ####     #   ###   ###   #     ###   ##    ##          ###  "};
constexpr int dot_size = Bitmap::letter_height / static_cast<int>(letter_rows.size());
constexpr int dots_across = Bitmap::letter_width / dot_size;

}  // namespace

Bitmap::Bitmap(int width, int height, std::vector<Rgb> palette, Colour background)
    : width_(width),
      height_(height),
      palette_(std::move(palette)),
      pixels_(static_cast<std::size_t>(width) * height, background) {}

void Bitmap::fill(int left, int top, int width, int height, Colour colour) {
  const int from = std::clamp(left, 0, width_);
  const int to = std::clamp(left + width, from, width_);
  for (int y = std::max(top, 0); y < std::min(top + height, height_); ++y)
    std::fill(row(y) + from, row(y) + to, colour);
}

void Bitmap::write_number(int left, int top, std::string_view number, Colour colour) {
  for (const char letter : number) {
    if (const std::size_t shape = letters.find(letter); shape != std::string_view::npos)
      for (int y = 0; y < std::ssize(letter_rows); ++y)
        for (int x = 0; x < dots_across; ++x)
          if (letter_rows[y][shape * dots_across + x] == '#')
            fill(left + x * dot_size, top + y * dot_size, dot_size, dot_size, colour);
    left += letter_width;
  }
}

std::string Bitmap::to_png() const {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = width_;
  image.height = height_;
  image.format = PNG_FORMAT_RGB_COLORMAP;
  image.flags = PNG_IMAGE_FLAG_FAST;
  image.colormap_entries = palette_.size();
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, /*convert_to_8_bit=*/0, pixels_.data(),
                                /*row_stride=*/0, palette_.data()) == 0)
    throw std::runtime_error(std::string("libpng: ") + image.message);
  return bytes.substr(0, size);
}

std::string data_url(std::string_view png) {
  constexpr std::string_view base64 =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string url = "data:image/png;base64,";
  for (std::size_t first = 0; first < png.size(); first += 3) {
    const std::string_view bytes = png.substr(first, 3);
    std::uint32_t bits = 0;
    for (std::size_t n = 0; n < bytes.size(); ++n)
      bits |= std::uint32_t{static_cast<std::uint8_t>(bytes[n])} << (16 - 8 * n);
    for (std::size_t n = 0; n < 4; ++n)
      url += n <= bytes.size() ? base64[(bits >> (18 - 6 * n)) % 64] : '=';
  }
  return url;
}

}  // namespace septa::report
