#pragma once

#include "grid/field_view.hpp"
#include "kernels/subdomain.hpp"

namespace septa {

/// One axis of a subdomain, indexed by local position. Past a boundary the cells are mirrored.
struct AxisGeometry {
  const double* face = nullptr;  ///< the low face of each cell
  const double* centre = nullptr;
  const double* width = nullptr;
  const double* spacing = nullptr;  ///< from the previous centre to this one
  const double* inverse_width = nullptr;
  const double* inverse_spacing = nullptr;
  double length = 0;  ///< of the whole axis
};

/// What fills a place, if it is no solid's number.
inline constexpr int no_solid = -1;
inline constexpr int inactive = -2;  ///< also beyond a boundary

/// How a wall cuts a cell. One whose centre is in a solid is *hidden*: it takes part, but results
/// leave it out, and it borrows its data from a *donor* nearby.
struct Cutting {
  static constexpr std::uint8_t none = 0;
  static constexpr std::uint8_t shown = 1;

  SEPTA_HD static std::uint8_t hidden(Int3 to_donor) {
    return static_cast<std::uint8_t>(15 + to_donor[0] + 3 * to_donor[1] + 9 * to_donor[2]);
  }
  SEPTA_HD static Int3 to_donor(std::uint8_t code) {
    if (code <= shown) return {};
    return {(code - 2) % 3 - 1, (code - 2) / 3 % 3 - 1, (code - 2) / 9 - 1};
  }
};

/// Where the cells of Layers truly lie.
struct LayerView {
  int axis = -1;                       ///< none without layers
  const double* centre = nullptr;      ///< the nominal ones, by position
  CellView<const double> elevation{};  ///< of each centre
  CellView<const double> stretch{};    ///< true height over nominal
  CellView<const int> lender{};        ///< null unless some layer pinches out
};

/// A subdomain's metric, as kernels see it. A thickness weights its areas and volumes: that of a
/// plate or an aquifer, 2πx on an axisymmetric grid, or 4πx² on a spherical one; times the share
/// that solids leave open.
struct Geometry {
  Subdomain domain;
  std::array<AxisGeometry, 3> axes;
  /// The cell's mean, then a field for each side. Null if uniform; it is then the width along z.
  CellView<const double> thickness{};
  CellView<const double> mask{};  ///< 1 in cells that take part, else 0; null if all do
  /// The number of the solid that holds each cell's centre, or a negative one; null without masks.
  CellView<const int> filling{};
  CellView<const std::uint8_t> cutting{};  ///< null without shapes
  Index side_stride = 0;  ///< between the fields of `thickness`; 0 if it has only the first
  LayerView layers{};     ///< their stretch is the thickness

  SEPTA_HD const AxisGeometry& axis(int number) const {
    return number == 0 ? axes[0] : (number == 1 ? axes[1] : axes[2]);
  }
  SEPTA_HD double width(Cell cell, int along) const { return axis(along).width[cell.along(along)]; }
  SEPTA_HD Point centre(Cell cell) const {
    return {axes[0].centre[cell.i], axes[1].centre[cell.j], axes[2].centre[cell.k]};
  }
  /// The true width and centre, where those above are nominal.
  SEPTA_HD double extent(Cell cell, int along) const {
    return along == layers.axis ? width(cell, along) * thickness[cell] : width(cell, along);
  }
  SEPTA_HD double position(Cell cell, int along) const {
    return along == layers.axis ? layers.elevation[cell] : axis(along).centre[cell.along(along)];
  }
  /// The cross-section normal to an axis, without any varying thickness.
  SEPTA_HD double flat_area(Cell cell, int normal) const {
    return width(cell, (normal + 1) % 3) * width(cell, (normal + 2) % 3);
  }
  /// The cell's mean cross-section.
  SEPTA_HD double area(Cell cell, int normal) const {
    const double flat = flat_area(cell, normal);
    return thickness == nullptr || normal == layers.axis ? flat : flat * thickness[cell];
  }
  SEPTA_HD double side_thickness(Cell cell, int side) const {
    return thickness[(side + 1) * side_stride + cell];
  }
  /// The area of a face, as this cell has it: the thickness may jump there.
  SEPTA_HD double face_area(Cell cell, int side) const {
    const double flat = flat_area(cell, axis_of(side));
    return thickness == nullptr || axis_of(side) == layers.axis ? flat
                                                                : flat * side_thickness(cell, side);
  }
  SEPTA_HD double volume(Cell cell) const {
    const double flat = flat_area(cell, 0);
    return (thickness == nullptr ? flat : flat * thickness[cell]) * width(cell, 0);
  }

  /// False in masked cells and beyond a boundary.
  SEPTA_HD bool is_active(Cell cell) const {
    return mask == nullptr ? domain.is_cell(cell.ijk()) : mask[cell] != 0;
  }
  /// The same, for a cell known to lie in the interior.
  SEPTA_HD bool is_unmasked(Index cell) const { return mask == nullptr || mask[cell] != 0; }
  SEPTA_HD bool is_cut(Index cell) const { return cutting != nullptr && cutting[cell] != 0; }
  SEPTA_HD bool is_hidden(Index cell) const {
    return cutting != nullptr && cutting[cell] > Cutting::shown;
  }
  SEPTA_HD bool is_shown(Cell cell) const { return is_active(cell) && !is_hidden(cell); }
  /// True if a field runs smoothly from one cell to another.
  SEPTA_HD bool continues(Cell from, Cell to) const {
    return is_shown(to) && (filling == nullptr || filling[to] == filling[from]);
  }
  /// The cell itself, unless it is hidden.
  SEPTA_HD Cell donor(Cell cell) const {
    if (!is_hidden(cell)) return cell;
    const Int3 by = Cutting::to_donor(cutting[cell]);
    return domain.cell(cell.i + by[0], cell.j + by[1], cell.k + by[2]);
  }
  /// Where a cell's data is sampled.
  SEPTA_HD Point sample_point(Cell cell) const {
    const Cell from = donor(cell);
    Point point = centre(from);
    for (int a = 0; from.at != cell.at && a < 3; ++a) {
      const int place = domain.first[a] + from.along(a);
      point[a] += axis(a).length * (place < 0 ? 1 : (place >= domain.global_cells[a] ? -1 : 0));
    }
    return point;
  }
  /// The centre of the low face along an axis.
  SEPTA_HD Point face_centre(Cell cell, int normal) const {
    Point point = centre(cell);
    point[normal] = axis(normal).face[cell.along(normal)];
    return point;
  }
  /// The same cells, with all their room. A uniform thickness stays.
  Geometry uncut() const {
    Geometry whole = *this;
    whole.thickness = nullptr;
    return whole;
  }

  SEPTA_HD Cell neighbour(Cell cell, int side) const {
    return domain.shifted(cell, axis_of(side), is_high(side) ? 1 : -1);
  }
  /// The cell with which the face on this side is stored.
  SEPTA_HD Cell face(Cell cell, int side) const {
    return is_high(side) ? neighbour(cell, side) : cell;
  }
};

SEPTA_HD constexpr unsigned all_axes(int dimensions) { return (1U << dimensions) - 1; }

/// A point, and the cell whose data applies there.
struct Location {
  Point position{};
  Int3 cell{};
  unsigned spans = 0;  ///< a bit for each axis along which it stands for that cell's whole width
};

}  // namespace septa
