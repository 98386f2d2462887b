#pragma once
// The kernels of the set-up and of the two cycles.

#include "solver/linear/multigrid/hierarchy.hpp"

namespace septa::multigrid {

/// Where a cell lies in a field that stores the axes in another order.
struct Turned {
  Index origin;
  std::array<Index, 3> stride;
  SEPTA_HD Index operator()(Cell cell) const {
    return origin + cell.i * stride[0] + cell.j * stride[1] + cell.k * stride[2];
  }
};

/// How the finest level relates to the caller's matrix and vectors.
struct Finest {
  Subdomain grid;
  Int3 axes{};
  /// The level holds the matrix times this power of two, which brings it into the range of floats.
  double scale = 1;
  /// The caller's diagonal. It solves the rows without neighbours, which the levels leave out.
  const double* diagonal = nullptr;

  /// From the level's cells to the caller's fields.
  Turned in_grid() const { return {grid.origin, reordered(grid.stride, axes)}; }
  /// The answer for a cell, given what the cycle found.
  SEPTA_HD double answer(Index cell, bool left_out, double r, double found) const {
    return left_out ? r / diagonal[cell] : scale * found;
  }
};

template <class B>
void load_finest(const StencilMatrix<B>& matrix, const Finest& finest, const Level& level);

/// The coarse level's matrix, Pᵀ A P, from its weights.
template <class B>
void form_coarse_matrix(B backend, const Level& fine, const Level& coarse);

/// Its part for a level of points: the rows' sums, and the entries straight along the halved axis.
/// Needs the weights' halos.
template <class B>
void form_coarse_sums(B backend, const Level& fine, const Level& coarse);

/// Hands a level's matrix to the next, which is the same grid split in another way.
template <class B>
void move_matrix(B backend, const Level& from, const Level& to);

/// Damped Jacobi smoothing, with weights from the stencil collapsed onto the halved axis.
template <class B>
struct PointCycle {
  static void prepare_smoothing(const Level& level);
  static void find_weights(const Level& fine, const Level& coarse);
  static void apply(std::span<const Level> levels, const Finest& finest, double* r, double* z,
                    double* dot);
};

/// Gauss-Seidel smoothing by lines of four colours, with weights solved along the same lines.
template <class B>
struct LineCycle {
  static void prepare_smoothing(const Level& /*level*/) {}
  static void find_weights(const Level& fine, const Level& coarse);
  static void apply(std::span<const Level> levels, const Finest& finest, double* r, double* z,
                    double* dot);
};

}  // namespace septa::multigrid
