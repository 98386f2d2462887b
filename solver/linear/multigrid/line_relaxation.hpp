#pragma once
// Gauss-Seidel by lines, which run along the levels' first axis and so are contiguous whatever
// their colour. A layer holds the lines at one position along the halved axis.

#include "kernels/loaded_lines.hpp"
#include "solver/linear/multigrid/rows.hpp"
#include "solver/linear/multigrid/wavefront.hpp"

namespace septa::multigrid {

/// Where the kinds of neighbour lie in Rows: in other layers across the halved axis, on the cell's
/// own line, and on other lines of its layer.
template <class Rows>
struct Groups {
  static constexpr int on_line = 2 * Rows::side;
  static constexpr int in_layer = on_line + 2;
};

/// Levels with fewer neighbours have no lines.
template <class Run>
void with_line_rows(const Level& level, Run run) {
  with_rows(level, [&]<class Rows>(Rows rows) {
    if constexpr (Rows::rest >= 2) run(rows);
  });
}

/// Calls run(rows, the halved axis as a constant).
template <class Run>
void with_halving(const Level& level, Run run) {
  with_line_rows(level, [&]<class Rows>(Rows rows) {
    if constexpr (Rows::side > 0)
      level.halved == 1 ? run(rows, std::integral_constant<int, 1>{})
                        : run(rows, std::integral_constant<int, 2>{});
  });
}

/// A line's own entries. Rows of zeros become rows of the identity.
template <class Entry>
struct LineMatrix {
  const Entry* lower;
  const double* centre;
  const Entry* upper;

  SEPTA_HD TridiagonalRow operator()(Cell cell, double rhs) const {
    const double diagonal = centre[cell];
    return {lower[cell], diagonal > 0 ? diagonal : 1, upper[cell], rhs};
  }
};

/// The right-hand side, less the pull of the neighbouring lines that are not still zero.
template <class Rows, bool OtherLayers, bool OwnLayer>
struct LineLoad {
  Rows rows;
  const double* rhs;
  const double* x;

  SEPTA_HD double operator()(Cell cell) const {
    double load = rhs[cell];
    if constexpr (OtherLayers) load -= rows.template times<0, Groups<Rows>::on_line>(x, cell);
    if constexpr (OwnLayer) load -= rows.template times<Groups<Rows>::in_layer>(x, cell);
    return load;
  }
};

/// Solves the lines of one colour: in odd layers or even, and odd or even within their layer.
template <bool OtherLayers, bool OwnLayer, class B, class Rows>
void relax_colour(B backend, const Level& level, const Rows& rows, int layer, int line,
                  Planes planes = {}) {
  const int axis = level.split_axis();
  const Range colour =
      alternate_layers(alternate_layers(level.domain, axis, layer), 3 - axis, line);
  const Range lines = planes.of(colour, 2, axis == 2 ? layer : line);
  constexpr int on_line = Groups<Rows>::on_line;
  const LineMatrix<typename Rows::Value> matrix{rows.entry[on_line], rows.centre,
                                                rows.entry[on_line + 1]};
  const auto solve = [&](auto load) {
    solve_loaded_lines(backend, "relax_lines", lines, level.domain.periodic[0], matrix, load,
                       level.work);
  };
  if constexpr (OtherLayers || OwnLayer) {
    solve(LineLoad<Rows, OtherLayers, OwnLayer>{rows, level.rhs, level.work});
  } else {
    solve(StoredValues{level.rhs});
  }
}

/// The halos to fill between two colours of the same layers. The first and last layers of an odd
/// ring touch, and must not see each other's progress, or the sweeps would not mirror each other.
inline Subdomain within_layers(const Level& level) {
  return level.domain.unlinked(level.split_axis());
}

}  // namespace septa::multigrid
