#include "outputs/report/frame.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "outputs/markup.hpp"

namespace septa::report {
namespace {

/// As many as have room side by side.
std::vector<Tick> level_ticks(const Scale& scale, int width) {
  int intervals = std::clamp(width / 50, 1, 10);
  std::vector<Tick> ticks = scale.ticks(intervals);
  while (intervals > 1 && label_width(ticks) * (std::ssize(ticks) - 1) > width)
    ticks = scale.ticks(--intervals);
  return ticks;
}

}  // namespace

int label_width(const std::vector<Tick>& ticks) {
  std::size_t letters = 0;
  for (const Tick& tick : ticks) letters = std::max(letters, tick.label.size());
  return 10 + 7 * static_cast<int>(letters);
}

Frame::Frame(const Scale& x, const Scale& y, int width, int height)
    : width_(width),
      height_(height),
      x_ticks_(level_ticks(x, width)),
      y_ticks_(height < 56 ? y.end_ticks() : y.ticks(std::min(height / 28, 7))),
      left_(20 + std::max(label_width(y_ticks_), 32)) {}

std::string Frame::grid_lines() const {
  std::string path;
  for (const Tick& tick : x_ticks_)
    path += fmt::format("M{:.1f} {}v{}", x_at(tick.share), top, height_);
  for (const Tick& tick : y_ticks_)
    path += fmt::format("M{} {:.1f}h{}", left_, y_at(tick.share), width_);
  return fmt::format(R"(<path class="grid" d="{}"/>)", path);
}

std::string Frame::around(const std::string& content, const std::string& x_name,
                          const std::string& y_name, int extra_width) const {
  const int bottom = top + height_;
  std::string svg = fmt::format(R"(<svg{3} width="{0}" height="{1}" viewBox="0 0 {0} {1}">{2})",
                                right() + extra_width, bottom + 38, content,
                                width_ > 400 ? R"( class="wide")" : "");
  std::string lines = fmt::format("M{} {}h{}v{}H{}z", left_, top, width_, height_, left_);
  for (const Tick& tick : x_ticks_) {
    lines += fmt::format("M{:.1f} {}v4", x_at(tick.share), bottom);
    svg += fmt::format(R"(<text class="x" x="{:.1f}" y="{}">{}</text>)", x_at(tick.share),
                       bottom + 13, tick.label);
  }
  for (const Tick& tick : y_ticks_) {
    lines += fmt::format("M{} {:.1f}h-4", left_, y_at(tick.share));
    svg += fmt::format(R"(<text class="y" x="{}" y="{:.1f}">{}</text>)", left_ - 7,
                       y_at(tick.share), tick.label);
  }
  svg += fmt::format(R"(<text class="name" x="{:.1f}" y="{}">{}</text>)", x_at(0.5), bottom + 29,
                     xml_escaped(x_name));
  svg += fmt::format(R"svg(<text class="name" transform="translate(9 {:.1f}) rotate(-90)">{})svg",
                     y_at(0.5), xml_escaped(y_name));
  return svg + fmt::format(R"(</text><path class="axes" d="{}"/></svg>)", lines);
}

}  // namespace septa::report
