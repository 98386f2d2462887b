#pragma once

#include "grid/any_view.hpp"
#include "grid/mesh.hpp"

namespace septa {

/// Where a model writes part of a field for output: packed, with NaN in masked cells.
struct FieldSink {
  Range cells;
  CellView<const double> mask{};
  int components = 1;
  double* values = nullptr;
  CellView<const std::uint8_t> cutting{};  ///< hidden cells get NaN too, unless this is null
  int first = 0;                           ///< the component that a writer calls 0

  SEPTA_HD bool shows(Cell cell) const {
    return (mask == nullptr || mask[cell] != 0) &&
           (cutting == nullptr || cutting[cell] <= Cutting::shown);
  }
  SEPTA_HD void put(Cell cell, int component, double value) const {
    values[cells.box.packed_index(cell.ijk()) * components + first + component] =
        shows(cell) ? value : NAN;
  }
};

/// A field at the cell centres: as stored, or the mean of two faces `shift` apart.
struct CentredField {
  AnyValues values{};
  Index shift = 0;

  SEPTA_HD double operator()(Index cell) const {
    return 0.5 * (values[cell] + values[cell + shift]);
  }
};

/// Copies a field into one component of a sink; a null field gives zeros.
template <class B>
void write_component(B backend, CentredField field, int component, const FieldSink& sink);

/// 1 in the cells that the sink shows, and else 0.
template <class B>
void write_mask(B backend, const FieldSink& sink);

/// The share of each low face that solids leave open.
template <class B>
void write_openings(const Mesh<B>& mesh, int axis, const FieldSink& sink);

}  // namespace septa
