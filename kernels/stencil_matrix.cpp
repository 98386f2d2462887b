#include "kernels/stencil_matrix.hpp"

#include <stdexcept>

#include "kernels/product.hpp"

namespace septa {
namespace {

/// A row of Count diagonals. A fixed count lets the compiler issue all the loads at once.
template <int Count>
struct DiagonalRow {
  std::array<const double*, Count> entries;
  std::array<const double*, Count> shifted_x;

  DiagonalRow(const StencilView& matrix, Part part, const double* x)
      : entries{matrix.centre}, shifted_x{x} {
    int n = 1;
    const auto add = [&](const double* diagonal, Index offset) {
      entries.at(n) = diagonal;
      shifted_x.at(n++) = x + offset;
    };
    for (int a = 0; a < matrix.bands; ++a) {
      if (part != Part::upper) add(matrix.lower[a], matrix.offset[a]);
      if (part != Part::lower) add(matrix.upper[a], -matrix.offset[a]);
    }
  }

  SEPTA_HD double operator()(Cell cell) const {
    double sum = 0;
    SEPTA_UNROLL
    for (int n = 0; n < Count; ++n) sum += entries[n][cell] * shifted_x[n][cell];
    return sum;
  }
};

/// Calls run(row) with the row type that has the right number of diagonals.
template <int... Counts, class Run>
void with_row(const StencilView& matrix, Part part, const double* x, Run run) {
  const int count = 1 + (part == Part::whole ? 2 : 1) * matrix.bands;
  const bool found =
      ((count == Counts && (run(DiagonalRow<Counts>(matrix, part, x)), true)) || ...);
  if (!found) throw std::logic_error("no product kernel for this stencil");
}

}  // namespace

template <class B>
void multiply_stencil(B backend, const Subdomain& domain, const StencilView& matrix, double* x,
                      double* y, const double* w, double* dot, Part part) {
  with_row<2, 3, 4, 5, 7, 9, 10, 19>(
      matrix, part, x, [&](auto row) { store_product(backend, domain, row, y, w, dot, x); });
}

template <class B>
StencilMatrix<B>::StencilMatrix(const Subdomain& domain, Bands bands, Symmetry symmetry,
                                const std::array<double*, 3>& lent)
    : domain_(domain), bands_(std::move(bands)), symmetry_(symmetry) {
  const auto new_diagonal = [&] { return diagonals_.emplace_back(domain.size).data(); };
  view_.bands = static_cast<int>(bands_.size());
  view_.centre = new_diagonal();
  for (int a = 0; a < view_.bands; ++a) {
    view_.band.at(a) = bands_[a];
    view_.offset[a] = domain.offset(bands_[a]);
    view_.lower[a] = a < 3 && lent[a] != nullptr ? lent[a] : new_diagonal();
    view_.upper[a] = is_symmetric() ? view_.lower[a] - view_.offset[a] : new_diagonal();
  }
}

template <class B>
void StencilMatrix<B>::share_rows() {
  for (Buffer<B>& diagonal : diagonals_) fill_halo(B{}, domain_, diagonal.data());
}

template <class B>
void StencilMatrix<B>::multiply(double* x, double* y, Part part) const {
  multiply_dot(x, y, nullptr, nullptr, part);
}

template <class B>
void StencilMatrix<B>::multiply_dot(double* x, double* y, const double* w, double* dot,
                                    Part part) const {
  multiply_stencil(B{}, domain_, view_, x, y, w, dot, part);
}

template <class B>
void StencilMatrix<B>::multiply_magnitudes(double* x, double* y) const {
  fill_halo(B{}, domain_, x);
  const StencilView matrix = view_;
  for_each_cell(B{}, "product_magnitudes", domain_, [=] SEPTA_HD(Cell cell) {
    double sum = std::fabs(matrix.centre[cell] * x[cell]);
    for (int a = 0; a < matrix.bands; ++a)
      sum += std::fabs(matrix.lower[a][cell] * x[cell + matrix.offset[a]]) +
             std::fabs(matrix.upper[a][cell] * x[cell - matrix.offset[a]]);
    y[cell] = sum;
  });
}

template void multiply_stencil(CompiledBackend, const Subdomain&, const StencilView&, double*,
                               double*, const double*, double*, Part);
template class StencilMatrix<CompiledBackend>;

}  // namespace septa
