#include "kernels/block_matrix.hpp"

#include "kernels/global_sum.hpp"
#include "kernels/overlap.hpp"
#include "kernels/stencil_matrix.hpp"

namespace septa {
namespace {

/// The centre, then the lower and the upper neighbour along each axis.
BlockStencil block_star(const Subdomain& cells, int block, Neighbours neighbours) {
  BlockStencil shape{cells.box.end, block, {Int3{}}, {}, neighbours, cells};
  for (const Int3 band : star_stencil(cells.dimensions))
    shape.points.insert(shape.points.end(), {band, Int3{-band[0], -band[1], -band[2]}});
  return shape;
}

/// Blocks of one entry make a scalar stencil, whose product has the dot fused in.
StencilView scalar_stencil(const BlockView& matrix) {
  StencilView view{matrix.bands, matrix.centre};
  for (int a = 0; a < matrix.bands; ++a) {
    view.lower[a] = matrix.lower[a];
    view.upper[a] = matrix.upper[a];
    view.offset[a] = -matrix.stride[a];
  }
  return view;
}

template <class B>
void dot_rows(B backend, const Range& rows, const double* a, const double* b, double* sum) {
  reduce_cells(
      backend, "block_dot", rows, [=] SEPTA_HD(Cell row) { return Sum{{a[row] * b[row]}}; },
      StoreSum{sum});
}

}  // namespace

template <class B>
BlockMatrix<B>::BlockMatrix(const Subdomain& cells, int block, Neighbours neighbours)
    : rows_(cells.widened(block)),
      shape_(block_star(cells, block, neighbours)),
      values_(shape_.value_count()),
      view_{block, cells.dimensions, neighbours == Neighbours::dense, rows_.size, values_.data()} {
  for (int a = 0; a < cells.dimensions; ++a) {
    view_.lower[a] = values_.data() + shape_.place(2 * a + 1, 0, 0);
    view_.upper[a] = values_.data() + shape_.place(2 * a + 2, 0, 0);
    view_.stride[a] = cells.stride[a] * block;
  }
}

template <class B>
void BlockMatrix<B>::multiply_dot(double* x, double* y, const double* w, double* dot) const {
  const int block = view_.block;
  if (block == 1) return multiply_stencil(B{}, rows_, scalar_stencil(view_), x, y, w, dot);
  overlap_halos<B>(rows_, {{x}}, dot, [&](const Range& rows, double* sum) {
    const Box cells = rows.box.with(0, rows.box.begin[0] / block, rows.box.end[0] / block);
    multiply_blocks<double>(B{}, shape_, cells, values_.data(), x, y);
    if (sum != nullptr) dot_rows(B{}, rows, w == nullptr ? y : w, y, sum);
  });
}

template <class B>
void BlockMatrix<B>::multiply_magnitudes(double* x, double* y) const {
  fill_halo(B{}, rows_, x);
  const BlockView matrix = view_;
  for_each_cell(B{}, "block_magnitudes", rows_, seldom([=] SEPTA_HD(Cell row) {
                  const int own = row.i % matrix.block;
                  double sum = 0;
                  for (int column = 0; column < matrix.block; ++column) {
                    const double* unknown = x + row - own + column;
                    sum += std::fabs(matrix.in_centre(row, column) * *unknown);
                    if (column != own && !matrix.has_dense_neighbours) continue;
                    for (int a = 0; a < matrix.bands; ++a)
                      sum +=
                          std::fabs(matrix.in_lower(a, row, column) * unknown[-matrix.stride[a]]) +
                          std::fabs(matrix.in_upper(a, row, column) * unknown[matrix.stride[a]]);
                  }
                  y[row] = sum;
                }));
}

template <class B>
double BlockMatrix<B>::largest_coupling() const {
  const BlockView matrix = view_;
  return global_total(B{}, "largest_coupling", rows_,
                      [=] SEPTA_HD(Cell row) {
                        double sum = 0;
                        SEPTA_UNROLL
                        for (int a = 0; a < 3; ++a)
                          if (a < matrix.bands)
                            sum +=
                                std::fabs(matrix.lower[a][row]) + std::fabs(matrix.upper[a][row]);
                        return Maximum{{sum / std::fabs(matrix.centre[row])}};
                      })
      .max();
}

template class BlockMatrix<CompiledBackend>;

}  // namespace septa
