#include "outputs/report/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace septa::report {
namespace {

constexpr int bar_gap = 12;
constexpr int bar_width = 12;

int bar_height(const Canvas& canvas) { return std::max(canvas.height(), 64); }

std::vector<Tick> ticks_of_bar(const Canvas& canvas, const Colouring& colouring) {
  return colouring.scale.ticks(std::min(bar_height(canvas) / 16, 8));
}

/// What the bar and its labels add to the width.
int room_of_bar(const std::vector<Tick>& ticks) { return bar_gap + bar_width + label_width(ticks); }

void paint_bar(Bitmap& image, int left, int width) {
  for (int y = 0; y < image.height(); ++y)
    image.fill(left, y, width, 1, Palette::at(1 - (y + 0.5) / image.height()));
}

void paint_labelled_bar(Bitmap& image, const Canvas& canvas, const std::vector<Tick>& ticks) {
  const int left = canvas.density() * (canvas.width() + bar_gap);
  const int right = left + canvas.density() * bar_width;
  paint_bar(image, left, right - left);
  for (const Tick& tick : ticks) {
    const int y = static_cast<int>(std::lround((1 - tick.share) * (image.height() - 2)));
    image.fill(right - 5, y, 5, 2, Palette::ink);  // outside the bar, it would read as a minus sign
    const int top = std::clamp(y - 6, 0, image.height() - Bitmap::letter_height);
    image.write_number(right + 10, top, tick.label, Palette::ink);
  }
}

/// The page has a bar with the browser's own letters.
std::string with_axes_and_bar(const Canvas& canvas, std::string svg, const Overlay& overlay,
                              ColourMap map, const std::vector<Tick>& ticks) {
  const Frame frame = canvas.frame();
  Bitmap bar(1, Palette::levels, Palette::of(map), Palette::paper);
  paint_bar(bar, 0, 1);
  const int left = frame.right() + bar_gap;
  // Beside a thin plane, the bar reaches down past the axis.
  const int height = std::min(bar_height(canvas), canvas.height() + 30);
  svg += fmt::format(
      R"(<image x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none" href="{}"/>)", left,
      Frame::top, bar_width, height, data_url(bar.to_png()));
  for (const Tick& tick : ticks)
    svg += fmt::format(
        R"(<path class="axes" d="M{0} {1:.1f}h3"/><text x="{2}" y="{1:.1f}">{3}</text>)",
        left + bar_width, Frame::top + (1 - tick.share) * height, left + bar_width + 6, tick.label);
  const std::array<int, 2> axes = canvas.cells().cut().axes();
  return frame.around(svg + overlay.svg, axis_names.at(axes[0]), axis_names.at(axes[1]),
                      room_of_bar(ticks));
}

struct Extremes {
  double least = NAN;
  double most = NAN;

  void include(const std::vector<double>& values) {
    for (const double value : values) {
      least = std::fmin(least, value);
      most = std::fmax(most, value);
    }
  }
};

std::string remark_on(const Canvas& canvas, Extremes range, const Scale& scale,
                      Canvas::Painted painted) {
  const auto [least, most] = range;
  std::string remark;
  if (least == most) remark = fmt::format("{} everywhere.", short_number(least));
  if (least < most) remark = fmt::format("From {} to {}.", short_number(least), short_number(most));
  if (scale.is_logarithmic()) remark += " Log scale.";
  if (scale.cuts_off(least) || scale.cuts_off(most))
    remark += " The extremes lie beyond the colour bar.";
  if (painted.has_solids) remark += " Solids are grey.";
  if (painted.has_hatching) remark += " Hatched cells are masked.";
  if (canvas.cells().is_cropped()) remark += " The coarse outer cells are left out.";
  if (canvas.exaggeration() > 1.01)
    remark += fmt::format(
        " Not to scale: {} is stretched {} times.",
        axis_names.at(canvas.cells().cut().axes()[canvas.height() < canvas.width() ? 1 : 0]),
        short_number(canvas.exaggeration(), 3));
  return remark;
}

}  // namespace

Picture draw(const Canvas& canvas, const std::vector<double>& values, const Colouring& colouring,
             const std::string& title, const Overlay& overlay) {
  const std::vector<Tick> ticks = ticks_of_bar(canvas, colouring);
  const int width = canvas.width() + room_of_bar(ticks);
  Bitmap image(canvas.density() * width, canvas.density() * bar_height(canvas),
               Palette::of(colouring.map), Palette::paper);
  const Canvas::Painted painted = canvas.paint(image, values, colouring.scale);
  paint_labelled_bar(image, canvas, ticks);
  std::string png = image.to_png();
  // The page shows only the plane of the file.
  const std::string window = fmt::format(
      R"(<svg x="{}" y="{}" width="{}" height="{}"><image width="{}" height="{}" href="{}"/></svg>)",
      canvas.frame().left(), Frame::top, canvas.width(), canvas.height(), width, bar_height(canvas),
      data_url(png));
  Extremes range;
  range.include(values);
  return {std::move(png),
          make_figure(title, with_axes_and_bar(canvas, window, overlay, colouring.map, ticks),
                      remark_on(canvas, range, colouring.scale, painted) + overlay.remark)};
}

/// The shots lie one below the other, and the page's style moves them past a window.
Figure draw_film(const Canvas& canvas, const std::vector<double>& times,
                 const std::function<std::vector<double>(std::size_t)>& prepare,
                 const Colouring& colouring, const std::string& title, const Overlay& overlay) {
  const std::size_t pitch = canvas.height() + 2 * Frame::top;
  const auto count = static_cast<double>(times.size());
  std::string strip = fmt::format(
      R"(<svg x="{}" width="{}" height="{}"><g class="film" style="--end:-{}px;)"
      R"svg(animation-duration:{:.1f}s;animation-timing-function:steps({})">)svg",
      canvas.frame().left(), canvas.width(), Frame::top + canvas.height(), pitch * times.size(),
      std::clamp(count / 8, std::min(count / 2, 3.0), 8.0), times.size());
  Extremes range;
  Canvas::Painted painted;
  for (std::size_t n = 0; n < times.size(); ++n) {
    const std::vector<double> values = prepare(n);
    range.include(values);
    Bitmap image(canvas.width(), canvas.height(), Palette::of(colouring.map), Palette::paper);
    painted = canvas.paint(image, values, colouring.scale);
    strip += fmt::format(
        R"(<text class="time" y="{}">t = {}</text><image y="{}" width="{}" height="{}" href="{}"/>)",
        n * pitch + Frame::top / 2 - 1, short_number(times[n], 4), n * pitch + Frame::top,
        canvas.width(), canvas.height(), data_url(image.to_png()));
  }
  return make_figure(title,
                     with_axes_and_bar(canvas, strip + "</g></svg>", overlay, colouring.map,
                                       ticks_of_bar(canvas, colouring)) +
                         R"(<label class="remark"><input type="checkbox"/> Pause</label>)",
                     remark_on(canvas, range, colouring.scale, painted) + overlay.remark);
}

}  // namespace septa::report
