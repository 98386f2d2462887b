#pragma once

#include "grid/cut_cells.hpp"

namespace septa {

/// The kernels that turn cuts into a Geometry. Those that write a field fill its halo.
template <class B>
struct CutMetric {
  /// An active cell's filling is that of `whole`, in which the conductors are solids too. `cutting`
  /// may be null. Returns how many of the cells are active.
  static double mark_cells(const CutView& cut, const CutView& whole, const Box& cells,
                           CellView<double> mask, CellView<int> filling,
                           CellView<std::uint8_t> cutting);
  /// Writes the open shares as a thickness, or multiplies one by them.
  static void weigh(const CutView& cut, const Geometry& geometry, const Box& cells,
                    bool has_thickness, double* thickness);
  /// A small cell would hold explicit steps back. It borrows volume, so the total stays exact.
  static void lend_volume(const Geometry& geometry, double least, CellView<double> thickness);

  /// `inside` has the solid's samples at the centres.
  static bool has_effect(const CutView& cut, int solid, CellView<const double> inside);
  static double volume_of(const CutView& cut, const Box& window, const Geometry& geometry,
                          int solid);
  /// The faces that a solid closes between two centres in the fluid, over the cells that it cuts.
  static double sheet_share(const CutView& cut, const Box& window, int solid);
  static void mark_shown(const Geometry& geometry, CellView<double> shown);
  static void fill_hidden(const Geometry& geometry, CellView<double> field,
                          CellView<const double> before);
};

}  // namespace septa
