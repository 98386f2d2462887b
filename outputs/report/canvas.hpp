#pragma once

#include "outputs/report/colour_map.hpp"
#include "outputs/report/frame.hpp"
#include "outputs/report/shown_cells.hpp"

namespace septa::report {

struct Colouring {
  Scale scale;
  ColourMap map = ColourMap::sequential;
};

/// A picture's palette is the colour map, then these.
struct Palette {
  static constexpr int levels = 251;  // odd, so that zero has the middle colour of a diverging map
  static constexpr Colour paper = levels;
  static constexpr Colour ink = levels + 1;
  static constexpr Colour masked = levels + 2;
  static constexpr Colour hatching = levels + 3;

  static std::vector<Rgb> of(ColourMap map);
  static Colour at(double share) { return std::min(static_cast<int>(share * levels), levels - 1); }
};

/// The pixels of a cut. Each has the colour of the cell that holds its centre, but along the wall
/// of a solid that of the nearest cell on its own side.
class Canvas {
 public:
  enum class Size { usual, large, film };

  /// Keeps references to both.
  Canvas(const Problem& problem, const ShownCells& cells, Size size);

  const ShownCells& cells() const { return cells_; }
  /// On the page. True to scale, unless that would leave a strip too thin to read.
  int width() const { return width_; }
  int height() const { return height_; }
  double exaggeration() const { return exaggeration_; }
  /// Pixels of the image to one of the page, for sharpness on dense screens.
  int density() const { return density_; }
  Frame frame() const;
  /// How far along an axis of the picture a coordinate lies.
  double share(int axis, double coordinate) const;

  /// Traces the solids that have a shape. `shown` is NaN in the cells that they or a mask cover.
  void place_solids(double time, const std::vector<double>& shown);

  struct Painted {
    bool has_hatching = false;
    bool has_solids = false;  ///< without values of their own
  };
  /// At the image's top left. A film has fewer colours, which makes its files smaller.
  Painted paint(Bitmap& image, const std::vector<double>& values, const Scale& scale) const;

 private:
  /// A pixel that is in a solid, or shows another cell than its own.
  struct Patch {
    int x = 0;
    int y = 0;
    Index cell = -1;
    bool is_wall = false;
  };

  /// Within two cells of a pixel's own, the nearest that is masked, or that is not; or -1.
  Index nearest_cell(int x, int y, const std::vector<double>& shown, bool masked) const;
  double coordinate(int axis, int pixel) const;

  const Problem& problem_;
  const ShownCells& cells_;
  int width_ = 0;
  int height_ = 0;
  double exaggeration_ = 1;  ///< of the shorter side
  int density_;
  std::array<std::vector<int>, 2> under_;  ///< the cell under each column and row, from below
  std::vector<Patch> patches_;
};

}  // namespace septa::report
