#include "kernels/block_factor.hpp"

#include <utility>

#include "kernels/global_sum.hpp"
#include "kernels/ordered_cells.hpp"
#include "kernels/star_factor.hpp"

#ifndef __CUDACC__
#include "kernels/cpu/pair_sweeps.hpp"
#endif

namespace septa {
namespace {

/// `factor` is the matrix with the inverses in place of its centre. `Block` is the block size, or 0
/// if it is known only at run time. A row of a neighbour's block has every column if `IsDense`, and
/// otherwise only its own.
template <int Block, bool IsDense>
struct EliminateCell {
  static constexpr int most = Block > 0 ? Block : max_block_size;
  using Dense = std::array<std::array<double, most>, most>;
  using Order = std::array<int, most>;

  BlockView factor;
  const double* centre;
  double* done;  ///< for each cell's first row; NaN if a pivot vanished

  SEPTA_HD int block() const { return Block > 0 ? Block : factor.block; }

  SEPTA_HD bool operator()(Cell cell) const {
    for (int a = 0; a < factor.bands; ++a)
      if (cell.along(a) > 0 &&
          is_pending(peek<Covers::earlier_writes>(done + cell - factor.stride[a])))
        return false;
    Dense pivot;  // NOLINT(*-member-init)
    bool is_empty = true;
    for (int row = 0; row < block(); ++row)
      for (int column = 0; column < block(); ++column) {
        pivot[row][column] = centre[column * factor.size + cell + row];
        is_empty &= pivot[row][column] == 0;
      }
    for (int a = 0; a < factor.bands; ++a)
      if (cell.along(a) > 0) subtract_fill(pivot, cell, a);
    Order order;  // NOLINT(*-member-init)
    for (int row = 0; row < block(); ++row) order[row] = row;
    const bool is_regular = is_empty || invert(pivot, order);
    for (int row = 0; row < block(); ++row)
      for (int column = 0; column < block(); ++column)
        factor.in_centre(cell + row, IsDense ? order[column] : column) = pivot[row][column];
    publish<Covers::earlier_writes>(done + cell, is_regular ? 0 : NAN);
    return true;
  }

  /// Subtracts L D⁻¹ U, through the cell before this one along axis `a`.
  SEPTA_HD void subtract_fill(Dense& pivot, Index cell, int a) const {
    const Index before = cell - factor.stride[a];
    const int stored = IsDense ? block() : 1;
    for (int row = 0; row < block(); ++row)
      for (int inner = 0; inner < block(); ++inner) {
        double multiplier = 0;
        for (int n = 0; n < stored; ++n)
          multiplier += factor.lower[a][n * factor.size + cell + row] *
                        factor.in_centre(before + (IsDense ? n : row), inner);
        for (int n = 0; n < stored; ++n)
          pivot[row][IsDense ? n : inner] -=
              multiplier * factor.upper[a][n * factor.size + before + inner];
      }
  }

  /// Gauss-Jordan in place. Dense neighbours come from systems in which no equation belongs to one
  /// unknown, so these get partial pivoting. Column n of the result is the inverse's order[n].
  SEPTA_HD bool invert(Dense& dense, Order& order) const {
    bool is_regular = true;
    for (int pivot = 0; pivot < block(); ++pivot) {
      for (int row = pivot + 1; IsDense && row < block(); ++row) {
        if (!(std::fabs(dense[row][pivot]) > std::fabs(dense[pivot][pivot]))) continue;
        std::swap(order[row], order[pivot]);
        for (int n = 0; n < block(); ++n) std::swap(dense[row][n], dense[pivot][n]);
      }
      const double scale = 1 / dense[pivot][pivot];
      is_regular &= std::isfinite(scale);
      dense[pivot][pivot] = 1;
      for (int column = 0; column < block(); ++column) dense[pivot][column] *= scale;
      for (int row = 0; row < block(); ++row) {
        if (row == pivot) continue;
        const double multiplier = dense[row][pivot];
        dense[row][pivot] = 0;
        for (int column = 0; column < block(); ++column)
          dense[row][column] -= multiplier * dense[pivot][column];
      }
    }
    return is_regular;
  }
};

/// Forwards x = D⁻¹(b − L x), and backwards x = b − D⁻¹ U x.
template <int Block, bool IsDense>
struct SubstituteCell {
  BlockView factor;
  std::array<double*, 3> band;
  std::array<Index, 3> step;
  bool forwards;
  const double* b;
  double* x;

  SEPTA_HD bool operator()(Cell cell) const {
    const int block = Block > 0 ? Block : factor.block;
    std::array<double, (Block > 0 ? Block : max_block_size)> rest;  // NOLINT(*-member-init)
    bool must_wait = false;
    for (int row = 0; row < block; ++row) {
      rest[row] = forwards ? b[cell + row] : 0;
      for (int n = 0; n < (IsDense ? block : 1); ++n) {
        std::array<double, 3> entry{};
        std::array<double, 3> known{};
        SEPTA_UNROLL
        for (int a = 0; a < 3; ++a) {
          if (a >= factor.bands || cell.along(a) == 0) continue;
          entry[a] = band[a][n * factor.size + cell + row];
          known[a] = peek(x + cell + (IsDense ? n : row) - step[a]);
        }
        // The neighbour along x comes last, as it is the last to be ready.
        SEPTA_UNROLL
        for (int a = 2; a >= 0; --a) {
          must_wait |= is_pending(known[a]);
          rest[row] -= entry[a] * known[a];
        }
      }
    }
    decltype(rest) solved;  // NOLINT(*-member-init)
    for (int row = 0; row < block; ++row) {
      solved[row] = forwards ? 0 : b[cell + row];
      for (int column = 0; column < block; ++column)
        solved[row] += factor.in_centre(cell + row, column) * rest[column];
    }
    if (must_wait) return false;
    for (int row = 0; row < block; ++row) publish(x + cell + row, solved[row]);
    return true;
  }
};

bool has_dense_pairs(const BlockView& factor) {
  return factor.has_dense_neighbours && factor.block == 2;
}

/// Runs Attempt<Block, IsDense>{factor, members...}, so that small blocks stay in registers.
template <template <int, bool> class Attempt, class B, class... Members>
void run_in_order(B backend, const char* name, const Sweep& sweep, const BlockView& factor,
                  Members... members) {
  const auto run = [&](auto attempt) { for_each_cell_in_order(backend, name, sweep, attempt); };
  if (factor.has_dense_neighbours)
    return has_dense_pairs(factor) ? run(Attempt<2, true>{factor, members...})
                                   : run(Attempt<0, true>{factor, members...});
  switch (factor.block) {
    case 2: return run(Attempt<2, false>{factor, members...});
    case 3: return run(Attempt<3, false>{factor, members...});
    case 4: return run(Attempt<4, false>{factor, members...});
    default: return run(Attempt<0, false>{factor, members...});
  }
}

template <class B>
void eliminate(B backend, const Layout& rows, const BlockView& factor, const double* centre,
               double* done) {
  const Sweep sweep(rows, true, factor.block);
#ifndef __CUDACC__
  if (has_dense_pairs(factor) && factor.bands > 0)
    return cpu::eliminate_pairs(sweep, factor, centre, done);
#endif
  mark_pending(backend, rows, done);
  run_in_order<EliminateCell>(backend, "block_eliminate", sweep, factor, centre, done);
}

template <class B>
void substitute(B backend, const Layout& rows, const BlockView& factor, Part triangle,
                const double* b, double* x) {
  if (factor.block == 1)
    return solve_star(backend, rows, StarView::of(factor), factor.centre, triangle, b, x);
  const bool forwards = triangle == Part::lower;
  const Sweep sweep(rows, forwards, factor.block);
#ifndef __CUDACC__
  if (has_dense_pairs(factor))
    return (forwards ? cpu::substitute_pairs<true> : cpu::substitute_pairs<false>)(sweep, factor, b,
                                                                                   x);
#endif
  mark_pending(backend, rows, x);
  run_in_order<SubstituteCell>(backend, "block_sweep", sweep, factor,
                               forwards ? factor.lower : factor.upper, sweep.step, forwards, b, x);
}

template <class B>
void multiply_by_centre(B backend, const Layout& rows, const BlockView& matrix, const double* b,
                        double* x) {
  for_each_cell(backend, "block_jacobi", rows, [=] SEPTA_HD(Cell row) {
    const Index first = row - row.i % matrix.block;
    double sum = 0;
    for (int column = 0; column < matrix.block; ++column)
      sum += matrix.in_centre(row, column) * b[first + column];
    x[row] = sum;
  });
}

BlockView with_centre(BlockView matrix, int bands, double* centre) {
  matrix.bands = bands;
  matrix.centre = centre;
  return matrix;
}

}  // namespace

template <class B>
BlockFactor<B>::BlockFactor(const BlockMatrix<B>& matrix, bool with_neighbours)
    : matrix_(matrix),
      bands_(with_neighbours ? matrix.view().bands : 0),
      inverse_(matrix.view().block * matrix.view().size),
      half_(matrix.view().size) {}

template <class B>
bool BlockFactor<B>::factor() {
  const BlockView& matrix = matrix_.view();
  const Subdomain& rows = matrix_.rows();
  const int block = matrix.block;
  double* done = half_.data();
  if (block == 1 && bands_ == 0) {
    double* inverse = inverse_.data();
    return global_total(B{}, "scalar_pivots", rows, [=] SEPTA_HD(Cell row) {
             inverse[row] = 1 / matrix.centre[row];
             return Sum{{0 * inverse[row]}};
           }).sum() == 0;
  }
  if (block == 1) {
    const PivotRatios pivots = factor_star(B{}, rows, StarView::of(matrix), 0, inverse_.data());
    std::array<double, 1> failures{pivots.least_magnitude > 0 ? 0.0 : 1.0};
    rows.communicator->combine(failures, 1);
    return failures[0] == 0;
  }
  eliminate(B{}, rows, with_centre(matrix, bands_, inverse_.data()), matrix.centre, done);
  const Sum failures = global_total(B{}, "block_pivots", rows, [=] SEPTA_HD(Cell row) {
    return Sum{{done[row - row.i % block]}};
  });
  return failures.sum() == 0;
}

template <class B>
void BlockFactor<B>::solve(const double* b, double* x) {
  const BlockView factor = with_centre(matrix_.view(), bands_, inverse_.data());
  if (bands_ == 0) return multiply_by_centre(B{}, matrix_.rows(), factor, b, x);
  substitute(B{}, matrix_.rows(), factor, Part::lower, b, half_.data());
  substitute(B{}, matrix_.rows(), factor, Part::upper, half_.data(), x);
}

template class BlockFactor<CompiledBackend>;

}  // namespace septa
