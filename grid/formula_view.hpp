#pragma once
// A field value as kernels see it.

#include "grid/geometry.hpp"
#include "grid/surface_view.hpp"
#include "grid/variables.hpp"

namespace septa {

struct CellDataView {
  const double* values;
  Box box;  ///< in the whole grid
  bool on_faces;
  bool is_lent = true;  ///< a layer that has pinched out reads its lender's value
};

/// Where a formula is evaluated.
template <class T>
struct Site {
  std::array<T, 3> position;
  T time;
  Cell cell;
  /// On a face between cells, data is interpolated along this axis, with this weight from below.
  int across = -1;
  double share_below = 0;
  Index boundary_face = -1;  ///< if variables are wanted there, and not in the cell
  int replaced = -1;         ///< the variable for which `replacement` stands
  T replacement{};
  bool spans_stretch = false;  ///< intervals then cover each variable from its start to its end
  int seed = -1;               ///< the variable that a dual number is differentiated by

  SEPTA_HD Site(Point point, double when, Cell in)
      : position{T(point[0]), T(point[1]), T(point[2])}, time(when), cell(in) {}

  /// With the replacement as the variable of differentiation.
  SEPTA_HD Site seeded() const {
    Site site = *this;
    site.replacement.derivative[0] = 1;
    return site;
  }

  /// The same place, in another type of number.
  template <class Other>
  SEPTA_HD Site<Other> as() const {
    Site<Other> site({value_of(position[0]), value_of(position[1]), value_of(position[2])},
                     value_of(time), cell);
    site.boundary_face = boundary_face;
    site.replaced = replaced;
    site.replacement = Other(value_of(replacement));
    site.seed = seed;
    return site;
  }
};

/// Gives a dual number its derivative, and leaves other numbers as they are.
template <class T>
SEPTA_HD void set_derivative(T& /*number*/, double /*derivative*/) {}

struct FormulaView {
  const Instruction* code = nullptr;
  int length = 0;
  const SeriesView* series = nullptr;
  const CellDataView* data = nullptr;
  const SurfaceView* surfaces = nullptr;
  const Variable* variables = nullptr;
  CellView<const int> filling{};  ///< as of Geometry
  CellView<const std::uint8_t> cutting{};
  Int3 first{};
  Int3 global_cells{};
  std::array<bool, 3> wraps{};
  LayerView layers{};

  template <class T>
  SEPTA_OUT_OF_LINE SEPTA_HD T operator()(const Site<T>& site) const {
    const Int3 home{first[0] + site.cell.i, first[1] + site.cell.j, first[2] + site.cell.k};
    Int3 cell = home;
    if (layers.lender != nullptr) cell[layers.axis] += layers.lender[site.cell];
    // Counting one spare cell along each axis gives the last faces numbers of their own.
    const Box numbering{{0, 0, 0}, {global_cells[0] + 1, global_cells[1] + 1, global_cells[2] + 1}};
    return run_formula<T>(
        code, length, series, numbering.packed_index(cell), [&](Instruction step) {
          if (step.op == Op::t) return site.time;
          if (step.op == Op::scalar) return variable(step.slot, site);
          if (step.op == Op::surface) return surfaces[step.slot](site.position);
          if (step.op == Op::solid) return T(filling == nullptr ? -1.0 : filling[site.cell]);
          if (step.op != Op::cell_data) return coordinate(coordinate_axis(step.op), site);
          double own = read(data[step.slot], data[step.slot].is_lent ? cell : home);
          if (std::isnan(own) && cutting != nullptr) {
            const Int3 by = Cutting::to_donor(cutting[site.cell]);
            own = read(data[step.slot], {cell[0] + by[0], cell[1] + by[1], cell[2] + by[2]});
          }
          if (site.across < 0 || data[step.slot].on_faces) return T(own);
          Int3 below = cell;
          --below[site.across];
          return T(own + site.share_below * (read(data[step.slot], below) - own));
        });
  }

  /// A site's position is nominal.
  template <class T>
  SEPTA_HD T coordinate(int axis, const Site<T>& site) const {
    if (axis != layers.axis) return site.position[axis];
    const T offset =
        apply_binary(Op::subtract, site.position[axis], T(layers.centre[site.cell.along(axis)]));
    return apply_binary(Op::add, T(layers.elevation[site.cell]),
                        apply_binary(Op::multiply, T(layers.stretch[site.cell]), offset));
  }

  SEPTA_HD double read(const CellDataView& source, Int3 cell) const {
    for (int axis = 0; axis < 3; ++axis) {
      if (wraps[axis]) cell[axis] = (cell[axis] + global_cells[axis]) % global_cells[axis];
      if (cell[axis] < source.box.begin[axis]) cell[axis] = source.box.begin[axis];
      if (cell[axis] >= source.box.end[axis]) cell[axis] = source.box.end[axis] - 1;
    }
    return source.values[source.box.packed_index(cell)];
  }

  template <class T>
  SEPTA_HD T variable(int number, const Site<T>& site) const {
    if (number == site.replaced) return site.replacement;
    const Variable& field = variables[number];
    if constexpr (std::is_same_v<T, Interval>) {
      if (site.spans_stretch) return {field.start[site.cell], field.end[site.cell], 1};
    }
    double value = field.at(site.cell, value_of(site.time));
    if (site.boundary_face >= 0 && field.face_offset != nullptr)
      value += field.face_offset[site.boundary_face];
    T result(value);
    if (number == site.seed) set_derivative(result, field.share_of_end(value_of(site.time)));
    return result;
  }
};

}  // namespace septa
