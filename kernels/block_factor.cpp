#include "kernels/block_factor.hpp"

#include "kernels/global_sum.hpp"
#include "kernels/ordered_cells.hpp"
#include "kernels/star_factor.hpp"

namespace septa {
namespace {

/// `factor` is the matrix with the inverses in place of its centre. `Block` is the block size, or 0
/// if it is known only at run time.
template <int Block>
struct EliminateCell {
  static constexpr int most = Block > 0 ? Block : max_block_size;
  using Dense = std::array<std::array<double, most>, most>;

  BlockView factor;
  const double* centre;
  double* done;  ///< for each cell's first row; NaN if a pivot vanished

  SEPTA_HD int block() const { return Block > 0 ? Block : factor.block; }

  SEPTA_HD bool operator()(Cell cell) const {
    for (int a = 0; a < factor.arms; ++a)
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
    for (int a = 0; a < factor.arms; ++a) {
      if (cell.along(a) == 0) continue;
      const Index before = cell - factor.stride[a];
      for (int row = 0; row < block(); ++row)
        for (int column = 0; column < block(); ++column)
          pivot[row][column] -= factor.lower[a][cell + row] *
                                factor.in_centre(before + row, column) *
                                factor.upper[a][before + column];
    }
    const bool is_regular = is_empty || invert(pivot);
    for (int row = 0; row < block(); ++row)
      for (int column = 0; column < block(); ++column)
        factor.in_centre(cell + row, column) = pivot[row][column];
    publish<Covers::earlier_writes>(done + cell, is_regular ? 0 : NAN);
    return true;
  }

  /// Gauss-Jordan in place.
  SEPTA_HD bool invert(Dense& dense) const {
    bool is_regular = true;
    for (int pivot = 0; pivot < block(); ++pivot) {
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
template <int Block>
struct SubstituteCell {
  BlockView factor;
  std::array<double*, 3> arm;
  std::array<Index, 3> step;
  bool forwards;
  const double* b;
  double* x;

  SEPTA_HD bool operator()(Cell cell) const {
    const int block = Block > 0 ? Block : factor.block;
    std::array<double, (Block > 0 ? Block : max_block_size)> rest;  // NOLINT(*-member-init)
    bool must_wait = false;
    for (int row = 0; row < block; ++row) {
      std::array<double, 3> entry{};
      std::array<double, 3> known{};
      SEPTA_UNROLL
      for (int a = 0; a < 3; ++a) {
        if (a >= factor.arms || cell.along(a) == 0) continue;
        entry[a] = arm[a][cell + row];
        known[a] = peek(x + cell + row - step[a]);
      }
      rest[row] = forwards ? b[cell + row] : 0;
      // The neighbour along x comes last, as it is the last to be ready.
      SEPTA_UNROLL
      for (int a = 2; a >= 0; --a) {
        must_wait |= is_pending(known[a]);
        rest[row] -= entry[a] * known[a];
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

/// Runs Attempt<Block>{members...}, so that small blocks stay in registers.
template <template <int> class Attempt, class B, class... Members>
void run_in_order(B backend, const char* name, const Sweep& sweep, int block, Members... members) {
  switch (block) {
    case 2: return for_each_cell_in_order(backend, name, sweep, Attempt<2>{members...});
    case 3: return for_each_cell_in_order(backend, name, sweep, Attempt<3>{members...});
    case 4: return for_each_cell_in_order(backend, name, sweep, Attempt<4>{members...});
    default: return for_each_cell_in_order(backend, name, sweep, Attempt<0>{members...});
  }
}

template <class B>
void substitute(B backend, const Layout& rows, const BlockView& factor, Part triangle,
                const double* b, double* x) {
  if (factor.block == 1)
    return solve_star(backend, rows, StarView::of(factor), factor.centre, triangle, b, x);
  const bool forwards = triangle == Part::lower;
  const Sweep sweep(rows, forwards, factor.block);
  mark_pending(backend, rows, x);
  run_in_order<SubstituteCell>(backend, "block_sweep", sweep, factor.block, factor,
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

BlockView with_centre(BlockView matrix, int arms, double* centre) {
  matrix.arms = arms;
  matrix.centre = centre;
  return matrix;
}

}  // namespace

template <class B>
BlockFactor<B>::BlockFactor(const BlockMatrix<B>& matrix, bool with_neighbours)
    : matrix_(matrix),
      arms_(with_neighbours ? matrix.view().arms : 0),
      inverse_(matrix.view().block * matrix.view().size),
      half_(matrix.view().size) {}

template <class B>
bool BlockFactor<B>::factor() {
  const BlockView& matrix = matrix_.view();
  const Subdomain& rows = matrix_.rows();
  const int block = matrix.block;
  double* done = half_.data();
  if (block == 1 && arms_ > 0) {
    const PivotRatios pivots = factor_star(B{}, rows, StarView::of(matrix), 0, inverse_.data());
    std::array<double, 1> failures{pivots.least_magnitude > 0 ? 0.0 : 1.0};
    rows.communicator->combine(failures, 1);
    return failures[0] == 0;
  }
  mark_pending(B{}, rows, done);
  run_in_order<EliminateCell>(B{}, "block_eliminate", Sweep(rows, true, block), block,
                              with_centre(matrix, arms_, inverse_.data()), matrix.centre, done);
  const Sum failures = global_total(B{}, "block_pivots", rows, [=] SEPTA_HD(Cell row) {
    return Sum{{done[row - row.i % block]}};
  });
  return failures.sum() == 0;
}

template <class B>
void BlockFactor<B>::solve(const double* b, double* x) {
  const BlockView factor = with_centre(matrix_.view(), arms_, inverse_.data());
  if (arms_ == 0) return multiply_by_centre(B{}, matrix_.rows(), factor, b, x);
  substitute(B{}, matrix_.rows(), factor, Part::lower, b, half_.data());
  substitute(B{}, matrix_.rows(), factor, Part::upper, half_.data(), x);
}

template class BlockFactor<CompiledBackend>;

}  // namespace septa
