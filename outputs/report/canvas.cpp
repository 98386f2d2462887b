#include "outputs/report/canvas.hpp"

#include <algorithm>
#include <cmath>

#include "grid/vectors.hpp"

namespace septa::report {
namespace {

constexpr int reach =
    2;  // in cells: a thin edge may stick out beyond the last centre that it holds

/// The most room that a plane may take on the page.
std::array<double, 2> room_for(double across, double up, int dimensions, Canvas::Size size) {
  const bool is_flat = across > 2.5 * up;
  if (size == Canvas::Size::large) return {1080, 480};
  if (size == Canvas::Size::film) return {is_flat ? 800.0 : 480.0, 360};
  // In 3-D, three planes share a row of the page.
  const double flat_width = is_flat ? 1080 : 490;
  const double height = dimensions == 3 ? 280 : 360;
  return {dimensions == 3 ? 280 : flat_width, up < 1.5 * across ? height : 400};
}

/// The solids that have a shape, at one time.
class PlacedSolids {
 public:
  PlacedSolids(const Problem& problem, double time) : grid_(problem.grid) {
    for (const Solid& solid : problem.solids)
      if (solid.has_shape()) shapes_.emplace_back(&solid.inside, solid.placement(time));
  }

  bool empty() const { return shapes_.empty(); }
  bool hold(Point point) const {
    return std::ranges::any_of(shapes_, [&](const auto& shape) {
      const Placement& place = shape.second;
      Point own = difference(point, place.offset);
      for (int a = 0; a < 3; ++a)
        if (const GridAxis& axis = grid_.axes[a]; axis.periodic)
          own[a] -= axis.length() * std::floor((own[a] - axis.faces.front()) / axis.length());
      const Point arm = difference(own, place.centre);
      for (int a = 0; a < 3 && place.turns; ++a)
        own[a] = place.centre[a] + dot(place.turn_back[a], arm);
      return std::abs(shape.first->at(own, 0)) > 0;
    });
  }

 private:
  const Grid& grid_;
  std::vector<std::pair<const FieldValue*, Placement>> shapes_;
};

/// The cells within reach of one that is masked otherwise.
std::vector<bool> cells_near_walls(const std::vector<double>& shown, int columns, int rows) {
  std::vector<bool> is_near(shown.size());
  for (int j = 0; j < rows; ++j)
    for (int i = 0; i < columns; ++i) {
      const Index cell = Index{j} * columns + i;
      const auto differs = [&](Index by) {
        return std::isnan(shown[cell]) != std::isnan(shown[cell - by]);
      };
      if (!(i > 0 && differs(1)) && !(j > 0 && differs(columns))) continue;
      for (int b = std::max(j - reach, 0); b < std::min(j + reach, rows); ++b)
        for (int a = std::max(i - reach, 0); a < std::min(i + reach, columns); ++a)
          is_near[Index{b} * columns + a] = true;
    }
  return is_near;
}

}  // namespace

std::vector<Rgb> Palette::of(ColourMap map) {
  std::vector<Rgb> palette = colours_of(map, levels);
  palette.insert(palette.end(), {{255, 255, 255}, {0, 0, 0}, {150, 150, 150}, {110, 110, 110}});
  return palette;
}

Canvas::Canvas(const Problem& problem, const ShownCells& cells, Size size)
    : problem_(problem), cells_(cells), density_(size == Size::film ? 1 : 2) {
  constexpr double thinnest = 16;
  const double when_stretched = problem.grid.layers ? 160 : 64;
  const double across = cells.axes()[0].length();
  const double up = cells.axes()[1].length();
  const auto [widest, tallest] = room_for(across, up, problem.grid.dimensions, size);
  const double pixels_per_unit = std::min(widest / across, tallest / up);
  const double short_side = std::min(across, up) * pixels_per_unit;
  const double least = short_side < thinnest ? when_stretched : short_side;
  width_ = static_cast<int>(std::lround(std::max(across * pixels_per_unit, least)));
  height_ = static_cast<int>(std::lround(std::max(up * pixels_per_unit, least)));
  exaggeration_ = least / short_side;
  for (int axis = 0; axis < 2; ++axis) {
    under_[axis].resize(Index{density_} * (axis == 0 ? width_ : height_));
    for (int n = 0; n < std::ssize(under_[axis]); ++n)
      under_[axis][n] = cells.axes()[axis].locate(coordinate(axis, n));
  }
}

Frame Canvas::frame() const {
  return {{cells_.axes()[0].faces, Scale::Kind::linear},
          {cells_.axes()[1].faces, Scale::Kind::linear},
          width_,
          height_};
}

double Canvas::share(int axis, double coordinate) const {
  return (coordinate - cells_.axes()[axis].faces.front()) / cells_.axes()[axis].length();
}

double Canvas::coordinate(int axis, int pixel) const {
  const GridAxis& own = cells_.axes()[axis];
  return own.faces.front() +
         own.length() * (pixel + 0.5) / static_cast<double>(under_[axis].size());
}

Index Canvas::nearest_cell(int x, int y, const std::vector<double>& shown, bool masked) const {
  const auto& [across, up] = cells_.axes();
  const int own_i = under_[0][x];
  const int own_j = under_[1][y];
  Index nearest = -1;
  double least = HUGE_VAL;
  for (int j = std::max(own_j - reach, 0); j <= std::min(own_j + reach, up.cells() - 1); ++j)
    for (int i = std::max(own_i - reach, 0); i <= std::min(own_i + reach, across.cells() - 1);
         ++i) {
      const Index cell = Index{j} * across.cells() + i;
      if (std::isnan(shown[cell]) != masked) continue;
      const double distance = std::pow(across.centre(i) - coordinate(0, x), 2) +
                              std::pow(up.centre(j) - coordinate(1, y), 2);
      if (distance < least) nearest = cell;
      least = std::min(least, distance);
    }
  return nearest;
}

void Canvas::place_solids(double time, const std::vector<double>& shown) {
  patches_.clear();
  const PlacedSolids solids(problem_, time);
  if (solids.empty() || problem_.grid.layers) return;
  const Cut cut = cells_.cut();
  const auto hold = [&](double right, double up) {
    Point point{};
    point[cut.normal] = problem_.grid.axes[cut.normal].centre(cut.cell);
    point[cut.axes()[0]] = right;
    point[cut.axes()[1]] = up;
    return solids.hold(point);
  };
  const GridAxis& across = cells_.axes()[0];
  const GridAxis& up = cells_.axes()[1];
  const std::vector<bool> is_near = cells_near_walls(shown, across.cells(), up.cells());
  const bool has_other_masks =
      problem_.active.varies_in_space() || !std::ranges::all_of(problem_.solids, &Solid::has_shape);
  const auto columns = static_cast<int>(under_[0].size());
  const auto rows = static_cast<int>(under_[1].size());
  std::vector<bool> is_inside(Index{columns} * rows);
  for (int y = 0; y < rows; ++y)
    for (int x = 0; x < columns; ++x) {
      const Index cell = Index{under_[1][y]} * across.cells() + under_[0][x];
      const bool is_masked = std::isnan(shown[cell]);
      if (is_masked && has_other_masks &&
          !hold(across.centre(under_[0][x]), up.centre(under_[1][y])))
        continue;
      const bool inside = is_near[cell] ? hold(coordinate(0, x), coordinate(1, y)) : is_masked;
      is_inside[Index{y} * columns + x] = inside;
      if (inside || is_masked)
        patches_.push_back({x, y, inside == is_masked ? cell : nearest_cell(x, y, shown, inside)});
    }
  const auto inside_at = [&](int x, int y) -> bool {
    return is_inside[Index{std::clamp(y, 0, rows - 1)} * columns + std::clamp(x, 0, columns - 1)];
  };
  for (Patch& patch : patches_)
    for (const int by : {-density_, density_})
      patch.is_wall = patch.is_wall ||
                      (inside_at(patch.x, patch.y) &&
                       !(inside_at(patch.x + by, patch.y) && inside_at(patch.x, patch.y + by)));
}

Canvas::Painted Canvas::paint(Bitmap& image, const std::vector<double>& values,
                              const Scale& scale) const {
  const auto colour_of = [&](double value) -> Colour {
    if (std::isnan(value)) return Palette::masked;
    const Colour colour = Palette::at(scale.share(value));
    return density_ == 1 ? (colour + 2) / 5 * 5 : colour;
  };
  const auto columns = static_cast<int>(under_[0].size());
  const auto rows = static_cast<int>(under_[1].size());
  std::vector<Colour> colours(columns);
  Index hatched = 0;
  for (int y = 0; y < rows; ++y) {
    const double* row = values.data() + Index{under_[1][y]} * cells_.axes()[0].cells();
    for (int x = 0; x < columns && (y == 0 || under_[1][y] != under_[1][y - 1]); ++x)
      colours[x] =
          x > 0 && under_[0][x] == under_[0][x - 1] ? colours[x - 1] : colour_of(row[under_[0][x]]);
    Colour* pixels = image.row(rows - 1 - y);
    for (int x = 0; x < columns; ++x) {
      const bool is_masked = colours[x] == Palette::masked;
      hatched += is_masked ? 1 : 0;
      pixels[x] = is_masked && (x + y) % 16 < 3 ? Palette::hatching : colours[x];
    }
  }
  Painted painted;
  for (const Patch& patch : patches_) {
    Colour& pixel = image.row(rows - 1 - patch.y)[patch.x];
    hatched -= pixel >= Palette::masked ? 1 : 0;
    const Colour colour = colour_of(patch.cell < 0 ? NAN : values[patch.cell]);
    pixel = patch.is_wall ? Palette::ink : colour;
    painted.has_solids = painted.has_solids || pixel == Palette::masked;
  }
  painted.has_hatching = hatched > 0;
  return painted;
}

}  // namespace septa::report
