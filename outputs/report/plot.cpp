#include "outputs/report/plot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "outputs/markup.hpp"
#include "outputs/report/frame.hpp"

namespace septa::report {
namespace {

/// Okabe and Ito's colours, which readers with colour blindness can tell apart, less their yellow.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#56b4e9", "#000000"};

std::vector<double> gather(std::span<const Series> all, double Sample::*coordinate) {
  std::vector<double> values;
  for (const Series& series : all)
    for (const Sample& sample : series.trace.samples()) values.push_back(sample.*coordinate);
  return values;
}

std::string marks(const Series& series, const char* colour, const Frame& frame, const Scale& x,
                  const Scale& y) {
  const bool is_line = series.style == Series::Style::line && series.trace.samples().size() > 1;
  std::string circles;
  std::string path;
  bool is_joined = false;
  for (const Sample& sample : series.trace.samples()) {
    if (!x.can_show(sample.x) || !y.can_show(sample.y)) {
      is_joined = false;
      continue;
    }
    const double across = frame.x_at(x.share(sample.x));
    const double down = frame.y_at(y.share(sample.y));
    if (is_line)  // "h0" makes a dot of a sample between two gaps
      path += fmt::format("{}{:.1f} {:.1f}{}", is_joined ? 'L' : 'M', across, down,
                          is_joined ? "" : "h0");
    else
      circles += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"/>)", across, down);
    is_joined = true;
  }
  return is_line ? fmt::format(R"(<path class="curve" stroke="{}" d="{}"/>)", colour, path)
                 : fmt::format(R"(<g fill="{}">{}</g>)", colour, circles);
}

/// What the upright axis covers. If the first few steps, or the first 2% of the time, reach over
/// twice as far as the rest spans, they are left out, and `cut` is the farthest of them.
struct Extent {
  std::vector<double> values;
  double cut = NAN;
};

Extent extent_of(const Plot& plot, std::span<const Series> part) {
  Extent whole{gather(part, &Sample::y)};
  if (!plot.may_cut_start) return whole;
  std::vector<double> early;
  std::vector<double> late;
  for (const Series& series : part) {
    const std::vector<Sample>& samples = series.trace.samples();
    if (samples.size() < 8) return whole;
    const double end_of_start =
        std::max(std::lerp(samples.front().x, samples.back().x, 0.02), samples[2].x);
    for (const Sample& sample : samples)
      if (std::isfinite(sample.y)) (sample.x > end_of_start ? late : early).push_back(sample.y);
  }
  if (late.empty() || Scale(late, plot.y_scale).is_logarithmic()) return whole;
  const auto [least, most] = std::ranges::minmax(late);
  const double middle = (least + most) / 2;
  Extent extent{late};
  for (const double value : early)
    if (std::abs(value - middle) <= 2.5 * (most - least))
      extent.values.push_back(value);
    else if (!(std::abs(value - middle) < std::abs(extent.cut - middle)))
      extent.cut = value;
  return std::isnan(extent.cut) ? whole : extent;
}

Figure draw_part(const Plot& plot, std::span<const Series> part) {
  const Scale x(gather(part, &Sample::x), plot.x_scale);
  const Extent extent = extent_of(plot, part);
  Scale y(extent.values, std::isnan(extent.cut) ? plot.y_scale : Scale::Kind::linear);
  y.add_margin(0.04);
  const Frame frame(x, y, 310, 200);
  std::string content = frame.grid_lines();
  // The first series is drawn last, on top.
  for (std::size_t n = part.size(); n-- > 0;) content += marks(part[n], colours.at(n), frame, x, y);
  std::string key;
  for (std::size_t n = 0; n < part.size(); ++n)
    if (!part[n].name.empty())
      key += fmt::format(R"(<span class="key"><i{} style="background:{}"></i>{}</span>)",
                         part[n].style == Series::Style::points ? R"( class="dot")" : "",
                         colours.at(n), xml_escaped(part[n].name));
  return make_figure(plot.title,
                     frame.around(content, plot.x_name, y.is_logarithmic() ? "log scale" : "", 22) +
                         R"(<div class="remark">)" + key + "</div>",
                     std::isnan(extent.cut) ? ""
                                            : fmt::format("The start reaches {}, beyond the axis.",
                                                          short_number(extent.cut, 4)));
}

}  // namespace

std::vector<Figure> draw(const std::vector<Plot>& plots) {
  std::vector<Figure> figures;
  for (const Plot& plot : plots)
    for (std::span rest(plot.series); !rest.empty();) {
      const auto part = rest.first(std::min(rest.size(), colours.size()));
      if (std::ranges::any_of(gather(part, &Sample::y), [](double y) { return std::isfinite(y); }))
        figures.push_back(draw_part(plot, part));
      rest = rest.subspan(part.size());
    }
  return figures;
}

}  // namespace septa::report
