#include "outputs/report/picture.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "outputs/report/frame.hpp"

namespace septa::report {
namespace {

// A palette is the colour map, then these four.
constexpr int levels = 251;  // odd, so that zero has the middle colour of a diverging map
constexpr Colour paper = levels;
constexpr Colour ink = levels + 1;
constexpr Colour masked = levels + 2;
constexpr Colour hatching = levels + 3;

/// Pixels of the image to one of the page, for sharpness on dense screens.
constexpr int density = 2;
constexpr int bar_gap = 12;
constexpr int bar_width = 12;
constexpr int least_bar_height = 64;

std::vector<Rgb> palette_of(ColourMap map) {
  std::vector<Rgb> palette = colours_of(map, levels);
  palette.insert(palette.end(), {{255, 255, 255}, {0, 0, 0}, {150, 150, 150}, {110, 110, 110}});
  return palette;
}

Colour colour_at(double share) { return std::min(static_cast<int>(share * levels), levels - 1); }

/// The size of a plane on the page, in pixels.
struct Shape {
  int width = 0;
  int height = 0;
  double exaggeration = 1;  ///< of the shorter side

  int bar_height() const { return std::max(height, least_bar_height); }
};

/// True to scale, unless that would leave a strip too thin to read.
Shape shape_of(double across, double up, int dimensions, bool is_large) {
  constexpr double thinnest = 16;
  constexpr double when_stretched = 64;
  // In 3-D, three planes share a row of the page.
  const double flat_width = across > 2.5 * up ? 1080 : 460;
  const double usual_width = dimensions == 3 ? 280 : flat_width;
  const double usual_height = up < 1.5 * across ? 280 : 400;
  const double widest = is_large ? 1080 : usual_width;
  const double tallest = is_large ? 480 : usual_height;
  const double pixels_per_unit = std::min(widest / across, tallest / up);
  const double short_side = std::min(across, up) * pixels_per_unit;
  const double least = short_side < thinnest ? when_stretched : short_side;
  const auto pixels = [&](double length) {
    return static_cast<int>(std::lround(std::max(length * pixels_per_unit, least)));
  };
  return {pixels(across), pixels(up), least / short_side};
}

std::vector<int> cells_under_pixels(const GridAxis& axis, int pixels) {
  std::vector<int> cells(pixels);
  for (int n = 0; n < pixels; ++n)
    cells[n] = axis.locate(axis.faces.front() + axis.length() * (n + 0.5) / pixels);
  return cells;
}

void paint_cells(Bitmap& image, const Shape& shape, const Grid& grid, const Plane& plane,
                 const Scale& scale) {
  const GridAxis& across = grid.axes[plane.axes[0]];
  const std::vector<int> columns = cells_under_pixels(across, density * shape.width);
  const std::vector<int> rows =
      cells_under_pixels(grid.axes[plane.axes[1]], density * shape.height);
  const int width = static_cast<int>(columns.size());
  const int height = static_cast<int>(rows.size());
  std::vector<Colour> colours(width);
  for (int n = 0; n < height; ++n) {
    if (n == 0 || rows[n] != rows[n - 1])
      for (int x = 0; x < width; ++x) {
        const double value = plane.values[Index{rows[n]} * across.cells() + columns[x]];
        colours[x] = std::isnan(value) ? masked : colour_at(scale.share(value));
      }
    Colour* pixels = image.row(height - 1 - n);
    for (int x = 0; x < width; ++x)
      pixels[x] = colours[x] == masked && (x + n) % 16 < 3 ? hatching : colours[x];
  }
}

void paint_bar(Bitmap& image, int left, int width) {
  for (int y = 0; y < image.height(); ++y)
    image.fill(left, y, width, 1, colour_at(1 - (y + 0.5) / image.height()));
}

std::string picture_file(const Shape& shape, const Grid& grid, const Plane& plane,
                         const Colouring& colouring, const std::vector<Tick>& ticks) {
  const int bar_left = density * (shape.width + bar_gap);
  const int bar_right = bar_left + density * bar_width;
  Bitmap image(bar_right + density * label_width(ticks), density * shape.bar_height(),
               palette_of(colouring.map), paper);
  paint_cells(image, shape, grid, plane, colouring.scale);
  paint_bar(image, bar_left, bar_right - bar_left);
  for (const Tick& tick : ticks) {
    const int y = static_cast<int>(std::lround((1 - tick.share) * (image.height() - 2)));
    image.fill(bar_right - 5, y, 5, 2, ink);  // outside the bar, it would read as a minus sign
    const int top = std::clamp(y - 6, 0, image.height() - Bitmap::letter_height);
    image.write_number(bar_right + 10, top, tick.label, ink);
  }
  return image.to_png();
}

/// The page shows only the plane of the file, and has a bar with the browser's own letters.
std::string svg_of(const std::string& png, const Shape& shape, const Frame& frame, ColourMap map,
                   const std::vector<Tick>& ticks) {
  std::string svg = fmt::format(
      R"(<svg x="{0}" y="{1}" width="{2}" height="{3}"><image width="{4}" height="{5}" )"
      R"(href="{6}"/></svg>)",
      frame.left(), Frame::top, shape.width, shape.height,
      shape.width + bar_gap + bar_width + label_width(ticks), shape.bar_height(), data_url(png));
  Bitmap bar(1, levels, palette_of(map), paper);
  paint_bar(bar, 0, 1);
  const int left = frame.right() + bar_gap;
  // Beside a thin plane, the bar reaches down past the axis.
  const int height = std::min(shape.bar_height(), shape.height + 30);
  svg += fmt::format(
      R"(<image x="{}" y="{}" width="{}" height="{}" preserveAspectRatio="none" href="{}"/>)", left,
      Frame::top, bar_width, height, data_url(bar.to_png()));
  for (const Tick& tick : ticks)
    svg += fmt::format(
        R"(<path class="axes" d="M{0} {1:.1f}h3"/><text x="{2}" y="{1:.1f}">{3}</text>)",
        left + bar_width, Frame::top + (1 - tick.share) * height, left + bar_width + 6, tick.label);
  return svg;
}

std::string remark_on(const Plane& plane, const Scale& scale, const Shape& shape) {
  double least = NAN;
  double most = NAN;
  bool has_mask = false;
  for (const double value : plane.values) {
    least = std::fmin(least, value);
    most = std::fmax(most, value);
    has_mask = has_mask || std::isnan(value);
  }
  std::string remark;
  if (least == most) remark = fmt::format("{} everywhere.", short_number(least));
  if (least < most) remark = fmt::format("From {} to {}.", short_number(least), short_number(most));
  if (scale.is_logarithmic()) remark += " Log scale.";
  if (scale.cuts_off(least) || scale.cuts_off(most))
    remark += " The extremes lie beyond the colour bar.";
  if (has_mask) remark += " Hatched cells are masked.";
  if (shape.exaggeration > 1.01)
    remark += fmt::format(" Not to scale: {} is stretched {} times.",
                          axis_names.at(plane.axes[shape.height < shape.width ? 1 : 0]),
                          short_number(shape.exaggeration, 3));
  return remark;
}

/// Paths go on past a periodic side, so each stretch is drawn in the lap that holds its middle.
std::string svg_of_paths(const Grid& grid, const Plane& plane, const Frame& frame,
                         const Table& paths) {
  constexpr int most_paths = 400;
  constexpr int most_stretches = 100000;
  const std::vector<double>& particles = paths[0].second;
  const auto share = [&](std::size_t row, int n) {
    const GridAxis& axis = grid.axes[plane.axes[n]];
    return (paths[2 + plane.axes[n]].second[row] - axis.faces.front()) / axis.length();
  };
  const auto every = 1 + static_cast<Index>(particles.empty() ? 0 : particles.back()) / most_paths;
  std::string lines;
  std::string starts;
  std::array<double, 2> pen{};
  for (std::size_t row = 0, from = 0, stretches = 0; row < particles.size(); ++row) {
    if (static_cast<Index>(particles[row]) % every != 0) continue;
    const bool is_first = row == 0 || particles[row - 1] != particles[row];
    const bool is_last = row + 1 == particles.size() || particles[row + 1] != particles[row];
    if (is_first) from = row;
    const auto pixel = [&](std::size_t at) {
      std::array<double, 2> shares{};
      for (int n = 0; n < 2; ++n)
        shares[n] = grid.axes[plane.axes[n]].periodic
                        ? share(at, n) - std::floor((share(from, n) + share(row, n)) / 2)
                        : std::clamp(share(at, n), 0.0, 1.0);
      return std::array{frame.x_at(shares[0]), frame.y_at(shares[1])};
    };
    const auto begin = pixel(from);
    const auto end = pixel(row);
    if (is_first) starts += fmt::format("M{:.1f} {:.1f}h0", end[0], end[1]);
    const bool is_short = std::hypot(end[0] - begin[0], end[1] - begin[1]) < 2;
    if (is_first || (is_short && !is_last) || ++stretches > most_stretches) continue;
    if (begin != pen) lines += fmt::format("M{:.1f} {:.1f}", begin[0], begin[1]);
    lines += fmt::format("L{:.1f} {:.1f}", end[0], end[1]);
    pen = end;
    from = row;
  }
  return fmt::format(R"(<path class="paths" d="{}"/><path class="starts" d="{}"/>)", lines, starts);
}

/// `paths` may be null.
Picture picture_of(const Grid& grid, const Plane& plane, const Colouring& colouring,
                   const std::string& title, const Table* paths) {
  const GridAxis& across = grid.axes[plane.axes[0]];
  const GridAxis& up = grid.axes[plane.axes[1]];
  const Shape shape = shape_of(across.length(), up.length(), grid.dimensions, paths != nullptr);
  const std::vector<Tick> ticks = colouring.scale.ticks(std::min(shape.bar_height() / 16, 8));
  std::string png = picture_file(shape, grid, plane, colouring, ticks);
  const Frame frame({across.faces, Scale::Kind::linear}, {up.faces, Scale::Kind::linear},
                    shape.width, shape.height);
  std::string content = svg_of(png, shape, frame, colouring.map, ticks);
  std::string remark = remark_on(plane, colouring.scale, shape);
  if (paths != nullptr) {
    content += svg_of_paths(grid, plane, frame, *paths);
    remark += " The paths start at the black dots.";
  }
  const std::string svg =
      frame.around(content, axis_names.at(plane.axes[0]), axis_names.at(plane.axes[1]),
                   bar_gap + bar_width + label_width(ticks));
  return {std::move(png), make_figure(title, svg, remark)};
}

}  // namespace

Picture draw(const Grid& grid, const Plane& plane, const Colouring& colouring,
             const std::string& title) {
  return picture_of(grid, plane, colouring, title, nullptr);
}

Figure draw_with_paths(const Grid& grid, const Plane& plane, const Colouring& colouring,
                       const std::string& title, const Table& paths) {
  return picture_of(grid, plane, colouring, title, &paths).figure;
}

}  // namespace septa::report
