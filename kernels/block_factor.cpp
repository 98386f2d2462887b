#include "kernels/block_factor.hpp"

#include "kernels/ordered_rows.hpp"

namespace septa {
namespace {

/// The cells from the first of the interior to the last, in memory order. The halo cells between
/// them have no entries, so they wait for nothing and come out as zero.
struct Stretch {
  Index first_row;
  int cells;
  int chunk;

  Stretch(const Subdomain& rows, int block) : first_row(rows.origin) {
    const Index last_row = rows.cell(rows.cells(0) - 1, rows.cells(1) - 1, rows.cells(2) - 1);
    cells = static_cast<int>((last_row + 1 - first_row) / block);
    chunk = rows.dimensions == 3 ? static_cast<int>(rows.stride[2] / block) : cells;
  }

  template <class B>
  void mark_pending(const BlockView& matrix, double* results) const {
    const Index end = first_row + Index{cells} * matrix.block;
    B::fill_bytes(results, 0, first_row * sizeof(double));
    B::fill_bytes(results + first_row, pending_byte, (end - first_row) * sizeof(double));
    B::fill_bytes(results + end, 0, (matrix.size - end) * sizeof(double));
  }
};

/// `factor` is the matrix with the inverses in place of its centre.
struct EliminateCell {
  BlockView factor;
  const double* centre;
  Index first_row;
  double* done;  ///< for each cell's first row; NaN if a pivot vanished

  SEPTA_HD bool operator()(int position, RowProgress& /*progress*/) const {
    const int block = factor.block;
    const Index first = first_row + Index{position} * block;
    std::array<bool, 3> linked{};
    for (int a = 0; a < factor.arms; ++a) {
      for (int row = 0; row < block; ++row)
        linked[a] = linked[a] || factor.lower[a][first + row] != 0;
      if (linked[a] && is_pending(peek<Covers::earlier_writes>(done + first - factor.stride[a])))
        return false;
    }
    bool is_empty = true;
    for (int row = 0; row < block; ++row)
      for (int column = 0; column < block; ++column) {
        double entry = centre[column * factor.size + first + row];
        is_empty = is_empty && entry == 0;
        for (int a = 0; a < factor.arms; ++a) {
          const Index before = first - factor.stride[a];
          if (linked[a])
            entry -= factor.lower[a][first + row] * factor.in_centre(before + row, column) *
                     factor.upper[a][before + column];
        }
        factor.in_centre(first + row, column) = entry;
      }
    publish<Covers::earlier_writes>(done + first, is_empty || invert(first) ? 0 : NAN);
    return true;
  }

  /// Gauss-Jordan in place.
  SEPTA_HD bool invert(Index first) const {
    const auto at = [&](int row, int column) -> double& {
      return factor.in_centre(first + row, column);
    };
    for (int pivot = 0; pivot < factor.block; ++pivot) {
      const double scale = 1 / at(pivot, pivot);
      if (!std::isfinite(scale)) return false;
      at(pivot, pivot) = 1;
      for (int column = 0; column < factor.block; ++column) at(pivot, column) *= scale;
      for (int row = 0; row < factor.block; ++row) {
        if (row == pivot) continue;
        const double multiplier = at(row, pivot);
        at(row, pivot) = 0;
        for (int column = 0; column < factor.block; ++column)
          at(row, column) -= multiplier * at(pivot, column);
      }
    }
    return true;
  }
};

/// Forwards x = D⁻¹(b − L x), and backwards x = b − D⁻¹ U x. `Block` is 1, or 0 for any size.
template <int Block, bool Forwards>
struct SubstituteCell {
  BlockView factor;
  Stretch stretch;
  const double* b;
  double* x;

  SEPTA_HD bool operator()(int position, RowProgress& /*progress*/) const {
    const int block = Block > 0 ? Block : factor.block;
    const Index first =
        stretch.first_row + Index{Forwards ? position : stretch.cells - 1 - position} * block;
    std::array<double, (Block > 0 ? Block : max_block_size)> rest;  // NOLINT(*-member-init)
    for (int row = 0; row < block; ++row) {
      rest[row] = Forwards ? b[first + row] : 0;
      // The neighbour along x comes last, as it is the last to be ready.
      SEPTA_UNROLL
      for (int a = 2; a >= 0; --a) {
        if (a >= factor.arms) continue;
        const double entry = (Forwards ? factor.lower : factor.upper)[a][first + row];
        const double known =
            peek<Covers::itself>(x + first + row + (Forwards ? -1 : 1) * factor.stride[a]);
        if (!is_pending(known)) {
          rest[row] -= entry * known;
        } else if (entry != 0) {
          return false;
        }
      }
    }
    for (int row = 0; row < block; ++row) {
      double sum = Forwards ? 0 : b[first + row];
      for (int column = 0; column < block; ++column)
        sum += factor.in_centre(first + row, column) * rest[column];
      publish<Covers::itself>(x + first + row, sum);
    }
    return true;
  }
};

template <bool Forwards, class B>
void substitute(B backend, const BlockView& factor, Stretch stretch, const double* b, double* x) {
  stretch.mark_pending<B>(factor, x);
  if (factor.block == 1) {
    for_each_row_in_order(backend, "block_sweep", stretch.cells, stretch.chunk,
                          SubstituteCell<1, Forwards>{factor, stretch, b, x});
  } else {
    for_each_row_in_order(backend, "block_sweep", stretch.cells, stretch.chunk,
                          SubstituteCell<0, Forwards>{factor, stretch, b, x});
  }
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
  const Stretch stretch(matrix_.rows(), matrix.block);
  double* done = half_.data();
  stretch.mark_pending<B>(matrix, done);
  for_each_row_in_order(B{}, "block_eliminate", stretch.cells, stretch.chunk,
                        EliminateCell{with_centre(matrix, arms_, inverse_.data()), matrix.centre,
                                      stretch.first_row, done});
  const int block = matrix.block;
  const Sum failures = total(B{}, "block_pivots", matrix_.rows(),
                             [=] SEPTA_HD(Cell row) { return Sum{{done[row - row.i % block]}}; });
  return failures.sum() == 0;
}

template <class B>
void BlockFactor<B>::solve(const double* b, double* x) {
  const BlockView factor = with_centre(matrix_.view(), arms_, inverse_.data());
  const Stretch stretch(matrix_.rows(), factor.block);
  substitute<true>(B{}, factor, stretch, b, half_.data());
  substitute<false>(B{}, factor, stretch, half_.data(), x);
}

template class BlockFactor<CompiledBackend>;

}  // namespace septa
