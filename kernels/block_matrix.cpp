#include "kernels/block_matrix.hpp"

#include "kernels/product.hpp"

namespace septa {
namespace {

/// `Block` is the block size, or 0 if it is known only at run time.
template <int Block, bool OfMagnitudes = false>
struct BlockRow {
  BlockView matrix;
  const double* x;

  SEPTA_HD double operator()(Cell row) const {
    const auto term = [&](double entry, Index column) {
      return OfMagnitudes ? std::fabs(entry * x[column]) : entry * x[column];
    };
    const int block = Block > 0 ? Block : matrix.block;
    const Index first = row - row.i % block;
    double sum = 0;
    for (int column = 0; column < block; ++column)
      sum += term(matrix.in_centre(row, column), first + column);
    SEPTA_UNROLL
    for (int a = 0; a < 3; ++a)
      if (a < matrix.arms)
        sum += term(matrix.lower[a][row], row - matrix.stride[a]) +
               term(matrix.upper[a][row], row + matrix.stride[a]);
    return sum;
  }
};

}  // namespace

template <class B>
BlockMatrix<B>::BlockMatrix(const Subdomain& cells, int block)
    : rows_(cells.widened(block)), values_((block + 2 * cells.dimensions) * rows_.size) {
  view_ = {block, cells.dimensions, rows_.size, values_.data()};
  for (int a = 0; a < cells.dimensions; ++a) {
    view_.lower[a] = values_.data() + (block + 2 * a) * rows_.size;
    view_.upper[a] = view_.lower[a] + rows_.size;
    view_.stride[a] = cells.stride[a] * block;
  }
}

template <class B>
void BlockMatrix<B>::multiply_dot(double* x, double* y, const double* w, double* dot) const {
  if (view_.block == 1) return store_product(B{}, rows_, BlockRow<1>{view_, x}, y, w, dot, x);
  store_product(B{}, rows_, BlockRow<0>{view_, x}, y, w, dot, x);
}

template <class B>
void BlockMatrix<B>::multiply_magnitudes(double* x, double* y) const {
  fill_halo(B{}, rows_, x);
  store_product(B{}, rows_, BlockRow<0, true>{view_, x}, y, nullptr, nullptr);
}

template class BlockMatrix<CompiledBackend>;

}  // namespace septa
