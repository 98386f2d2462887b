#include "kernels/csr_matrix.hpp"

#include "kernels/product.hpp"

namespace septa {
namespace {

struct CsrRow {
  CsrView matrix;
  Part part;
  const double* values;
  const double* x;

  SEPTA_HD double operator()(Cell row) const {
    const int begin = part == Part::upper ? matrix.diagonal[row] : matrix.start[row];
    const int end = part == Part::lower ? matrix.diagonal[row] + 1 : matrix.start[row + 1];
    double sum = 0;
    for (int at = begin; at < end; ++at) sum += values[at] * x[matrix.column[at]];
    return sum;
  }
};

/// Also returns the length of the longest row.
template <class B>
int place_unit_diagonal(B backend, CsrView matrix, int* diagonal) {
  const Maximum longest =
      total(backend, "find_diagonal", Range::flat(matrix.rows), [=] SEPTA_HD(Cell row) {
        diagonal[row] = matrix.find(row.i, row.i);
        matrix.value[diagonal[row]] = 1;
        return Maximum{{static_cast<double>(matrix.start[row + 1] - matrix.start[row])}};
      });
  return static_cast<int>(longest.max());
}

}  // namespace

template <class B>
CsrMatrix<B>::CsrMatrix(const Subdomain& domain, const CsrPattern& pattern)
    : domain_(domain),
      start_(pattern.start),
      column_(pattern.column),
      diagonal_(start_.size() - 1),
      value_(column_.size()) {
  const int rows = static_cast<int>(diagonal_.size());
  const int chunk =
      domain.dimensions > 1 ? static_cast<int>(domain.stride[domain.dimensions - 1]) : rows;
  view_ = {rows, start_.data(), column_.data(), diagonal_.data(), value_.data(), chunk};
  longest_row_ = place_unit_diagonal(B{}, view_, diagonal_.data());
}

template <class B>
void CsrMatrix<B>::copy_values(const StencilMatrix<B>& stencil) {
  const StencilView from = stencil.view();
  const CsrView to = view_;
  const Subdomain domain = domain_;
  for_each_cell(B{}, "stencil_to_csr", domain, [=] SEPTA_HD(Cell cell) {
    const int row = static_cast<int>(cell);
    for (int at = to.start[row]; at < to.start[row + 1]; ++at) to.value[at] = 0;
    to.value[to.diagonal[row]] = from.centre[cell];
    for (int a = 0; a < from.arms; ++a) {
      const Int3 arm = from.arm[a];
      const int below = wrapped_column(domain, cell.ijk(), arm);
      const int above = wrapped_column(domain, cell.ijk(), {-arm[0], -arm[1], -arm[2]});
      if (below >= 0) to.value[to.find(row, below)] += from.lower[a][cell];
      if (above >= 0) to.value[to.find(row, above)] += from.upper[a][cell];
    }
  });
}

template <class B>
void CsrMatrix<B>::multiply_dot(double* x, double* y, const double* w, double* dot, Part part,
                                const double* values) const {
  store_product(B{}, domain_, CsrRow{view_, part, values != nullptr ? values : view_.value, x}, y,
                w, dot);
}

template <class B>
void CsrMatrix<B>::multiply_magnitudes(const double* x, double* y) const {
  const CsrView matrix = view_;
  for_each_cell(B{}, "product_magnitudes", domain_, [=] SEPTA_HD(Cell row) {
    double sum = 0;
    for (int at = matrix.start[row]; at < matrix.start[row + 1]; ++at)
      sum += std::fabs(matrix.value[at] * x[matrix.column[at]]);
    y[row] = sum;
  });
}

template class CsrMatrix<CompiledBackend>;

}  // namespace septa
